/*
 * Watching one run until it is over: the command has ended, the attached processes have, the time
 * is up, or the user has interrupted it.
 */
#pragma once

#include "control/common/child.h"
#include "control/pcrecord/destination.h"
#include "daemon/live/live.h"

enum ending {
	ENDED_BY_ITSELF,
	ENDED_BY_DURATION,
	ENDED_BY_INTERRUPT,
};

struct watch {
	const struct request *request;
	struct destination *destination;
	struct live *live;
	struct child *child;
	uint64_t repeat; /* the run's number, from 1 */
	int64_t start;   /* monotonic */
};

struct watch_result {
	enum ending ending;
	int64_t elapsed;
	bool followed;             /* the recording went on after the command had exited */
	process_id_list survivors; /* what the command left running; the caller frees it */
};

void watch_run(const struct watch *watch, struct watch_result *result);
/* Waits for the command, and ends it first if the time is up. Returns the status to pass on. */
int watch_see_command_out(struct child *child, enum ending ending);
