/*
 * A BPF program that makes an event on a whole CPU sample only the targets and their descendants.
 * It runs before the kernel copies a stack. Nothing but descriptors holds it, so it ends with the
 * collector however that ends, and the targets themselves are not touched.
 *
 * It can also capture the Python frames of the samples that it keeps (python.bpf.h). What it
 * writes begins with 64 bits for the thread's real user id.
 */
#pragma once

#include "daemon/runtimes/runtime.h"
#include "daemon/sources/source.h"

struct sample_filter;

/* NULL if the build, the kernel or the user's privileges do not allow it. */
struct sample_filter *sample_filter_open(const struct live_options *options, bool with_captures);
/* The descriptor to give to PERF_EVENT_IOC_SET_BPF. */
int sample_filter_program(const struct sample_filter *filter, bool with_captures);
/* NULL if there is no filter, or it does not capture. */
struct capture_channel *sample_filter_captures(struct sample_filter *filter);
/* Gives the event to which a CPU's captures are written. A failure sets errno. */
bool sample_filter_set_output(const struct sample_filter *filter, uint32_t cpu, int event);
/* Captures for an event until the descriptor that this returns is closed. Negative on failure. */
int sample_filter_link(const struct sample_filter *filter, int event);
/* Both accept NULL. The first warns if there were too many processes to follow. */
void sample_filter_check(const struct sample_filter *filter, struct collector *collector);
void sample_filter_close(struct sample_filter *filter);
