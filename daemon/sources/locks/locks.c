/*
 * The source of lock figures. BPF programs tally the waits in the kernel (instruments.h), and each
 * harvest moves their totals into the slice (attribute.h). This file starts and stops them, and
 * records in the run's properties for how long, and at what rates, locks were watched.
 */
#include "daemon/sources/locks/locks.h"

#include <inttypes.h>

#include "daemon/sources/locks/attribute.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/store/lock_properties.h"

struct lock_source {
	struct source source;
	struct instruments instruments;
	struct lock_registry registry;
	bool running;
	bool acquisitions_refused;
	int64_t accounted; /* the monotonic time up to which the rest is known */
	/* Not yet added to the run's properties. */
	uint64_t active_ns, acquisitions_ns;
	uint64_t lost_reported;
};

static bool watches_acquisitions(const struct lock_source *locks)
{
	return locks->instruments.acquisitions.links.count;
}

/* Call it before anything is attached or detached. */
static void account_time(struct lock_source *locks)
{
	const int64_t now = clock_monotonic();

	if (locks->running)
		locks->active_ns += (uint64_t)(now - locks->accounted);
	if (locks->running && watches_acquisitions(locks))
		locks->acquisitions_ns += (uint64_t)(now - locks->accounted);
	locks->accounted = now;
}

static void add_to_property(struct run *run, const char *key, uint64_t more)
{
	const char *before = run_property(run, key);
	AUTO_FREE char *sum =
		xasprintf("%" PRIu64, more + (before ? (uint64_t)strtoull(before, NULL, 10) : 0));

	run_set_property(run, key, sum);
}

static void note_sampling(struct run *run, const struct lock_control *control)
{
	const char *before = run_property(run, LOCK_PROPERTY_SAMPLING);
	AUTO_FREE char *present = xasprintf("%llu,%u,%u", control->threshold_ns,
					    control->acquire_rate, control->contention_rate);
	AUTO(text_list_free) text_list used = { 0 };

	text_split(&used, before ? before : "", ' ');
	if (text_list_has(&used, present))
		return;
	AUTO_FREE char *all = before ? xasprintf("%s %s", before, present) : xstrdup(present);

	run_set_property(run, LOCK_PROPERTY_SAMPLING, all);
}

static void report_losses(struct lock_source *locks, struct collector *collector)
{
	const uint64_t lost = instruments_lost(&locks->instruments);

	add_to_property(collector_edit_run(collector), LOCK_PROPERTY_LOST,
			lost - locks->lost_reported);
	if (lost > locks->lost_reported)
		collector_warn(collector,
			       "lock events were lost, because a table of %" PRIu32 " entries was "
			       "full. Enlarge it with --buffer-size=%" PRIu32
			       ", or sample fewer with --lock-sample",
			       locks->instruments.capacity, 4 * locks->instruments.capacity);
	locks->lost_reported = lost;
	targets_warn_of_missed(&locks->instruments.targets, collector);
}

static void cut(struct source *source)
{
	struct lock_source *locks = (struct lock_source *)source;

	account_time(locks);
	if (locks->active_ns)
		instruments_set_aside(&locks->instruments);
}

static void harvest(struct source *source, struct collector *collector)
{
	struct lock_source *locks = (struct lock_source *)source;

	account_time(locks);
	if (!locks->active_ns)
		return;
	attribute_locks(&locks->registry, &locks->instruments, locks->acquisitions_ns, collector);
	struct run *run = collector_edit_run(collector);

	note_sampling(run, &locks->instruments.control);
	add_to_property(run, LOCK_PROPERTY_ACTIVE_NS, locks->active_ns);
	add_to_property(run, LOCK_PROPERTY_ACQUISITIONS_NS, locks->acquisitions_ns);
	locks->active_ns = locks->acquisitions_ns = 0;
	report_losses(locks, collector);
}

/* Attaches or detaches the acquisition probes, as the rate asks. */
static void follow_acquire_rate(struct lock_source *locks, struct collector *collector)
{
	const struct lock_control *control = &locks->instruments.control;
	struct error err;

	if (!control->acquire_rate)
		programs_detach(&locks->instruments.acquisitions);
	if (!control->acquire_rate || watches_acquisitions(locks) || locks->acquisitions_refused)
		return;
	locks->acquisitions_refused = !instruments_watch_acquisitions(&locks->instruments, &err);
	if (locks->acquisitions_refused)
		collector_warn(collector,
			       "spin-lock acquisitions and hold times are not measured, only "
			       "contention: %s",
			       err.message);
	else
		collector_warn(
			collector,
			"measuring acquisitions slows every spin lock in the kernel, sampled or "
			"not. Turn it off with --lock-sample=%llu,0,%u",
			control->threshold_ns, control->contention_rate);
}

static bool start(struct source *source, struct collector *collector, struct error *err)
{
	struct lock_source *locks = (struct lock_source *)source;
	struct error cause;

	if (locks->running)
		return true;
	collector_keep_programs(collector);
	if (!instruments_watch_contention(&locks->instruments, err))
		return false;
	if (!instruments_watch_futexes(&locks->instruments, &cause))
		collector_warn(collector, "application locks are not measured: %s", cause.message);
	follow_acquire_rate(locks, collector);
	account_time(locks);
	locks->running = true;
	return true;
}

static void stop(struct source *source)
{
	struct lock_source *locks = (struct lock_source *)source;

	account_time(locks);
	locks->running = false;
	instruments_detach(&locks->instruments);
}

static void close_source(struct source *source)
{
	struct lock_source *locks = (struct lock_source *)source;

	instruments_close(&locks->instruments);
	lock_registry_free(&locks->registry);
	free(locks);
}

static bool is_wanted(const struct setup *setup)
{
	return setup->locks;
}

static struct source *open_source(struct source_host *host, struct error *err)
{
	struct lock_source *locks = xcalloc(1, sizeof *locks);

	lock_registry_init(&locks->registry);
	if (instruments_open(&locks->instruments, host->options, err))
		return &locks->source;
	close_source(&locks->source);
	return NULL;
}

/* It takes effect at once. What was counted before keeps its own weight. */
static bool reconfigure(struct source *source, struct collector *collector,
			const struct setup *wanted, struct error *err)
{
	struct lock_source *locks = (struct lock_source *)source;

	harvest(source, collector);
	if (!instruments_set_sampling(&locks->instruments, wanted->lock_sampling, err))
		return false;
	if (locks->running)
		follow_acquire_rate(locks, collector);
	return true;
}

const struct source_type locks_source = {
	.name = "locks",
	.if_refused = "no lock data",
	.needs_all_records = true,
	.is_wanted = is_wanted,
	.open = open_source,
	.close = close_source,
	.start = start,
	.stop = stop,
	.reconfigure = reconfigure,
	.cut = cut,
	.harvest = harvest,
};
