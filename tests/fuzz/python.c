/*
 * A Python program's memory, from the sandbox's reader to the collector's match; the same as the
 * pieces of a capture; and a false log, answer and capture.
 */
#include <fcntl.h>

#include "daemon/runtimes/python/capture.h"
#include "daemon/runtimes/python/look.h"
#include "daemon/runtimes/python/match.h"
#include "lib/base/file.h"
#include "tests/fuzz/support/fuzz.h"

/* The input is the memory, and its first byte the version. These are addresses in it. */
enum {
	RUNTIME = 0x10,
	INTERPRETER = 0x40,
	THREAD = 0x90,
	CFRAME = 0x150,
	FRAME = 0x170,
	CALLER = 0x1c0,
	CODE = 0x210,
	NAME = 0x300,
	BYTES = 0x350,
	DICT = 0x380,
	KEYS = 0x3b0,
	FUNCTION = 0x400,
	FUNCTION_TYPE = 0x470,
	SEED_SIZE = 0x540,
	CODE_TYPE = 1,
	FRAME_TYPE = 2,
	STRING_TYPE = 3,
	BYTES_TYPE = 4,
};

static struct python_interpreter interpreter_for(uint8_t byte)
{
	return (struct python_interpreter){
		.minor = PYTHON_OLDEST + byte % (PYTHON_NEWEST - PYTHON_OLDEST + 1U),
		.lists = { .interpreter_next = 8 },
		.runtime = RUNTIME,
		.code_type = CODE_TYPE,
		.frame_type = FRAME_TYPE,
		.string_type = STRING_TYPE,
		.bytes_type = BYTES_TYPE,
	};
}

static void write_seed(uint8_t version)
{
	const struct python_layout *layout = python_layout(interpreter_for(version).minor);
	const bool old = interpreter_for(version).minor < PYTHON_INLINES_CALLS;
	const uint64_t bytecode = CODE + layout->code.bytecode;
	/*
	 * Members that a version lacks have the offset 0, so they come before those that have it.
	 */
	const uint64_t words[][2] = {
		{ RUNTIME, INTERPRETER },
		{ INTERPRETER, THREAD },
		{ THREAD + layout->thread.thread_id, 1 },
		{ THREAD + layout->thread.current_frame, FRAME },
		{ THREAD + layout->thread.cframe, CFRAME },
		{ CFRAME + layout->cframe.current_frame, FRAME },
		{ FRAME + layout->frame.globals, DICT },
		{ FRAME + layout->frame.instruction, bytecode + 2 },
		{ FRAME + layout->frame.code, CODE },
		{ FRAME + layout->frame.previous, CALLER },
		{ CALLER + layout->frame.instruction, bytecode + 4 },
		{ CALLER + layout->frame.code, CODE },
		{ CALLER + layout->frame.previous, FRAME }, /* a cycle */
		{ CODE + layout->code.frame_words - 4, (uint64_t)(CALLER - FRAME) / 8 << 32 },
		{ CODE + OBJECT_TYPE, CODE_TYPE },
		{ CODE + OBJECT_SIZE, 8 },
		{ CODE + layout->code.flags, 1 | UINT64_C(7) << 32 },
		{ CODE + layout->code.name, NAME },
		{ CODE + layout->code.file, NAME },
		{ CODE + layout->code.line_table, BYTES },
		{ bytecode, BYTES },
		{ NAME + OBJECT_TYPE, STRING_TYPE },
		{ NAME + OBJECT_SIZE, 2 },
		{ NAME + STRING_STATE, 0x64 },
		{ NAME + layout->ascii_data, 0x6261 },
		{ BYTES + OBJECT_TYPE, BYTES_TYPE },
		{ BYTES + OBJECT_SIZE, 8 },
		{ BYTES + BYTES_DATA, old ? 0x010480020104 : 0x02e80000d980 },
		{ DICT + OBJECT_SIZE, 1 },
		{ DICT + 32, KEYS },
		{ KEYS + 32, 1 },
		{ KEYS + 56, FUNCTION },
		{ FUNCTION + OBJECT_TYPE, FUNCTION_TYPE },
		{ FUNCTION + layout->function.code, CODE },
		{ FUNCTION + layout->function.qualname, NAME },
		{ FUNCTION_TYPE + 24, FUNCTION_TYPE },
		{ FUNCTION_TYPE, 0x6e6f6974636e7566 }, /* "function" */
	};
	uint8_t memory[SEED_SIZE] = { version };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		memcpy(memory + words[i][0], &words[i][1], sizeof words[i][1]);
	add_seed(memory, sizeof memory);
}

void write_seeds(void)
{
	for (uint32_t version = 0; version <= PYTHON_NEWEST - PYTHON_OLDEST; version++)
		write_seed((uint8_t)version);
	add_text_seed("\x01\x01\x01\x01");
}

static bool match_against(struct cursor log, struct cursor words, uint64_t minor)
{
	struct binaries binaries;
	struct python_history history;
	struct matcher matcher;
	struct activation activation = { .on_stack = { 0, UINT32_MAX }, .word_count = MOST_WORDS };

	binaries_init(&binaries);
	python_history_init(&history, &binaries);
	matcher_init(&matcher, &history, minor);
	const bool intact = python_history_read(&history, log);

	for (; activation.time < 4 && words.left; activation.time++) {
		for (size_t i = 0; i < MOST_WORDS; i++)
			activation.words[i] = cursor_u64(&words);
		activation.is_interrupted = activation.words[0] & 1;
		activation.is_calling = activation.words[0] & 2;
		python_history_advance(&history, activation.time);
		struct python_call call = match_activation(&matcher, &activation).call;

		for (; call.code != NO_CODE && call.caller != NO_CALL;
		     call = *python_history_call(&history, call.caller))
			if (call.code >= history.codes.count || call.caller >= history.calls.count)
				abort();
	}
	matcher_free(&matcher);
	python_history_free(&history);
	binaries_free(&binaries);
	return intact;
}

static void add_item(struct buffer *out, enum capture_kind kind, size_t size, uint64_t value)
{
	buffer_add(out, &(struct capture_item){ kind, (uint32_t)size, value },
		   sizeof(struct capture_item));
}

static void place_capture(const struct captured_codes *codes, struct cursor capture)
{
	const struct record record = { .sample.capture = capture };
	const struct native_frame frames[] = { { .stack_pointer = 8 }, { .stack_pointer = 64 } };
	const struct native_stack stack = { &record, NULL, frames, COUNT_OF(frames) };
	AUTO_VECTOR source_calls calls = { 0 };

	captured_codes_add_calls(codes, &stack, 8, &calls);
	VECTOR_EACH(call, &calls)
		if (call->runner >= stack.depth)
			abort();
}

/* The code object is one piece, and all of the memory another. */
static void capture_from(const struct python_interpreter *interpreter, const struct buffer *pages,
			 struct cursor input)
{
	AUTO(buffer_free) struct buffer question = { 0 }, answer = { 0 }, capture = { 0 };
	const size_t size = pages->size & ~(size_t)7, code_size = 256;
	struct captured_codes codes;
	struct binaries binaries;

	buffer_add(&question, interpreter, sizeof *interpreter);
	add_item(&question, CAPTURE_CODE, 2 * sizeof(struct capture_item) + code_size + size, 1);
	add_item(&question, CAPTURE_PIECE, code_size, CODE);
	buffer_add(&question, pages->bytes + CODE, code_size);
	add_item(&question, CAPTURE_PIECE, size, 0);
	buffer_add(&question, pages->bytes, size);
	buffer_add(&question, input.at, input.left);
	capture_answer(-1, cursor_over(question.bytes, question.size), &answer);

	binaries_init(&binaries);
	captured_codes_init(&codes, &binaries);
	captured_codes_read(&codes, cursor_over(answer.bytes, answer.size), 1);
	captured_codes_read(&codes, input, 1);
	add_item(&capture, CAPTURE_FRAME, 2, 1);
	add_item(&capture, CAPTURE_ENTRY, 0, 16);
	buffer_add(&capture, input.at, input.left);
	place_capture(&codes, cursor_over(capture.bytes, capture.size));
	captured_codes_free(&codes);
	binaries_free(&binaries);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct python_interpreter interpreter = interpreter_for(size ? data[0] : 0);
	const bool inlines_calls = interpreter.minor >= PYTHON_INLINES_CALLS;
	const struct cursor input = cursor_over(data, size);
	AUTO(buffer_free) struct buffer pages = { 0 };
	struct python_reader reader;
	struct frame_stack frames = { 0 };

	buffer_add(&pages, data, size);
	memset(buffer_extend(&pages, MEMORY_PAGE), 0, MEMORY_PAGE);
	reader_init(&reader, open(input_as_file(pages.bytes, pages.size), O_RDONLY), &interpreter);
	reader_list_threads(&reader);
	look_from_top(&reader, reader_find_thread(&reader, 0), 1, &frames);
	look_from_base(&reader, &frames, 1);
	reader_identify(&reader, inlines_calls ? CODE + reader.memory.layout->code.bytecode : FRAME,
			2);
	/* No memory may make the reader write a log that the collector refuses. */
	if (!match_against(cursor_over(reader.log.bytes, reader.log.size), input,
			   interpreter.minor))
		abort();
	reader_free(&reader);
	match_against(input, input, interpreter.minor);
	if (inlines_calls)
		capture_from(&interpreter, &pages, input);
	return 0;
}
