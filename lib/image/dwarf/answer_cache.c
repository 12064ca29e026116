/*
 * Before DWARF can answer anything it must be inflated and indexed, which takes far longer than the
 * rest of a report. So the answers are kept in the user's cache, in one entry for each file, and
 * the DWARF is opened only for an address that no report has asked about.
 *
 * An entry is used in place. It has a header, the answers in the order of their addresses, their
 * frames, the conditions under which they hold, and the strings. A frame refers to the next outer
 * one, so that chains share their outer ends. Frames and strings are only ever appended, and keep
 * their numbers as the entry grows.
 */
#include "lib/image/dwarf/answer_cache.h"

#include "lib/base/cache.h"
#include "lib/base/cursor.h"
#include "lib/base/pool.h"
#include "lib/base/sort.h"
#include "lib/base/table.h"
#include "lib/image/dwarf/source_path.h"

enum {
	/* Every report reads a whole entry, so one that has grown past this is begun afresh. */
	LARGEST_EXTENDED = CACHE_GROUP_BYTES / 4,
};

/* In what follows, a string is its offset and a frame is its number, each plus one; 0 is none. */
struct stored_answer {
	uint64_t address;
	uint32_t question, innermost;
};

struct stored_frame {
	uint32_t function, file, local_to;
	uint32_t line, function_line, discriminator;
	uint32_t outer;
};

enum condition_kind {
	CONDITION_PATH,
	CONDITION_PART,
};

/* Something outside the file that answers depend on, and what it was when they were found. */
struct condition {
	uint32_t kind, subject, outcome;
};

struct header {
	uint32_t answers, frames, conditions, string_bytes;
};

struct entry {
	struct header counts;
	const struct stored_answer *answers;
	const struct stored_frame *frames;
	const struct condition *conditions;
	const char *strings;
};

struct new_answer {
	uint64_t address;
	enum question question;
	struct answer answer;
};

struct new_path {
	const char *spelling, *path;
};

struct answer_cache {
	struct buffer key, contents;
	struct entry old;
	VECTOR(struct new_answer) answers;
	VECTOR(struct new_path) paths;
	struct pool spellings;
	size_t saved_count;
};

struct numbered_string {
	const char *key;
	uint32_t number;
};

struct writer {
	VECTOR(struct stored_answer) answers;
	struct table frames, conditions, numbers;
	struct pool pool;
	struct buffer strings;
};

static const char *string_at(const struct entry *entry, uint32_t number)
{
	return number && number <= entry->counts.string_bytes ? entry->strings + number - 1 : NULL;
}

/* The caller frees it. */
static char *present_outcome(enum condition_kind kind, const char *subject)
{
	AUTO(buffer_free) struct buffer stamp = { 0 }, text = { 0 };
	struct stat status;

	if (kind == CONDITION_PATH)
		return source_path_resolve(subject);
	if (!stat(subject, &status))
		cache_key_add_file(&stamp, &status);
	buffer_add_hex(&text, stamp.bytes, stamp.size);
	return buffer_take_text(&text);
}

static bool holds(const struct entry *entry, const struct condition *condition)
{
	const char *subject = string_at(entry, condition->subject);
	const char *outcome = string_at(entry, condition->outcome);
	AUTO_FREE char *present = subject ? present_outcome(condition->kind, subject) : NULL;

	return present && outcome && *outcome && !strcmp(present, outcome);
}

static bool parse(const struct buffer *contents, struct entry *entry)
{
	struct cursor cursor = cursor_over(contents->bytes, contents->size);
	const struct header *counts = &entry->counts;

	cursor_copy(&cursor, &entry->counts, sizeof entry->counts);
	entry->answers = cursor_array(&cursor, counts->answers, sizeof *entry->answers);
	entry->frames = cursor_array(&cursor, counts->frames, sizeof *entry->frames);
	entry->conditions = cursor_array(&cursor, counts->conditions, sizeof *entry->conditions);
	entry->strings = cursor_bytes(&cursor, counts->string_bytes);
	if (cursor.overrun || (counts->string_bytes && entry->strings[counts->string_bytes - 1]))
		return false;
	for (uint32_t i = 0; i < counts->conditions; i++)
		if (!holds(entry, &entry->conditions[i]))
			return false;
	return true;
}

struct answer_cache *answer_cache_open(struct buffer *key)
{
	struct answer_cache *cache = xcalloc(1, sizeof *cache);

	cache->key = *key;
	*key = (struct buffer){ 0 };
	if (cache_load(&cache->key, &cache->contents) && !parse(&cache->contents, &cache->old)) {
		cache->old = (struct entry){ 0 };
		buffer_free(&cache->contents);
	}
	return cache;
}

void answer_cache_close(struct answer_cache *cache)
{
	if (!cache)
		return;
	buffer_free(&cache->key);
	buffer_free(&cache->contents);
	VECTOR_FREE(&cache->answers);
	VECTOR_FREE(&cache->paths);
	pool_free(&cache->spellings);
	free(cache);
}

bool answer_cache_is_warm(const struct answer_cache *cache)
{
	return cache->old.counts.answers;
}

static bool read_chain(const struct entry *entry, uint32_t innermost, struct answer *answer)
{
	size_t count = 0;

	/* An outer frame has a lower number, so this ends whatever the entry holds. */
	for (uint32_t at = innermost, limit = entry->counts.frames; at; count++) {
		if (at > limit)
			return false;
		limit = at - 1;
		at = entry->frames[at - 1].outer;
	}
	*answer =
		(struct answer){ count ? xreallocarray(NULL, count, sizeof *answer->frames) : NULL,
				 count };
	for (uint32_t i = 0, at = innermost; i < count; i++) {
		const struct stored_frame *frame = &entry->frames[at - 1];

		answer->frames[i] = (struct source_frame){
			.function = string_at(entry, frame->function),
			.file = string_at(entry, frame->file),
			.line = frame->line,
			.function_line = frame->function_line,
			.discriminator = frame->discriminator,
			.local_to = string_at(entry, frame->local_to),
		};
		at = frame->outer;
	}
	return true;
}

bool answer_cache_find(const struct answer_cache *cache, enum question question, uint64_t address,
		       struct answer *answer)
{
	const struct entry *old = &cache->old;

	for (size_t i = COUNT_UP_TO(old->answers, old->counts.answers, address, address);
	     i-- && old->answers[i].address == address;)
		if (old->answers[i].question == question)
			return read_chain(old, old->answers[i].innermost, answer);
	return false;
}

void answer_cache_add(struct answer_cache *cache, enum question question, uint64_t address,
		      struct answer answer)
{
	VECTOR_PUSH(&cache->answers, { address, question, answer });
}

void answer_cache_depend_on_path(struct answer_cache *cache, const char *spelling, const char *path)
{
	VECTOR_PUSH(&cache->paths, { pool_intern(&cache->spellings, spelling),
				     pool_intern(&cache->spellings, path) });
}

static void writer_free(struct writer *writer)
{
	VECTOR_FREE(&writer->answers);
	table_free(&writer->frames);
	table_free(&writer->conditions);
	table_free(&writer->numbers);
	pool_free(&writer->pool);
	buffer_free(&writer->strings);
}

static uint32_t write_string(struct writer *writer, const char *text)
{
	const char *pooled = pool_intern(&writer->pool, text);
	struct numbered_string *known = table_upsert(&writer->numbers, &pooled, NULL);

	if (!known->number) {
		known->number = (uint32_t)writer->strings.size + 1;
		buffer_add(&writer->strings, text, strlen(text) + 1);
	}
	return known->number;
}

/* Frames repeat the same few pointers, so those are remembered too, and their text is read once. */
static uint32_t write_lasting_string(struct writer *writer, const char *text)
{
	if (!text)
		return 0;
	const struct numbered_string *known = table_find(&writer->numbers, &text);

	if (known)
		return known->number;
	const uint32_t number = write_string(writer, text);

	((struct numbered_string *)table_upsert(&writer->numbers, &text, NULL))->number = number;
	return number;
}

static void write_old(struct writer *writer, const struct entry *old)
{
	for (size_t at = 0; at < old->counts.string_bytes; at += strlen(old->strings + at) + 1)
		write_string(writer, old->strings + at);
	for (uint32_t i = 0; i < old->counts.frames; i++)
		table_intern(&writer->frames, &old->frames[i], NULL);
	for (uint32_t i = 0; i < old->counts.conditions; i++)
		table_intern(&writer->conditions, &old->conditions[i], NULL);
	for (uint32_t i = 0; i < old->counts.answers; i++)
		VECTOR_PUSH(&writer->answers, old->answers[i]);
}

static void write_answer(struct writer *writer, const struct new_answer *added)
{
	uint32_t outer = 0;

	for (size_t i = added->answer.count; i--;) {
		const struct source_frame *frame = &added->answer.frames[i];
		const struct stored_frame stored = {
			.function = write_lasting_string(writer, frame->function),
			.file = write_lasting_string(writer, frame->file),
			.local_to = write_lasting_string(writer, frame->local_to),
			.line = frame->line,
			.function_line = frame->function_line,
			.discriminator = frame->discriminator,
			.outer = outer,
		};

		outer = table_intern(&writer->frames, &stored, NULL) + 1;
	}
	VECTOR_PUSH(&writer->answers, { added->address, added->question, outer });
}

static void write_condition(struct writer *writer, enum condition_kind kind, const char *subject,
			    const char *outcome)
{
	const struct condition condition = { kind, write_string(writer, subject),
					     write_string(writer, outcome) };

	table_intern(&writer->conditions, &condition, NULL);
}

static void store(const struct writer *writer, const struct buffer *key)
{
	const struct header counts = { (uint32_t)writer->answers.count, writer->frames.count,
				       writer->conditions.count, (uint32_t)writer->strings.size };
	AUTO(buffer_free) struct buffer contents = { 0 };

	buffer_add(&contents, &counts, sizeof counts);
	buffer_add(&contents, writer->answers.items, counts.answers * sizeof(struct stored_answer));
	buffer_add(&contents, writer->frames.entries, counts.frames * sizeof(struct stored_frame));
	buffer_add(&contents, writer->conditions.entries,
		   counts.conditions * sizeof(struct condition));
	buffer_add(&contents, writer->strings.bytes, writer->strings.size);
	cache_store(key, &contents);
}

void answer_cache_save(struct answer_cache *cache, const dwarf_part_list *parts)
{
	if (cache->answers.count == cache->saved_count)
		return;
	AUTO(writer_free)
	struct writer writer = { .frames = TABLE_SET_OF(struct stored_frame),
				 .conditions = TABLE_SET_OF(struct condition),
				 .numbers = TABLE_OF(struct numbered_string) };

	if (cache->contents.size <= LARGEST_EXTENDED)
		write_old(&writer, &cache->old);
	VECTOR_EACH(added, &cache->answers)
		write_answer(&writer, added);
	VECTOR_EACH(path, &cache->paths)
		write_condition(&writer, CONDITION_PATH, path->spelling, path->path);
	VECTOR_EACH(part, parts) {
		AUTO_FREE char *stamp = present_outcome(CONDITION_PART, part->found_at);

		write_condition(&writer, CONDITION_PART, part->found_at, stamp);
	}
	VECTOR_SORT_BY_KEY(&writer.answers);
	store(&writer, &cache->key);
	cache->saved_count = cache->answers.count;
}
