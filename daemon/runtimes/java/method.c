#include "daemon/runtimes/java/method.h"

#include <stdio.h>
#include <sys/param.h>

#include "daemon/runtimes/java/status.h"
#include "lib/base/hash.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/store/digest.h"

enum {
	LONGEST_BYTECODE = 65535,
	LARGEST_BODY = 1 << 20,
	HAS_LINE_TABLE = 1, /* in a body's flags */
	LONG_LINE_ENTRY = 0xff,
	/* From this release, packed integers avoid the byte 0. */
	FIRST_WITHOUT_ZEROES = 20,
	FIRST_CONTINUING_BYTE = 192,
	LONGEST_PACKED = 5,
	NAME_ROOM = JVM_LONGEST_NAME + 1,
};

uint32_t jvm_unpack(const struct jvm_reader *reader, struct cursor *stream)
{
	const uint32_t excluded = reader->layout.release >= FIRST_WITHOUT_ZEROES;
	uint32_t value = 0;

	for (uint32_t i = 0; i < LONGEST_PACKED; i++) {
		const uint32_t byte = cursor_u8(stream);

		value += (byte - excluded) << (6 * i);
		if (byte < FIRST_CONTINUING_BYTE)
			break;
	}
	return value;
}

static uint32_t unpack_signed(const struct jvm_reader *reader, struct cursor *stream)
{
	const uint32_t value = jvm_unpack(reader, stream);

	return value >> 1 ^ -(value & 1);
}

/* The body's class, or 0 unless the class and its constant pool lead to each other. */
static uint64_t class_of(struct jvm_reader *reader, uint64_t body)
{
	const uint64_t pool = jvm_get(reader, body, VM_BODY_POOL);
	const uint64_t class = pool % sizeof(uint64_t) ? 0 : jvm_get(reader, pool, VM_POOL_CLASS);
	const uint64_t present_pool = jvm_get(reader, class, VM_CLASS_POOL);

	/* A class that has been redefined has a newer pool than its old methods have. */
	return class && jvm_get(reader, present_pool, VM_POOL_CLASS) == class ? class : 0;
}

static bool is_surrogate(const uint8_t *bytes, uint8_t half)
{
	return bytes[0] == 0xed && (bytes[1] & 0xf0) == half && (bytes[2] & 0xc0) == 0x80;
}

/* Where UTF-8 has one character of four bytes, the JVM has two surrogates of three. */
static void join_surrogates(char *name)
{
	for (uint8_t *at = (uint8_t *)name; *at; at++) {
		if (!is_surrogate(at, 0xa0) || !is_surrogate(at + 3, 0xb0))
			continue;
		const uint32_t plane = (at[1] & 0xf) + 1U, middle = at[2] & 0x3f;

		at[0] = (uint8_t)(0xf0 | plane >> 2);
		at[1] = (uint8_t)(0x80 | (plane & 3) << 4 | middle >> 2);
		at[2] = (uint8_t)(0x80 | (middle & 3) << 4 | (at[4] & 0xf));
		memmove(at + 3, at + 5, strlen((char *)at + 5) + 1);
	}
}

/* The JVM's encoding of names has no zero bytes, so anything that has one is no name. */
static bool read_symbol(struct jvm_reader *reader, uint64_t symbol, char name[NAME_ROOM])
{
	const uint64_t stored = jvm_get(reader, symbol, VM_SYMBOL_LENGTH);
	const size_t length = MIN(stored, JVM_LONGEST_NAME);

	jvm_read(&reader->memory, symbol + jvm_place(reader, VM_SYMBOL_BODY), name, length);
	name[memchr(name, 0, length) ? 0 : length] = '\0';
	join_surrogates(name);
	return *name;
}

static bool read_constant(struct jvm_reader *reader, uint64_t pool, uint64_t index,
			  char name[NAME_ROOM])
{
	const uint64_t slot = pool + jvm_place(reader, VM_POOL_SIZEOF) + index * sizeof(uint64_t);

	*name = '\0';
	return index && index < jvm_get(reader, pool, VM_POOL_LENGTH) &&
	       read_symbol(reader, jvm_read_pointer(&reader->memory, slot), name);
}

static int compare_lines(const void *a, const void *b)
{
	return COMPARE(((const struct java_line *)a)->start, ((const struct java_line *)b)->start);
}

/* The table follows the bytecode. Each entry is a step in both numbers, mostly in one byte. */
static void read_lines(struct jvm_reader *reader, uint64_t body, java_lines *lines)
{
	const uint64_t offset =
		jvm_place(reader, VM_BODY_SIZEOF) + jvm_get(reader, body, VM_BODY_CODE_SIZE);
	const uint64_t size = jvm_get(reader, body, VM_BODY_WORDS) * sizeof(uint64_t);
	AUTO(buffer_free) struct buffer table = { 0 };
	struct java_line entry = { 0 };

	if (!(jvm_get(reader, body, VM_BODY_FLAGS) & HAS_LINE_TABLE) || size > LARGEST_BODY ||
	    size <= offset)
		return;
	jvm_read(&reader->memory, body + offset, buffer_extend(&table, size - offset),
		 size - offset);
	struct cursor stream = cursor_over(table.bytes, table.size);

	for (uint8_t step; lines->count < LONGEST_BYTECODE && (step = cursor_u8(&stream));) {
		entry.start += step == LONG_LINE_ENTRY ? unpack_signed(reader, &stream) : step >> 3;
		entry.line += step == LONG_LINE_ENTRY ? unpack_signed(reader, &stream) : step & 7;
		VECTOR_PUSH(lines, entry);
	}
	/* Sorting is work too, and the count of reads is what bounds a question. */
	reader->memory.reads += (uint32_t)lines->count / 16;
	VECTOR_SORT(lines, compare_lines);
}

uint32_t java_line_of(const java_lines *lines, uint32_t bytecode)
{
	const size_t next = COUNT_UP_TO(lines->items, lines->count, start, bytecode);

	return next ? lines->items[next - 1].line : 0;
}

/* A lambda's class has an address, and perhaps a number, that are different in every run. */
static void make_class_name(char *class)
{
	char *address = strstr(class, "+0x"), *lambda = strstr(class, "$$Lambda$");

	if (address)
		*address = '\0';
	if (address && lambda)
		lambda[strlen("$$Lambda")] = '\0';
	for (char *slash = class; (slash = strchr(slash, '/'));)
		*slash = '.';
}

/*
 * Whether the class has the loader of java.lang.Object, its furthest ancestor. That its loader has
 * no object would not show it: nor has one that is being unloaded.
 */
static bool has_boot_loader(struct jvm_reader *reader, uint64_t class)
{
	enum {
		DEEPEST_HIERARCHY = 16
	};
	const uint64_t loader = jvm_get(reader, class, VM_CLASS_LOADER);
	uint64_t ancestor = jvm_get(reader, class, VM_CLASS_SUPER);

	for (uint32_t step = 0; loader && ancestor && step < DEEPEST_HIERARCHY; step++) {
		const uint64_t next = jvm_get(reader, ancestor, VM_CLASS_SUPER);

		if (!next)
			return jvm_get(reader, ancestor, VM_CLASS_LOADER) == loader;
		ancestor = next;
	}
	return false;
}

/*
 * Whether it is the loader of the class path, or of the JDK's modules. The tables omit a loader's
 * own class, which follows its link to the next loader: at once in release 17, and later by a word.
 */
static bool is_built_in(struct jvm_reader *reader, uint64_t loader)
{
	char name[NAME_ROOM];

	for (uint64_t words = 1; words <= 2; words++) {
		const uint64_t class = jvm_read_pointer(&reader->memory,
							loader + jvm_place(reader, VM_LOADER_NEXT) +
								words * sizeof(uint64_t));

		if (class && read_symbol(reader, jvm_get(reader, class, VM_CLASS_NAME), name))
			return !strcmp(name, "jdk/internal/loader/ClassLoaders$AppClassLoader") ||
			       !strcmp(name,
				       "jdk/internal/loader/ClassLoaders$PlatformClassLoader");
	}
	return false;
}

/* A hidden class that can be unloaded by itself has a loader's data of its own. */
static bool is_permanent(struct jvm_reader *reader, uint64_t class)
{
	const uint64_t loader = jvm_get(reader, class, VM_CLASS_LOADER);
	uint64_t *known = reader->permanent_loaders;

	for (size_t i = 0; i < COUNT_OF(reader->permanent_loaders); i++)
		if (loader && known[i] == loader)
			return true;
	if (!loader || jvm_get(reader, loader, VM_LOADER_IS_HIDDEN) ||
	    !(is_built_in(reader, loader) || has_boot_loader(reader, class)))
		return false;
	memmove(known + 1, known, sizeof reader->permanent_loaders - sizeof *known);
	*known = loader;
	return true;
}

/* The tables omit the pool's version, but it follows the length in releases 17 to 25. */
static uint64_t edition_of(struct jvm_reader *reader, uint64_t pool, uint64_t class)
{
	return jvm_loader_serial(reader, jvm_get(reader, class, VM_CLASS_LOADER)) << 32 ^
	       jvm_get(reader, pool + sizeof(int32_t), VM_POOL_LENGTH);
}

bool method_facts_read(struct jvm_reader *reader, uint64_t body, struct method_facts *facts)
{
	const uint64_t pool = jvm_get(reader, body, VM_BODY_POOL), holder = class_of(reader, body);
	char class[NAME_ROOM], name[NAME_ROOM], file[NAME_ROOM], joined[2 * NAME_ROOM] = "";

	if (!holder || !read_symbol(reader, jvm_get(reader, holder, VM_CLASS_NAME), class) ||
	    !read_constant(reader, pool, jvm_get(reader, body, VM_BODY_NAME), name))
		return false;
	const int package = (int)(text_base_name(class) - class);

	/* A class gives only its file's name. By convention, that lies in its package's folder. */
	if (read_constant(reader, pool, jvm_get(reader, pool, VM_POOL_FILE), file))
		snprintf(joined, sizeof joined, "%.*s%s", package, class, text_base_name(file));
	make_class_name(class);
	*facts = (struct method_facts){
		.name = xasprintf("%s.%s", class, name),
		.file = xstrdup(joined),
		.start = body + jvm_place(reader, VM_BODY_SIZEOF),
		.size = jvm_get(reader, body, VM_BODY_CODE_SIZE) & LONGEST_BYTECODE,
		.edition = edition_of(reader, pool, holder),
		.is_archived = body >= jvm_get(reader, 0, VM_ARCHIVE_START) &&
			       body < jvm_get(reader, 0, VM_ARCHIVE_END),
		.is_permanent = !reader->has_agent && is_permanent(reader, holder),
	};
	read_lines(reader, body, &facts->lines);
	/* What was cut short must not be remembered. */
	facts->is_permanent &= reader->memory.reads < JVM_MOST_READS;
	return true;
}

void method_facts_free(struct method_facts *facts)
{
	free(facts->name);
	free(facts->file);
	VECTOR_FREE(&facts->lines);
}

void java_method_add(const struct method_facts *facts, struct java_code *code)
{
	struct java_method method = { 0 };

	method.name = java_code_add_text(code, facts->name);
	method.file = java_code_add_text(code, facts->file);
	VECTOR_EACH(entry, &facts->lines)
		if (!method.first_line || entry->line < method.first_line)
			method.first_line = entry->line;
	VECTOR_PUSH(&code->methods, method);
}

/*
 * A method's number is its place in its class's list, which begins with a word for its length. That
 * need not hold after a redefinition, but then no code is trusted for long.
 */
bool java_is_leftover(struct jvm_reader *reader, uint64_t method, uint64_t body)
{
	if (jvm_get(reader, 0, VM_REDEFINITIONS))
		return false;
	const uint64_t class = class_of(reader, body);
	const uint64_t listed = jvm_read_pointer(
		&reader->memory,
		jvm_get(reader, class, VM_CLASS_METHODS) +
			(1 + jvm_get(reader, body, VM_BODY_NUMBER)) * sizeof(uint64_t));

	return method ? listed != method : jvm_get(reader, listed, VM_METHOD_BODY) != body;
}

/* Nothing leads from bytecode to its method, so this searches back for the header. */
uint64_t java_find_body(struct jvm_reader *reader, uint64_t address)
{
	const uint64_t header = jvm_place(reader, VM_BODY_SIZEOF);

	for (uint64_t inside = address % sizeof(uint64_t); inside <= LONGEST_BYTECODE;
	     inside += sizeof(uint64_t)) {
		const uint64_t body = address - inside - header;
		uint8_t byte;

		if (!jvm_read(&reader->memory, body, &byte, 1))
			break;
		const uint64_t code_size = jvm_get(reader, body, VM_BODY_CODE_SIZE);
		const uint64_t size = jvm_get(reader, body, VM_BODY_WORDS) * sizeof(uint64_t);

		if (size >= header + code_size && size <= LARGEST_BODY && class_of(reader, body))
			return inside < code_size ? body : 0;
	}
	return 0;
}

static uint64_t identify(const struct java_code *code)
{
	return stable_digest(STABLE_DIGEST_START ^ code->header.start ^ code->header.end << 32,
			     code->text.items, code->text.count);
}

uint64_t java_stamp_method(struct jvm_reader *reader, uint64_t method)
{
	const uint64_t body = jvm_get(reader, method, VM_METHOD_BODY);

	return hash_fold(hash_fold(hash_fold(body) ^ jvm_get(reader, body, VM_BODY_POOL)) ^
			 jvm_get(reader, body, VM_BODY_NAME));
}

void java_describe_bytecode(const struct method_facts *facts, struct java_code *code)
{
	const java_lines *lines = &facts->lines;

	java_method_add(facts, code);
	code->header.start = facts->start;
	code->header.end = facts->start + MAX(facts->size, 1); /* a native method has none */
	code->header.identity = identify(code) + facts->edition;
	code->header.is_permanent = facts->is_permanent;
	code->header.is_original = facts->is_archived;
	VECTOR_PUSH(&code->scopes, { .caller = JAVA_NO_SCOPE });
	for (size_t i = 0; i < lines->count; i++) {
		const uint32_t end =
			i + 1 < lines->count ? lines->items[i + 1].start : (uint32_t)facts->size;

		VECTOR_PUSH(&code->points, { end, (uint32_t)code->scopes.count });
		VECTOR_PUSH(&code->scopes, { 0, lines->items[i].line, JAVA_NO_SCOPE });
	}
}
