/* The choices and limits of sampling that a setup holds and the collector obeys. */
#pragma once

#include <stdint.h>

enum {
	DEEPEST_STACK = 1024,       /* frames */
	LARGEST_STACK_COPY = 65528, /* bytes: the kernel's limit */
};

enum unwind_method {
	UNWIND_AUTO,
	UNWIND_FRAME_POINTERS
};

struct lock_sampling {
	uint64_t threshold_ns;
	uint32_t acquire_rate, contention_rate;
};
