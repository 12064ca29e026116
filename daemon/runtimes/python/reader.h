/* Follows a running Python program's threads and frames, in the sandbox, and logs what it sees. */
#pragma once

#include "daemon/runtimes/python/qualified_names.h"

struct python_thread {
	uint64_t state; /* its PyThreadState */
	uint64_t id;    /* its pthread_t */
};

struct python_reader {
	struct python_memory memory;
	struct buffer log; /* see log.h */
	VECTOR(struct python_thread) threads;
	struct table codes;
	uint32_t codes_logged;
	struct qualified_names qualified_names;
};

/* Takes the descriptor over. The interpreter must have a layout. */
void reader_init(struct python_reader *reader, int fd,
		 const struct python_interpreter *interpreter);
void reader_free(struct python_reader *reader);

void reader_list_threads(struct python_reader *reader);
/* The id of the listed thread that has this stack pointer, or 0. */
uint64_t reader_find_thread(const struct python_reader *reader, uint64_t stack_pointer);
/*
 * Logs the thread's frames. Returns a digest, which stays the same while the thread stands still.
 */
uint64_t reader_look(struct python_reader *reader, uint64_t thread_id, int64_t now);
/* Logs the code, if any, that a word from a sample leads to. */
void reader_identify(struct python_reader *reader, uint64_t word, int64_t now);
