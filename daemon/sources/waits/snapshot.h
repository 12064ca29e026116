/*
 * Where a blocked thread is, read from outside while it stays blocked. Nothing stops or signals it,
 * so it may have run meanwhile: only the records of its context switches can rule that out.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/buffer.h"

#define NO_SYSTEM_CALL (-1)

enum snapshot_result {
	SNAPSHOT_TAKEN,
	SNAPSHOT_RUNNABLE, /* it is not blocked */
	SNAPSHOT_GONE,
	SNAPSHOT_DENIED,
};

struct snapshot {
	uint32_t pid, tid;
	enum snapshot_result result;
	int64_t began, ended; /* monotonic */
	int64_t call;
	uint64_t arguments[3];
	uint64_t stack_pointer, program_counter; /* 0 in a kernel thread */
	struct buffer stack;
	struct buffer kernel_stack; /* as procfs prints it; empty without privilege */
};

/* Fills in the rest from `pid` and `tid`. */
void snapshot_take(struct snapshot *snapshot, uint32_t stack_size, bool with_kernel);
void snapshot_free(struct snapshot *snapshot);

/* A number that stays the same for as long as the thread does not run; 0 if there is none. */
uint64_t snapshot_activity(uint32_t pid, uint32_t tid);
/* Returns how many bytes of the thread's memory could be read. */
size_t snapshot_read_memory(uint32_t tid, uint64_t address, void *bytes, size_t size);
