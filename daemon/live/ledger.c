#include "daemon/live/ledger.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/clock.h"

#define READ_INTERVAL (10 * SECOND)
enum {
	FEWEST_FOR_SHARE = 64
};

/* Every task's last period is cut short, so a few are always missing. */
enum {
	FEWEST_MISSING = 25,
	LEAST_COVERED_PERCENT = 80
};

/*
 * A thread that starts during the attach inherits events and may be given its own as well. Both
 * take every sample, so the one that speaks first for a thread on a CPU is believed.
 */
struct reporter {
	struct reporter_key {
		uint32_t tid, cpu, event;
	} key;
	uint64_t id;
};

void ledger_init(struct ledger *ledger, struct sampler *sampler)
{
	*ledger = (struct ledger){ .sampler = sampler,
				   .events = xcalloc(sampler->totals.count, sizeof *ledger->events),
				   .kept_share = 1,
				   .reporters = TABLE_OF(struct reporter) };
}

void ledger_free(struct ledger *ledger)
{
	free(ledger->events);
	table_free(&ledger->reporters);
}

static bool is_believed(struct ledger *ledger, const struct record *record)
{
	const struct reporter_key key = { record->tid, record->cpu, record->event };
	bool added;
	struct reporter *reporter = table_upsert(&ledger->reporters, &key, &added);

	if (added)
		reporter->id = record->id;
	return reporter->id == record->id;
}

static void forget_thread(struct ledger *ledger, uint32_t tid)
{
	VECTOR_EACH(cpu, &ledger->sampler->cpus)
		for (uint32_t event = 0; event < ledger->sampler->totals.count; event++)
			table_remove(&ledger->reporters,
				     &(struct reporter_key){ tid, cpu->cpu, event });
}

bool ledger_admit(struct ledger *ledger, struct record *record)
{
	const struct sampling_plan *plan = &ledger->sampler->plan;
	const bool attached = plan->per_task && plan->options->scope == SCOPE_PROCESSES;

	if (record->type == RECORD_SAMPLE) {
		ledger->events[record->event].samples++;
		return !attached || is_believed(ledger, record);
	}
	if (record->type == RECORD_EXIT && attached)
		forget_thread(ledger, record->tid);
	/* The record's figure is of all kinds of record, and a ring that stays full has none. */
	if (record->type == RECORD_LOST && plan->counts_losses) {
		ledger->suspects_loss = true;
		record->lost = 0;
	}
	return true;
}

/* A hybrid CPU's event is rightly off while its task is on the other kind of core. */
static bool can_multiplex(const struct sampler *sampler, uint32_t event)
{
	const struct event *asked = &sampler->plan.options->events->items[event];
	const struct event_encoding *encoding = &asked->encodings.items[0];

	return encoding->attr.type != PERF_TYPE_SOFTWARE &&
	       !(sampler->plan.per_task && encoding->cpus.count);
}

/*
 * CPU-wide events that are filtered to targets also lose other processes' samples. What was lost is
 * taken to be shared out like what arrived around it.
 */
static void update_kept_share(struct ledger *ledger, struct collector *collector)
{
	const struct sampling_plan *plan = &ledger->sampler->plan;
	struct collector_progress progress;
	uint64_t seen = 0;

	if (plan->per_task || plan->options->scope == SCOPE_SYSTEM ||
	    plan->options->scope == SCOPE_CGROUP)
		return;
	collector_progress(collector, &progress);
	for (size_t event = 0; event < ledger->sampler->totals.count; event++)
		seen += ledger->events[event].samples;
	if (seen < ledger->seen + FEWEST_FOR_SHARE)
		return;
	ledger->kept_share =
		(double)(progress.samples - ledger->kept) / (double)(seen - ledger->seen);
	ledger->seen = seen;
	ledger->kept = progress.samples;
}

void ledger_settle(struct ledger *ledger, struct collector *collector, bool now)
{
	const struct sampler *sampler = ledger->sampler;

	update_kept_share(ledger, collector);
	if (!now && !ledger->suspects_loss && clock_monotonic() - ledger->read_at < READ_INTERVAL)
		return;
	ledger->suspects_loss = false;
	ledger->read_at = clock_monotonic();
	sampler_read(ledger->sampler);
	for (uint32_t event = 0; event < sampler->totals.count; event++) {
		const struct counter_reading total = sampler->totals.items[event];
		struct counter_reading *booked = &ledger->events[event].booked;
		struct tally_loss loss = { .key.event = event,
					   .lost = (uint64_t)ceil(
						   (double)(total.lost - booked->lost) *
						   ledger->kept_share) };

		if (can_multiplex(sampler, event)) {
			loss.running_ns = total.running_ns - booked->running_ns;
			loss.enabled_ns = total.enabled_ns - booked->enabled_ns;
		}
		if (loss.lost || loss.enabled_ns)
			collector_add_loss(collector, &loss);
		*booked = total;
	}
}

void ledger_check_coverage(const struct ledger *ledger, struct collector *collector)
{
	const struct event *event = &ledger->sampler->plan.options->events->items[0];
	const struct ledger_event *first = &ledger->events[0];
	const uint64_t due = first->booked.value / event->about.count;
	const uint64_t taken = first->samples + first->booked.lost;

	if (!ledger->sampler->plan.per_task || taken + FEWEST_MISSING > due ||
	    taken * 100 >= due * LEAST_COVERED_PERCENT)
		return;
	collector_warn(
		collector,
		"only %" PRIu64 "%% of the %s counted was sampled (%" PRIu64 " of %" PRIu64
		" samples). The rest was in %sprocesses and threads that lived less than one "
		"period. To see it, %s",
		taken * 100 / due, event->about.name, taken, due,
		event->timer && !event->about.kernel ? "the kernel, or in " : "",
		ledger->sampler->plan.options->stack_depth
			? "lower the event's count, or put the program in a cgroup and use "
			  "--cgroup as root"
			: "run as root");
}
