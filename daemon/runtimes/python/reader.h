/* Follows a running Python program's threads and code, in the sandbox, and logs what it sees. */
#pragma once

#include "daemon/runtimes/python/log.h"
#include "daemon/runtimes/python/look_log.h"
#include "daemon/runtimes/python/qualified_names.h"

enum {
	LARGEST_LOG = 4 << 20,
};

struct logged_code {
	uint64_t key; /* its address */
	struct code_header header;
	int64_t logged, checked;
	uint32_t number;
	bool is_generated;
};

struct python_thread {
	uint64_t state; /* its PyThreadState */
	uint64_t id;    /* its pthread_t */
};

/* The frame of a generator, and who was last seen to have resumed it. */
struct resumption {
	uint64_t frame, code, caller;
};

struct python_reader {
	struct python_memory memory;
	struct buffer log; /* see log.h */
	VECTOR(struct python_thread) threads;
	struct table codes;
	uint32_t codes_logged;
	int64_t generated; /* when new code from a string was last found */
	struct qualified_names qualified_names;
	struct look_log looks;
	struct resumption resumptions[512]; /* by a hash of the frame's address */
};

/* Takes the descriptor over. The interpreter must have a layout. */
void reader_init(struct python_reader *reader, int fd,
		 const struct python_interpreter *interpreter);
void reader_free(struct python_reader *reader);

void reader_list_threads(struct python_reader *reader);
/* The id of the listed thread that has this stack pointer, or 0. */
uint64_t reader_find_thread(const struct python_reader *reader, uint64_t stack_pointer);
void reader_begin_entry(struct python_reader *reader, enum log_entry kind, int64_t now);
/* Logs the code of a copied frame if it is new. NULL if it has none. Valid until the next call. */
const struct logged_code *reader_code_of_frame(struct python_reader *reader, const uint8_t *frame,
					       int64_t now);
/* Logs the code, if any, that a word from a sample leads to. */
void reader_identify(struct python_reader *reader, uint64_t word, int64_t now);
