/*
 * Samples with their threads and times, for viewers that have a time axis.
 *
 * Old data knows only the slice in which a sample fell. Such samples all get the time at which
 * their slice began, and are never spread over it: a viewer would show that as a steady load.
 */
#pragma once

#include "report/formats/format.h"

struct timed_sample {
	int64_t time;  /* nanoseconds from the origin */
	int64_t slice; /* if only the slice is known, its length; else 0 */
	uint64_t period;
	uint32_t sample; /* in the profile's */
	uint32_t thread;
};

/* Where ids were not recorded, or have been forgotten, it is all that has the same names. */
struct timed_thread {
	struct timed_thread_key {
		const char *name, *command; /* NULL if there is a tid */
		uint32_t run, tgid, tid, process_birth, thread_birth, unused;
	} key;
	const char *name, *command; /* the last that it had; never NULL */
	uint64_t period;
	size_t first, count; /* its samples, if they are sorted by thread */
};

struct timed_request {
	bool one_by_one;  /* the format has no weights, so a count of N is N samples */
	bool every_event; /* or else the first alone */
	bool by_thread;   /* sort by thread, and then by time */
};

struct timed_samples {
	struct profile *profile;
	const struct profile_event *event; /* the first */
	int64_t origin;                    /* Unix nanoseconds: what since:+0s means */
	const char *coarse_notice;         /* a sentence, if any time is coarse; else NULL */
	struct table threads;
	VECTOR(struct timed_sample) samples;
};

/* Free it after a failure too. */
bool timed_samples_load(struct timed_samples *timed, const struct report *report,
			struct timed_request request, struct error *err);
void timed_samples_free(struct timed_samples *timed);

/* Whether the first event's periods are nanoseconds. */
bool timed_samples_count_time(const struct timed_samples *timed);
/* A frame to put below a wait, such as "[io]"; NULL for a thread that was running. */
const char *timed_state_frame(struct profile *profile, const struct profile_sample *sample);
/* The name of the task's thread at the time, or the nearest thing to it that is known. */
const char *timed_thread_name(const struct profile *profile, const struct profile_sample *sample);
bool timed_is_kernel_frame(const struct profile *profile, const struct profile_frame *frame);
/* As text_add_printable, and with \xNN for `special` too, which a reader would take for syntax. */
void timed_add_field(struct buffer *out, const char *text, const char *special);

/* None of the formats has a way to say "unknown". */
static inline uint32_t timed_id(uint32_t id)
{
	return id == TALLY_NONE ? 0 : id;
}

/* For struct format. */
bool timed_accepts(const struct view *view, bool comparing);

#define TIMED_READS                                                                                \
	.samples = true, .stacks = true, .times = true,                                            \
	.tasks = READ_TIDS | READ_THREAD_NAMES | READ_COMMANDS | READ_STATES
