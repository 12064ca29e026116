/* What the path programs and the collector share. Both sides include this. */
#pragma once

#include <linux/types.h>

enum operand_kind {
	OPERAND_NONE,
	OPERAND_CONSTANT, /* `displacement` itself */
	OPERAND_CONTEXT,  /* at `offset` in the program's context: a register, argument or field */
	OPERAND_MEMORY,   /* in user memory, `displacement` from the register at `offset` */
};

/* Where a probe finds the data volume. */
struct operand {
	__s64 displacement;
	__u32 offset;
	__u8 kind;
	__u8 size; /* 1, 2, 4 or 8; 0 for a register that may hold an int or a long */
	__u8 is_signed;
	__u8 padding;
};

/* The constants of one loaded copy of the programs. */
struct path_settings {
	struct operand begin_bytes, end_bytes;
	__u32 path;
	__u32 only_pid; /* or 0 for the targets */
	__u32 is_user_function;
	__u32 padding;
};

/* A pass that has begun. `frame` is 0 where passes pair by their depth, which `level` follows. */
struct pass_key {
	__u64 thread, frame;
	__u32 path, level;
};

struct pass {
	__u64 start_ns;
	__s64 bytes; /* negative for none */
	__u32 pid, cpu;
	__u32 depth;      /* at level 0: how many passes are open inside this one */
	__u32 is_jumping; /* it is at a tail call, or at a jump to its own entry */
};

#define ANY_PROCESS 0xffffffffU

struct totals_key {
	__u32 side, path, pid, cpu;
	char thread[16]; /* its name, or empty */
};

/* Minima are inverted, so that zero is empty. */
struct totals {
	__u64 discarded, total_ns, min_ns, max_ns;
	__u64 byte_count, bytes, min_bytes, max_bytes;
	__u64 histogram[256];
};
