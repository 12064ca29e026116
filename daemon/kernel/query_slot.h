/* Where symbol_query.bpf.c finds its question and leaves its answer. */
#pragma once

#include <linux/types.h>

/* One of the two is asked with, and the other is the answer. */
struct query_slot {
	__u64 address;  /* 0 to ask for it */
	char text[640]; /* a name, or the answer NAME+0xOFFSET/0xSIZE [MODULE] */
};
