/* What the BPF side reports about switches, wake-ups and picked waits. Both sides include this. */
#pragma once

#include <linux/types.h>

enum {
	WAKER_PAGE = 4096,
	WAKER_PAGES = 2,
	WAIT_KERNEL_FRAMES = 64,
	WAIT_USER_FRAMES = 64,
	WAKE_UP_RING = 8 << 20,
};

/* All reports share one ring, and those that are no wake-up are told by these in `pages`. */
#define PAGES_OF_PICKED_WAIT 0xffffU
#define PAGES_OF_SWITCH 0xfffeU

struct wake_up {
	__u64 time;
	__u32 tid;
	__u32 waker_pid, waker_tid; /* 0 for an interrupt, or a thread that we cannot see */
	__u16 pages;                /* if not 0, this begins a struct traced_wake_up */
	__u16 by_packet;            /* it came while a packet of the waker's was being delivered */
	char waker[16];             /* empty for an interrupt */
};

struct traced_wake_up {
	struct wake_up wake_up;
	__u64 registers[4];                  /* as read_unwind_registers gives them */
	__u8 stack[WAKER_PAGES][WAKER_PAGE]; /* from the page that holds the stack pointer */
};

/* Its `time` and `pages` lie where those of a wake-up do. */
struct context_switch {
	__u64 time;
	__u32 leaving, entering; /* tids; 0 for a thread that is no target */
	__u16 cpu;
	__u8 preempted, picked; /* about the one that leaves */
	__u16 pages, unused;
};

_Static_assert(__builtin_offsetof(struct context_switch, pages) ==
		       __builtin_offsetof(struct wake_up, pages),
	       "a switch must be recognised in the ring");

/* Its head has the time of the switch, a tid and PAGES_OF_PICKED_WAIT. */
struct picked_wait {
	struct wake_up head;
	__u32 cpu;
	__u16 depth, user_depth;
	__u64 frames[WAIT_KERNEL_FRAMES]; /* the kernel's, innermost first */
	/* The walk of user frame pointers. The first word is left free for perf's marker. */
	__u64 user_chain[1 + WAIT_USER_FRAMES];
};
