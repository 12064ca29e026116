/*
 * What the collector asks of the BPF program that copies Python frames, and what that gives back
 * with each sample. The program is daemon/sources/bpf/python.bpf.h.
 */
#pragma once

#include <linux/types.h>

/*
 * Which processes a request is for. Unlike a pid, this passes to a forked child and ends at an
 * exec. If the interpreter is the executable itself, `stack_start` is 0, and the request covers
 * every later run of it from the first sample. A process that matches by chance gives no frames.
 */
struct capture_key {
	__u64 stack_start, code_size;
};

/* Addresses count from the start of the executable's code. The offsets are those of layout.h. */
struct capture_request {
	__u64 interpreters_head, code_type;
	__u32 deepest;
	__u32 interpreter_next, threads_head;
	__u16 thread_id, thread_cframe, thread_frame;
	__u16 cframe_frame, cframe_previous;
	__u16 frame_code, frame_previous, frame_instruction, frame_is_entry, frame_owner;
	__u16 code_first_line, code_file, code_name, code_line_table, code_bytecode;
	__u16 ascii_data, compact_data;
};

/* A capture is a row of items, from the innermost frame outwards. */
struct capture_item {
	__u32 kind, size;
	__u64 value;
};

enum capture_kind {
	/* `value` identifies its code, and `size` is the offset of its instruction. */
	CAPTURE_FRAME = 1,
	/* The frames since the last entry are run by the native frame that holds `value`. */
	CAPTURE_ENTRY,
	/* The outermost frame was reached. */
	CAPTURE_END,
	/* Introduces the code `value`. Then come `size` bytes of pieces, the code object first. */
	CAPTURE_CODE,
	/* `size` bytes from the address `value` follow, padded to a multiple of 8. */
	CAPTURE_PIECE,
};

enum {
	/* A code object, its name, its file's name and its table of lines, if all could be read. */
	CAPTURE_PIECES = 4,
	/* Code that is still sampled is introduced again this often, so the collector may forget.
	 */
	CAPTURE_REPEAT_NS = 1000000000,
};
