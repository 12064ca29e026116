/* What the BPF side reports about wake-ups and picked waits. Both sides include this. */
#pragma once

#include <linux/types.h>

enum {
	WAKER_PAGE = 4096,
	WAKER_PAGES = 2,
	WAIT_KERNEL_FRAMES = 64,
	WAKE_UP_RING = 8 << 20,
};

#define PAGES_OF_PICKED_WAIT 0xffffffffU

struct wake_up {
	__u64 time;
	__u32 tid;
	__u32 waker_pid, waker_tid; /* 0 for an interrupt, or a thread that we cannot see */
	__u32 pages;                /* if not 0, this begins a struct traced_wake_up */
	char waker[16];             /* empty for an interrupt */
};

struct traced_wake_up {
	struct wake_up wake_up;
	__u64 registers[4];                  /* as read_unwind_registers gives them */
	__u8 stack[WAKER_PAGES][WAKER_PAGE]; /* from the page that holds the stack pointer */
};

/* It shares the ring with the wake-ups. Its head has a time, a tid and PAGES_OF_PICKED_WAIT. */
struct picked_wait {
	struct wake_up head;
	__u32 cpu, depth;
	__u64 frames[WAIT_KERNEL_FRAMES]; /* the kernel's, innermost first */
};
