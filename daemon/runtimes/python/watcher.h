/*
 * The watcher runs in a sandbox, and looks at the frames of Python threads about as often as they
 * are sampled. Each sample buys its thread a number of looks, so an idle program costs nothing.
 */
#pragma once

#include "daemon/runtimes/python/interpreter.h"

struct watched_thread {
	uint64_t tid, stack_pointer, looks;
	uint64_t has_waited; /* so it must be looked at even while it stands still */
};

struct watch_request {
	uint64_t program; /* the asker's name for it */
	const struct python_interpreter *interpreter;
	int64_t interval; /* between looks */
	const struct watched_thread *threads;
	size_t thread_count;
	const uint64_t *words; /* from a sample whose code is not known */
	size_t word_count;
};

enum watch_result {
	WATCH_FAILED,
	WATCH_NEEDS_MEMORY, /* the program is new to the watcher, or has been forgotten */
	WATCH_ANSWERED,
};

/*
 * Gives the log (see log.h) since the last request. With a descriptor of the program's memory in
 * place of -1, the watch starts afresh. The log lasts until the sandbox's next question.
 */
enum watch_result watcher_ask(struct sandbox *sandbox, const struct watch_request *request,
			      int memory, const char *description, struct cursor *log);
