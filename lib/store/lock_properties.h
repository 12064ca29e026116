/* The run properties that describe lock collection. Sessions store these keys. */
#pragma once

/* "THRESHOLD,ACQUIRE_RATE,CONTENTION_RATE"; one for each setting that was used, between spaces. */
#define LOCK_PROPERTY_SAMPLING "locks.sampling"
/* The rest are decimal numbers: for how long waits were collected, and acquisitions. */
#define LOCK_PROPERTY_ACTIVE_NS "locks.active_ns"
#define LOCK_PROPERTY_ACQUISITIONS_NS "locks.acquisitions_ns"
#define LOCK_PROPERTY_LOST "locks.lost"

/* The id of an unnamed lock that stands for all those that got no id of their own. */
#define LOCK_ID_OTHERS 0
/* The ids of futexes in the halves of one 64-bit word differ in this bit, like their addresses. */
#define LOCK_ID_UPPER_HALF 4U
