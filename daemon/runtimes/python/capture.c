#include "daemon/runtimes/python/capture.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/bpf.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "daemon/process/procfs.h"
#include "daemon/runtimes/python/capture_format.h"
#include "daemon/runtimes/python/code.h"
#include "lib/base/file.h"

/* An entry that is further above the stack pointer is not on the thread's stack. */
#define LARGEST_STACK (UINT64_C(1) << 30)

enum {
	/* Past the first size, code that is no longer sampled is dropped. */
	TIDY_BYTES = 2 << 20,
	MOST_BYTES = 16 << 20,
	/* In /proc/PID/stat, where the end of the code and the start of the stack follow it. */
	CODE_START_FIELD = 26,
};

struct captured_code {
	uint64_t key;
	int64_t introduced;
	struct python_function function; /* zeroes for one of the interpreter's own shims */
};

static bool read_memory_bounds(uint32_t pid, struct python_range *code, uint64_t *stack_start)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/stat", procfs_live_thread(pid));
	AUTO(buffer_free) struct buffer text = { 0 };
	char *at =
		file_read(path, MEMORY_PAGE, &text, NULL) ? strrchr(buffer_text(&text), ')') : NULL;

	for (uint32_t field = 2; at && field < CODE_START_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	code->start = strtoull(at, &at, 10);
	code->size = strtoull(at, &at, 10) - code->start;
	*stack_start = strtoull(at, &at, 10);
	return *stack_start;
}

bool capture_ask_for(const struct capture_channel *channel, uint32_t pid,
		     const struct python_interpreter *interpreter, uint32_t deepest)
{
	const struct python_layout *layout = python_layout(interpreter->minor);
	struct python_range code;
	uint64_t stack_start;

	if (!read_memory_bounds(pid, &code, &stack_start))
		return false;
	const struct capture_key key = {
		python_range_holds(code, interpreter->loop.start) ? 0 : stack_start, code.size
	};
	const struct capture_request request = {
		.interpreters_head =
			interpreter->runtime + interpreter->lists.interpreters_head - code.start,
		.code_type = interpreter->code_type - code.start,
		.deepest = deepest,
		.interpreter_next = (uint32_t)interpreter->lists.interpreter_next,
		.threads_head = (uint32_t)interpreter->lists.threads_head,
		.thread_id = layout->thread.thread_id,
		.thread_cframe = layout->thread.cframe,
		.thread_frame = layout->thread.current_frame,
		.cframe_frame = layout->cframe.current_frame,
		.cframe_previous = layout->cframe.previous,
		.frame_code = layout->frame.code,
		.frame_previous = layout->frame.previous,
		.frame_instruction = layout->frame.instruction,
		.frame_is_entry = layout->frame.is_entry,
		.frame_owner = layout->frame.owner,
		.code_first_line = layout->code.first_line,
		.code_file = layout->code.file,
		.code_name = layout->code.name,
		.code_line_table = layout->code.line_table,
		.code_bytecode = layout->code.bytecode,
		.ascii_data = layout->ascii_data,
		.compact_data = layout->compact_data,
	};
	union bpf_attr update;

	memset(&update, 0, sizeof update);
	update.map_fd = (uint32_t)channel->requests;
	update.key = (uintptr_t)&key;
	update.value = (uintptr_t)&request;
	return !syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &update, sizeof update);
}

/* The process's memory is used for pieces that are missing, but only while it has the same code. */
static void describe(struct python_memory *memory, int fd, uint64_t id, struct cursor pieces,
		     struct buffer *answer)
{
	AUTO(buffer_free) struct buffer name = { 0 }, description = { 0 };
	struct cursor rest = pieces, object;
	struct capture_item first;
	struct code_header header;

	if (!memory_next_item(&rest, &first, &object))
		return;
	const uint64_t line_table = first.value + memory->layout->code.line_table;

	memory->fd = fd;
	memory->pieces = (struct cursor){ 0 };
	const uint64_t present = fd >= 0 ? memory_word(memory, line_table) : 0;

	memory->pieces = pieces;
	if (present != memory_word(memory, line_table))
		memory->fd = -1;
	if (!code_read_header(memory, first.value, &header, &name) ||
	    (!code_is_shim(&header) && !code_describe(memory, &header, &name, &description)))
		return;
	buffer_add_varint(answer, id);
	buffer_add_varint(answer, description.size);
	buffer_add(answer, description.bytes, description.size);
}

bool capture_answer(int fd, struct cursor question, struct buffer *answer)
{
	struct python_memory memory = { 0 };
	struct capture_item item;
	struct cursor pieces;

	cursor_copy(&question, &memory.interpreter, sizeof memory.interpreter);
	memory.layout = python_layout(memory.interpreter.minor);
	while (answer->size < LARGEST_MESSAGE / 4 && memory_next_item(&question, &item, &pieces))
		describe(&memory, fd, item.value, pieces, answer);
	return true;
}

SANDBOX_QUESTION(capture_question, .about_file = capture_answer)

void captured_codes_init(struct captured_codes *codes, struct binaries *binaries)
{
	*codes = (struct captured_codes){ .binaries = binaries,
					  .by_id = TABLE_OF(struct captured_code) };
}

void captured_codes_free(struct captured_codes *codes)
{
	TABLE_EACH(struct captured_code, code, &codes->by_id)
		python_function_free(&code->function);
	table_free(&codes->by_id);
}

/* Whatever is dropped here will be introduced again with its next sample. */
static void sweep(struct captured_codes *codes, int64_t time)
{
	if (codes->bytes < TIDY_BYTES || time - codes->swept < CAPTURE_REPEAT_NS)
		return;
	codes->swept = time;
	for (uint32_t i = codes->by_id.count; i--;) {
		struct captured_code code = *(struct captured_code *)table_at(&codes->by_id, i);

		if (time - code.introduced < INT64_C(5) * CAPTURE_REPEAT_NS)
			continue;
		codes->bytes -= sizeof code + code.function.bytes;
		python_function_free(&code.function);
		table_remove(&codes->by_id, &code.key);
	}
}

void captured_codes_read(struct captured_codes *codes, struct cursor answer, int64_t time)
{
	while (answer.left && codes->bytes < MOST_BYTES) {
		struct captured_code code = { .key = cursor_varint(&answer), .introduced = time };
		struct cursor description = cursor_part(&answer, cursor_varint(&answer));

		if (answer.overrun || table_find(&codes->by_id, &code.key) ||
		    (description.left &&
		     !python_function_read(&code.function, &description, codes->binaries)))
			continue;
		codes->bytes += sizeof code + code.function.bytes;
		*(struct captured_code *)table_upsert(&codes->by_id, &code.key, NULL) = code;
	}
}

static uint32_t count_pieces(struct cursor pieces)
{
	struct capture_item piece;
	struct cursor bytes;
	uint32_t count = 0;

	while (memory_next_item(&pieces, &piece, &bytes))
		count++;
	return count;
}

void captured_codes_learn(struct captured_codes *codes, const struct record *record,
			  const struct python_interpreter *interpreter, struct sandbox *sandbox)
{
	struct cursor items = record->sample.capture, pieces, answer;
	struct buffer *question = NULL;
	struct capture_item item;
	bool lacks_pieces = false;

	sweep(codes, record->time);
	while (memory_next_item(&items, &item, &pieces)) {
		if (item.kind != CAPTURE_CODE)
			continue;
		struct captured_code *known = table_find(&codes->by_id, &item.value);

		if (known)
			known->introduced = record->time;
		if (known || codes->bytes >= MOST_BYTES)
			continue;
		if (!question) {
			question = sandbox_question(sandbox);
			buffer_add(question, interpreter, sizeof *interpreter);
		}
		buffer_add(question, &item, sizeof item);
		buffer_add(question, pieces.at, pieces.left);
		lacks_pieces |= count_pieces(pieces) < CAPTURE_PIECES;
	}
	if (!question)
		return;
	AUTO_FREE char *path =
		lacks_pieces ? xasprintf("/proc/%" PRIu32 "/mem", record->tid) : NULL;
	AUTO_CLOSE int memory = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (sandbox_ask(sandbox, &capture_question, memory, PYTHON_MEMORY_NAME, &answer))
		captured_codes_read(codes, answer, record->time);
}

/* Moves `runner` outwards to the native frame that holds the address. False if none can. */
static bool find_runner(const struct native_stack *stack, uint64_t address, uint32_t *runner)
{
	if (address - stack->frames[*runner].stack_pointer > LARGEST_STACK)
		return false;
	for (uint32_t i = *runner + 1; i < stack->depth; i++) {
		if (stack->frames[i].stack_pointer > address)
			break;
		if (stack->frames[i].stack_pointer)
			*runner = i;
	}
	return true;
}

bool captured_codes_add_calls(const struct captured_codes *codes, const struct native_stack *stack,
			      size_t most, source_calls *calls)
{
	struct cursor items = stack->record->sample.capture, bytes;
	struct capture_item item = { 0 };
	size_t placed = calls->count;
	uint32_t runner = 0;
	bool has_gap = false;

	if (!stack->depth)
		return false;
	while (item.kind != CAPTURE_END && memory_next_item(&items, &item, &bytes)) {
		if (item.kind == CAPTURE_FRAME && !has_gap) {
			const struct captured_code *code = table_find(&codes->by_id, &item.value);

			has_gap = !code || calls->count >= most;
			if (has_gap)
				VECTOR_PUSH(calls, { .runner = runner });
			else if (code->function.file)
				VECTOR_PUSH(calls, { python_function_place(
							     &code->function,
							     python_function_line(&code->function,
										  item.size)),
						     runner });
		} else if (item.kind == CAPTURE_ENTRY && placed < calls->count) {
			if (!find_runner(stack, item.value, &runner))
				return false;
			while (placed < calls->count)
				calls->items[placed++].runner = runner;
		}
	}
	if (item.kind == CAPTURE_END || has_gap)
		return placed == calls->count || has_gap;
	VECTOR_PUSH(calls, { .runner = runner });
	return true;
}
