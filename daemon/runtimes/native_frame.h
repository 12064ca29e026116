/* What unwinding learnt about one native frame. Whatever it could not recover is 0. */
#pragma once

#include <stdint.h>

#include "lib/base/cursor.h"

enum {
	NATIVE_REGISTERS = 32
};

struct native_frame {
	uint64_t stack_pointer, frame_pointer;
	/* By DWARF number. A caller has only those that a call preserves. */
	uint64_t registers[NATIVE_REGISTERS];
};

/* A frame in code that has no unwind table, for the runtime that generated it to step out of. */
struct generated_frame {
	uint64_t address; /* inside its instruction */
	bool interrupted; /* rather than making a call */
	const struct native_frame *native;
	struct cursor stack; /* the sample's copy */
	uint64_t stack_start;
};

struct generated_caller {
	uint64_t return_address; /* 0 if the caller cannot be found */
	uint64_t stack_pointer, frame_pointer;
};
