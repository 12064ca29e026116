/*
 * Where 64-bit CPython keeps what is read from it: byte offsets in its structures, under the names
 * of their members. tests/daemon/runtimes/python/layout_check.c.in compares them with its headers.
 */
#pragma once

#include <linux/types.h>

/* Minor versions of Python 3. */
enum {
	PYTHON_OLDEST = 9,
	/*
	 * From here, calls between Python functions share one native frame, and code has a
	 * qualname.
	 */
	PYTHON_INLINES_CALLS = 11,
	/* From here, a frame on the C stack marks each entry into the interpreter's loop. */
	PYTHON_HAS_ENTRY_FRAMES = 12,
	PYTHON_HAS_DEBUG_OFFSETS = 13,
	PYTHON_NEWEST = 14,
};

/* The same in every version that they are used with. */
enum {
	OBJECT_TYPE = 8,
	OBJECT_SIZE = 16,
	BYTES_DATA = 32,
	STRING_STATE = 32,
	/* In the `state` of a str. */
	STRING_WIDTH_SHIFT = 2,
	STRING_WIDTH_MASK = 7,
	STRING_IS_COMPACT = 1 << 5,
	STRING_IS_ASCII = 1 << 6,
	REFERENCE_FLAGS = 3, /* 3.14 keeps them in the low bits of a frame's pointer to its code */
	INSTRUCTION_SIZE = 2,
	FRAME_SIZE = 80,        /* of the part that is read */
	FRAME_HEADER_WORDS = 9, /* in 3.11, whose `frame_words` counts only the variables */
	THREAD_NEXT = 8,
	OWNED_BY_GENERATOR = 1,
	OWNED_BY_C = 3, /* and any higher value */
	/* In _Py_DebugOffsets. */
	DEBUG_INTERPRETERS_HEAD = 40,
	DEBUG_INTERPRETER_NEXT = 64,
	DEBUG_THREADS_HEAD = 72,
};

enum {
	LONGEST_PYTHON_STRING = 1024 /* in characters; the rest is not read */
};

/* The way from _PyRuntime to every thread. */
struct python_lists {
	__u64 interpreters_head, interpreter_next, threads_head;
};

/* A member that a version lacks is 0. */
struct python_layout {
	struct python_lists lists; /* from 3.13 they vary, and the interpreter states them */
	struct {
		__u16 thread_id, cframe, current_frame;
	} thread;
	struct {
		__u16 current_frame, previous;
	} cframe;
	struct {
		__u16 code, previous, globals, instruction, stacktop, is_entry, owner;
	} frame;
	struct {
		__u16 flags, first_line, file, name, line_table, first_traceable, bytecode;
		__u16 constants, frame_words, stack_words;
	} code;
	struct {
		__u16 code, closure, qualname;
	} function;
	__u16 ascii_data, compact_data;
};

/* NULL for a version that is not known. */
const struct python_layout *python_layout(__u64 minor);
