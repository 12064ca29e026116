/* A run: one stretch of collection on one host with one set of events. It owns its strings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/text.h"

/* Sessions store these bits. */
enum separate {
	SEPARATE_LIBRARY = 1,
	SEPARATE_KERNEL = 2,
	SEPARATE_THREAD = 4,
	SEPARATE_CPU = 8,
};

/* A run that was summed up from another, as by pcfleet pull, has that one's UUID under this key. */
#define RUN_PROPERTY_SOURCE "fleet.run"

/*
 * The writer sets this, to 1, once a slice of the run has threads or times. Format 1 had neither.
 */
#define RUN_PROPERTY_THREADS "threads"
/* How many of the run's samples the size limit has dropped, as a decimal number. */
#define RUN_PROPERTY_DROPPED "dropped_samples"
/* The run has no end here because this copy of its session was made while it went on. */
#define RUN_PROPERTY_COPIED "copied_while_running"

/*
 * The properties that grow as a run goes on. A collector sets each to its figure for the whole run
 * so far. Every slice keeps its own part, so a reader can give the figure for the slices it read.
 */
enum run_sum {
	RUN_SUM_LOCK_NS,
	RUN_SUM_ACQUISITION_NS,
	RUN_SUM_LOCKS_LOST,
	RUN_SUMS
};

struct run_event {
	char *name; /* of what was really counted: CPU_CLOCK when that stood in for cycles */
	char *description, *mask_description;
	uint64_t count; /* events per sample; samples per second if `frequency` */
	uint64_t unit_mask;
	bool kernel, user;
	bool frequency; /* periods vary, so shares come from periods and not from samples */
};

struct run_property {
	char *key, *value;
};

struct run {
	char uuid[37];
	char *host, *kernel_release, *machine, *cpu_name;
	uint32_t cpu_mhz, cpu_count;
	char *collector; /* pcprofd, pcrecord, pcimport or pcfleet */
	char *target;    /* what was profiled, for people: "system", "pid 12", a command line */
	uint32_t separate;
	uint32_t stack_depth;   /* 0 in a flat run */
	int64_t started, ended; /* Unix nanoseconds; `ended` follows the newest slice */
	bool clean;             /* the collector closed the run */
	bool live;              /* set by readers: a collector is writing it now */
	int64_t covered_ns; /* set by readers: the time collected in the slices that were read */
	VECTOR(struct run_event) events;
	text_list warnings; /* repeated by every report */
	VECTOR(struct run_property) properties;
};

/* Gives an empty run a new UUID, empty strings, and the present as its start. */
void run_init(struct run *run);
void run_copy(struct run *to, const struct run *from);
void run_free(struct run *run);
void run_renew_uuid(struct run *run);

/* Replaces one of the run's strings with a copy of `text`. */
void run_set_text(char **field, const char *text);
/* Copies `event`, whose descriptions may be NULL, and returns its number. */
uint32_t run_add_event(struct run *run, const struct run_event *event);
/* False if the run already had this warning, or has too many. */
bool run_add_warning(struct run *run, const char *text);
void run_set_property(struct run *run, const char *key, const char *value);
void run_clear_properties(struct run *run);
/* NULL if unset. */
const char *run_property(const struct run *run, const char *key);
/* False if the property is unset, or is not a whole number from 0 to `most`. */
bool run_property_number(const struct run *run, const char *key, uint64_t most, uint64_t *value);
/* 0 if unset. */
int64_t run_get_sum(const struct run *run, enum run_sum sum);
void run_set_sum(struct run *run, enum run_sum sum, int64_t value);
/*
 * Says for a user that the run has no threads, commands or fine times, and why; or NULL if it has.
 */
const char *run_missing_details(const struct run *run);

/* It has no end, and not because it was still going on when it was read or copied. */
static inline bool run_ended_uncleanly(const struct run *run)
{
	return !run->clean && !run->live && !run_property(run, RUN_PROPERTY_COPIED);
}
