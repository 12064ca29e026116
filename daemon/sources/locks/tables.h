/* The tables that the lock programs fill. Both the BPF side and the collector include this. */
#pragma once

#include <linux/types.h>

enum {
	KERNEL_STACK_DEPTH = 40,
	USER_STACK_WORDS = 128,
	USER_REGISTERS = 4,
};

/* The lock:contention_begin tracepoint's flags, and ours for futexes. */
enum lock_flag {
	LOCK_FLAG_SPIN = 1 << 0,
	LOCK_FLAG_READ = 1 << 1,
	LOCK_FLAG_WRITE = 1 << 2,
	LOCK_FLAG_RT = 1 << 3,
	LOCK_FLAG_MUTEX = 1 << 5,
	LOCK_FLAG_FUTEX = 1 << 16,
	LOCK_FLAG_CONDITION = 1 << 17,
	LOCK_FLAG_JOIN = 1 << 18,
};

struct lock_control {
	__u64 threshold_ns;
	__u32 acquire_rate, contention_rate;
	__u32 side;       /* which table of totals is being filled */
	__u32 epoch;      /* counts the starts: a wait from an earlier one may have ended unseen */
	__u64 most_named; /* entries of a table of totals that may be kept apart by thread */
};

/* Written by the programs. */
struct lock_status {
	__u64 lost;
	__u32 saw_acquire, saw_release;
	__u32 named_side, named; /* how many such entries that table has */
};

struct lock_key {
	__u64 address;
	__u64 stack; /* its hash */
	__u32 pid, flags;
	char thread[16]; /* its name, in the tables of totals while they have room for that */
};

/* As struct lock_figures, but `acquisitions` are only those without contention. */
struct lock_totals {
	__u64 contentions_sampled, contentions, wait_ns, max_wait_ns;
	__u64 acquisitions_sampled, acquisitions, holds, hold_ns, max_hold_ns;
};

struct kernel_stack {
	__u64 frames[KERNEL_STACK_DEPTH]; /* innermost first; zeroes follow the last */
};

struct user_stack {
	/* In perf's order: bx, bp, sp and ip on x86-64; x29, x30, sp and pc on arm64. */
	__u64 registers[USER_REGISTERS];
	__u64 taken_ns; /* tells which program it is of, if the process has called exec */
	__u64 size;     /* of what was copied, in bytes */
	__u64 words[USER_STACK_WORDS];
};
