/*
 * Accounts for work that was counted but not sampled.
 *
 * An event that follows tasks starts a new period in each new thread, and the part of a period that
 * is left when the thread ends yields no sample. In a build or a shell script that is most of the
 * time. The counters say how much is missing in all. That amount is divided among the threads that
 * have ended, and is tallied in the image [unsampled] under each one's application.
 *
 * A thread's share is what its own counter read when it ended. Many kernels do not report that, and
 * there the share is estimated from how long the thread lived.
 */
#pragma once

#include "daemon/sources/perf/counter_check.h"

struct unsampled {
	const struct counter_check *check;
	struct table births; /* when each running thread started */
	struct table ended;  /* the threads that ended in this slice, for each event */
	double *booked; /* by event: the samples accounted for, with the fraction not yet tallied */
};

void unsampled_init(struct unsampled *unsampled, const struct counter_check *check);
void unsampled_free(struct unsampled *unsampled);

/* Sees every record; `bytes` is what it was decoded from. */
void unsampled_note(struct unsampled *unsampled, const struct record *record, struct cursor bytes);
/* If threads have ended, the counters must have been read just before. */
void unsampled_book(struct unsampled *unsampled, struct collector *collector);
