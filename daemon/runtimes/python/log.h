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
 * is an address on the C stack inside its activation, or 0 where each call is an activation.
 * In 3.11 and 3.12 it is where the activation keeps the address of its running frame.
 */
#pragma once

/* In place of an anchor that is not known: the frame may be in any activation. */
#define ANY_ANCHOR 1

enum log_entry {
	LOG_CODE,
	LOG_ALIVE,
	LOG_LOOK,
};

enum log_frame_flag {
	FRAME_IS_ENTRY = 1, /* the outermost of its activation */
	FRAME_IN_GENERATOR = 2,
};

enum {
	DEEPEST_LOOK = 1024
};
