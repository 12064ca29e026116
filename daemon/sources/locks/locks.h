/* The lock probe: waits for kernel locks and futexes, and sampled spin-lock acquisitions. */
#pragma once

#include "daemon/collector/probe.h"

/* A failure names the privilege or kernel feature that is missing. */
struct probe *locks_open(const struct live_options *options, struct error *err);
/* Takes effect at once. What was counted before keeps its own weight. */
bool locks_set_sampling(struct probe *probe, struct collector *collector,
			struct lock_sampling sampling, struct error *err);
