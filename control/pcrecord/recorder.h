/* One run of pcrecord, from the held command to the closing summary. */
#pragma once

#include "lib/config/setup.h"

struct recorder_request {
	struct setup setup;
	const char *directory;
	char *const *command; /* or NULL */
	bool system_wide, append, verbose;
	int64_t duration; /* 0 for no limit */
};

/* Returns pcrecord's exit status. */
int recorder_run(const struct recorder_request *request);
