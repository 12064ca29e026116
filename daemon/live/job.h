/* A setup, resolved against this machine into what live collection needs. */
#pragma once

#include "daemon/live/live.h"

/* It points into itself and into its setup, so neither may move. All zeroes may be freed. */
struct job {
	struct live_options options;
	struct setup with_stacks; /* a shallow copy of the setup, if that implies stacks */
	event_list events;
	text_list warnings; /* for the caller to show */
	char *target;
};

/* The caller then fills in the options' `collector`, `directory` and `warn`. */
bool job_make(struct job *job, const struct setup *setup, struct error *err);
void job_free(struct job *job);
