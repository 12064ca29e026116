#include "daemon/runtimes/python/reader.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"

/* For this long, a code object is assumed not to have been replaced by another at its address. */
#define CODE_TRUST (2 * SECOND)
#define GENERATED_TRUST (2 * MILLISECOND)
/* The C library keeps a thread's pthread_t at the top of its stack. */
#define LARGEST_THREAD_STACK (UINT64_C(1) << 30)

enum {
	MOST_THREADS = 8192,
	MOST_INTERPRETERS = 256,
	LONGEST_SEARCH_FOR_CODE = 4 * MEMORY_PAGE,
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
	look_log_free(&reader->looks);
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

void reader_begin_entry(struct python_reader *reader, enum log_entry kind, int64_t now)
{
	buffer_add_byte(&reader->log, (uint8_t)kind);
	buffer_add_varint(&reader->log, (uint64_t)now);
}

static bool log_code(struct python_reader *reader, uint64_t address,
		     const struct code_header *header, struct buffer *name)
{
	AUTO(buffer_free) struct buffer description = { 0 };
	struct buffer *log = &reader->log;

	if (log->size > LARGEST_LOG || !code_describe(&reader->memory, header, name, &description))
		return false;
	/* On a busy machine, the code may not yet have existed when the look began. */
	reader_begin_entry(reader, LOG_CODE, clock_monotonic());
	buffer_add_varint(log, address);
	buffer_add_varint(log, header->frame_size);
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

	/* Young code and generated code are the likeliest to be freed, so they are trusted for
	 * less. */
	if (code && now - code->checked <= MIN(code->is_generated ? GENERATED_TRUST : CODE_TRUST,
					       (now - code->logged) / 4))
		return code;
	AUTO(buffer_free) struct buffer name = { 0 };

	if (!code_read_header(&reader->memory, address, &header, &name))
		return NULL;
	if (!code || memcmp(&header, &code->header, sizeof header) != 0) {
		if (globals)
			qualified_names_apply(&reader->qualified_names, &reader->memory, address,
					      &header, globals, &name);
		if (!log_code(reader, address, &header, &name))
			return NULL;
		code = table_upsert(&reader->codes, &address, NULL);
		code->header = header;
		code->logged = now;
		code->is_generated = code_is_generated(&reader->memory, &header);
		if (code->is_generated)
			reader->generated = now;
		code->number = reader->codes_logged++;
	}
	code->checked = now;
	return code;
}

const struct logged_code *reader_code_of_frame(struct python_reader *reader, const uint8_t *frame,
					       int64_t now)
{
	const struct python_layout *layout = reader->memory.layout;
	const uint64_t code = word_at(frame, layout->frame.code) & ~(uint64_t)REFERENCE_FLAGS;

	/* This spares a read for most of what only looks like a frame. */
	if (layout->frame.instruction &&
	    word_at(frame, layout->frame.instruction) - code > LONGEST_BYTECODE)
		return NULL;
	return find_code(reader, code,
			 layout->frame.globals ? word_at(frame, layout->frame.globals) : 0, now);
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
		code = reader_code_of_frame(reader, frame, now);
	if (code && !code_is_shim(&code->header)) {
		reader_begin_entry(reader, LOG_ALIVE, now);
		buffer_add_varint(&reader->log, code->number);
		buffer_add_varint(&reader->log, word);
	}
}
