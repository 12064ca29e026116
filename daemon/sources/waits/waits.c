/*
 * The operations of the source of waits: opening, starting and stopping it, and bringing every
 * thread's account up to the end of each slice. streams.c keeps the accounts in between.
 */
#include "daemon/sources/waits/waits.h"

#include <sys/param.h>

#include "daemon/sources/waits/census.h"
#include "daemon/sources/waits/waits_state.h"
#include "events/open.h"
#include "lib/config/wall_clock.h"

static bool start(struct source *source, struct collector *collector, struct error *err)
{
	struct waits *waits = (struct waits *)source;

	waits->collector = waits->books.stacks.collector = collector;
	collector_observe(collector, &waits->observer);
	if (!waits->scheduler && event_access().admin)
		collector_warn(collector, "waits are recorded as they are without privilege: %s",
			       waits->refusal.message);
	return !waits->scheduler || scheduler_start(waits->scheduler, err);
}

static void begin(struct source *source, struct collector *collector)
{
	struct waits *waits = (struct waits *)source;

	(void)collector;
	waits->active = true;
	waits->stopped_at = 0;
	waits_take_streams(waits);
	waits_take_census(waits, waits->taken_at);
}

static void stop(struct source *source)
{
	struct waits *waits = (struct waits *)source;

	waits->stopped_at = clock_monotonic();
	if (waits->scheduler)
		scheduler_stop(waits->scheduler);
}

static void cut(struct source *source)
{
	struct waits *waits = (struct waits *)source;

	waits->cut_at = waits->stopped_at ?: clock_monotonic() - RECENT;
}

/*
 * Where threads are quiet, no record comes to use up the snapshots. By now the perf source has read
 * all records that are older than this. A switch is left for a record or the harvest to use, since
 * it would be dropped if it overtook the record of its thread's birth.
 */
static void read_snapshots(struct source *source, struct collector *collector,
			   enum read_extent extent)
{
	struct waits *waits = (struct waits *)source;

	(void)collector, (void)extent;
	if (!waits->active)
		return;
	const int64_t safe = waits->read_at - RECORD_DELAY;

	waits_take_streams(waits);
	waits_advance(waits, MIN(safe, waits_next_report_time(waits) - 1));
	waits->read_at = clock_monotonic();
}

static void catch_up(struct waits *waits, struct account *account)
{
	const bool may_wait = waits->accounts.count >= MANY_THREADS && !waits->host->is_dumping &&
			      account_is_waiting(account) &&
			      waits->cut_at - account->began > POLL_LIFE;

	if (!may_wait || (account->key + waits->harvests) % SLICES_PER_LONG_WAIT == 0)
		account_catch_up(account, &waits->books, waits->cut_at);
	if (account->phase == PHASE_PREEMPTED &&
	    waits->cut_at - account->began > LONGEST_PREEMPTION)
		poller_ask(&waits->poller, account->pid, account->key);
	if (account_is_waiting(account) && !account->stack)
		waits_need_poller(waits, account, waits->cut_at,
				  waits->cut_at - account->began > NOTABLE_WAIT);
	else if (waits->cut_at - account->polled_since > POLL_LIFE &&
		 (waits->scheduler || waits->accounts.count > FEW_THREADS))
		waits_spare_poller(waits, account);
}

static void harvest(struct source *source, struct collector *collector)
{
	struct waits *waits = (struct waits *)source;

	if (!waits->active)
		return;
	waits_advance(waits, waits->cut_at);
	if (waits->scheduler ? scheduler_missed_reports(waits->scheduler) : waits->missed_records)
		collector_warn(collector,
			       "some context switches were lost, so part of the elapsed time is "
			       "in the wrong state or function. %s",
			       waits->scheduler ? "Follow fewer processes with --pid or --cgroup"
						: "Raise --cpu-buffer-size");
	if (waits->stopped_at) {
		while (waits->accounts.count)
			waits_close_account(waits,
					    table_at(&waits->accounts, waits->accounts.count - 1),
					    waits->stopped_at);
		waits->active = false;
	} else if (waits->missed_records || waits->host->options->scope == SCOPE_CGROUP) {
		waits_take_census(waits, waits->cut_at);
	}
	waits->missed_records = false;
	waits->harvests++;
	TABLE_EACH(struct account, account, &waits->accounts)
		catch_up(waits, account);
	kept_stacks_sweep(&waits->books.stacks);
}

/* The kept stacks refer to the collector's binaries, so they go before it does. */
static void finish(struct source *source, struct collector *collector)
{
	struct waits *waits = (struct waits *)source;

	collector_observe(collector, NULL);
	kept_stacks_free(&waits->books.stacks);
}

static void close_source(struct source *source)
{
	struct waits *waits = (struct waits *)source;

	poller_free(&waits->poller);
	scheduler_close(waits->scheduler);
	for (size_t i = waits->next_snapshot; i < waits->snapshots.count; i++)
		snapshot_free(&waits->snapshots.items[i]);
	VECTOR_FREE(&waits->snapshots);
	buffer_free(&waits->reports);
	table_free(&waits->accounts);
	table_free(&waits->departures);
	kernel_functions_free(&waits->kernel_functions);
	free(waits);
}

static struct source *open_source(struct source_host *host, struct error *err)
{
	struct live_options *options = host->options;
	const struct event *cpu = &options->events->items[1];

	if (!census_check(options, err))
		return NULL;
	struct waits *waits = xcalloc(1, sizeof *waits);

	waits->host = host;
	waits->observer =
		(struct observer){ waits_see_record, waits_find_chain, waits_take_sample };
	waits->accounts = TABLE_OF(struct account);
	waits->departures = TABLE_OF(struct departure);
	waits->scheduler = scheduler_open(host, &waits->refusal);
	waits->books = (struct bookkeeping){
		.waker_event = (uint32_t)options->events->count,
		.kernel_samples_waits = waits->scheduler != NULL,
		.most_owed = 4 * MAX(cpu->timer ? (int64_t)cpu->about.count : 0, MILLISECOND),
		.samples_kernel = cpu->about.kernel,
		.needs_stack = options->setup->images.count > 0,
		.seed = (unsigned)clock_monotonic(),
	};
	kept_stacks_init(&waits->books.stacks);
	kernel_functions_init(&waits->kernel_functions);
	options->wait_filter = waits->scheduler ? scheduler_wait_filter(waits->scheduler) : 0;
	if (poller_start(&waits->poller, host, waits->scheduler != NULL, err))
		return &waits->source;
	close_source(&waits->source);
	return NULL;
}

static bool is_wanted(const struct setup *setup)
{
	return setup->wall;
}

const struct source_type waits_source = {
	.name = "waits",
	.is_wanted = is_wanted,
	.open = open_source,
	.close = close_source,
	.start = start,
	.begin = begin,
	.stop = stop,
	.cut = cut,
	.read = read_snapshots,
	.harvest = harvest,
	.finish = finish,
};

void waits_add_event(event_list *events)
{
	struct event event = {
		.about = { .name = xstrdup(WALL_CLOCK),
			   .description = xstrdup("Elapsed time of each thread, in nanoseconds"),
			   .count = WALL_TICK,
			   .user = true },
	};

	/* The perf source fills in the attributes, which depend on the user's privilege. */
	VECTOR_PUSH(&event.encodings, (struct event_encoding){ .attr.type = PERF_TYPE_SOFTWARE });
	VECTOR_SPLICE(events, 0, 0, 1);
	events->items[0] = event;
}

uint32_t waits_describe_run(const struct live_options *options, struct run *run)
{
	char name[] = WAKER_CLOCK, description[] = "Time of waits, under their wakers' stacks";

	if (!options->wait_filter)
		return 0;
	run->events.items[0].kernel = true;
	const uint32_t event = run_add_event(run, &(struct run_event){ .name = name,
								       .description = description,
								       .count = WALL_TICK,
								       .kernel = true,
								       .user = true });

	return event < 32 ? 1U << event : 0;
}
