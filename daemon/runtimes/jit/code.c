#include "daemon/runtimes/jit/code.h"

#include <inttypes.h>
#include <search.h>

enum {
	LAST_GENERATION = 0xffff,
	MOST_UNNAMED = 1 << 17
};

#define ADDRESS_LIMIT (UINT64_C(1) << JIT_ADDRESS_BITS)

struct function {
	uint64_t start, end;
	int64_t from;         /* when it is sure to be there */
	bool timed, replaced; /* `from` is exact; another function was there before */
	bool doubtful;        /* some unnamed sample in its range may not be its own */
	uint64_t generation;
	char name[];
};

struct unnamed_address {
	uint64_t key;
	int64_t first_seen;
};

struct jit_code {
	struct binary *binary;       /* the first image, which also holds generation 0 */
	struct binary *later_binary; /* the image in use once the first is full, or NULL */
	struct jit_budget *budget;
	void *functions; /* a tree, in which ranges that overlap compare equal */
	VECTOR(struct function *) coming;
	size_t next_coming, bytes;
	uint64_t generation; /* counts from 1, through all the images */
	struct table unnamed;
	bool changed, behind;
};

static int compare_ranges(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct function *find(const struct jit_code *code, uint64_t start, uint64_t end)
{
	const struct function range = { .start = start, .end = end };
	struct function *const *found = tfind(&range, &code->functions, compare_ranges);

	return found ? *found : NULL;
}

struct jit_code *jit_code_new(struct binary *binary, struct jit_budget *budget)
{
	struct jit_code *code = xcalloc(1, sizeof *code);

	code->binary = binary;
	code->budget = budget;
	code->generation = 1;
	code->unnamed = TABLE_OF(struct unnamed_address);
	return code;
}

void jit_code_free(struct jit_code *code)
{
	if (!code)
		return;
	for (size_t i = code->next_coming; i < code->coming.count; i++)
		free(code->coming.items[i]);
	VECTOR_FREE(&code->coming);
	tdestroy(code->functions, free);
	code->budget->bytes -= code->bytes;
	table_free(&code->unnamed);
	binary_end_use(code->binary);
	binary_end_use(code->later_binary);
	free(code);
}

struct binary *jit_code_binary(const struct jit_code *code)
{
	return code->binary;
}

/* With the tree's node and the allocator's overhead. */
static size_t footprint(const char *name)
{
	return sizeof(struct function) + strlen(name) + 48;
}

static void discard(struct jit_code *code, struct function *function)
{
	code->bytes -= footprint(function->name);
	code->budget->bytes -= footprint(function->name);
	free(function);
}

static uint64_t image_of(uint64_t generation)
{
	return (generation - 1) / LAST_GENERATION;
}

static void next_generation(struct jit_code *code)
{
	if (code->generation++ % LAST_GENERATION)
		return;
	const struct binary *first = code->binary;
	AUTO_FREE char *identity =
		xasprintf("%s:%" PRIu64, first->identity, image_of(code->generation));

	binary_end_use(code->later_binary);
	code->later_binary = binaries_use(first->registry, first->kind, first->path, identity);
}

static void install(struct jit_code *code, struct function *function)
{
	struct function *old = find(code, function->start, function->end);

	/*
	 * A perf map that is rewritten from the start repeats most of its entries, which change
	 * nothing.
	 */
	if (old && old->start == function->start && old->end == function->end &&
	    !strcmp(old->name, function->name)) {
		discard(code, function);
		return;
	}
	for (; old; old = find(code, function->start, function->end)) {
		if (old->generation == code->generation)
			next_generation(code);
		function->replaced = true;
		tdelete(old, &code->functions, compare_ranges);
		discard(code, old);
	}
	function->generation = code->generation;
	tsearch(function, &code->functions, compare_ranges);
	code->changed = true;
}

static void advance(struct jit_code *code, int64_t time)
{
	while (code->next_coming < code->coming.count &&
	       code->coming.items[code->next_coming]->from <= time)
		install(code, code->coming.items[code->next_coming++]);
	if (code->next_coming > code->coming.count / 2) {
		VECTOR_SPLICE(&code->coming, 0, code->next_coming, 0);
		code->next_coming = 0;
	}
}

bool jit_code_add(struct jit_code *code, const struct jit_entry *entry, int64_t listed_by)
{
	if (!entry->size || entry->start >= ADDRESS_LIMIT ||
	    entry->size > ADDRESS_LIMIT - entry->start)
		return true;
	const bool full = code->bytes >= JIT_BYTES_EACH || code->budget->bytes >= JIT_BYTES_ALL;
	const char *name = full ? "" : entry->name;

	/*
	 * Once the budget is used up, an entry is kept only to remove the name of the code that it
	 * replaces.
	 */
	if (full)
		advance(code, entry->time);
	if (full && !find(code, entry->start, entry->start + entry->size))
		return false;
	struct function *function = xcalloc(1, sizeof *function + strlen(name) + 1);

	function->start = entry->start;
	function->end = entry->start + entry->size;
	function->timed = entry->time != 0;
	function->from = entry->time ?: listed_by;
	memcpy(function->name, name, strlen(name) + 1);
	code->bytes += footprint(name);
	code->budget->bytes += footprint(name);
	if (function->timed && !full)
		VECTOR_PUSH(&code->coming, function);
	else
		install(code, function);
	return !full;
}

static bool was_there(const struct function *function, int64_t time)
{
	return function->from <= time || (!function->timed && !function->replaced);
}

static struct image_symbol symbol_of(const struct function *function, uint64_t generation)
{
	return (struct image_symbol){ generation << JIT_ADDRESS_BITS | function->start,
				      function->end - function->start, function->name };
}

void jit_code_set_behind(struct jit_code *code, bool behind)
{
	code->behind = behind;
}

struct place jit_code_place(struct jit_code *code, uint64_t address, int64_t time)
{
	struct place place = { .binary = code->binary };

	advance(code, time);
	if (address >= ADDRESS_LIMIT)
		return place;
	struct function *function = find(code, address, address + 1);
	bool added;

	/*
	 * If it is in doubt which function was there, the sample stays at offset 0 and never gets a
	 * name.
	 */
	if (function) {
		if (!code->behind && *function->name && was_there(function, time)) {
			/*
			 * The function moves to the newest generation. All functions of that
			 * generation are still alive, so it overlaps none of them.
			 */
			if (image_of(function->generation) != image_of(code->generation))
				function->generation = code->generation;
			place.binary = code->later_binary ?: code->binary;
			place.symbol = symbol_of(function,
						 (function->generation - 1) % LAST_GENERATION + 1);
			place.offset = place.symbol.offset + (address - function->start);
		}
	} else if (code->unnamed.count < MOST_UNNAMED || table_find(&code->unnamed, &address)) {
		struct unnamed_address *unnamed = table_upsert(&code->unnamed, &address, &added);

		if (added)
			unnamed->first_seen = time;
		place.offset = address;
	}
	return place;
}

bool jit_code_has_unnamed(const struct jit_code *code)
{
	return code->unnamed.count != 0;
}

void jit_code_late_names(struct jit_code *code, int64_t time, symbol_list *symbols)
{
	advance(code, time);
	if (!code->changed || code->behind)
		return;
	code->changed = false;
	TABLE_EACH(struct unnamed_address, unnamed, &code->unnamed) {
		struct function *function = find(code, unnamed->key, unnamed->key + 1);

		if (function && !was_there(function, unnamed->first_seen))
			function->doubtful = true;
	}
	for (uint32_t i = code->unnamed.count; i--;) {
		const uint64_t address =
			((const struct unnamed_address *)table_at(&code->unnamed, i))->key;
		const struct function *function = find(code, address, address + 1);

		if (!function || function->doubtful || !*function->name || !function->start)
			continue;
		VECTOR_PUSH(symbols, symbol_of(function, 0));
		table_remove(&code->unnamed, &address);
	}
}
