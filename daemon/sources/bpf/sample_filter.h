/*
 * A BPF program that makes an event on a whole CPU sample only the targets and their descendants.
 * It runs before the kernel copies a stack. Nothing but descriptors holds it, so it ends with the
 * collector however that ends, and the targets themselves are not touched.
 */
#pragma once

#include "daemon/sources/source.h"

struct sample_filter;

/* NULL if the build, the kernel or the user's privileges do not allow it. */
struct sample_filter *sample_filter_open(const struct live_options *options);
/* The descriptor to give to PERF_EVENT_IOC_SET_BPF. */
int sample_filter_program(const struct sample_filter *filter);
/* Both accept NULL. The first warns if there were too many processes to follow. */
void sample_filter_check(const struct sample_filter *filter, struct collector *collector);
void sample_filter_close(struct sample_filter *filter);
