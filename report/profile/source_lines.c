/*
 * Source lines, and stacks with their inlined frames: all that needs an image's DWARF. A file is
 * opened when the first of its addresses is asked about, and the frames at each address are kept,
 * since the same callers appear in thousands of stacks.
 */
#include "lib/image/dwarf/lines.h"
#include "lib/image/source_code.h"
#include "report/profile/naming.h"

struct image_sources {
	struct open_file file;
	char *why_not; /* until the user has been told */
	size_t problem_count;
	uint64_t samples;
	bool has_no_lines;
};

/* The frames at one address, as a stretch of the `frames` below. */
struct place {
	struct place_key {
		uint64_t image, offset;
	} key;
	uint32_t first, count;
};

struct declaration {
	uint32_t key; /* an inlined function */
	struct source_line source;
};

struct sources {
	struct image_sources *images;
	uint64_t samples;
	struct table places, declarations;
	frame_list frames;
	uint32_t *place_of_node; /* for each node of the stack tree, its place plus one, or 0 */
};

static struct sources *sources_of(struct profile *profile)
{
	if (profile->sources)
		return profile->sources;
	struct sources *sources = profile->sources = xcalloc(1, sizeof *sources);

	sources->images = xcalloc(profile->tally.images.count + 1, sizeof *sources->images);
	sources->place_of_node = xcalloc(profile->tally.frames.count + 1, sizeof(uint32_t));
	sources->places = TABLE_OF(struct place);
	sources->declarations = TABLE_OF(struct declaration);
	VECTOR_EACH(sample, &profile->samples) {
		sources->images[sample->leaf.image].samples += sample->samples;
		sources->samples += sample->samples;
	}
	return sources;
}

void sources_free(struct profile *profile)
{
	struct sources *sources = profile->sources;

	if (!sources)
		return;
	for (uint32_t image = 0; image < profile->tally.images.count; image++)
		free(sources->images[image].why_not);
	table_free(&sources->places);
	table_free(&sources->declarations);
	VECTOR_FREE(&sources->frames);
	free(sources->place_of_node);
	free(sources->images);
	free(sources);
}

static struct image_sources *open_sources(struct profile *profile, uint32_t image)
{
	struct image_sources *state = &sources_of(profile)->images[image];
	struct error why;

	if (open_files_use(profile->open_files, &state->file) || state->has_no_lines ||
	    tally_image(&profile->tally, image)->kind >= IMAGE_JIT)
		return state;
	const struct image_wanted wanted = naming_wanted(profile, image);
	AUTO_PTR(elf_image)
	struct elf_image *file = image_locate(naming_search(profile), &wanted, &why);

	state->has_no_lines = !file || !elf_image_has_lines(file);
	state->problem_count = 0;
	if (!file) {
		state->why_not = xasprintf("no source lines for %s: %s", wanted.path, why.message);
		return state;
	}
	if (state->has_no_lines)
		state->why_not = xasprintf("no source lines for %s: build it with -g, install its "
					   "debug package, or try --image-path or --debuginfod",
					   wanted.path);
	else if (profile->request.settings->verbose)
		profile_note(profile, "Read the lines of %s from %s.", wanted.path,
			     elf_image_debug_path(file) ?: elf_image_code_path(file));
	naming_warn_of_problems(profile, file, &state->problem_count);
	if (state->has_no_lines)
		return state;
	elf_image_use_cache(file);
	open_files_add(profile->open_files, &state->file, TAKE(file), wanted.kind);
	return state;
}

void sources_save(struct profile *profile)
{
	for (uint32_t image = 0; profile->sources && image < profile->tally.images.count; image++)
		if (profile->sources->images[image].file.image)
			elf_image_save_answers(profile->sources->images[image].file.image);
}

/* As open_sources, but warns once if an image with 1% of the samples or more has no lines. */
static struct image_sources *demand_sources(struct profile *profile, uint32_t image)
{
	struct image_sources *state = open_sources(profile, image);
	AUTO_FREE char *why_not = TAKE(state->why_not);

	if (why_not && (state->samples >= profile->sources->samples / 100 ||
			profile->request.settings->verbose))
		profile_warn(profile, "%s", why_not);
	return state;
}

struct elf_image *profile_image_file(struct profile *profile, uint32_t image)
{
	return open_sources(profile, image)->file.image;
}

static struct source_chain find_chain(struct profile *profile, struct image_sources *state,
				      uint64_t offset)
{
	if (!state->file.image)
		return (struct source_chain){ 0 };
	const struct source_chain chain = elf_image_find_source(state->file.image, offset);

	naming_warn_of_problems(profile, state->file.image, &state->problem_count);
	return chain;
}

static struct source_line make_line(struct profile *profile, const char *file, uint32_t line)
{
	return file ? (struct source_line){ pool_intern(&profile->tally.strings, file), line }
		    : (struct source_line){ 0 };
}

/* An interpreted function's image is its source file, and its offsets hold its lines. */
static bool is_interpreted(const struct profile *profile, uint32_t image)
{
	return tally_image(&profile->tally, image)->kind == IMAGE_SOURCE;
}

struct source_line profile_source_at(struct profile *profile, uint32_t image, uint64_t offset)
{
	if (is_interpreted(profile, image))
		return (struct source_line){ profile_image_path(profile, image),
					     source_line_of(offset) };
	const struct source_chain chain =
		find_chain(profile, demand_sources(profile, image), offset);

	return chain.count ? make_line(profile, chain.frames->file, chain.frames->line)
			   : (struct source_line){ 0 };
}

struct source_line profile_function_source(struct profile *profile, uint32_t function)
{
	const struct profile_function entry = *profile_function(profile, function);
	struct source_frame found;

	if (!entry.size) {
		const struct declaration *inlined =
			table_find(&sources_of(profile)->declarations, &function);

		return inlined ? inlined->source : (struct source_line){ 0 };
	}
	if (is_interpreted(profile, entry.build))
		return profile_source_at(profile, entry.build, source_first_line_of(entry.offset));
	const struct image_sources *state = demand_sources(profile, entry.build);

	if (state->file.image &&
	    elf_image_find_declaration(state->file.image, entry.offset, &found) && found.file)
		return make_line(profile, found.file, found.function_line ?: found.line);
	return profile_source_at(profile, entry.build, entry.offset);
}

static bool find_declaration(struct profile *profile, uint32_t image, uint64_t offset,
			     struct source_frame *found)
{
	struct elf_image *file = profile_image_file(profile, image);

	return file && elf_image_find_declaration(file, offset, found);
}

struct source_line sources_declaration(struct profile *profile, uint32_t function)
{
	const struct profile_function entry = *profile_function(profile, function);
	struct source_frame found;

	if (!entry.size || is_interpreted(profile, entry.build))
		return profile_function_source(profile, function);
	return find_declaration(profile, entry.build, entry.offset, &found)
		       ? make_line(profile, found.file, found.line)
		       : (struct source_line){ 0 };
}

bool sources_local_declaration(struct profile *profile, uint32_t image, uint64_t offset,
			       struct source_line *local)
{
	struct source_frame found;

	if (!find_declaration(profile, image, offset, &found))
		return false;
	*local = make_line(profile, found.local_to, found.line);
	return true;
}

static void expand(struct profile *profile, uint32_t image, uint64_t offset)
{
	struct sources *sources = profile->sources;
	const bool no_inline = profile->request.settings->no_inline;
	const struct source_chain chain =
		no_inline && !profile->request.reads.lines
			? (struct source_chain){ 0 }
			: find_chain(profile, open_sources(profile, image), offset);
	struct profile_frame frame = { .offset = offset, .image = image };

	for (size_t i = 0; i < chain.count; i++) {
		const struct source_frame *source = &chain.frames[i];

		frame.source = make_line(profile, source->file, source->line);
		frame.inlined = i + 1 < chain.count;
		if (!frame.inlined || !source->function || no_inline)
			continue;
		const struct source_line local =
			make_line(profile, source->local_to, source->function_line);

		frame.function = naming_inlined_function(profile, image, source->function, local);
		struct declaration *declaration =
			table_upsert(&sources->declarations, &frame.function, NULL);

		declaration->source = (struct source_line){ local.file ?: frame.source.file,
							    source->function_line };
		VECTOR_PUSH(&sources->frames, frame);
	}
	if (is_interpreted(profile, image))
		frame.source = profile_source_at(profile, image, offset);
	frame.function = profile_function_at(profile, image, offset);
	VECTOR_PUSH(&sources->frames, frame);
}

uint32_t sources_place(struct profile *profile, uint32_t image, uint64_t offset)
{
	struct sources *sources = sources_of(profile);
	bool added;
	const uint32_t number =
		table_intern(&sources->places, &(struct place_key){ image, offset }, &added);

	if (added) {
		struct place *place = table_at(&sources->places, number);

		place->first = (uint32_t)sources->frames.count;
		expand(profile, image, offset);
		place->count = (uint32_t)sources->frames.count - place->first;
	}
	return number;
}

uint32_t sources_frame_place(struct profile *profile, uint32_t frame)
{
	uint32_t *place = &sources_of(profile)->place_of_node[frame];

	if (!*place) {
		const struct tally_frame *node = tally_frame(&profile->tally, frame);

		*place = sources_place(profile, node->image, node->offset) + 1;
	}
	return *place - 1;
}

static inline void add_place(const struct sources *sources, uint32_t number, frame_list *frames)
{
	const struct place *place = table_at(&sources->places, number);
	const struct profile_frame *known = sources->frames.items + place->first;
	const size_t start = frames->count, count = place->count;

	VECTOR_RESERVE(frames, start + count);
	for (size_t i = 0; i < count; i++)
		frames->items[start + i] = known[i];
	frames->count = start + count;
}

void profile_add_frames(struct profile *profile, uint32_t image, uint64_t offset,
			frame_list *frames)
{
	add_place(sources_of(profile), sources_place(profile, image, offset), frames);
}

void sources_expand_stacks(struct profile *profile)
{
	if (!profile->request.reads.stacks)
		return;
	const uint32_t *place_of_node = sources_of(profile)->place_of_node;

	VECTOR_EACH(sample, &profile->samples) {
		sources_place(profile, sample->leaf.image, sample->leaf.offset);
		/* A node that has been looked up has had its callers looked up too. */
		for (uint32_t caller = sample->leaf.caller;
		     tally_is_frame(caller) && !place_of_node[caller];
		     caller = tally_frame(&profile->tally, caller)->caller)
			sources_frame_place(profile, caller);
	}
}

bool profile_stack(struct profile *profile, struct tally_frame leaf, frame_list *frames)
{
	struct sources *sources = sources_of(profile);
	uint32_t caller = leaf.caller;

	frames->count = 0;
	if (leaf.image != TALLY_NONE)
		profile_add_frames(profile, leaf.image, leaf.offset, frames);
	for (; tally_is_frame(caller); caller = tally_frame(&profile->tally, caller)->caller)
		add_place(sources, sources_frame_place(profile, caller), frames);
	return caller != TALLY_TRUNCATED;
}
