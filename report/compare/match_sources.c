/*
 * Source lines of the old build, as the new build names and numbers them.
 *
 * An old file that the new side lacks is paired with the new file whose path ends in the most of
 * the same parts, so two checkouts match. A line that an edit has moved is found in one of three
 * ways: by its address, if its function's code has kept its length; by its text, if the two files
 * are both at hand; and otherwise by its distance from the start of its function.
 */
#include <sys/param.h>

#include "lib/base/file.h"
#include "report/compare/matching_state.h"

enum {
	MOST_SOURCE_BYTES = 16 << 20,
	MOST_LINES_MOVED = 200, /* within a function */
};

struct source {
	const char *key; /* its path */
	bool is_on[SIDE_COUNT];
	const char *new_path; /* what an old one goes by */
	bool was_read;
	text_list lines; /* without white space */
};

struct namesakes {
	const char *key;     /* a file name */
	number_list sources; /* those of that name which only the new side has */
};

struct new_function {
	struct shared_function key;
	uint32_t number;
};

struct source_matching {
	struct table lineless; /* the paths of images that some build has no lines for */
	struct table sources, functions;
	frame_list frames;
	bool has_warned;
};

static uint32_t innermost_function(struct source_matching *sources, struct profile *profile,
				   const struct tally_frame *leaf)
{
	sources->frames.count = 0;
	profile_add_frames(profile, leaf->image, leaf->offset, &sources->frames);
	return sources->frames.items[0].function;
}

static void add_new_function(const struct comparison *comparison, uint32_t function)
{
	const struct shared_function key =
		matching_shared_function(comparison, comparison->sides[NEW_SIDE].profile, function);
	bool added;
	struct new_function *entry =
		table_upsert(&comparison->matching->sources->functions, &key, &added);

	if (added)
		entry->number = function;
}

static void survey(const struct comparison *comparison, enum side_index side)
{
	struct source_matching *sources = comparison->matching->sources;
	struct profile *profile = comparison->sides[side].profile;

	VECTOR_EACH(sample, &profile->samples) {
		const struct tally_frame *leaf = &sample->leaf;
		const char *image = matching_image(comparison, profile, leaf->image);
		const char *file = profile_source_at(profile, leaf->image, leaf->offset).file;

		if (!file) {
			if (!profile_image_file(profile, leaf->image))
				table_intern(&sources->lineless, &image, NULL);
			continue;
		}
		file = matching_intern(comparison, file);
		((struct source *)table_upsert(&sources->sources, &file, NULL))->is_on[side] = true;
		if (side == NEW_SIDE && sample->function != TALLY_NONE) {
			add_new_function(comparison, sample->function);
			add_new_function(comparison, innermost_function(sources, profile, leaf));
		}
	}
}

/* How many parts two paths have in common at their ends. */
static size_t common_parts(const char *a, const char *b)
{
	size_t parts = 0;

	for (size_t i = strlen(a), j = strlen(b); i && j && a[i - 1] == b[j - 1]; i--, j--)
		parts += a[i - 1] == '/';
	return parts;
}

static void pair_file(struct source_matching *sources, struct source *old,
		      const number_list *candidates)
{
	size_t most = 0;

	VECTOR_EACH(number, candidates) {
		const struct source *new = table_at(&sources->sources, *number);
		const size_t parts = common_parts(old->key, new->key) + 1;

		if (parts > most) {
			most = parts;
			old->new_path = new->key;
		}
	}
}

static void pair_files(const struct comparison *comparison)
{
	struct source_matching *sources = comparison->matching->sources;
	AUTO(table_free) struct table names = TABLE_OF(struct namesakes);

	for (uint32_t number = 0; number < sources->sources.count; number++) {
		const struct source *source = table_at(&sources->sources, number);
		const char *name = matching_intern(comparison, text_base_name(source->key));
		struct namesakes *namesakes = table_upsert(&names, &name, NULL);

		if (!source->is_on[OLD_SIDE])
			VECTOR_PUSH(&namesakes->sources, number);
	}
	TABLE_EACH(struct source, source, &sources->sources) {
		const char *name = matching_intern(comparison, text_base_name(source->key));

		source->new_path = source->key;
		if (!source->is_on[NEW_SIDE])
			pair_file(sources, source,
				  &((struct namesakes *)table_find(&names, &name))->sources);
	}
	TABLE_EACH(struct namesakes, namesakes, &names)
		VECTOR_FREE(&namesakes->sources);
}

static struct source_matching *sources_of(const struct comparison *comparison)
{
	struct matching *matching = comparison->matching;

	if (matching->sources)
		return matching->sources;
	matching->sources = xcalloc(1, sizeof *matching->sources);
	matching->sources->lineless = TABLE_SET_OF(const char *);
	matching->sources->sources = TABLE_OF(struct source);
	matching->sources->functions = TABLE_OF(struct new_function);
	survey(comparison, OLD_SIDE);
	survey(comparison, NEW_SIDE);
	pair_files(comparison);
	return matching->sources;
}

static const text_list *lines_of(struct source *source)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	AUTO(buffer_free) struct buffer line = { 0 };

	if (source->was_read)
		return &source->lines;
	source->was_read = true;
	if (!file_read(source->key, MOST_SOURCE_BYTES, &text, NULL))
		return &source->lines;
	buffer_add_byte(&text, '\n');
	for (size_t i = 0; i < text.size; i++) {
		if (text.bytes[i] == '\n')
			VECTOR_PUSH(&source->lines, buffer_take_text(&line));
		else if ((uint8_t)text.bytes[i] > ' ')
			buffer_add_byte(&line, (uint8_t)text.bytes[i]);
	}
	return &source->lines;
}

/* The new line nearest to `guess` that reads as the old one does; `guess` if there is none. */
static uint32_t find_by_text(struct source_matching *sources, struct source *old, uint32_t line,
			     uint32_t guess)
{
	/* One file that was edited in place no longer has the old text. */
	if (old->new_path == old->key || !line || line > lines_of(old)->count)
		return guess;
	const text_list *lines = lines_of(table_find(&sources->sources, &old->new_path));

	for (int64_t tried = 0; tried <= (int64_t)2 * MOST_LINES_MOVED; tried++) {
		const int64_t candidate = guess + (tried % 2 ? (tried + 1) / 2 : -tried / 2);

		if (candidate >= 1 && candidate <= (int64_t)lines->count &&
		    !strcmp(lines->items[candidate - 1], old->lines.items[line - 1]))
			return (uint32_t)candidate;
	}
	return guess;
}

static uint32_t new_function_for(const struct comparison *comparison, uint32_t old)
{
	const struct shared_function key =
		matching_shared_function(comparison, comparison->sides[OLD_SIDE].profile, old);
	const struct new_function *new =
		table_find(&comparison->matching->sources->functions, &key);

	return new ? new->number : TALLY_NONE;
}

/* 0 unless the new function is as long as the old one, and has this file's code in that place. */
static uint32_t find_by_address(const struct comparison *comparison,
				const struct profile_sample *sample, const char *file)
{
	struct profile *after = comparison->sides[NEW_SIDE].profile;
	const uint32_t twin = new_function_for(comparison, sample->function);

	if (twin == TALLY_NONE)
		return 0;
	const struct profile_function new = *profile_function(after, twin);
	const struct profile_function *old =
		profile_function(comparison->sides[OLD_SIDE].profile, sample->function);

	if (!old->size || old->size != new.size)
		return 0;
	const struct source_line source =
		profile_source_at(after, new.build, new.offset + sample->leaf.offset - old->offset);

	return source.file && !strcmp(source.file, file) ? source.line : 0;
}

static uint32_t find_by_distance(const struct comparison *comparison,
				 const struct profile_sample *sample, uint32_t line)
{
	struct profile *before = comparison->sides[OLD_SIDE].profile;
	const uint32_t old =
		innermost_function(comparison->matching->sources, before, &sample->leaf);
	const uint32_t new = new_function_for(comparison, old);

	if (new == TALLY_NONE)
		return line;
	const int64_t then = profile_function_source(before, old).line;
	const int64_t now = profile_function_source(comparison->sides[NEW_SIDE].profile, new).line;

	return then && now ? (uint32_t)MAX(line + now - then, 1) : line;
}

struct source_line matching_source(const struct comparison *comparison, struct profile *profile,
				   const struct profile_sample *sample)
{
	struct source_matching *sources = sources_of(comparison);
	const char *image = matching_image(comparison, profile, sample->leaf.image);
	struct source_line source =
		profile_source_at(profile, sample->leaf.image, sample->leaf.offset);

	if (!source.file)
		return source;
	/* If only one build has line information, all of its lines would look new, or gone. */
	if (table_find(&sources->lineless, &image)) {
		if (!sources->has_warned)
			profile_warn(comparison->sides[NEW_SIDE].profile,
				     "an image whose lines are known for only one of its builds is "
				     "compared without them");
		sources->has_warned = true;
		return (struct source_line){ 0 };
	}
	source.file = matching_intern(comparison, source.file);
	if (comparison_side_of(comparison, profile) == NEW_SIDE)
		return source;
	struct source *old = table_find(&sources->sources, &source.file);

	source.file = old->new_path;
	if (sample->function != TALLY_NONE && table_find(&comparison->matching->rebuilt, &image))
		source.line =
			find_by_address(comparison, sample, source.file)
				?: find_by_text(sources, old, source.line,
						find_by_distance(comparison, sample, source.line));
	return source;
}

void source_matching_free(struct source_matching *sources)
{
	if (!sources)
		return;
	TABLE_EACH(struct source, source, &sources->sources)
		text_list_free(&source->lines);
	table_free(&sources->lineless);
	table_free(&sources->sources);
	table_free(&sources->functions);
	VECTOR_FREE(&sources->frames);
	free(sources);
}
