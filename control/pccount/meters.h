/* Open counters. A meter is one event on one task or one CPU. */
#pragma once

#include "control/pccount/reading.h"
#include "events/events.h"

enum count_scope {
	COUNT_COMMAND, /* one held child, from its exec on */
	COUNT_PROCESSES,
	COUNT_THREADS,
	COUNT_CPUS,
};

struct count_target {
	enum count_scope scope;
	number_list ids;
	bool separate; /* a row for each thread or CPU */
};

struct meter {
	VECTOR(int) fds; /* one, or on a hybrid machine one for each CPU that the task may use */
	uint32_t event;
	int32_t owner;
	struct reading last;
};

struct meters {
	const event_list *events;
	const struct count_target *target;
	text_list labels;         /* each event's name, as it is printed */
	VECTOR(struct meter) all; /* ordered by owner, then by event */
};

/* Opens the meters, stopped. `meters` is for meters_close even after a failure. */
bool meters_open(struct meters *meters, const event_list *events, const struct count_target *target,
		 struct error *err);
void meters_close(struct meters *meters);
void meters_switch(const struct meters *meters, bool on);
/* Gives what was counted since the last call, and for how many nanoseconds. */
bool meters_read(struct meters *meters, count_rows *rows, uint64_t *active_ns, struct error *err);
/* False once every listed process or thread has exited. */
bool count_target_lives(const struct count_target *target);
