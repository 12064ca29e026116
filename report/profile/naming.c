/*
 * Names come from the session. A file is looked for only when an address has no stored name, and
 * read only if it would name more than the recording did, as a debug file installed since does.
 */
#include "report/profile/naming.h"

struct image_naming {
	uint32_t *functions; /* for each stored symbol, its function plus one; 0 until it is hit */
	uint32_t unnamed;    /* likewise */
	const char *kernel_release;
	struct open_file better; /* a file that names more than the session does */
	enum image_names known;  /* what it had to improve on */
	size_t problem_count;
	bool searched, has_better;
};

struct numbered_symbol {
	struct numbered_symbol_key {
		uint64_t image, value;
	} key;
	uint32_t number;
};

struct naming {
	struct image_search search;
	struct image_naming *images;
	struct table late_symbols; /* image and offset -> function, for those not in the session */
	struct table twins;        /* image and name -> how many functions have it */
	bool found_more;
	bool names_lag; /* a collector has yet to store some names, or never will */
};

void naming_init(struct profile *profile)
{
	const struct settings *settings = profile->request.settings;
	const struct tally *tally = &profile->tally;
	struct naming *naming = profile->naming = xcalloc(1, sizeof *naming);

	naming->images = xcalloc(tally->images.count + 1, sizeof *naming->images);
	naming->late_symbols = naming->twins = TABLE_OF(struct numbered_symbol);
	naming->search.debuginfod = settings->debuginfod;
	naming->search.without_lines = !profile->request.reads.lines;
	VECTOR_EACH(path, &settings->image_paths)
		VECTOR_PUSH(&naming->search.image_paths, xstrdup(*path));
	profile_request_roots(&profile->request, &naming->search.roots);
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
	free(naming->images);
	free(naming);
}

bool naming_found_more(const struct profile *profile)
{
	return profile->naming && profile->naming->found_more;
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

static uint32_t add_function(struct profile *profile, uint32_t image, const char *symbol,
			     uint32_t twin)
{
	const struct profile_function_key key = {
		.symbol = symbol,
		.image = profile->request.reads.builds_apart
				 ? image
				 : profile_canonical_image(profile, image),
		.twin = twin,
	};
	bool added;
	const uint32_t number = table_intern(&profile->functions, &key, &added);

	if (added)
		((struct profile_function *)table_at(&profile->functions, number))->build = image;
	return number;
}

/* The symbol's name must be in the profile's pool. */
static uint32_t add_symbol(struct profile *profile, uint32_t image,
			   const struct image_symbol *symbol)
{
	const struct numbered_symbol_key name = { image, (uintptr_t)symbol->name };
	struct numbered_symbol *twins = table_upsert(&profile->naming->twins, &name, NULL);
	/* A JIT compiles one function many times; only addresses tell those apart. */
	const bool recompiled = tally_image(&profile->tally, image)->kind == IMAGE_JIT &&
				!profile->request.reads.builds_apart;
	const uint32_t number =
		add_function(profile, image, symbol->name, recompiled ? 0 : twins->number++);
	struct profile_function *function = table_at(&profile->functions, number);

	if (!function->size) {
		function->build = image;
		function->offset = symbol->offset;
		function->size = symbol->size;
	}
	return number;
}

uint32_t naming_inlined_function(struct profile *profile, uint32_t image, const char *symbol)
{
	return add_function(profile, image, pool_intern(&profile->tally.strings, symbol), 0);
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

static struct elf_image *better_names(struct profile *profile, uint32_t image)
{
	struct image_naming *state = &profile->naming->images[image];
	struct tally_image *stored = tally_image(&profile->tally, image);

	if (state->better.image || (state->searched && !state->has_better))
		return open_files_use(profile->open_files, &state->better);
	if (!state->searched)
		state->known = profile->naming->names_lag ? NAMES_UNREAD : stored->names;
	state->searched = true;
	if (state->known == NAMES_FULL || stored->kind >= IMAGE_JIT)
		return NULL;
	const struct image_wanted wanted = naming_wanted(profile, image);
	AUTO_PTR(elf_image)
	struct elf_image *file =
		image_locate_better_names(&profile->naming->search, &wanted, state->known, NULL);

	profile->naming->found_more |= file != NULL;
	state->has_better = file && profile->request.reads.addresses;
	if (!state->has_better)
		return NULL;
	const enum image_names found = elf_image_names(file);

	if (found > stored->names)
		stored->names = found;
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

	if (added) {
		symbol.name = pool_intern(&profile->tally.strings, symbol.name);
		late->number = add_symbol(profile, image, &symbol);
	}
	return late->number;
}

static uint32_t unnamed_function(struct profile *profile, uint32_t image)
{
	struct image_naming *state = &profile->naming->images[image];

	if (!state->unnamed) {
		const bool has_code = !profile_is_unsampled(profile, image);
		const uint32_t number = naming_inlined_function(
			profile, image, has_code ? NO_SYMBOLS : UNSAMPLED_IMAGE);

		((struct profile_function *)table_at(&profile->functions, number))->unnamed =
			has_code;
		state->unnamed = number + 1;
	}
	return state->unnamed - 1;
}

uint32_t profile_function_at(struct profile *profile, uint32_t image, uint64_t offset)
{
	const struct tally_image *stored = tally_image(&profile->tally, image);
	const struct image_symbol *symbol = tally_find_symbol(stored, offset);
	struct image_naming *state = &profile->naming->images[image];

	if (!symbol) {
		struct elf_image *better = better_names(profile, image);
		struct image_symbol late;

		return better && elf_image_find_symbol(better, offset, &late)
			       ? late_function(profile, image, late)
			       : unnamed_function(profile, image);
	}
	if (!state->functions)
		state->functions = xcalloc(stored->symbols.count, sizeof *state->functions);
	uint32_t *function = &state->functions[symbol - stored->symbols.items];

	if (!*function)
		*function = add_symbol(profile, image, symbol) + 1;
	return *function - 1;
}

const char *profile_function_name(struct profile *profile, uint32_t function)
{
	struct profile_function *entry = table_at(&profile->functions, function);

	if (!entry->name) {
		AUTO_FREE char *name =
			demangle(entry->key.symbol, profile->request.settings->demangle);

		entry->name = pool_intern(&profile->tally.strings, name);
	}
	return entry->name;
}

/* By its mangled name, its name as shown, that without the parameters, or as a clone of it. */
static bool is_listed(struct profile *profile, const text_list *names, uint32_t function)
{
	VECTOR_EACH(name, names) {
		const char *shown = profile_function_name(profile, function);
		const char *symbol = profile_function(profile, function)->key.symbol;
		const size_t length = strlen(*name);

		if ((!strncmp(*name, symbol, length) &&
		     (!symbol[length] || length == clone_parent_length(symbol))) ||
		    (!strncmp(*name, shown, length) &&
		     (!shown[length] || shown[length] == '(' ||
		      text_starts_with(shown + length, " [clone "))))
			return true;
	}
	return false;
}

bool profile_wants_function(struct profile *profile, uint32_t function)
{
	const struct settings *settings = profile->request.settings;

	return (!settings->included_symbols.count ||
		is_listed(profile, &settings->included_symbols, function)) &&
	       !is_listed(profile, &settings->excluded_symbols, function);
}
