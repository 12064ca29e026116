/* The open events: on each online CPU a ring, and the counters that write to it. */
#pragma once

#include <sys/types.h>

#include "daemon/sources/bpf/sample_filter.h"
#include "daemon/sources/perf/plan.h"
#include "daemon/sources/perf/ring.h"

/* In the order in which the kernel gives them. */
struct counter_reading {
	uint64_t value, enabled_ns, running_ns, lost;
};

struct counter {
	int fd;
	int capture_link; /* or -1 */
	uint32_t event;
	struct counter_reading seen;
};

struct sampled_cpu {
	uint32_t cpu;
	ino_t incarnation; /* changes when the CPU goes offline, which ends its events for good */
	int ring_fd;
	int announcer_fd; /* tells of generated kernel code if the ring's own event cannot; or -1 */
	int capture_fd;   /* writes captures to the ring; or -1 */
	struct ring ring;
	VECTOR(struct counter) counters;
};

struct sampler {
	struct sampling_plan plan;
	struct record_decoder decoder;
	VECTOR(struct sampled_cpu) cpus;
	number_list threads; /* those that have counters, if events follow tasks */
	uint32_t refused;    /* how many threads of descendants may not be sampled by this user */
	struct sample_filter *filter; /* or NULL */
	int cgroup_fd;
	int epoll_fd; /* readable when a ring is filling */
	bool enabled, has_capture_links;
	VECTOR(struct counter_reading) totals; /* by event */
};

/* Opens everything disabled. Close it even after a failure. */
bool sampler_open(struct sampler *sampler, const struct live_options *options, struct error *err);
void sampler_close(struct sampler *sampler);
bool sampler_enable(struct sampler *sampler, bool enable, struct error *err);

/* Without targets, starts or ends captures, as runtimes have a use for them. Call it often. */
void sampler_adjust_captures(struct sampler *sampler);

/* Brings `totals` up to date. This interrupts every CPU. */
void sampler_read(struct sampler *sampler);

/* Whether a CPU has come, gone, or been away since its events were opened. */
bool sampler_cpus_changed(const struct sampler *sampler);
/* Follows such changes. The rings should have been emptied just before. */
bool sampler_follow_cpus(struct sampler *sampler, struct error *err);
