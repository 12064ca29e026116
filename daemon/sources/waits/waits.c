/*
 * Keeps an account for each thread (account.h), from three streams that are merged here by time:
 *
 * - The perf source's records, which pass by on their way into the collector. They give the
 *   CPU samples, and either the context switches or, with privilege, the stacks of the waits that
 *   BPF picked.
 * - The poller's snapshots of blocked threads. Without privilege they are the only stacks of waits.
 *   With it, they cover the waits that began before the recording and long ones that were not
 *   picked.
 * - With privilege, BPF's reports of the targets' context switches and wake-ups.
 *
 * The stacks of the last two are replayed as samples, so the collector treats all stacks alike.
 */
#include "daemon/sources/waits/waits.h"

#include <linux/futex.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/collector/observer.h"
#include "daemon/sources/waits/account.h"
#include "daemon/sources/waits/causes.h"
#include "daemon/sources/waits/census.h"
#include "daemon/sources/waits/poller.h"
#include "daemon/sources/waits/replay.h"
#include "daemon/sources/waits/scheduler.h"
#include "events/open.h"
#include "lib/base/file.h"
#include "lib/config/wall_clock.h"

/* The poller stops watching a thread that has not needed it for this long. */
#define POLL_LIFE (2 * SECOND)
/* A thread that seems to wait longer than this for a CPU is looked at. */
#define LONGEST_PREEMPTION (500 * MILLISECOND)
/* The perf source hands over a record within this time of being asked to read. */
#define RECORD_DELAY (100 * MILLISECOND)
/* At the end of a slice, the records of this last stretch may not have been read. */
#define RECENT (20 * MILLISECOND)

enum {
	/* Without privilege, this many are watched for good, so that no first wait is missed. */
	FEW_THREADS = 16,
	/* Among this many, a thread that has long been blocked is counted only in some slices. */
	MANY_THREADS = 1000,
	SLICES_PER_LONG_WAIT = 8,
};

/* A picked wait comes in two halves, in either order, just after its switch. */
struct departure {
	uint32_t key; /* the CPU */
	struct picked_wait kernel;
	uint32_t tid;
	int64_t sampled_at;
	struct kept_stack *user;
	struct blocking_call call;
};

struct waits {
	struct source source;
	struct observer observer;
	struct source_host *host;
	struct collector *collector;
	struct scheduler *scheduler; /* NULL without privilege */
	struct error refusal;        /* of the scheduler */
	struct poller poller;
	struct bookkeeping books;
	struct kernel_functions kernel_functions;
	struct table accounts, departures;
	uint32_t harvests;
	uint32_t polled; /* how many of them the poller watches */
	bool active, missed_records;
	int64_t read_at, cut_at, stopped_at;

	/* The other two streams, which are complete up to `taken_at`. */
	int64_t taken_at;
	snapshot_list snapshots;
	struct buffer reports;
	size_t next_snapshot, next_report;

	/* While a stack is being replayed: the thread whose wait it is about. */
	struct account *replayed;
	const struct snapshot *snapshot;
};

static struct waits *waits_of(struct observer *observer)
{
	return (struct waits *)((char *)observer - offsetof(struct waits, observer));
}

static struct account *find_account(const struct waits *waits, uint32_t tid)
{
	return table_find(&waits->accounts, &tid);
}

static struct departure *departure_from(struct waits *waits, uint32_t cpu)
{
	return table_upsert(&waits->departures, &cpu, NULL);
}

static void need_poller(struct waits *waits, struct account *account, int64_t time)
{
	if (!account->polled_since) {
		poller_watch(&waits->poller, account->pid, account->key);
		waits->polled++;
	}
	account->polled_since = time;
}

static void spare_poller(struct waits *waits, struct account *account)
{
	if (account->polled_since) {
		poller_forget(&waits->poller, account->key);
		waits->polled--;
	}
	account->polled_since = 0;
}

static void close_account(struct waits *waits, struct account *account, int64_t time)
{
	const uint32_t tid = account->key;

	account_close(account, &waits->books, time);
	spare_poller(waits, account);
	table_remove(&waits->accounts, &tid);
}

static void open_account(struct waits *waits, struct thread_id id, enum phase phase, int64_t time)
{
	struct account *account = find_account(waits, id.key);

	if (account)
		close_account(waits, account, time);
	if (waits->accounts.count == MOST_ACCOUNTED_THREADS) {
		collector_warn(waits->collector,
			       "--wall follows at most %d threads at once, so the time of further "
			       "ones is missing",
			       MOST_ACCOUNTED_THREADS);
		return;
	}
	account = table_upsert(&waits->accounts, &id.key, NULL);
	account->pid = id.pid;
	account->cpu = TALLY_NONE;
	account_open(account, &waits->books, phase, time);
	if (phase == PHASE_UNKNOWN)
		poller_ask(&waits->poller, id.pid, id.key);
	if (!waits->scheduler && (phase != PHASE_UNKNOWN || waits->accounts.count <= FEW_THREADS))
		need_poller(waits, account, time);
}

/* Makes the accounts those of the threads that exist. */
static void take_census(struct waits *waits, int64_t time)
{
	AUTO(table_free) struct table threads = TABLE_OF(struct thread_id);

	census_take(waits->host->options, waits->collector, &threads);
	for (uint32_t i = waits->accounts.count; i--;) {
		struct account *account = table_at(&waits->accounts, i);

		if (!table_find(&threads, &account->key))
			close_account(waits, account, time);
	}
	TABLE_EACH(const struct thread_id, thread, &threads)
		if (!find_account(waits, thread->key))
			open_account(waits, *thread, PHASE_UNKNOWN, time);
}

static void warn_of_denial(const struct waits *waits)
{
	collector_warn(waits->collector,
		       "some waits have no stack, because this user may not read the threads' "
		       "memory%s. Run this with sudo",
		       file_read_integer("/proc/sys/kernel/yama/ptrace_scope", 0)
			       ? " (kernel.yama.ptrace_scope is not 0)"
			       : "");
}

static void use_snapshot(struct waits *waits, struct snapshot *snapshot)
{
	struct account *account = find_account(waits, snapshot->tid);

	/* It is blocked without a record of that, so records are missing. */
	if (account && account->phase == PHASE_PREEMPTED && snapshot->result == SNAPSHOT_TAKEN &&
	    snapshot->began - account->began > LONGEST_PREEMPTION) {
		account_switch_in(account, &waits->books, snapshot->began);
		account_switch_out(account, &waits->books, false, snapshot->began);
	}
	/* It counts only if the thread was off its CPU all the while. */
	if (!account || !account_is_waiting(account) || account->began > snapshot->began ||
	    account->stack)
		return;
	if (snapshot->result == SNAPSHOT_DENIED) {
		warn_of_denial(waits);
	} else if (snapshot->result == SNAPSHOT_GONE) {
		close_account(waits, account, account->booked);
	} else if (snapshot->result == SNAPSHOT_TAKEN) {
		account->phase = PHASE_BLOCKED;
		waits->replayed = account;
		waits->snapshot = snapshot;
		replay_snapshot(waits->collector, &waits->kernel_functions, snapshot);
		waits->replayed = NULL;
		if (account->cpu == TALLY_NONE && waits->accounts.count > FEW_THREADS)
			spare_poller(waits, account);
	}
}

static void use_wake_up(struct waits *waits, const struct wake_up *wake_up)
{
	struct account *account = find_account(waits, wake_up->tid);

	if (!account || !account_is_waiting(account) || (int64_t)wake_up->time < account->began)
		return;
	account->phase = PHASE_BLOCKED;
	account->wake_up = *wake_up;
	if (!wake_up->pages)
		return;
	waits->replayed = account;
	replay_waker(waits->collector, waits->books.waker_event, (const void *)wake_up);
	waits->replayed = NULL;
}

static void take_streams(struct waits *waits)
{
	struct buffer *reports = &waits->reports;

	waits->taken_at = clock_monotonic();
	waits->books.unix_offset = clock_wall() - waits->taken_at;
	waits->books.poll_gap = (int64_t)MAX(waits->polled, 4) * 3 * MILLISECOND;
	VECTOR_SPLICE(&waits->snapshots, 0, waits->next_snapshot, 0);
	poller_take(&waits->poller, &waits->snapshots);
	reports->size -= waits->next_report;
	if (reports->size && waits->next_report)
		memmove(reports->bytes, reports->bytes + waits->next_report, reports->size);
	waits->next_snapshot = waits->next_report = 0;
	if (waits->scheduler)
		scheduler_take_reports(waits->scheduler, reports);
}

static void forget_halves(struct departure *departure)
{
	kept_stack_set(&departure->user, NULL);
	departure->kernel.depth = 0;
}

static void join_halves(struct waits *waits, struct departure *departure)
{
	struct account *account = find_account(waits, departure->tid);
	struct kept_stacks *stacks = &waits->books.stacks;

	if (!departure->user || !departure->kernel.depth)
		return;
	if (account && account->phase != PHASE_RUNNING &&
	    departure->kernel.head.tid == departure->tid) {
		kept_stacks_begin_with(stacks, departure->user);
		kept_stacks_add_kernel(stacks, (const uint64_t *)departure->kernel.frames,
				       departure->kernel.depth);
		kept_stack_set(&account->stack, cause_keep(stacks, departure->call));
	}
	forget_halves(departure);
}

static void use_switch(struct waits *waits, const struct context_switch *change)
{
	struct account *account = change->leaving ? find_account(waits, change->leaving) : NULL;
	const int64_t time = (int64_t)change->time;

	if (account) {
		/* It has been on the CPU, whatever was lost before. */
		if (account->phase != PHASE_UNKNOWN && time > account->began)
			account_switch_in(account, &waits->books, time);
		account->cpu = change->cpu;
		account_switch_out(account, &waits->books, change->preempted, time);
		if (account->phase == PHASE_BLOCKED && !change->picked)
			need_poller(waits, account, time);
	}
	account = change->entering ? find_account(waits, change->entering) : NULL;
	if (account) {
		account_switch_in(account, &waits->books, time);
		account->cpu = change->cpu;
	}
}

/* Returns the report's size. */
static size_t use_report(struct waits *waits, const struct wake_up *head)
{
	if (head->pages == PAGES_OF_SWITCH) {
		use_switch(waits, (const void *)head);
		return sizeof(struct context_switch);
	}
	if (head->pages == PAGES_OF_PICKED_WAIT) {
		const struct picked_wait *wait = (const void *)head;
		struct departure *departure = departure_from(waits, wait->cpu);

		/* A user half from before the switch has lost its other half. */
		if (departure->sampled_at < (int64_t)head->time)
			forget_halves(departure);
		departure->kernel = *wait;
		join_halves(waits, departure);
		return sizeof *wait;
	}
	use_wake_up(waits, head);
	return head->pages ? sizeof(struct traced_wake_up) : sizeof *head;
}

static const struct wake_up *next_report(const struct waits *waits)
{
	return waits->next_report < waits->reports.size
		       ? (const void *)(waits->reports.bytes + waits->next_report)
		       : NULL;
}

static int64_t next_report_time(const struct waits *waits)
{
	return next_report(waits) ? (int64_t)next_report(waits)->time : INT64_MAX;
}

/* Uses the snapshots and BPF's reports up to the given time. */
static void advance(struct waits *waits, int64_t time)
{
	if (time > waits->taken_at)
		take_streams(waits);
	for (;;) {
		const int64_t reported_at = next_report_time(waits);

		if (waits->next_snapshot < waits->snapshots.count &&
		    waits->snapshots.items[waits->next_snapshot].ended <= MIN(time, reported_at)) {
			struct snapshot *snapshot = &waits->snapshots.items[waits->next_snapshot++];

			use_snapshot(waits, snapshot);
			snapshot_free(snapshot);
		} else if (next_report(waits) && reported_at <= time) {
			waits->next_report += use_report(waits, next_report(waits));
		} else {
			return;
		}
	}
}

static void see_switch(struct waits *waits, const struct record *record)
{
	const bool is_out = record->context_switch.out;

	use_switch(waits,
		   &(struct context_switch){ .time = (uint64_t)record->time,
					     .leaving = is_out ? record->tid : 0,
					     .entering = is_out ? 0 : record->tid,
					     .cpu = (uint16_t)record->cpu,
					     .preempted = record->context_switch.preempted });
}

/* Records of processes come from everywhere, even if only a cgroup is sampled. */
static bool is_followed(const struct waits *waits, uint32_t pid)
{
	if (waits->host->options->scope == SCOPE_CGROUP)
		return find_account(waits, pid);
	return pid && pid != (uint32_t)getpid() && collector_is_target(waits->collector, pid);
}

/* A new program gets a new account, since the old one's stacks say nothing about it. */
static void see_exec(struct waits *waits, const struct record *record)
{
	const bool is_known = find_account(waits, record->tid);

	if (!is_known && (waits->host->options->scope == SCOPE_CGROUP ||
			  !collector_program(waits->collector, record->pid, AT_PRESENT)))
		return;
	/* A thread other than the first takes over the first one's id, and no record ends its own.
	 */
	for (uint32_t i = is_known ? 0 : waits->accounts.count; i--;) {
		struct account *account = table_at(&waits->accounts, i);

		if (account->pid == record->pid)
			close_account(waits, account, record->time);
	}
	open_account(waits, (struct thread_id){ record->tid, record->pid }, PHASE_RUNNING,
		     record->time);
}

static void see_record(struct observer *observer, const struct record *record)
{
	struct waits *waits = waits_of(observer);

	if (waits->replayed || !waits->active)
		return;
	advance(waits, record->time);
	struct account *account = find_account(waits, record->tid);

	if (record->type == RECORD_SWITCH && account)
		see_switch(waits, record);
	else if (record->type == RECORD_FORK && is_followed(waits, record->fork.parent_pid) &&
		 (!account || record->time > account->booked))
		open_account(waits, (struct thread_id){ record->tid, record->pid }, PHASE_PREEMPTED,
			     record->time);
	else if (record->type == RECORD_COMM && record->comm.exec)
		see_exec(waits, record);
	else if (record->type == RECORD_EXIT && account)
		close_account(waits, account, record->time);
	else if (record->type == RECORD_LOST)
		waits->missed_records = true;
}

/* pthread_join waits on a shared futex that holds the id of the other thread. */
static bool is_join(const struct waits *waits, uint32_t pid, uint64_t operation, uint64_t value)
{
	const struct account *other = find_account(waits, (uint32_t)value);

	return !(operation & FUTEX_PRIVATE_FLAG) && other && other->pid == pid;
}

static struct blocking_call call_of(const struct waits *waits, const struct record *record)
{
#ifdef __x86_64__
	const size_t second = 4, third = 3; /* si and dx */
#else
	const size_t second = 1, third = 2;
#endif
	const struct snapshot *snapshot = waits->snapshot;
	struct cursor registers = record->sample.registers;
	uint64_t values[5];

	if (waits->replayed)
		return (struct blocking_call){ snapshot->call,
					       is_join(waits, record->pid, snapshot->arguments[1],
						       snapshot->arguments[2]) };
	for (size_t i = 0; i < COUNT_OF(values); i++)
		values[i] = cursor_u64(&registers);
	return (struct blocking_call){ NO_SYSTEM_CALL,
				       is_join(waits, record->pid, values[second], values[third]) };
}

static bool take_sample(struct observer *observer, const struct record *record,
			const struct tally_count_key *key)
{
	struct waits *waits = waits_of(observer);
	struct kept_stacks *stacks = &waits->books.stacks;
	struct account *account = waits->replayed ?: find_account(waits, record->tid);

	if (!account)
		return !record->event;
	if (!record->event) {
		kept_stacks_begin(stacks, key->leaf);
		if (waits->replayed || record->sample.chain.left) {
			kept_stack_set(&account->stack, cause_keep(stacks, call_of(waits, record)));
			return true;
		}
		struct departure *departure = departure_from(waits, record->cpu);

		departure->tid = record->tid;
		departure->sampled_at = record->time;
		departure->call = call_of(waits, record);
		kept_stack_set(&departure->user, kept_stacks_end(stacks));
		join_halves(waits, departure);
		return true;
	}
	if (waits->replayed) {
		kept_stacks_begin(stacks, key->leaf);
		kept_stack_set(&account->waker_stack, kept_stacks_end(stacks));
		return true;
	}
	/* A sample can come from the last instructions of a switch, after its record. */
	if (record->event == 1 && (account->phase == PHASE_RUNNING || record->mode == RECORD_USER ||
				   account->phase == PHASE_UNKNOWN)) {
		kept_stacks_begin(stacks, key->leaf);
		account->cpu = record->cpu;
		account_note_work(account, &waits->books, kept_stacks_end(stacks), record->time);
	}
	return false;
}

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
	take_streams(waits);
	take_census(waits, waits->taken_at);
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

	take_streams(waits);
	advance(waits, MIN(safe, next_report_time(waits) - 1));
	waits->read_at = clock_monotonic();
}

static void catch_up(struct waits *waits, struct account *account)
{
	const bool may_wait = waits->accounts.count >= MANY_THREADS && !waits->host->is_settling &&
			      account_is_waiting(account) &&
			      waits->cut_at - account->began > POLL_LIFE;

	if (!may_wait || (account->key + waits->harvests) % SLICES_PER_LONG_WAIT == 0)
		account_catch_up(account, &waits->books, waits->cut_at);
	if (account->phase == PHASE_PREEMPTED &&
	    waits->cut_at - account->began > LONGEST_PREEMPTION)
		poller_ask(&waits->poller, account->pid, account->key);
	if (account_is_waiting(account) && !account->stack)
		need_poller(waits, account, waits->cut_at);
	else if (waits->cut_at - account->polled_since > POLL_LIFE &&
		 (waits->scheduler || waits->accounts.count > FEW_THREADS))
		spare_poller(waits, account);
}

static void harvest(struct source *source, struct collector *collector)
{
	struct waits *waits = (struct waits *)source;

	if (!waits->active)
		return;
	advance(waits, waits->cut_at);
	if (waits->scheduler ? scheduler_missed_reports(waits->scheduler) : waits->missed_records)
		collector_warn(collector,
			       "some context switches were lost, so part of the elapsed time is "
			       "in the wrong state or function. %s",
			       waits->scheduler ? "Follow fewer processes with --pid or --cgroup"
						: "Raise --cpu-buffer-size");
	if (waits->stopped_at) {
		while (waits->accounts.count)
			close_account(waits, table_at(&waits->accounts, waits->accounts.count - 1),
				      waits->stopped_at);
		waits->active = false;
	} else if (waits->missed_records || waits->host->options->scope == SCOPE_CGROUP) {
		take_census(waits, waits->cut_at);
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
	waits->observer = (struct observer){ see_record, take_sample };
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
