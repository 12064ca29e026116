/* Checks the samples that arrived against what the counters say, and accounts for the rest. */
#pragma once

#include "daemon/sources/perf/sampler.h"

struct counter_check_event {
	struct counter_reading booked;
	uint64_t samples, lost; /* only those of the processes that are being profiled */
};

struct counter_check {
	struct sampler *sampler;
	struct counter_check_event *events;
	struct table reporters;    /* which of a thread's copies of an event is kept */
	VECTOR(int) target_clocks; /* if CPU-wide timers are filtered to targets */
	bool suspects_loss;
	int64_t read_at;
};

void counter_check_init(struct counter_check *counter_check, struct sampler *sampler);
void counter_check_free(struct counter_check *counter_check);

/* Follows the sampler, as it is switched on or off. */
void counter_check_enable(struct counter_check *counter_check, bool enable);
/* Sees each record first, and may adjust it. False for a sample that another event also took. */
bool counter_check_admit(struct counter_check *counter_check, struct collector *collector,
			 struct record *record);
/* Books losses and multiplexing: when they are suspected, now and then, or `now`. */
void counter_check_book_losses(struct counter_check *counter_check, struct collector *collector,
			       bool now);
