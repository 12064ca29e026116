/*
 * The log that the sandbox writes about a Python program, and the collector reads. Each entry is a
 * byte for its kind and then varints. Code objects are numbered in the order of their entries.
 *
 *   LOG_CODE    time, address, size of its frames, start and size of the bytecode, description
 *               (see code_describe)
 *   LOG_ALIVE   time, code, the word that led to it: the object is still the one that was described
 *   LOG_LOOK    time, how many outer frames are as in the look before, how many follow, and for
 *               each of those from the outermost: code, address, offset of its instruction,
 *               anchor, flags
 *
 * An activation is one call of the interpreter's loop, that is one native frame. A frame's anchor
 * is an address on the C stack inside its activation. It is 0 where each call is an activation, and
 * where the activation's entry was not reached.
 */
#pragma once

#include "lib/base/clock.h"

/* How far in time a look may be from a sample, and still give that its callers. */
#define LOOK_TRUST (60 * SECOND)
/* Added to an anchor: the frame is not in that activation, but in one that runs beneath it. */
#define BENEATH_ANCHOR 1

enum log_entry {
	LOG_CODE,
	LOG_ALIVE,
	LOG_LOOK,
};

enum log_frame_flag {
	FRAME_IS_ENTRY = 1, /* the outermost of its activation */
	FRAME_IN_GENERATOR = 2,
	/* Its anchor is where the activation keeps the address of its running frame. */
	FRAME_ANCHOR_IS_SLOT = 4,
};

enum {
	DEEPEST_LOOK = 1024
};
