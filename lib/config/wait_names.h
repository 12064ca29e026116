/*
 * Tells why a thread waits from the function names in its stack. The states of --wall, its idle
 * threads and the kinds of lock in --locks all use these rules, so that they agree.
 */
#pragma once

#include <stdbool.h>

/* What --locks calls the futex on which pthread_join waits. Sessions store it. */
#define LOCK_NAME_THREAD_END "[end of a thread]"

/* Where frames disagree, the later value here holds. */
enum wait_purpose {
	WAIT_UNKNOWN,
	WAIT_FOR_THREADS,   /* a join or a barrier */
	WAIT_FOR_CONDITION, /* a condition variable */
	WAIT_PARKED,        /* Java's, on which it builds locks and queues alike */
	WAIT_FOR_WORK,      /* a work queue, or a server's next event or connection */
	WAIT_AS_SERVICE,    /* a runtime's own thread, until it is needed */
	WAIT_FOR_LOCK,      /* a lock that is built on some other kind of wait */
	WAIT_FOR_MONITOR,   /* Java's */
	WAIT_FOR_GIL,       /* CPython's global lock */
};

/* All zeroes is the beginning. */
struct wait_names {
	enum wait_purpose purpose;
	bool after_condition; /* the last frame was the C library's wait on a condition variable */
	bool after_python;    /* some frame was of Python code */
};

/* Takes a stack's frames one by one, innermost first. */
void wait_names_add(struct wait_names *names, const char *path, const char *symbol);

/* Whether the code is a runtime's library, or one of its functions that is linked statically. */
bool wait_is_in_runtime(const char *path, const char *symbol);

/* Whether the function is part of how Java parks and unparks a thread. */
bool wait_is_java_parking(const char *symbol);

static inline bool wait_is_idle(enum wait_purpose purpose)
{
	return purpose == WAIT_FOR_CONDITION || purpose == WAIT_FOR_WORK ||
	       purpose == WAIT_AS_SERVICE;
}

static inline bool wait_is_contention(enum wait_purpose purpose)
{
	return purpose >= WAIT_FOR_LOCK;
}
