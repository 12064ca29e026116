/* Checks the samples that arrived against what the counters say, and accounts for the rest. */
#pragma once

#include "daemon/live/sampler.h"

struct ledger_event {
	struct counter_reading booked;
	uint64_t samples, lost; /* of what is being profiled */
};

struct ledger {
	struct sampler *sampler;
	struct ledger_event *events;
	struct table reporters;    /* which of a thread's copies of an event is believed */
	VECTOR(int) target_clocks; /* if CPU-wide timers are filtered to targets */
	bool suspects_loss;
	int64_t read_at;
};

void ledger_init(struct ledger *ledger, struct sampler *sampler);
void ledger_free(struct ledger *ledger);

/* Follows the sampler, as it is switched on or off. */
void ledger_enable(struct ledger *ledger, bool enable);
/* Sees each record first, and may adjust it. False for a sample that another event also took. */
bool ledger_admit(struct ledger *ledger, struct collector *collector, struct record *record);
/* Books losses and multiplexing: when they are suspected, now and then, or `now`. */
void ledger_settle(struct ledger *ledger, struct collector *collector, bool now);
/* Warns if events that follow tasks counted much more than they sampled. */
void ledger_check_coverage(const struct ledger *ledger, struct collector *collector);
