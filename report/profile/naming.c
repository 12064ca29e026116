/*
 * Names come from the session. A file is looked for only when an address has no real name there,
 * and read only if it would name more than the recording did, as a debug file installed since does.
 */
#include "report/profile/naming.h"

#include <sys/param.h>

#include "lib/image/functions.h"

struct image_naming {
	uint32_t *functions; /* for each stored symbol, its function plus one; 0 until it is hit */
	uint32_t unnamed;    /* likewise */
	const char *kernel_release;
	struct open_file better; /* a file that names more than the session does */
	enum image_names known;  /* what it had to improve on */
	size_t problem_count;
	const char *why_unread;
	bool searched, has_better;
};

struct numbered_symbol {
	struct numbered_symbol_key {
		uint64_t image, value;
	} key;
	uint32_t number;
};

struct inlined_function {
	struct inlined_key {
		const char *symbol, *file;
		uint32_t image, line;
	} key;
	uint32_t function;
};

/* A function that was first met where it is inlined. */
struct inlined_origin {
	uint32_t key; /* the function */
	struct source_line local;
};

struct naming {
	struct image_search search;
	struct image_naming *images;
	struct table late_symbols; /* image and offset -> function, for those not in the session */
	struct table twins;        /* image and name -> how many functions have it */
	struct table inlined, inlined_origins;
	name_list distinct_names;
	bool found_more;
	bool names_lag; /* a collector has yet to store some names, or never will */
};

void naming_init(struct profile *profile)
{
	const struct settings *settings = profile->request.settings;
	const struct tally *tally = &profile->tally;
	struct naming *naming = profile->naming = xcalloc(1, sizeof *naming);
	size_t symbols = 0;

	naming->images = xcalloc(tally->images.count + 1, sizeof *naming->images);
	naming->late_symbols = naming->twins = TABLE_OF(struct numbered_symbol);
	naming->inlined = TABLE_OF(struct inlined_function);
	naming->inlined_origins = TABLE_OF(struct inlined_origin);
	naming->search.debuginfod = settings->debuginfod;
	naming->search.without_lines = !profile->request.reads.lines;
	VECTOR_EACH(path, &settings->image_paths)
		VECTOR_PUSH(&naming->search.image_paths, xstrdup(*path));
	profile_request_roots(&profile->request, &naming->search.roots);
	TABLE_EACH(const struct tally_image, image, &tally->images)
		symbols += image->symbols.count;
	table_reserve(&profile->functions,
		      (uint32_t)MIN(symbols, tally->counts.count + tally->frames.count));
	VECTOR_EACH(run, &tally->runs)
		naming->names_lag |= !run->clean;
	for (size_t i = 0; tally->runs.count > 1 && i < tally->counts.count; i++) {
		const struct tally_count *count = table_at(&tally->counts, (uint32_t)i);

		naming->images[count->key.leaf.image].kernel_release =
			tally->runs.items[tally_task(tally, count->key.task)->run].kernel_release;
	}
}

void naming_free(struct profile *profile)
{
	struct naming *naming = profile->naming;

	if (!naming)
		return;
	for (uint32_t image = 0; image < profile->tally.images.count; image++)
		free(naming->images[image].functions);
	image_search_free(&naming->search);
	table_free(&naming->late_symbols);
	table_free(&naming->twins);
	table_free(&naming->inlined);
	table_free(&naming->inlined_origins);
	VECTOR_FREE(&naming->distinct_names);
	free(naming->images);
	free(naming);
}

bool naming_found_more(const struct profile *profile)
{
	return profile->naming && profile->naming->found_more;
}

const char *naming_why_unread(const struct profile *profile, uint32_t image)
{
	return profile->naming->images[image].why_unread;
}

name_list *naming_distinct_names(struct profile *profile)
{
	return &profile->naming->distinct_names;
}

struct image_search *naming_search(struct profile *profile)
{
	return &profile->naming->search;
}

struct image_wanted naming_wanted(const struct profile *profile, uint32_t image)
{
	const struct tally *tally = &profile->tally;
	const struct tally_image *stored = tally_image(tally, image);
	const char *release = profile->naming->images[image].kernel_release;

	if (!release && tally->runs.count)
		release = tally->runs.items[tally->runs.count - 1].kernel_release;
	return (struct image_wanted){
		.kind = stored->kind,
		.path = stored->key.path,
		.identity = stored->key.identity,
		.file = stored->file,
		.kernel_release = release,
		.segments = stored->segments.count ? &stored->segments : NULL,
	};
}

void naming_warn_of_problems(struct profile *profile, const struct elf_image *file, size_t *known)
{
	const text_list *problems = elf_image_problems(file);

	for (; *known < problems->count; ++*known)
		profile_warn(profile, "%s", problems->items[*known]);
}

static struct profile_function_key key_for(const struct profile *profile, uint32_t image,
					   const char *symbol, uint32_t twin)
{
	return (struct profile_function_key){
		.symbol = symbol,
		.image = profile->request.reads.builds_apart
				 ? image
				 : profile_canonical_image(profile, image),
		.twin = twin,
	};
}

static uint32_t find_function(const struct profile *profile, uint32_t image, const char *symbol,
			      uint32_t twin)
{
	const struct profile_function_key key = key_for(profile, image, symbol, twin);

	return table_index(&profile->functions, &key);
}

static uint32_t add_function(struct profile *profile, uint32_t image, const char *symbol,
			     uint32_t twin)
{
	const struct profile_function_key key = key_for(profile, image, symbol, twin);
	bool added;
	const uint32_t number = table_intern(&profile->functions, &key, &added);

	if (added)
		((struct profile_function *)table_at(&profile->functions, number))->build = image;
	return number;
}

static bool has_address_name(const struct profile *profile, uint32_t image,
			     const struct image_symbol *symbol)
{
	return is_address_name(symbol->name, profile_address(profile, image, symbol->offset));
}

bool naming_is_by_address(const struct profile *profile, uint32_t function)
{
	const struct profile_function *entry = profile_function(profile, function);

	return entry->size &&
	       has_address_name(profile, entry->build,
				&(struct image_symbol){ entry->offset, 0, entry->key.symbol });
}

/*
 * Whether a known function is the one that `image` declares at `local`. Lines shift from one build
 * to the next, so between builds the file decides.
 */
static bool is_declared_at(struct profile *profile, uint32_t function, uint32_t image,
			   struct source_line local)
{
	const struct inlined_origin *origin =
		table_find(&profile->naming->inlined_origins, &function);
	const struct profile_function known = *profile_function(profile, function);
	struct source_line its;

	if (origin)
		its = origin->local;
	else if (known.build != image ||
		 !sources_local_declaration(profile, image, known.offset, &its))
		return true;
	return its.file == local.file && (its.line == local.line || known.build != image);
}

/*
 * Static functions can share a name, so those of one name are numbered as they are met (`twin`). If
 * a function was first met as an inlined copy, its symbol takes the number of that copy. Otherwise
 * it takes the next number that no other function's inlined copy has.
 */
static uint32_t twin_for(struct profile *profile, uint32_t image, const struct image_symbol *symbol)
{
	const struct table *origins = &profile->naming->inlined_origins;
	const struct numbered_symbol_key name = { image, (uintptr_t)symbol->name };
	struct source_line local;
	uint32_t known;

	for (uint32_t twin = 0;
	     origins->count &&
	     (known = find_function(profile, image, symbol->name, twin)) != TABLE_ABSENT;
	     twin++) {
		const struct profile_function entry = *profile_function(profile, known);

		if (table_find(origins, &known) && (!entry.size || entry.build != image) &&
		    (!sources_local_declaration(profile, image, symbol->offset, &local) ||
		     is_declared_at(profile, known, image, local)))
			return twin;
	}
	struct numbered_symbol *twins = table_upsert(&profile->naming->twins, &name, NULL);

	while (origins->count &&
	       (known = find_function(profile, image, symbol->name, twins->number)) !=
		       TABLE_ABSENT &&
	       table_find(origins, &known))
		twins->number++;
	return twins->number++;
}

static uint32_t unnamed_function(struct profile *profile, uint32_t image)
{
	struct image_naming *state = &profile->naming->images[image];

	if (!state->unnamed) {
		const bool has_code = !profile_is_unsampled(profile, image);
		const char *name = pool_intern(&profile->tally.strings,
					       has_code ? NO_SYMBOLS : UNSAMPLED_IMAGE);
		const uint32_t number = add_function(profile, image, name, 0);

		((struct profile_function *)table_at(&profile->functions, number))->unnamed =
			has_code;
		state->unnamed = number + 1;
	}
	return state->unnamed - 1;
}

/* The symbol's name must be in the profile's pool. */
static uint32_t add_symbol(struct profile *profile, uint32_t image,
			   const struct image_symbol *symbol)
{
	/* A JIT compiles one function many times; only addresses tell those apart. */
	const bool recompiled = tally_image(&profile->tally, image)->kind == IMAGE_JIT &&
				!profile->request.reads.builds_apart;
	const bool by_address = has_address_name(profile, image, symbol);

	/* Each build has its own function at an address. */
	const uint32_t twin = by_address   ? image
			      : recompiled ? 0
					   : twin_for(profile, image, symbol);
	const uint32_t number = add_function(profile, image, symbol->name, twin);
	struct profile_function *function = table_at(&profile->functions, number);

	if (!function->size) {
		function->build = image;
		function->offset = symbol->offset;
		function->size = symbol->size;
	}
	return number;
}

static uint32_t match_inlined(struct profile *profile, uint32_t image, const char *symbol,
			      struct source_line local)
{
	uint32_t twin = 0, function;

	for (; (function = find_function(profile, image, symbol, twin)) != TABLE_ABSENT; twin++)
		if (is_declared_at(profile, function, image, local))
			return function;
	function = add_function(profile, image, symbol, twin);
	struct inlined_origin *origin =
		table_upsert(&profile->naming->inlined_origins, &function, NULL);

	origin->local = local;
	return function;
}

uint32_t naming_inlined_function(struct profile *profile, uint32_t image, const char *symbol,
				 struct source_line local)
{
	const struct inlined_key key = { pool_intern(&profile->tally.strings, symbol), local.file,
					 image, local.line };
	bool added;
	struct inlined_function *known = table_upsert(&profile->naming->inlined, &key, &added);

	if (added)
		known->function = match_inlined(profile, image, key.symbol, local);
	return known->function;
}

static void adopt_segments(struct tally_image *stored, struct elf_image *file)
{
	if (file && !stored->segments.count)
		VECTOR_EACH(segment, elf_image_segments(file))
			VECTOR_PUSH(&stored->segments, *segment);
}

void naming_find_addresses(struct profile *profile)
{
	AUTO_FREE bool *seen = xcalloc(profile->tally.images.count + 1, sizeof *seen);

	VECTOR_EACH(sample, &profile->samples) {
		struct tally_image *stored = tally_image(&profile->tally, sample->leaf.image);
		struct error why;

		if (seen[sample->leaf.image] || stored->segments.count || stored->kind >= IMAGE_JIT)
			continue;
		const struct image_wanted wanted = naming_wanted(profile, sample->leaf.image);
		AUTO_PTR(elf_image)
		struct elf_image *file = image_locate(naming_search(profile), &wanted, &why);

		seen[sample->leaf.image] = true;
		adopt_segments(stored, file);
	}
}

/*
 * `by_address` says that the session knows a function here, but not its name. Only that is a reason
 * to doubt a symbol table that seemed whole.
 */
static struct elf_image *better_names(struct profile *profile, uint32_t image, bool by_address)
{
	struct image_naming *state = &profile->naming->images[image];
	struct tally_image *stored = tally_image(&profile->tally, image);
	struct error why;

	if (!state->searched)
		state->known = profile->naming->names_lag ? NAMES_UNREAD : stored->names;
	const bool seemed_whole = state->known == NAMES_FULL;

	if ((seemed_whole && !by_address) || stored->kind >= IMAGE_JIT)
		return NULL;
	if (state->better.image || (state->searched && !state->has_better))
		return open_files_use(profile->open_files, &state->better);
	state->searched = true;
	*why.message = '\0';
	const struct image_wanted wanted = naming_wanted(profile, image);
	AUTO_PTR(elf_image)
	struct elf_image *file =
		image_locate_better_names(&profile->naming->search, &wanted, state->known, &why);

	if (*why.message)
		state->why_unread = pool_intern(&profile->tally.strings, why.message);
	profile->naming->found_more |= file && !seemed_whole;
	state->has_better = file && (profile->request.reads.addresses || seemed_whole);
	if (!state->has_better)
		return NULL;
	if (!seemed_whole)
		stored->names = MAX(stored->names, elf_image_names(file));
	adopt_segments(stored, file);
	naming_warn_of_problems(profile, file, &state->problem_count);
	open_files_add(profile->open_files, &state->better, TAKE(file), stored->kind);
	return state->better.image;
}

static uint32_t late_function(struct profile *profile, uint32_t image, struct image_symbol symbol)
{
	const struct numbered_symbol_key key = { image, symbol.offset };
	bool added;
	struct numbered_symbol *late = table_upsert(&profile->naming->late_symbols, &key, &added);

	profile->naming->found_more = true;
	if (added) {
		AUTO_FREE char *by_address =
			*symbol.name ? NULL
				     : address_name(profile_image_path(profile, image),
						    profile_address(profile, image, symbol.offset));

		symbol.name = pool_intern(&profile->tally.strings, by_address ?: symbol.name);
		late->number = add_symbol(profile, image, &symbol);
	}
	return late->number;
}

/* No debug file names stubs, so none need be read for the nameless one that begins a PLT. */
static bool is_in_plt(struct elf_image *file, uint64_t offset)
{
	uint64_t start;
	const char *section = elf_image_section_at(
		file, segment_list_address(elf_image_segments(file), offset), &start);

	return section && !strcmp(section, ".plt");
}

static bool find_late(struct profile *profile, struct image_naming *state, uint64_t offset,
		      struct image_symbol *late)
{
	const bool found = elf_image_function_at(state->better.image, offset, late);

	naming_warn_of_problems(profile, state->better.image, &state->problem_count);
	return found;
}

uint32_t profile_function_at(struct profile *profile, uint32_t image, uint64_t offset)
{
	const struct tally_image *stored = tally_image(&profile->tally, image);
	const struct image_symbol *symbol = tally_find_symbol(stored, offset);
	struct image_naming *state = &profile->naming->images[image];
	struct image_symbol late;

	if (symbol && !state->functions)
		state->functions = xcalloc(stored->symbols.count, sizeof *state->functions);
	uint32_t *function = symbol ? &state->functions[symbol - stored->symbols.items] : NULL;

	if (function && *function && !state->has_better)
		return *function - 1;
	struct elf_image *better = !symbol || has_address_name(profile, image, symbol)
					   ? better_names(profile, image, symbol)
					   : NULL;

	if (better && !(state->known == NAMES_FULL && is_in_plt(better, offset)) &&
	    find_late(profile, state, offset, &late) && (*late.name || !symbol))
		return late_function(profile, image, late);
	if (!symbol)
		return unnamed_function(profile, image);
	if (!*function)
		*function = add_symbol(profile, image, symbol) + 1;
	return *function - 1;
}
