/* What pcrecord's command line asks for. */
#pragma once

#include "lib/config/setup.h"

enum append_mode {
	APPEND_NEVER,
	APPEND_SAME_COMMAND, /* -a, which a perf user may have typed for something else */
	APPEND_ALWAYS,
};

struct request {
	struct setup setup;
	const char *directory; /* NULL only with `output` */
	const char *output;    /* or NULL */
	const char *name;      /* or NULL */
	char *const *command;  /* or NULL */
	enum append_mode append;
	bool system_wide, verbose;
	int64_t duration;   /* of each run; 0 for no limit */
	uint64_t repeats;   /* 0 without --repeat */
	uint64_t frequency; /* samples a second; 0 leaves the events' counts alone */
};

/* With another target, a command only decides how long the recording lasts. */
static inline bool request_profiles_command(const struct request *request)
{
	return request->command && !request->system_wide && !request->setup.processes.count &&
	       !request->setup.cgroup;
}
