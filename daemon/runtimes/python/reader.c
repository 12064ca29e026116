/*
 * The program runs on while it is read, so any pointer may be stale and any list torn. Each walk is
 * bounded, and a frame is logged only if it has a code object and stands at one of its
 * instructions.
 */
#include "daemon/runtimes/python/reader.h"

#include <sys/param.h>

#include "daemon/runtimes/python/log.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"

/* For this long, a code object is assumed not to have been replaced by another at its address. */
#define CODE_TRUST (50 * MILLISECOND)
/* The C library keeps a thread's pthread_t at the top of its stack. */
#define LARGEST_THREAD_STACK (UINT64_C(1) << 30)

enum {
	MOST_THREADS = 8192,
	MOST_INTERPRETERS = 256,
	FRAME_SIZE = 80,
	LONGEST_SEARCH_FOR_CODE = 4 * MEMORY_PAGE,
	LARGEST_LOG = 4 << 20,
};

struct logged_code {
	uint64_t key; /* its address */
	struct code_header header;
	int64_t logged, checked;
	uint32_t number;
};

struct seen_frame {
	uint64_t address, offset, anchor;
	uint32_t code, flags;
};

struct look {
	struct python_reader *reader;
	int64_t now;
	uint64_t cframe;   /* up to 3.12: of the activation that the walk is in */
	size_t unanchored; /* the first frame whose activation's entry is yet to come */
	size_t count;
	struct seen_frame frames[DEEPEST_LOOK]; /* innermost first */
	struct page_cache pages;
};

void reader_init(struct python_reader *reader, int fd, const struct python_interpreter *interpreter)
{
	*reader = (struct python_reader){
		.memory = { .fd = fd,
			    .interpreter = *interpreter,
			    .layout = python_layout(interpreter->minor) },
		.codes = TABLE_OF(struct logged_code),
	};
	qualified_names_init(&reader->qualified_names);
}

void reader_free(struct python_reader *reader)
{
	file_close(&reader->memory.fd);
	buffer_free(&reader->log);
	VECTOR_FREE(&reader->threads);
	table_free(&reader->codes);
	qualified_names_free(&reader->qualified_names);
}

void reader_list_threads(struct python_reader *reader)
{
	struct python_memory *memory = &reader->memory;
	const struct python_lists *lists = &memory->interpreter.lists;
	uint64_t interpreter =
		memory_word(memory, memory->interpreter.runtime + lists->interpreters_head);
	uint8_t copy[256];

	reader->threads.count = 0;
	for (uint32_t i = 0; interpreter && i < MOST_INTERPRETERS; i++) {
		const size_t id_offset = memory->layout->thread.thread_id;

		for (uint64_t state = memory_word(memory, interpreter + lists->threads_head);
		     reader->threads.count < MOST_THREADS &&
		     memory_read(memory, state, copy, id_offset + sizeof(uint64_t));
		     state = word_at(copy, THREAD_NEXT))
			VECTOR_PUSH(&reader->threads, { state, word_at(copy, id_offset) });
		interpreter = memory_word(memory, interpreter + lists->interpreter_next);
	}
}

/*
 * Kernel thread ids would be simpler, but old versions have none, and in a container they are not
 * ours. The main thread's stack lies above every pthread_t, and that thread is listed last.
 */
uint64_t reader_find_thread(const struct python_reader *reader, uint64_t stack_pointer)
{
	uint64_t nearest = LARGEST_THREAD_STACK;

	VECTOR_EACH(thread, &reader->threads)
		if (thread->id - stack_pointer < nearest)
			nearest = thread->id - stack_pointer;
	if (nearest < LARGEST_THREAD_STACK)
		return stack_pointer + nearest;
	return reader->threads.count ? reader->threads.items[reader->threads.count - 1].id : 0;
}

static void begin_entry(struct python_reader *reader, enum log_entry kind, int64_t now)
{
	buffer_add_byte(&reader->log, (uint8_t)kind);
	buffer_add_varint(&reader->log, (uint64_t)now);
}

static bool log_code(struct python_reader *reader, uint64_t address,
		     const struct code_header *header, struct buffer *name, int64_t now)
{
	AUTO(buffer_free) struct buffer description = { 0 };
	struct buffer *log = &reader->log;

	if (log->size > LARGEST_LOG || !code_describe(&reader->memory, header, name, &description))
		return false;
	begin_entry(reader, LOG_CODE, now);
	buffer_add_varint(log, address);
	buffer_add_varint(log, header->bytecode.start);
	buffer_add_varint(log, header->bytecode.size);
	buffer_add(log, description.bytes, description.size);
	return true;
}

/* NULL if no code object is there. Valid until the next call. */
static const struct logged_code *find_code(struct python_reader *reader, uint64_t address,
					   uint64_t globals, int64_t now)
{
	struct logged_code *code = table_find(&reader->codes, &address);
	struct code_header header;

	/* Young code is the likeliest to be freed, so it is trusted for less. */
	if (code && now - code->checked <= MIN(CODE_TRUST, (now - code->logged) / 16))
		return code;
	AUTO(buffer_free) struct buffer name = { 0 };

	if (!code_read_header(&reader->memory, address, &header, &name))
		return NULL;
	if (!code || memcmp(&header, &code->header, sizeof header) != 0) {
		if (globals)
			qualified_names_apply(&reader->qualified_names, &reader->memory, address,
					      &header, globals, &name);
		if (!log_code(reader, address, &header, &name, now))
			return NULL;
		code = table_upsert(&reader->codes, &address, NULL);
		code->header = header;
		code->logged = now;
		code->number = reader->codes_logged++;
	}
	code->checked = now;
	return code;
}

static const struct logged_code *code_of_frame(struct python_reader *reader, const uint8_t *frame,
					       int64_t now)
{
	const struct python_layout *layout = reader->memory.layout;

	return find_code(reader, word_at(frame, layout->frame.code) & ~(uint64_t)REFERENCE_FLAGS,
			 layout->frame.globals ? word_at(frame, layout->frame.globals) : 0, now);
}

static uint64_t cached_word(struct look *look, uint64_t address)
{
	uint64_t word;

	memory_read_cached(&look->reader->memory, &look->pages, address, &word, sizeof word);
	return word;
}

static void end_activation(struct look *look, uint64_t anchor)
{
	if (look->unanchored < look->count)
		look->frames[look->count - 1].flags |= FRAME_IS_ENTRY;
	for (; look->unanchored < look->count; look->unanchored++)
		look->frames[look->unanchored].anchor = anchor;
}

/* Whatever was reached before this point of the walk had returned by the time that it was read. */
static void forget_callees(struct look *look)
{
	look->count = look->unanchored = 0;
}

static void add_inlined_frame(struct look *look, uint64_t address, const uint8_t *frame)
{
	const struct python_layout *layout = look->reader->memory.layout;
	const struct logged_code *code = code_of_frame(look->reader, frame, look->now);

	if (code && code_is_shim(&code->header))
		return;
	const uint64_t offset =
		code ? word_at(frame, layout->frame.instruction) - code->header.bytecode.start : 0;

	if (!code || offset >= code->header.bytecode.size) {
		forget_callees(look);
		return;
	}
	/* A frame that is itself running, or has yet to start, cannot be inside an inlined call. */
	if (look->unanchored < look->count &&
	    (offset <= code->header.first_traceable ||
	     (layout->frame.stacktop && int_at(frame, layout->frame.stacktop) < 0)))
		forget_callees(look);
	look->frames[look->count++] = (struct seen_frame){
		.address = address,
		.offset = offset,
		.code = code->number,
		.flags = frame[layout->frame.owner] == OWNED_BY_GENERATOR ? FRAME_IN_GENERATOR : 0,
	};
}

/* Up to 3.12 the anchor is the activation's _PyCFrame, which says what frame is running. */
static void leave_activation(struct look *look, uint64_t entry_frame)
{
	const struct python_layout *layout = look->reader->memory.layout;

	if (!layout->thread.cframe) {
		end_activation(look, entry_frame);
		return;
	}
	end_activation(look, look->cframe + layout->cframe.current_frame);
	look->cframe = cached_word(look, look->cframe + layout->cframe.previous);
}

static void add_frame(struct look *look, uint64_t address, const uint8_t *frame)
{
	const struct python_memory *memory = &look->reader->memory;
	const struct python_layout *layout = memory->layout;

	if (memory->interpreter.minor < PYTHON_INLINES_CALLS) {
		const struct logged_code *code = code_of_frame(look->reader, frame, look->now);

		if (code)
			look->frames[look->count++] =
				(struct seen_frame){ .address = address, .code = code->number };
		end_activation(look, 0);
	} else if (frame[layout->frame.owner] >= OWNED_BY_C) {
		leave_activation(look, address);
	} else {
		add_inlined_frame(look, address, frame);
		if (layout->frame.is_entry && frame[layout->frame.is_entry])
			leave_activation(look, address);
	}
}

static void walk_frames(struct look *look, uint64_t state)
{
	struct python_memory *memory = &look->reader->memory;
	const struct python_layout *layout = memory->layout;
	uint64_t address = memory_word(
		memory, state + (layout->thread.cframe ?: layout->thread.current_frame));
	uint8_t frame[FRAME_SIZE];

	if (layout->thread.cframe) {
		look->cframe = address;
		address = cached_word(look, address + layout->cframe.current_frame);
	}
	for (uint32_t step = 0; address && step < DEEPEST_LOOK; step++) {
		if (!memory_read_cached(memory, &look->pages, address, frame, sizeof frame))
			break;
		add_frame(look, address, frame);
		address = word_at(frame, layout->frame.previous);
	}
}

/* Frames whose entry was never reached are logged with no anchor, so only their code is learnt. */
static uint64_t log_frames(const struct look *look)
{
	struct buffer *log = &look->reader->log;
	uint64_t digest = 0;

	if (!look->count || log->size > LARGEST_LOG)
		return 0;
	begin_entry(look->reader, LOG_LOOK, look->now);
	buffer_add_varint(log, look->count);
	for (size_t i = look->count; i--;) {
		const struct seen_frame *frame = &look->frames[i];

		buffer_add_varint(log, frame->code);
		buffer_add_varint(log, frame->address);
		buffer_add_varint(log, frame->offset);
		buffer_add_varint(log, frame->anchor);
		buffer_add_varint(log, frame->flags);
		digest = (digest + frame->code) * 0x100000001b3 + frame->offset;
	}
	return digest;
}

uint64_t reader_look(struct python_reader *reader, uint64_t thread_id, int64_t now)
{
	enum {
		MOST_STATES = 8 /* a thread has one for each interpreter that it has entered */
	};
	uint64_t digest = 0;
	uint32_t states = 0;
	struct look look; /* too large to clear a thousand times a second */

	look.reader = reader;
	look.now = now;
	VECTOR_EACH(thread, &reader->threads) {
		if (thread->id != thread_id || states++ >= MOST_STATES)
			continue;
		look.pages.count = 0;
		look.cframe = 0;
		forget_callees(&look);
		walk_frames(&look, thread->state);
		digest += log_frames(&look);
	}
	return digest;
}

/* From 3.11, bytecode follows the header of its code object. */
static const struct logged_code *code_around(struct python_reader *reader, uint64_t instruction,
					     int64_t now)
{
	struct python_memory *memory = &reader->memory;
	const uint64_t last = (instruction - memory->layout->code.bytecode) & ~UINT64_C(7);
	uint8_t copy[MEMORY_PAGE];

	for (uint64_t end = last + OBJECT_TYPE + sizeof(uint64_t), start;
	     last - end + 2 * sizeof(uint64_t) < LONGEST_SEARCH_FOR_CODE; end = start) {
		start = (end - 1) & ~(uint64_t)(MEMORY_PAGE - 1);
		if (!memory_read(memory, start, copy, end - start))
			break;
		for (size_t at = end - start; at;) {
			at -= sizeof(uint64_t);
			if (word_at(copy, at) != memory->interpreter.code_type)
				continue;
			const uint64_t code = start + at - OBJECT_TYPE;
			const uint64_t size =
				INSTRUCTION_SIZE * memory_word(memory, code + OBJECT_SIZE);

			return last - code <= size ? find_code(reader, code, 0, now) : NULL;
		}
	}
	return NULL;
}

void reader_identify(struct python_reader *reader, uint64_t word, int64_t now)
{
	struct python_memory *memory = &reader->memory;
	const struct logged_code *code = NULL;
	uint8_t frame[FRAME_SIZE];

	if (memory->interpreter.minor >= PYTHON_INLINES_CALLS)
		code = code_around(reader, word, now);
	else if (memory_read(memory, word, frame, sizeof frame) &&
		 word_at(frame, OBJECT_TYPE) == memory->interpreter.frame_type)
		code = code_of_frame(reader, frame, now);
	if (code && !code_is_shim(&code->header)) {
		begin_entry(reader, LOG_ALIVE, now);
		buffer_add_varint(&reader->log, code->number);
		buffer_add_varint(&reader->log, word);
	}
}
