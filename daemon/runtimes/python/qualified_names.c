#include "daemon/runtimes/python/qualified_names.h"

#include <sys/param.h>

/* The same in 3.9 and 3.10. */
enum {
	DICT_KEYS = 32,
	KEYS_SIZE = 8,
	KEYS_ENTRY_COUNT = 32,
	KEYS_INDICES = 40,
	ENTRY_SIZE = 24,
	ENTRY_VALUE = 16,
	TUPLE_ITEMS = 24,
	TYPE_NAME = 24,
	TYPE_FLAGS = 168,
	TYPE_DICT = 264,
	CODE_IS_FUNCTION = 0x1,
	CODE_IS_NESTED = 0x10,
};

#define TYPE_IS_HEAP (UINT64_C(1) << 9)
#define TYPE_IS_METACLASS (UINT64_C(1) << 31)

enum {
	MOST_READS = 20000,
	MOST_ITEMS = 8192,
	MOST_NAMES = 1 << 17,
	WRAPPER_WORDS = 8,
};

enum object_kind {
	OTHER,
	CLASS,
	FUNCTION,
	CELL,
	WRAPPER, /* holds a function among its first words */
};

struct address_note {
	uint64_t key, value;
};

struct search {
	struct qualified_names *names;
	struct python_memory *memory;
	uint64_t file;        /* of the module */
	struct table objects; /* every one met, in the order that they are visited */
	struct table types;   /* their kinds */
};

void qualified_names_init(struct qualified_names *names)
{
	names->of_code = names->modules = TABLE_OF(struct address_note);
}

void qualified_names_free(struct qualified_names *names)
{
	table_free(&names->of_code);
	table_free(&names->modules);
}

static void meet(struct search *search, uint64_t object)
{
	if (object && object % sizeof(uint64_t) == 0 && search->objects.count < MOST_READS)
		table_intern(&search->objects, &object, NULL);
}

static void note_name(struct search *search, uint64_t code, uint64_t name)
{
	struct address_note *note = table_upsert(&search->names->of_code, &code, NULL);

	note->value = name;
}

static size_t read_items(struct search *search, uint64_t address, uint64_t count, size_t size,
			 struct buffer *out)
{
	count = MIN(count, MOST_ITEMS);
	return count && memory_read(search->memory, address, buffer_extend(out, count * size),
				    count * size)
		       ? count
		       : 0;
}

static size_t read_tuple(struct search *search, uint64_t tuple, struct buffer *out)
{
	return read_items(search, tuple + TUPLE_ITEMS,
			  tuple ? memory_word(search->memory, tuple + OBJECT_SIZE) : 0,
			  sizeof(uint64_t), out);
}

static void meet_values(struct search *search, uint64_t dict)
{
	AUTO(buffer_free) struct buffer entries = { 0 };
	const uint64_t keys = memory_word(search->memory, dict + DICT_KEYS);
	uint8_t header[KEYS_INDICES];

	memory_read(search->memory, keys, header, sizeof header);
	const uint64_t slots = word_at(header, KEYS_SIZE);
	const uint64_t index_size = slots <= UINT8_MAX ? 1 : slots <= UINT16_MAX ? 2 : 4;
	const size_t count = read_items(search, keys + KEYS_INDICES + slots * index_size,
					word_at(header, KEYS_ENTRY_COUNT), ENTRY_SIZE, &entries);

	for (size_t i = 0; i < count; i++)
		meet(search, word_at(entries.bytes, i * ENTRY_SIZE + ENTRY_VALUE));
}

/* Among a function's constants, each inner function's code is followed by its qualified name. */
static void visit_code(struct search *search, uint64_t code)
{
	struct python_memory *memory = search->memory;
	AUTO(buffer_free) struct buffer constants = { 0 };

	if (memory_word(memory, code + memory->layout->code.file) != search->file)
		return;
	const size_t count = read_tuple(
		search, memory_word(memory, code + memory->layout->code.constants), &constants);
	uint64_t name = 0;

	for (size_t i = 0; i < count; i++) {
		const uint64_t inner = word_at(constants.bytes, i * sizeof(uint64_t));

		if (memory_word(memory, inner + OBJECT_TYPE) != memory->interpreter.code_type)
			continue;
		const uint64_t next =
			i + 1 < count ? word_at(constants.bytes, (i + 1) * sizeof(uint64_t)) : 0;

		/* A second lambda or comprehension shares the name of the first. */
		if (memory_word(memory, next + OBJECT_TYPE) == memory->interpreter.string_type)
			name = next;
		note_name(search, inner, name);
		meet(search, inner);
	}
}

static void visit_function(struct search *search, uint64_t function)
{
	struct python_memory *memory = search->memory;
	AUTO(buffer_free) struct buffer cells = { 0 };
	const uint64_t code = memory_word(memory, function + memory->layout->function.code);
	const size_t count = read_tuple(
		search, memory_word(memory, function + memory->layout->function.closure), &cells);

	/*
	 * A decorator's wrapper takes on the name of the function that it wraps. So for a closure,
	 * a name that was already found among the constants is kept.
	 */
	if (!count || !table_find(&search->names->of_code, &code))
		note_name(search, code,
			  memory_word(memory, function + memory->layout->function.qualname));
	meet(search, code);
	for (size_t i = 0; i < count; i++)
		meet(search, word_at(cells.bytes, i * sizeof(uint64_t)));
}

static enum object_kind classify_type(struct python_memory *memory, uint64_t type)
{
	static const char *const wrappers[] = { "staticmethod", "classmethod", "property",
						"functools._lru_cache_wrapper" };
	char name[32] = { 0 };

	if (memory_word(memory, type + TYPE_FLAGS) & TYPE_IS_METACLASS)
		return CLASS;
	memory_read(memory, memory_word(memory, type + TYPE_NAME), name, sizeof name - 1);
	for (size_t i = 0; i < COUNT_OF(wrappers); i++)
		if (!strcmp(name, wrappers[i]))
			return WRAPPER;
	if (!strcmp(name, "cell"))
		return CELL;
	return strcmp(name, "function") == 0 ? FUNCTION : OTHER;
}

static void visit(struct search *search, uint64_t object)
{
	struct python_memory *memory = search->memory;
	const uint64_t type = memory_word(memory, object + OBJECT_TYPE);
	bool added;
	struct address_note *kind = table_upsert(&search->types, &type, &added);
	uint64_t words[WRAPPER_WORDS];

	if (added)
		kind->value = classify_type(memory, type);
	if (type == memory->interpreter.code_type) {
		visit_code(search, object);
	} else if (kind->value == FUNCTION) {
		visit_function(search, object);
	} else if (kind->value == CLASS) {
		if (memory_word(memory, object + TYPE_FLAGS) & TYPE_IS_HEAP)
			meet_values(search, memory_word(memory, object + TYPE_DICT));
	} else if (kind->value != OTHER) {
		memory_read(memory, object + OBJECT_SIZE, words, sizeof words);
		for (size_t i = 0; i < (kind->value == CELL ? 1 : WRAPPER_WORDS); i++)
			meet(search, words[i]);
	}
}

static void search_module(struct qualified_names *names, struct python_memory *memory,
			  uint64_t globals, uint64_t file)
{
	struct search search = { names, memory, file, TABLE_SET_OF(uint64_t),
				 TABLE_OF(struct address_note) };
	const uint64_t size = memory_word(memory, globals + OBJECT_SIZE);
	const uint64_t last_read = memory->reads + MOST_READS;

	if (names->of_code.count + names->modules.count > MOST_NAMES)
		qualified_names_free(names);
	struct address_note *module = table_upsert(&names->modules, &globals, NULL);

	if (module->value == size)
		return;
	module->value = size;
	meet_values(&search, globals);
	for (uint32_t i = 0; i < search.objects.count && memory->reads < last_read; i++)
		visit(&search, *(const uint64_t *)table_at(&search.objects, i));
	table_free(&search.objects);
	table_free(&search.types);
}

/*
 * A noted name may be stale, or belong to a function that was renamed. It is used only if it ends
 * in the code's bare name.
 */
static bool use_note(struct qualified_names *names, struct python_memory *memory, uint64_t code,
		     struct buffer *name)
{
	const struct address_note *note = table_find(&names->of_code, &code);
	AUTO(buffer_free) struct buffer found = { 0 };

	if (!note || !memory_add_string(memory, note->value, &found) ||
	    !text_ends_with(buffer_text(&found), buffer_text(name)) ||
	    (found.size > name->size && found.bytes[found.size - name->size - 1] != '.'))
		return false;
	name->size = 0;
	buffer_add(name, found.bytes, found.size);
	return true;
}

void qualified_names_apply(struct qualified_names *names, struct python_memory *memory,
			   uint64_t code, const struct code_header *header, uint64_t globals,
			   struct buffer *name)
{
	if (!(header->flags & CODE_IS_FUNCTION) ||
	    (name->bytes[0] == '<' && !(header->flags & CODE_IS_NESTED)) ||
	    use_note(names, memory, code, name))
		return;
	search_module(names, memory, globals, header->file);
	use_note(names, memory, code, name);
}
