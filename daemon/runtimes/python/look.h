/* One look at a Python thread's frames, in the sandbox. */
#pragma once

#include "daemon/runtimes/python/reader.h"

/* Where a thread kept its frames when it was last looked at. All zeroes is not known. */
struct frame_stack {
	uint64_t state;  /* its PyThreadState */
	uint64_t base;   /* the first frame in the block that held its innermost one */
	uint64_t anchor; /* of its outermost activation */
};

/* Logs the frames. Of looks that are given one time, the later log only what has changed. */
struct look_result look_from_top(struct python_reader *reader, uint64_t thread_id, int64_t now,
				 struct frame_stack *stack);
/*
 * From 3.11. Brief calls are over before the thread's pointer to its top frame can be followed.
 * This finds them within one copy of the block of frames, but misses a generator that calls
 * nothing. It logs only news, since it is used in bursts, which say nothing true about shares of
 * time.
 */
struct look_result look_from_base(struct python_reader *reader, const struct frame_stack *stack,
				  int64_t now);
