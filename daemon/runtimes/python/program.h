/* What the collector keeps for all Python programs, and for each. Only this folder uses it. */
#pragma once

#include "daemon/runtimes/python/capture.h"
#include "daemon/runtimes/python/match.h"
#include "daemon/runtimes/python/watcher.h"
#include "lib/base/clock.h"

/* Between looks at a thread's frames. */
#define SHORTEST_INTERVAL MILLISECOND
#define LONGEST_INTERVAL (10 * MILLISECOND)

struct watcher {
	uint32_t user;
	struct sandbox *sandbox;
	int64_t banned_until;
};

struct build {
	struct binary *binary; /* held */
	struct python_interpreter interpreter;
};

struct python_runtime {
	struct runtime runtime;
	VECTOR(struct watcher) watchers; /* in both, the oldest comes first */
	VECTOR(struct build) builds;
	uint64_t programs_met;
};

struct sampled_thread {
	uint32_t key; /* its tid */
	int64_t sampled, watched_since;
	struct watched_thread request; /* its `tid` is 0 if there is nothing to ask */
};

struct program {
	struct python_runtime *runtime;
	uint64_t name;
	uint32_t pid, user;
	struct python_interpreter interpreter;
	char *path; /* of the interpreter */
	struct captured_codes captured;
	int64_t capture_asked, last_capture, last_wait;
	bool is_captured; /* its later samples should come with their frames */
	struct python_history history;
	struct matcher matcher;
	struct table threads;
	int64_t fetched, interval, next_question;
	int64_t sampled_time; /* about how long its threads have been seen running */
	uint32_t stacks_tried, stacks_matched, stacks_unread;
	bool records_waits; /* as the run's first event */
	bool is_watched, is_lost, is_given_up;
};

static inline bool python_is_loop(const struct program *program, uint64_t address)
{
	return python_range_holds(program->interpreter.loop, address) ||
	       python_range_holds(program->interpreter.cold_loop, address);
}
