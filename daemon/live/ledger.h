/* Checks the samples that arrived against what the counters say, and accounts for the rest. */
#pragma once

#include "daemon/live/sampler.h"

struct ledger_event {
	struct counter_reading booked;
	uint64_t samples;
};

struct ledger {
	struct sampler *sampler;
	struct ledger_event *events;
	struct table reporters; /* which of a thread's copies of an event is believed */
	uint64_t seen, kept;    /* samples, when the share was last taken */
	double kept_share;
	bool suspects_loss;
	int64_t read_at;
};

void ledger_init(struct ledger *ledger, struct sampler *sampler);
void ledger_free(struct ledger *ledger);

/* Sees each record first, and may adjust it. False for a sample that another event also took. */
bool ledger_admit(struct ledger *ledger, struct record *record);
/* Books losses and multiplexing: when they are suspected, now and then, or `now`. */
void ledger_settle(struct ledger *ledger, struct collector *collector, bool now);
/* Warns if events that follow tasks counted much more than they sampled. */
void ledger_check_coverage(const struct ledger *ledger, struct collector *collector);
