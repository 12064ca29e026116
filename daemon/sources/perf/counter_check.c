#include "daemon/sources/perf/counter_check.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/process/descent.h"
#include "events/open.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/tasks.h"

#define READ_INTERVAL (10 * SECOND)

enum {
	MOST_TARGET_CLOCKS = 512
};

/*
 * A thread that starts during the attach inherits events and may be given its own as well. Both
 * take every sample, so the first to report for a thread on a CPU is kept, and the samples of the
 * duplicate event are dropped.
 */
struct reporter {
	struct reporter_key {
		uint32_t tid, cpu, event;
	} key;
	uint64_t id;
};

/* Whether other processes' samples reach the rings too, and so are among those that are lost. */
static bool samples_strangers(const struct sampling_plan *plan)
{
	return live_has_targets(plan->options) && !plan->per_task && !plan->filtered_in_kernel;
}

/* The targets' CPU time says how many samples of a timer were theirs. */
static void open_target_clocks(struct counter_check *counter_check)
{
	const struct perf_event_attr attr = { .size = sizeof attr,
					      .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_TASK_CLOCK,
					      .disabled = 1,
					      .inherit = 1 };
	AUTO_VECTOR number_list threads = { 0 }, family = { 0 };

	descent_list_family(&counter_check->sampler->plan.options->pids, &family);
	VECTOR_EACH(pid, &family)
		tasks_list_threads(*pid, &threads);
	if (threads.count > MOST_TARGET_CLOCKS)
		return;
	VECTOR_EACH(thread, &threads) {
		const int fd = event_open(&attr, (int32_t)*thread, -1, 0);

		if (fd >= 0)
			VECTOR_PUSH(&counter_check->target_clocks, fd);
	}
}

void counter_check_init(struct counter_check *counter_check, struct sampler *sampler)
{
	*counter_check = (struct counter_check){ .sampler = sampler,
						 .events = xcalloc(sampler->totals.count,
								   sizeof *counter_check->events),
						 .reporters = TABLE_OF(struct reporter) };
	if (samples_strangers(&sampler->plan) && sampler->plan.options->events->items[0].timer)
		open_target_clocks(counter_check);
}

void counter_check_free(struct counter_check *counter_check)
{
	VECTOR_EACH(fd, &counter_check->target_clocks)
		file_close(fd);
	VECTOR_FREE(&counter_check->target_clocks);
	free(counter_check->events);
	table_free(&counter_check->reporters);
}

void counter_check_enable(struct counter_check *counter_check, bool enable)
{
	VECTOR_EACH(fd, &counter_check->target_clocks)
		ioctl(*fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static bool is_first_copy(struct counter_check *counter_check, const struct record *record)
{
	const struct reporter_key key = { record->tid, record->cpu, record->event };
	bool added;
	struct reporter *reporter = table_upsert(&counter_check->reporters, &key, &added);

	if (added)
		reporter->id = record->id;
	return reporter->id == record->id;
}

static void forget_thread(struct counter_check *counter_check, uint32_t tid)
{
	VECTOR_EACH(cpu, &counter_check->sampler->cpus)
		for (uint32_t event = 0; event < counter_check->sampler->totals.count; event++)
			table_remove(&counter_check->reporters,
				     &(struct reporter_key){ tid, cpu->cpu, event });
}

bool counter_check_admit(struct counter_check *counter_check, struct collector *collector,
			 struct record *record)
{
	const struct sampling_plan *plan = &counter_check->sampler->plan;
	const bool attached = plan->per_task && plan->options->scope == SCOPE_PROCESSES;

	if (record->type == RECORD_SAMPLE) {
		/* These events sample only targets, even one whose fork record was lost. */
		if ((plan->per_task || plan->filtered_in_kernel) && record->pid &&
		    record->pid != RECORD_NO_ID)
			collector_follow(collector, record->pid);
		counter_check->events[record->event].samples +=
			!samples_strangers(plan) || collector_is_target(collector, record->pid);
		return !attached || is_first_copy(counter_check, record);
	}
	if (record->type == RECORD_EXIT && attached)
		forget_thread(counter_check, record->tid);
	/*
	 * The counters' own figure for lost samples is used instead. The record's figure counts all
	 * kinds of record, and no such record is written while a ring stays full.
	 */
	if (record->type == RECORD_LOST && plan->counts_losses) {
		counter_check->suspects_loss = true;
		record->lost = 0;
	}
	return true;
}

/* A hybrid CPU's event is rightly off while its task is on the other kind of core. */
static bool can_multiplex(const struct sampler *sampler, uint32_t event)
{
	const struct event *asked = &sampler->plan.options->events->items[event];
	const struct event_encoding *encoding = &asked->encodings.items[0];

	return encoding->attr.type != PERF_TYPE_SOFTWARE && !event_is_tracepoint(asked) &&
	       !(sampler->plan.per_task && encoding->cpus.count);
}

/* How many of the samples that the kernel has lost so far were of what is being profiled. */
static uint64_t own_losses(const struct counter_check *counter_check, struct collector *collector,
			   uint32_t event)
{
	const struct sampling_plan *plan = &counter_check->sampler->plan;
	const struct event *asked = &plan->options->events->items[event];
	const struct counter_check_event *own = &counter_check->events[event];
	const uint64_t lost = counter_check->sampler->totals.items[event].lost;
	uint64_t busy = 0, reading;

	if (!lost || !samples_strangers(plan))
		return lost;
	if (!asked->timer || !counter_check->target_clocks.count) {
		collector_warn(collector,
			       "the count of lost %s samples includes other processes' samples",
			       asked->about.name);
		return lost;
	}
	if (lost == own->booked.lost)
		return own->lost;
	VECTOR_EACH(fd, &counter_check->target_clocks)
		if (read(*fd, &reading, sizeof reading) == sizeof reading)
			busy += reading;
	const uint64_t due = MAX(busy / asked->about.count, own->samples + own->lost);

	return MIN(due - own->samples, own->lost + (lost - own->booked.lost));
}

void counter_check_book_losses(struct counter_check *counter_check, struct collector *collector,
			       bool now)
{
	const struct sampler *sampler = counter_check->sampler;

	if (!now && !counter_check->suspects_loss &&
	    clock_monotonic() - counter_check->read_at < READ_INTERVAL)
		return;
	counter_check->suspects_loss = false;
	counter_check->read_at = clock_monotonic();
	sampler_read(counter_check->sampler);
	for (uint32_t event = 0; event < sampler->totals.count; event++) {
		const struct counter_reading total = sampler->totals.items[event];
		struct counter_reading *booked = &counter_check->events[event].booked;
		struct tally_loss loss = { .key.event = event,
					   .lost = own_losses(counter_check, collector, event) -
						   counter_check->events[event].lost };

		if (can_multiplex(sampler, event)) {
			loss.running_ns = total.running_ns - booked->running_ns;
			loss.enabled_ns = total.enabled_ns - booked->enabled_ns;
		}
		if (loss.lost || loss.enabled_ns)
			collector_add_loss(collector, &loss);
		counter_check->events[event].lost += loss.lost;
		*booked = total;
	}
}
