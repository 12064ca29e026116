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
#include <linux/futex.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/sources/waits/census.h"
#include "daemon/sources/waits/waits_state.h"
#include "lib/base/file.h"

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

void waits_need_poller(struct waits *waits, struct account *account, int64_t time, bool eagerly)
{
	const bool was_eager = account->eager_since;

	if (eagerly || !waits->scheduler)
		account->eager_since = time;
	else if (time - account->eager_since > POLL_LIFE)
		account->eager_since = 0;
	if (!account->polled_since || was_eager != (account->eager_since != 0))
		poller_watch(&waits->poller, account->pid, account->key, !account->eager_since);
	waits->polled += !account->polled_since;
	account->polled_since = time;
}

void waits_spare_poller(struct waits *waits, struct account *account)
{
	if (account->polled_since) {
		poller_forget(&waits->poller, account->key);
		waits->polled--;
	}
	account->polled_since = 0;
}

void waits_close_account(struct waits *waits, struct account *account, int64_t time)
{
	const uint32_t tid = account->key;

	account_close(account, &waits->books, time);
	waits_spare_poller(waits, account);
	table_remove(&waits->accounts, &tid);
}

static void open_account(struct waits *waits, struct thread_id id, enum phase phase, int64_t time)
{
	struct account *account = find_account(waits, id.key);

	if (account)
		waits_close_account(waits, account, time);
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
		waits_need_poller(waits, account, time, true);
}

void waits_take_census(struct waits *waits, int64_t time)
{
	AUTO(table_free) struct table threads = TABLE_OF(struct thread_id);

	census_take(waits->host->options, waits->collector, &threads);
	for (uint32_t i = waits->accounts.count; i--;) {
		struct account *account = table_at(&waits->accounts, i);

		if (!table_find(&threads, &account->key))
			waits_close_account(waits, account, time);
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

	/*
	 * The records say that the thread waits for a CPU, but it is blocked. So some records were
	 * lost.
	 */
	if (account && account->phase == PHASE_PREEMPTED && snapshot->result == SNAPSHOT_TAKEN &&
	    snapshot->began - account->began > LONGEST_PREEMPTION) {
		account_switch_in(account, &waits->books, snapshot->began);
		account_switch_out(account, &waits->books, false, snapshot->began);
	}
	/*
	 * A snapshot is used only if the thread was off its CPU for all the time that taking it
	 * took.
	 */
	if (!account || !account_is_waiting(account) || account->began > snapshot->began ||
	    (account->stack && (!account->timing.is_early || snapshot->result != SNAPSHOT_TAKEN)))
		return;
	if (snapshot->result == SNAPSHOT_DENIED) {
		warn_of_denial(waits);
	} else if (snapshot->result == SNAPSHOT_GONE) {
		waits_close_account(waits, account, account->booked);
	} else if (snapshot->result == SNAPSHOT_TAKEN) {
		account->phase = PHASE_BLOCKED;
		waits->replayed = account;
		waits->snapshot = snapshot;
		replay_snapshot(waits->collector, &waits->kernel_functions, snapshot);
		waits->replayed = NULL;
		if (account->cpu == TALLY_NONE && waits->accounts.count > FEW_THREADS)
			waits_spare_poller(waits, account);
	}
}

static void use_wake_up(struct waits *waits, const struct wake_up *wake_up)
{
	struct account *account = find_account(waits, wake_up->tid);

	if (!account || !account_is_waiting(account) || (int64_t)wake_up->time < account->began)
		return;
	account->phase = PHASE_BLOCKED;
	account->wake_up = *wake_up;
	if (account->is_unpicked && (int64_t)wake_up->time - account->began > NOTABLE_WAIT)
		waits_need_poller(waits, account, (int64_t)wake_up->time, true);
	if (!wake_up->pages)
		return;
	waits->replayed = account;
	replay_waker(waits->collector, waits->books.waker_event, (const void *)wake_up);
	waits->replayed = NULL;
}

void waits_take_streams(struct waits *waits)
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
		account->is_unpicked = account->phase == PHASE_BLOCKED && !change->picked;
		if (account->is_unpicked)
			waits_need_poller(waits, account, time, false);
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
		departure->kernel.user_chain[0] = (uint64_t)PERF_CONTEXT_USER;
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

int64_t waits_next_report_time(const struct waits *waits)
{
	return next_report(waits) ? (int64_t)next_report(waits)->time : INT64_MAX;
}

void waits_advance(struct waits *waits, int64_t time)
{
	if (time > waits->taken_at)
		waits_take_streams(waits);
	for (;;) {
		const int64_t reported_at = waits_next_report_time(waits);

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
	/*
	 * A thread other than the first takes over the first one's id, and no record ends its own.
	 */
	for (uint32_t i = is_known ? 0 : waits->accounts.count; i--;) {
		struct account *account = table_at(&waits->accounts, i);

		if (account->pid == record->pid)
			waits_close_account(waits, account, record->time);
	}
	open_account(waits, (struct thread_id){ record->tid, record->pid }, PHASE_RUNNING,
		     record->time);
}

void waits_see_record(struct observer *observer, const struct record *record)
{
	struct waits *waits = waits_of(observer);

	if (waits->replayed || !waits->active)
		return;
	waits_advance(waits, record->time);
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
		waits_close_account(waits, account, record->time);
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

/*
 * A wait has one stack however long it lasts. So if that came too early to be whole and named, it
 * is taken again. One snapshot does for all the records that are older than the request for it.
 */
static void retake_if_early(struct waits *waits, struct account *account, int64_t time)
{
	if (!account->timing.is_early || time < account->retaken_at)
		return;
	account->retaken_at = clock_monotonic();
	poller_ask(&waits->poller, account->pid, account->key);
}

/* The report of a picked wait has the time of the switch, so it mostly precedes the sample. */
struct cursor waits_find_chain(struct observer *observer, const struct record *record)
{
	struct waits *waits = waits_of(observer);
	const struct account *account = find_account(waits, record->tid);

	if (waits->replayed || record->event || !account)
		return (struct cursor){ 0 };
	const struct picked_wait *wait = &departure_from(waits, record->cpu)->kernel;

	if (!wait->user_depth || wait->head.tid != record->tid ||
	    (int64_t)wait->head.time != account->began)
		return (struct cursor){ 0 };
	return cursor_over(wait->user_chain, (1 + (size_t)wait->user_depth) * sizeof(uint64_t));
}

bool waits_take_sample(struct observer *observer, const struct record *record,
		       const struct tally_count_key *key)
{
	struct waits *waits = waits_of(observer);
	struct kept_stacks *stacks = &waits->books.stacks;
	struct account *account = waits->replayed ?: find_account(waits, record->tid);

	if (!account)
		return !record->event;
	if (!record->event) {
		kept_stacks_begin(stacks, key->leaf);
		account->timing = collector_stack_timing(waits->collector);
		retake_if_early(waits, account, record->time);
		/* A snapshot has fewer registers than the sample whose stack it would replace. */
		if (waits->replayed && account->stack &&
		    cause_reaches_further(stacks, account->stack))
			return true;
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
