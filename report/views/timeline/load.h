/* The figures of one interval of a timeline. */
#pragma once

#include "report/profile/profile.h"

/* One event in one interval. */
struct timeline_load {
	uint64_t samples, kernel, period;
	uint64_t weight, kernel_weight; /* what shares are taken from */
};

struct timeline_leader {
	const char *path; /* NULL if nothing ran */
	uint64_t weight;
};

struct timeline_load timeline_load_of(const struct timeline_interval *interval, uint32_t event);
/* The application with the largest share of the first event. */
struct timeline_leader timeline_leader_of(const struct profile *profile,
					  const struct timeline_interval *interval);
/*
 * How far the interval's rate can be trusted, from 0 to 1. A very short interval at the end of a
 * run holds too few samples to set a chart's scale.
 */
double timeline_trust(const struct profile *profile, const struct timeline_interval *interval);
/* Never 0. */
double timeline_seconds(const struct timeline_interval *interval);
