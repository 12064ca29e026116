#include "daemon/kernel/kallsyms.h"

#include <ctype.h>
#include <sys/param.h>

#include "daemon/kernel/kallsyms_cache.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"

enum {
	LONGEST_LINE = 1024,
	ENTRIES_PER_SIGNPOST = 32
};

struct line {
	char bytes[LONGEST_LINE];
	uint64_t address;
	char type;
	const char *name, *owner;
};

/* ADDRESS TYPE NAME, then for all but the kernel's own a tab and [OWNER]. */
static bool read_line(FILE *file, struct line *line)
{
	while (file && fgets_unlocked(line->bytes, sizeof line->bytes, file)) {
		char *at = line->bytes;

		for (line->address = 0; isxdigit((uint8_t)*at); at++)
			line->address =
				line->address << 4 | (uint64_t)((*at & 15) + (*at > '9' ? 9 : 0));
		if (at[0] != ' ' || !at[1] || at[2] != ' ')
			continue;
		line->type = at[1];
		line->name = at + 3;
		at += 3 + strcspn(at + 3, "\t\n");
		line->owner = "";
		if (at[0] == '\t' && at[1] == '[') {
			line->owner = at + 2;
			*strchrnul(at + 2, ']') = '\0';
		}
		*at = '\0';
		return true;
	}
	return false;
}

static bool is_code(char type)
{
	return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

/* Removes the entries that are padding for a function at that address. False if it has none. */
static bool drop_padding(struct kallsyms_table *table, uint64_t address)
{
	bool is_padded = false;

	for (; table->entries.count; table->entries.count--) {
		const struct kallsyms_entry *last = &table->entries.items[table->entries.count - 1];

		if (last->address != address - FUNCTION_PADDING ||
		    !text_starts_with((const char *)table->text.bytes + last->name, PADDING_PREFIX))
			return is_padded || (last->address == address && last->is_padded);
		table->text.size = last->name - 1;
		is_padded = true;
	}
	return is_padded;
}

/* The symbol's type letter is stored just before its name, where rank() finds it. */
static void add(struct kallsyms_table *table, const struct line *line)
{
	/* Names with a dollar sign tell a disassembler code from data. */
	if (!line->address || line->name[0] == '$')
		return;
	const bool is_padded = drop_padding(table, line->address);

	if (!table->text.size)
		buffer_add_byte(&table->text, '\0');
	uint32_t owner =
		table->entries.count ? table->entries.items[table->entries.count - 1].owner : 0;

	if (strcmp((const char *)table->text.bytes + owner, line->owner) != 0) {
		owner = (uint32_t)table->text.size;
		buffer_add(&table->text, line->owner, strlen(line->owner) + 1);
	}
	buffer_add_byte(&table->text, (uint8_t)line->type);
	VECTOR_PUSH(&table->entries,
		    (struct kallsyms_entry){ line->address, (uint32_t)table->text.size,
					     owner & INT32_MAX, is_padded });
	buffer_add(&table->text, line->name, strlen(line->name) + 1);
}

static int compare_entries(const void *left, const void *right)
{
	const struct kallsyms_entry *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->name, b->name);
}

/*
 * Chooses among the names for one address; the lowest rank wins. A global name is better than a
 * local one, and fewer leading underscores are better than more. The linker's section markers come
 * last.
 */
static size_t rank(const struct kallsyms_table *table, const struct kallsyms_entry *entry)
{
	const char *name = (const char *)table->text.bytes + entry->name;
	const bool marker = name[0] == '_' &&
			    (text_ends_with(name, "_start") || text_ends_with(name, "_end") ||
			     text_ends_with(name, "text") || text_starts_with(name, "__start_"));

	return marker * 1000U + (islower((uint8_t)name[-1]) ? 100U : 0U) + strspn(name, "_") * 2 +
	       (name[-1] == 'W');
}

static void put_up_signposts(struct kallsyms_table *table)
{
	for (size_t i = 0; i < table->entries.count; i += ENTRIES_PER_SIGNPOST)
		VECTOR_PUSH(&table->signposts, table->entries.items[i]);
	table->loaded = true;
}

static void finish(struct kallsyms_table *table)
{
	struct kallsyms_entry *entries = table->entries.items;
	size_t kept = 0;

	for (size_t i = 1; i < table->entries.count; i++) {
		if (entries[i].address < entries[i - 1].address) {
			VECTOR_SORT(&table->entries, compare_entries);
			break;
		}
	}
	VECTOR_EACH(entry, &table->entries) {
		if (!kept || entries[kept - 1].address != entry->address)
			entries[kept++] = *entry;
		else if (rank(table, entry) <= rank(table, &entries[kept - 1]))
			entries[kept - 1] = *entry;
	}
	table->entries.count = kept;
	put_up_signposts(table);
}

static void note_marker(struct kallsyms *kallsyms, const struct line *line)
{
	if (!strcmp(line->name, "_text"))
		kallsyms->text = line->address;
	else if (!strcmp(line->name, "_stext"))
		kallsyms->stext = line->address;
	else if (!strcmp(line->name, "_etext"))
		kallsyms->etext = line->address;
	else if (!strcmp(line->name, "__cpuidle_text_start"))
		kallsyms->idle_start = line->address;
	else if (!strcmp(line->name, "__cpuidle_text_end"))
		kallsyms->idle_end = line->address;
}

/* By default, stdio takes a kilobyte at a time from procfs, which has a page ready. */
static void open_rest(struct kallsyms *kallsyms)
{
	kallsyms->rest = fopen(kallsyms->path, "re");
	if (kallsyms->rest)
		setvbuf(kallsyms->rest, kallsyms->chunk, _IOFBF, sizeof kallsyms->chunk);
}

static void close_rest(struct kallsyms *kallsyms)
{
	if (kallsyms->rest)
		fclose(TAKE(kallsyms->rest));
}

/* 0 if addresses are hidden. */
static uint64_t first_function(const struct kallsyms *kallsyms)
{
	FILE *file = fopen(kallsyms->path, "re");
	struct line line;
	bool found;

	while ((found = read_line(file, &line)) && !is_code(line.type))
		continue;
	if (file)
		fclose(file);
	return found ? line.address : 0;
}

bool kallsyms_is_hidden(const struct kallsyms *kallsyms)
{
	return !first_function(kallsyms);
}

static void parse_core(struct kallsyms *kallsyms)
{
	struct line line;

	open_rest(kallsyms);
	while (!kallsyms->etext && !kallsyms->abandoned && read_line(kallsyms->rest, &line) &&
	       !*line.owner) {
		if (line.name[0] == '_')
			note_marker(kallsyms, &line);
		if (!is_code(line.type))
			continue;
		if (!line.address)
			break;
		add(&kallsyms->core, &line);
	}
	finish(&kallsyms->core);
	/* Without CONFIG_KALLSYMS_ALL, some kernels leave the end marker out. */
	if (!kallsyms->etext && kallsyms->core.entries.count) {
		kallsyms->etext =
			kallsyms->core.entries.items[kallsyms->core.entries.count - 1].address;
		close_rest(kallsyms);
	}
}

static void *read_core(void *context)
{
	struct kallsyms *kallsyms = context;
	const uint64_t first = first_function(kallsyms);

	if (first && kallsyms_cache_load(kallsyms, first)) {
		put_up_signposts(&kallsyms->core);
		return NULL;
	}
	parse_core(kallsyms);
	if (first && !kallsyms->abandoned)
		kallsyms_cache_store(kallsyms, first);
	return NULL;
}

void kallsyms_read_ahead(struct kallsyms *kallsyms)
{
	if (!kallsyms->located && !kallsyms->reading_ahead)
		kallsyms->reading_ahead =
			thread_start(&kallsyms->reader, read_core, kallsyms, NULL);
}

void kallsyms_locate(struct kallsyms *kallsyms)
{
	if (kallsyms->located)
		return;
	if (kallsyms->reading_ahead)
		pthread_join(kallsyms->reader, NULL);
	else
		read_core(kallsyms);
	kallsyms->located = true;
}

static void read_table(struct kallsyms *kallsyms, struct kallsyms_table *table, bool data)
{
	struct line line;

	kallsyms_locate(kallsyms);
	if (data)
		close_rest(kallsyms);
	if (!kallsyms->rest)
		open_rest(kallsyms);
	while (read_line(kallsyms->rest, &line))
		if (data ? !is_code(line.type) : is_code(line.type) && *line.owner)
			add(table, &line);
	close_rest(kallsyms);
	finish(table);
}

const struct kallsyms_table *kallsyms_loadable(struct kallsyms *kallsyms)
{
	if (!kallsyms->loadable.loaded)
		read_table(kallsyms, &kallsyms->loadable, false);
	return &kallsyms->loadable;
}

const struct kallsyms_table *kallsyms_data(struct kallsyms *kallsyms)
{
	if (!kallsyms->data.loaded)
		read_table(kallsyms, &kallsyms->data, true);
	return &kallsyms->data;
}

static void free_table(struct kallsyms_table *table)
{
	VECTOR_FREE(&table->entries);
	VECTOR_FREE(&table->signposts);
	buffer_free(&table->text);
	table->loaded = false;
}

void kallsyms_forget_modules(struct kallsyms *kallsyms)
{
	free_table(&kallsyms->loadable);
	free_table(&kallsyms->data);
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	kallsyms->abandoned = true;
	if (kallsyms->reading_ahead)
		kallsyms_locate(kallsyms);
	close_rest(kallsyms);
	free_table(&kallsyms->core);
	kallsyms_forget_modules(kallsyms);
}

struct kallsyms_symbol kallsyms_at(const struct kallsyms_table *table, size_t index,
				   uint64_t longest)
{
	const struct kallsyms_entry *entry = &table->entries.items[index];
	uint64_t next = index + 1 < table->entries.count ? entry[1].address : UINT64_MAX;

	if (next != UINT64_MAX && entry[1].is_padded && next - entry->address > FUNCTION_PADDING)
		next -= FUNCTION_PADDING;
	return (struct kallsyms_symbol){ .address = entry->address,
					 .size = MIN(next - entry->address, longest),
					 .name = (const char *)table->text.bytes + entry->name,
					 .owner = (const char *)table->text.bytes + entry->owner };
}

bool kallsyms_find(const struct kallsyms_table *table, uint64_t address, uint64_t longest,
		   struct kallsyms_symbol *symbol)
{
	const size_t passed =
		COUNT_UP_TO(table->signposts.items, table->signposts.count, address, address);

	if (!passed)
		return false;
	size_t index = (passed - 1) * ENTRIES_PER_SIGNPOST;

	while (index + 1 < table->entries.count &&
	       table->entries.items[index + 1].address <= address)
		index++;
	*symbol = kallsyms_at(table, index, longest);
	return address - symbol->address < symbol->size;
}

bool kallsyms_find_function(struct kallsyms *kallsyms, uint64_t address, uint64_t longest,
			    struct kallsyms_symbol *symbol)
{
	const bool in_core = address >= kallsyms->stext && address < kallsyms->etext;

	return kallsyms_find(in_core ? &kallsyms->core : kallsyms_loadable(kallsyms), address,
			     longest, symbol);
}
