/* What unwinding learnt about one native frame. Whatever it could not recover is 0. */
#pragma once

#include <stdint.h>

enum {
	NATIVE_REGISTERS = 32
};

struct native_frame {
	uint64_t stack_pointer, frame_pointer;
	/* By DWARF number. A caller has only those that a call preserves. */
	uint64_t registers[NATIVE_REGISTERS];
};
