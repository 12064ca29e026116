/*
 * A compiled method (an nmethod) comes with what the JVM needs to undo its optimisations: a list of
 * points in the code (PcDesc), each of which leads into a packed stream of scopes. A scope gives
 * its caller's place in that stream, its method as an index into a list of metadata, and a
 * bytecode.
 */
#include "daemon/runtimes/java/blob.h"

#include "daemon/runtimes/java/method_cache.h"
#include "daemon/runtimes/java/status.h"
#include "lib/base/hash.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"

#define STUB_IDENTITY (UINT64_C(1) << 63)

enum {
	FREE_SEGMENT = 0xff,
	MOST_HOPS = 1 << 16,
	LARGEST_BLOB = 64 << 20,
	LARGEST_FRAME_WORDS = 1 << 16,
	LONGEST_PROLOGUE = 96,
	MOST_SPANS = 256,
	STUB_NAME_ROOM = 128,
};

/* Where the parts of a compiled method are. */
struct parts {
	uint64_t entry, metadata, points, points_end, scopes, scopes_end;
};

struct numbered {
	uint64_t key;
	uint32_t number;
};

struct decoder {
	struct jvm_reader *reader;
	struct java_code *code;
	uint64_t metadata;
	struct buffer stream;
	struct table methods, scopes; /* by address, and by place in the stream */
	VECTOR(java_lines) lines;     /* by method */
};

/* A heap's map has a byte for each segment: 0 at a block's start, else how far to go back. */
static uint64_t find_in_heap(struct jvm_reader *reader, uint64_t heap, uint64_t address)
{
	const uint64_t space = heap + jvm_place(reader, VM_HEAP_MEMORY);
	const uint64_t low = jvm_get(reader, space, VM_SPACE_LOW);

	if (address < low || address >= jvm_get(reader, space, VM_SPACE_HIGH))
		return 0;
	const uint64_t map =
		jvm_get(reader, heap + jvm_place(reader, VM_HEAP_SEGMENT_MAP), VM_SPACE_LOW);
	const uint64_t bits = jvm_get(reader, heap, VM_HEAP_SEGMENT_BITS) % 32;
	uint64_t segment = (address - low) >> bits;

	for (uint32_t hops = 0; hops < MOST_HOPS; hops++) {
		const uint64_t back = jvm_read_integer(&reader->memory, map + segment, 1);
		const uint64_t block = low + (segment << bits);

		if (back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return jvm_get(reader, block, VM_BLOCK_USED)
				       ? block + jvm_place(reader, VM_BLOCK_SIZEOF)
				       : 0;
		segment -= back;
	}
	return 0;
}

uint64_t java_find_blob(struct jvm_reader *reader, uint64_t address)
{
	uint64_t heaps[JVM_MOST_CODE_HEAPS], blob = 0;

	for (size_t i = jvm_list_code_heaps(reader, heaps); !blob && i--;)
		blob = find_in_heap(reader, heaps[i], address);
	return blob;
}

static void read_name(struct jvm_reader *reader, uint64_t blob, char name[STUB_NAME_ROOM])
{
	jvm_read_string(&reader->memory, jvm_get(reader, blob, VM_BLOB_NAME), name, STUB_NAME_ROOM);
}

uint64_t java_identify_blob(struct jvm_reader *reader, uint64_t blob)
{
	char name[STUB_NAME_ROOM];

	read_name(reader, blob, name);
	if (!strcmp(name, "nmethod") || !strcmp(name, "native nmethod"))
		return jvm_get(reader, blob, VM_NMETHOD_ID);
	return STUB_IDENTITY | (jvm_get(reader, blob, VM_BLOB_NAME) ^ blob << 16);
}

uint64_t java_stamp_blob(struct jvm_reader *reader, uint64_t blob)
{
	if (!jvm_get(reader, blob - jvm_place(reader, VM_BLOCK_SIZEOF), VM_BLOCK_USED))
		return 0;
	return hash_fold(jvm_get(reader, blob, VM_BLOB_NAME)) ^
	       jvm_get(reader, blob, VM_NMETHOD_ID);
}

static struct parts find_parts(struct jvm_reader *reader, uint64_t blob, uint64_t start)
{
	const uint64_t points = jvm_get(reader, blob, VM_NMETHOD_POINTS_OFFSET);
	const uint64_t metadata = jvm_get(reader, blob, VM_NMETHOD_METADATA_OFFSET);

	if (!jvm_has(reader, VM_NMETHOD_IMMUTABLE))
		return (struct parts){
			.entry = jvm_get(reader, blob, VM_NMETHOD_ENTRY),
			.metadata = blob + metadata,
			.points = blob + points,
			.points_end = blob + jvm_get(reader, blob, VM_NMETHOD_POINTS_END),
			.scopes = jvm_get(reader, blob, VM_NMETHOD_SCOPES_BEGIN),
			.scopes_end = blob + points,
		};
	const uint64_t data = jvm_get(reader, blob, VM_NMETHOD_IMMUTABLE);
	const uint64_t scopes = data + jvm_get(reader, blob, VM_NMETHOD_SCOPES_OFFSET);

	return (struct parts){
		.entry = start + jvm_get(reader, blob, VM_NMETHOD_ENTRY_OFFSET),
		.metadata = jvm_has(reader, VM_BLOB_MUTABLE)
				    ? jvm_get(reader, blob, VM_BLOB_MUTABLE) +
					      jvm_get(reader, blob, VM_BLOB_RELOCATION_SIZE)
				    : blob + jvm_get(reader, blob, VM_BLOB_DATA_OFFSET) + metadata,
		.points = data + points,
		.points_end = scopes,
		.scopes = scopes,
		.scopes_end = data + jvm_get(reader, blob, VM_NMETHOD_IMMUTABLE_SIZE),
	};
}

static void decoder_free(struct decoder *decoder)
{
	buffer_free(&decoder->stream);
	table_free(&decoder->methods);
	table_free(&decoder->scopes);
	VECTOR_EACH(lines, &decoder->lines)
		VECTOR_FREE(lines);
	VECTOR_FREE(&decoder->lines);
}

static bool add_method(struct decoder *decoder, uint64_t method, uint32_t *number)
{
	const struct numbered *known = table_find(&decoder->methods, &method);
	java_lines lines = { 0 };

	*number = known ? known->number : (uint32_t)decoder->lines.count;
	if (known)
		return true;
	const struct method_facts *facts =
		*number < JAVA_MOST_METHODS ? method_cache_read(decoder->reader, method) : NULL;

	if (!facts)
		return false;
	java_method_add(facts, decoder->code);
	VECTOR_EACH(line, &facts->lines)
		VECTOR_PUSH(&lines, *line);
	/* Copying is work too, and the count of reads is what bounds a question. */
	decoder->reader->memory.reads += (uint32_t)lines.count / 256;
	VECTOR_PUSH(&decoder->lines, lines);
	((struct numbered *)table_upsert(&decoder->methods, &method, NULL))->number = *number;
	return true;
}

/* Adds a scope after its callers. One that cannot be read is 0, the method as a whole. */
// NOLINTNEXTLINE(misc-no-recursion): it is as deep as JAVA_DEEPEST_INLINING at most
static uint32_t add_scope(struct decoder *decoder, uint64_t place, uint32_t depth)
{
	const struct numbered *known = table_find(&decoder->scopes, &place);
	struct cursor stream = cursor_over(decoder->stream.bytes, decoder->stream.size);
	struct java_code *code = decoder->code;
	struct java_scope scope = { .caller = JAVA_NO_SCOPE };

	if (known)
		return known->number;
	cursor_bytes(&stream, place);
	const uint32_t caller = jvm_unpack(decoder->reader, &stream);
	const uint64_t index = jvm_unpack(decoder->reader, &stream) - 1;
	const uint32_t bytecode =
		jvm_unpack(decoder->reader, &stream); /* 0 is the method's entry */

	if (stream.overrun || caller >= place || depth == JAVA_DEEPEST_INLINING ||
	    decoder->scopes.count >= JAVA_MOST_SCOPES)
		return 0;
	const uint64_t method = jvm_read_pointer(&decoder->reader->memory,
						 decoder->metadata + index * sizeof(uint64_t));
	uint32_t number = 0;

	if (caller)
		scope.caller = add_scope(decoder, caller, depth + 1);
	/* The outermost scope must be the compiled method itself, or the stream was misread. */
	if (scope.caller && add_method(decoder, method, &scope.method) &&
	    (caller || !scope.method)) {
		scope.line =
			java_line_of(&decoder->lines.items[scope.method], bytecode - !!bytecode);
		number = (uint32_t)code->scopes.count;
		VECTOR_PUSH(&code->scopes, scope);
	}
	((struct numbered *)table_upsert(&decoder->scopes, &place, NULL))->number = number;
	return number;
}

static uint32_t member_of_point(const struct jvm_reader *reader, struct cursor point,
				enum jvm_member member)
{
	cursor_bytes(&point, jvm_place(reader, member));
	return cursor_u32(&point);
}

static void add_points(struct decoder *decoder, const struct parts *parts)
{
	struct jvm_reader *reader = decoder->reader;
	const uint64_t point_size = jvm_place(reader, VM_POINT_SIZEOF);
	struct java_code *code = decoder->code;
	AUTO(buffer_free) struct buffer copy = { 0 };
	uint32_t last = 0;

	jvm_read_array(&reader->memory, parts->points, parts->points_end - parts->points, &copy);
	jvm_read_array(&reader->memory, parts->scopes, parts->scopes_end - parts->scopes,
		       &decoder->stream);
	for (struct cursor points = cursor_over(copy.bytes, copy.size);
	     point_size && points.left && code->points.count < JAVA_MOST_SCOPES;) {
		const struct cursor point = cursor_part(&points, point_size);
		const uint32_t end = member_of_point(reader, point, VM_POINT_PC);
		const uint32_t place = member_of_point(reader, point, VM_POINT_SCOPE);

		/* The list begins and ends with markers that have no scope. */
		if (!place || end <= last || end > code->header.end - code->header.start)
			continue;
		VECTOR_PUSH(&code->points, { end, add_scope(decoder, place, 0) });
		last = end;
	}
}

static bool bytes_at(const struct buffer *text, size_t offset, const char *wanted)
{
	const size_t length = strlen(wanted);

	return offset < text->size && length <= text->size - offset &&
	       !memcmp(text->bytes + offset, wanted, length);
}

/* The length of `sub $N,%rsp` at the offset, or 0. */
static uint32_t subtraction_at(const struct buffer *text, size_t offset)
{
	return bytes_at(text, offset, "\x48\x83\xec")   ? 4
	       : bytes_at(text, offset, "\x48\x81\xec") ? 7
							: 0;
}

/*
 * A frame is built by a push of %rbp and a subtraction, perhaps with `mov %rsp,%rbp` between, or by
 * a subtraction and a store of %rbp. `from` is where the code that has no frame begins.
 */
static void add_prologue(struct java_code *code, const struct buffer *text, uint32_t from,
			 uint32_t entry)
{
	if (subtraction_at(text, entry)) {
		VECTOR_PUSH(&code->spans, { from, entry + 1, 1 });
		return;
	}
	for (uint32_t push = entry; push - entry < LONGEST_PROLOGUE; push++) {
		const uint32_t next = push + (bytes_at(text, push, "\x55\x48\x8b\xec") ? 4 : 1);

		if (bytes_at(text, push, "\x55") && subtraction_at(text, next)) {
			VECTOR_PUSH(&code->spans, { from, push + 1, 1 });
			VECTOR_PUSH(&code->spans, { push + 1, next + 1, 2 });
			return;
		}
	}
}

/* A return is `pop %rbp`, a comparison of %rsp with the thread's polling word, `ja` and `ret`. */
static void add_epilogues(struct java_code *code, const struct buffer *text)
{
	for (uint32_t pop = 0; pop < text->size && code->spans.count < MOST_SPANS; pop++) {
		if (text->bytes[pop] != 0x5d || !bytes_at(text, pop + 1, "\x49\x3b"))
			continue;
		const uint32_t jump = pop + (bytes_at(text, pop + 3, "\x67") ? 5 : 8);

		if (bytes_at(text, jump, "\x0f\x87") && bytes_at(text, jump + 6, "\xc3")) {
			VECTOR_PUSH(&code->spans, { pop, pop + 1, 2 });
			VECTOR_PUSH(&code->spans, { pop + 1, jump + 7, 1 });
		}
	}
}

/* These know x86-64's instructions, and find nothing in other code. */
static void add_spans(struct jvm_reader *reader, struct java_code *code, uint64_t entry,
		      uint64_t loop_entry)
{
	const uint64_t start = code->header.start;
	AUTO(buffer_free) struct buffer text = { 0 };

	jvm_read_array(&reader->memory, start, code->header.end - start, &text);
	if (entry - start < text.size)
		add_prologue(code, &text, 0, (uint32_t)(entry - start));
	if (loop_entry - start < text.size)
		add_prologue(code, &text, (uint32_t)(loop_entry - start),
			     (uint32_t)(loop_entry - start));
	add_epilogues(code, &text);
}

static bool describe_method(struct jvm_reader *reader, uint64_t blob, struct java_code *code)
{
	const struct parts parts = find_parts(reader, blob, code->header.start);
	AUTO(decoder_free)
	struct decoder decoder = { .reader = reader,
				   .code = code,
				   .metadata = parts.metadata,
				   .methods = TABLE_OF(struct numbered),
				   .scopes = TABLE_OF(struct numbered) };
	uint32_t first;

	if (!add_method(&decoder, jvm_get(reader, blob, VM_NMETHOD_METHOD), &first))
		return false;
	VECTOR_PUSH(&code->scopes, { .caller = JAVA_NO_SCOPE });
	add_points(&decoder, &parts);
	add_spans(reader, code, parts.entry, jvm_get(reader, blob, VM_NMETHOD_OSR_ENTRY));
	return true;
}

bool java_describe_blob(struct jvm_reader *reader, uint64_t blob, struct java_code *code)
{
	const uint64_t frame_words = jvm_get(reader, blob, VM_BLOB_FRAME_SIZE);
	char name[STUB_NAME_ROOM];

	code->header = (struct java_code_header){
		.identity = java_identify_blob(reader, blob),
		.start = jvm_has(reader, VM_BLOB_CODE_BEGIN)
				 ? jvm_get(reader, blob, VM_BLOB_CODE_BEGIN)
				 : blob + jvm_get(reader, blob, VM_BLOB_CODE_OFFSET),
		.end = blob + jvm_get(reader, blob, VM_BLOB_DATA_OFFSET),
		.frame_words = frame_words <= LARGEST_FRAME_WORDS ? (uint32_t)frame_words : 0,
	};
	if (code->header.start < blob || code->header.start >= code->header.end ||
	    code->header.end - blob > LARGEST_BLOB)
		return false;
	if (code->header.identity & STUB_IDENTITY) {
		read_name(reader, blob, name);
		java_code_add_text(code, name);
		code->header.is_original = true;
		return *name;
	}
	return describe_method(reader, blob, code);
}
