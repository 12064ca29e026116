/*
 * A JVM's memory, from the sandbox's readers to the collector's look-ups. The input is the memory,
 * in which each member of a structure has a word of its own, and also an answer from the sandbox.
 */
#include <fcntl.h>
#include <stdlib.h>

#include "daemon/runtimes/java/frames.h"
#include "lib/base/file.h"
#include "tests/fuzz/support/fuzz.h"

enum {
	/* The readers skip the first page. These are the addresses in the seed. */
	GLOBALS = 0x1000,
	EXPORTS = 0x1280,
	TEXT = 0x1380,
	OBJECT = 0x1400, /* stands for the structures of every other type */
	METADATA = 0x1680,
	POINTS = 0x16c0,
	SCOPES = 0x1700,
	SYMBOL = 0x1740,
	SEGMENT_MAP = 0x1780,
	BODY = 0x1800,
	BODY_SIZE = 0x200,
	HEAP = 0x1c00,
	BLOB = HEAP + 8,
	CODE = BLOB + 0x280,
	END = 0x2000,
};

static struct jvm_layout make_layout(bool newest)
{
	struct jvm_layout layout = { .release = newest ? 25 : 17 };

	for (uint64_t i = 0; i < VM_MEMBER_COUNT; i++) {
		const bool is_old = i >= VM_BLOB_CODE_BEGIN && i < VM_BLOB_CODE_OFFSET;

		if (i < VM_FIRST_OPTIONAL || is_old != newest)
			layout.fields[i] =
				(struct jvm_field){ 8 * i + (i <= VM_FLAG_COUNT) * GLOBALS, 8 };
	}
	layout.fields[VM_HEAP_MEMORY].place = layout.fields[VM_POINT_PC].place = 0;
	layout.fields[VM_HEAP_SEGMENT_MAP].place = 3 * 8;
	layout.fields[VM_POINT_SCOPE].place = layout.fields[VM_SYMBOL_HASH].place = 4;
	layout.fields[VM_BLOCK_USED].place = layout.fields[VM_SYMBOL_LENGTH].place = 0;
	layout.fields[VM_BLOCK_SIZEOF].place = layout.fields[VM_POINT_SIZEOF].place = 8;
	layout.fields[VM_SYMBOL_BODY].place = 8;
	layout.fields[VM_BODY_SIZEOF].place = BODY_SIZE;
	layout.fields[VM_POOL_SIZEOF].place = METADATA - OBJECT;
	return layout;
}

static void look_up_in(const struct java_code *code)
{
	for (uint64_t address = code->header.start; address - code->header.start < 64; address++) {
		java_code_returns_to(code, address);
		for (uint32_t scope = java_code_scope_at(code, address); scope != JAVA_NO_SCOPE;
		     scope = code->scopes.items[scope].caller)
			if (!code->text.items[code->methods.items[code->scopes.items[scope].method]
						      .name])
				abort();
	}
}

/* Returns how many scopes it found. */
static size_t ask(int memory, bool newest, enum jvm_subject subject, uint64_t address)
{
	/* What the sandbox remembers of one input must not answer for the next. */
	static uint64_t serial;
	const struct jvm_request request = { .layout = make_layout(newest),
					     .serial = ++serial,
					     .subject = subject,
					     .address = address };
	const struct {
		struct jvm_request request;
		uint64_t addresses[2];
	} stamps = { request, { BLOB, address } };
	AUTO(buffer_free) struct buffer answer = { 0 };
	AUTO(java_code_free) struct java_code code = { 0 };
	struct jvm_reply reply;

	jvm_answer_stamps(memory, cursor_over(&stamps, sizeof stamps), &answer);
	answer.size = 0;
	jvm_answer_code(memory, cursor_over(&request, sizeof request), &answer);
	struct cursor in = cursor_over(answer.bytes, answer.size);

	cursor_copy(&in, &reply, sizeof reply);
	if (reply.finding != JVM_DESCRIBED || !java_code_read(&code, &in))
		return 0;
	look_up_in(&code);
	return code.scopes.count;
}

static void add_memory_seed(bool newest)
{
	const struct jvm_layout layout = make_layout(newest);
	const uint8_t zero = newest; /* as packed */
	const uint64_t members[][3] = {
		{ 0, VM_CODE_HEAPS, OBJECT },
		{ 0, VM_CODE_HIGH, END },
		{ OBJECT, VM_ARRAY_LENGTH, 1 },
		{ OBJECT, VM_ARRAY_DATA, METADATA },
		{ OBJECT, VM_SPACE_LOW, HEAP },
		{ OBJECT, VM_SPACE_HIGH, END },
		{ OBJECT + 3 * 8, VM_SPACE_LOW, SEGMENT_MAP },
		{ OBJECT, VM_HEAP_SEGMENT_BITS, 9 },
		{ HEAP, VM_BLOCK_USED, 1 },
		{ BLOB, VM_BLOB_NAME, TEXT },
		{ BLOB, VM_BLOB_DATA_OFFSET, END - BLOB },
		{ BLOB, VM_NMETHOD_METHOD, OBJECT },
		{ BLOB, VM_NMETHOD_POINTS_OFFSET, newest ? 0 : (uint64_t)(POINTS - BLOB) },
		{ BLOB, VM_BLOB_CODE_BEGIN, CODE },
		{ BLOB, VM_NMETHOD_ENTRY, CODE },
		{ BLOB, VM_NMETHOD_SCOPES_BEGIN, POINTS - 16 },
		{ BLOB, VM_NMETHOD_POINTS_END, (uint64_t)(SCOPES - BLOB) },
		{ BLOB, VM_NMETHOD_METADATA_OFFSET, (uint64_t)(METADATA - BLOB) },
		{ BLOB, VM_BLOB_CODE_OFFSET, CODE - BLOB },
		{ BLOB, VM_NMETHOD_IMMUTABLE, POINTS },
		{ BLOB, VM_NMETHOD_IMMUTABLE_SIZE, SYMBOL - POINTS },
		{ BLOB, VM_NMETHOD_SCOPES_OFFSET, SCOPES - POINTS },
		{ BLOB, VM_BLOB_MUTABLE, METADATA },
		{ OBJECT, VM_METHOD_BODY, BODY },
		{ BODY, VM_BODY_POOL, OBJECT },
		{ BODY, VM_BODY_WORDS, BODY_SIZE / 8 + 4 },
		{ BODY, VM_BODY_CODE_SIZE, 16 },
		{ BODY, VM_BODY_NAME, 1 },
		{ BODY, VM_BODY_FLAGS, 1 },
		{ OBJECT, VM_POOL_CLASS, OBJECT },
		{ OBJECT, VM_POOL_LENGTH, 2 },
		{ OBJECT, VM_POOL_FILE, 1 },
		{ OBJECT, VM_CLASS_NAME, SYMBOL },
		{ OBJECT, VM_CLASS_POOL, OBJECT },
		{ OBJECT, VM_CLASS_METHODS, METADATA - 8 },
		{ SYMBOL, VM_SYMBOL_LENGTH, 18 },
	};
	const uint64_t metadata[] = { OBJECT, SYMBOL };
	const uint32_t points[] = { 4, 1, 9, 4 };
	const uint8_t scopes[] = { 0, zero, zero + 1, zero + 2, zero + 1, zero + 1, zero + 9 };
	/* Both tables begin at the next word, where one entry has its names. */
	const uint64_t tables[VM_EXPORT_COUNT + 2] = {
		[VM_STRUCTS] = EXPORTS + 8 * VM_EXPORT_COUNT,
		[VM_STRUCT_STRIDE] = 16,
		[VM_STRUCT_NAME] = 8,
		[VM_TYPES] = EXPORTS + 8 * VM_EXPORT_COUNT,
		[VM_TYPE_STRIDE] = 16,
		[VM_EXPORT_COUNT] = TEXT,
		TEXT + 8,
	};
	uint8_t memory[END] = { 0 };

	for (size_t i = 0; i < COUNT_OF(members); i++)
		memcpy(memory + members[i][0] + layout.fields[members[i][1]].place, &members[i][2],
		       layout.fields[members[i][1]].width);
	memcpy(memory + EXPORTS, tables, sizeof tables);
	memcpy(memory + METADATA, metadata, sizeof metadata);
	memcpy(memory + POINTS, points, sizeof points);
	memcpy(memory + (newest ? SCOPES : POINTS - 16), scopes, sizeof scopes);
	memcpy(memory + TEXT, "nmethod\0_method", 16);
	memcpy(memory + SYMBOL + 8, "a/B$$Lambda$1+0x10", 19);
	memcpy(memory + BODY + BODY_SIZE + 16, "\x03\x21\xff\x08\xc5\x02", 7);
	memcpy(memory + CODE, "\x55\x48\x83\xec\x10\x5d\x49\x3b\x67\x28\x0f\x87....\xc3", 18);
	memory[SEGMENT_MAP + 1] = 1;
	AUTO_CLOSE int fd = open(input_as_file(memory, sizeof memory), O_RDONLY);

	/* A seed that the readers refuse would leave most of them untested. */
	if (ask(fd, newest, JVM_MACHINE_CODE, CODE) != 3 ||
	    ask(fd, newest, JVM_BYTECODE, BODY + BODY_SIZE + 9) != 4)
		abort();
	add_seed(memory, sizeof memory);
}

void write_seeds(void)
{
	add_memory_seed(false);
	add_memory_seed(true);
}

/* The input is also a stack, whose frame is in the interpreter. */
static void step_out(struct cursor stack)
{
	struct jvm jvm = { .status = { .code_end = END, .interpreter_end = END / 2 } };
	struct jit_budget budget = { 0 };
	struct native_frame native;

	jvm.budget = &budget;
	cursor_copy(&stack, &native, sizeof native);
	for (int interrupted = 0; interrupted < 2; interrupted++) {
		const struct generated_frame frame = { 1, interrupted, &native, stack, 0 };

		java_frame_caller(&jvm, &frame);
		java_frame_position(&jvm, &frame);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int memory = open(input_as_file(data, size), O_RDONLY);
	AUTO(buffer_free) struct buffer answer = { 0 };
	AUTO(java_code_free) struct java_code code = { 0 };
	struct cursor as_answer = cursor_over(data, size);
	uint64_t exports[VM_EXPORT_COUNT];

	for (size_t i = 0; i < VM_EXPORT_COUNT; i++)
		exports[i] = EXPORTS + 8 * i;
	jvm_answer_layout(memory, cursor_over(exports, sizeof exports), &answer);
	for (int newest = 0; newest < 2; newest++) {
		ask(memory, newest, JVM_MACHINE_CODE, CODE);
		ask(memory, newest, JVM_METHOD, OBJECT);
		ask(memory, newest, JVM_BYTECODE, BODY + BODY_SIZE + 9);
	}
	if (java_code_read(&code, &as_answer))
		look_up_in(&code);
	step_out(cursor_over(data, size));
	return 0;
}
