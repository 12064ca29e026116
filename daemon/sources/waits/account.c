#include "daemon/sources/waits/account.h"

#include <sys/param.h>

#include "daemon/collector/observer.h"
#include "daemon/sources/waits/causes.h"
#include "lib/config/wall_clock.h"

/* How long the counting of a wait is put off in the hope of its stack. */
#define LONGEST_DELAY (10 * SECOND)
/*
 * An example is stale once the newest wait is later by this much, plus 16 times the wait's length.
 */
#define EXAMPLE_LIFE (20 * MILLISECOND)

#define MOST_DEFERRED (250 * MILLISECOND)

enum {
	/* A wait this many times as long as another is taken to be of another kind. */
	UNLIKE_LENGTH = 16,
	GAPS_OF_GRACE = 16,
};

static struct tally_count_key key_of(struct bookkeeping *books, struct kept_stack *stack,
				     uint32_t event)
{
	const enum image_kind kind = stack ? stack->frames[0].binary->kind : IMAGE_FILE;
	const bool in_kernel = kind == IMAGE_KERNEL || kind == IMAGE_MODULE ||
			       (stack && stack->frames[0].binary == books->stacks.labels);

	return (struct tally_count_key){ .leaf = kept_stack_enter(&books->stacks, stack),
					 .event = (uint16_t)event,
					 .mode = in_kernel ? MODE_KERNEL : MODE_USER };
}

static void count_time(struct account *account, struct bookkeeping *books, enum task_state state,
		       struct kept_stack *stack, int64_t start, int64_t end)
{
	if (end <= start || (!stack && books->needs_stack))
		return;
	const int64_t sum = account->remainders[state] + end - start, ticks = sum / WALL_TICK;

	account->remainders[state] = (uint32_t)(sum % WALL_TICK);
	if (!ticks)
		return;
	const struct tally_moment when = { .time = start + books->unix_offset,
					   .length = end - start,
					   .samples = (uint64_t)ticks,
					   .period = (uint64_t)(ticks * WALL_TICK) };
	const struct tally_task who = {
		.tgid = account->pid, .tid = account->key, .cpu = account->cpu, .state = state
	};

	collector_add_time(books->stacks.collector, who, key_of(books, stack, 0), when);
}

/*
 * The waker is known only at the end, when most of a long wait has been counted. So all of its time
 * is counted here at once.
 */
static void count_waker(struct account *account, struct bookkeeping *books, enum task_state state,
			struct kept_stack *stack)
{
	const struct wake_up *wake_up = &account->wake_up;
	const struct wake_up by_interrupt = { .time = wake_up->time };
	const int64_t length = (int64_t)wake_up->time - account->began;
	const int64_t ticks = (length + rand_r(&books->seed) % WALL_TICK) / WALL_TICK;

	/* A packet ends only a wait for input or output. A timer has fired during its delivery. */
	if (wake_up->by_packet && state != STATE_IO) {
		wake_up = &by_interrupt;
		stack = NULL;
	}
	if (!wake_up->time || ticks <= 0 || (!stack && books->needs_stack))
		return;
	collector_add_time(
		books->stacks.collector,
		(struct tally_task){ .tgid = account->pid,
				     .tid = account->key,
				     .cpu = account->cpu,
				     .state = state,
				     .waker = *wake_up->waker ? wake_up->waker : WAKER_INTERRUPT,
				     .waker_tgid = wake_up->waker_pid,
				     .waker_tid = wake_up->waker_tid },
		key_of(books, stack, books->waker_event),
		(struct tally_moment){ .time = account->began + books->unix_offset,
				       .length = length,
				       .samples = (uint64_t)ticks,
				       .period = (uint64_t)(ticks * WALL_TICK) });
}

static void sight(struct sighting *sighting, struct kept_stack *stack, int64_t time)
{
	kept_stack_set(&sighting->stack, stack);
	sighting->time = time;
}

static bool worked_since_last_wait(const struct account *account)
{
	return account->work.time > account->last_wait.time;
}

static struct kept_stack *last_seen(const struct account *account)
{
	return worked_since_last_wait(account) ? account->work.stack : account->last_wait.stack;
}

static void pay_owed(struct account *account, struct bookkeeping *books, struct kept_stack *stack,
		     int64_t end)
{
	count_time(account, books, STATE_RUNNING, stack, end - account->owed, end);
	account->owed = 0;
}

/* The classes end at 4 µs, 8 µs and so on. The last is of all from 16 ms. */
static int32_t length_class(int64_t length)
{
	return MIN(63 - __builtin_clzll((uint64_t)MAX(length, 0) >> 11 | 1), LENGTH_CLASSES - 1);
}

/* NULL if no recent wait can stand for one of that length. */
static const struct example *find_example(const struct account *account,
					  const struct bookkeeping *books, int64_t length)
{
	const int32_t wanted = length_class(length);
	const int32_t reach = wanted == LENGTH_CLASSES - 1 ? 2 : LENGTH_CLASSES;

	/*
	 * Snapshots keep failing, so the thread has gone on to waits that are too short for them.
	 */
	if (!books->kernel_samples_waits && worked_since_last_wait(account) &&
	    account->borrowed > books->poll_gap + 4 * length)
		return NULL;
	for (int32_t step = 0; step <= 2 * reach; step++) {
		const int32_t index = wanted + (step % 2 ? (step + 1) / 2 : -step / 2);

		if (index < 0 || index >= LENGTH_CLASSES)
			continue;
		const struct example *example = &account->examples[index];
		/* Snapshots seldom meet the shorter waits, so an old one like it beats a new,
		 * longer one. */
		const int64_t grace =
			step || books->kernel_samples_waits ? 0 : GAPS_OF_GRACE * books->poll_gap;

		if (example->wait.stack &&
		    (books->kernel_samples_waits || example->length < MILLISECOND ||
		     example->length <= UNLIKE_LENGTH * length) &&
		    account->last_wait.time - example->wait.time <=
			    EXAMPLE_LIFE + 16 * length + grace)
			return example;
	}
	return NULL;
}

/*
 * Counts the waits that were put off, under `stack`. If that is NULL, they are labelled as unseen.
 */
static void count_deferred_waits(struct account *account, struct bookkeeping *books,
				 struct kept_stack *stack)
{
	if (account->deferred && (stack || !books->needs_stack)) {
		if (!stack)
			stack = cause_unseen(&books->stacks, worked_since_last_wait(account)
								     ? account->work.stack
								     : NULL);
		count_time(account, books, cause_state(stack), stack,
			   account->booked - account->deferred, account->booked);
	}
	account->deferred = account->longest_deferred = 0;
}

static void borrow_waker(struct account *account, const struct example *example)
{
	if (!account->waker_stack && example->waker_tid == account->wake_up.waker_tid)
		kept_stack_set(&account->waker_stack, example->waker_stack);
}

/* Fills in the stacks that the wait lacks, and makes it an example if it has its own. */
static void complete_wait(struct account *account, struct bookkeeping *books, int64_t length,
			  int64_t time)
{
	if (account->stack) {
		struct example *example = &account->examples[length_class(length)];

		count_deferred_waits(account, books,
				     length <= UNLIKE_LENGTH * account->longest_deferred
					     ? account->stack
					     : NULL);
		/* A wait whose stack the poller read has none of its waker. */
		if (example->wait.stack == account->stack)
			borrow_waker(account, example);
		example->length = length;
		sight(&example->wait, account->stack, time);
		sight(&account->last_wait, account->stack, time);
		kept_stack_set(&example->waker_stack, account->waker_stack);
		example->waker_tid = account->wake_up.waker_tid;
		account->borrowed = 0;
		return;
	}
	const struct example *example = find_example(account, books, length);
	const bool is_short = length_class(length) < LENGTH_CLASSES - 1;

	account->borrowed += length;
	if (example) {
		borrow_waker(account, example);
		kept_stack_set(&account->stack, example->wait.stack);
		return;
	}
	if (!books->kernel_samples_waits && !worked_since_last_wait(account) &&
	    account->deferred + length < MOST_DEFERRED && account->phase == PHASE_BLOCKED) {
		account->deferred += MAX(time - account->booked, 0);
		account->longest_deferred = MAX(account->longest_deferred, length);
		account->booked = MAX(account->booked, time);
		return;
	}
	count_deferred_waits(account, books, NULL);
	if (books->needs_stack && !account->work.stack)
		return;
	if (is_short && !account->unseen)
		kept_stack_set(&account->unseen, cause_unseen(&books->stacks, account->work.stack));
	kept_stack_set(&account->stack,
		       is_short ? account->unseen : cause_unseen(&books->stacks, NULL));
}

static enum task_state state_of_wait(const struct account *account)
{
	return account->stack ? cause_state(account->stack) : STATE_SLEEPING;
}

/* Counts the present phase up to `time`. */
static void book(struct account *account, struct bookkeeping *books, int64_t time)
{
	const int64_t from = account->booked;

	if (time <= from)
		return;
	account->booked = time;
	if (account->phase == PHASE_RUNNING) {
		account->owed += time - from;
	} else if (account->phase == PHASE_PREEMPTED) {
		count_time(account, books, STATE_RUNNABLE, account->stack ?: last_seen(account),
			   from, time);
	} else {
		const int64_t woken = MIN(MAX((int64_t)account->wake_up.time ?: time, from), time);

		count_time(account, books, state_of_wait(account), account->stack, from, woken);
		count_time(account, books, STATE_RUNNABLE, account->stack, woken, time);
	}
}

static void end_phase(struct account *account, struct bookkeeping *books, int64_t time)
{
	if (time < account->timing.seen_at)
		kept_stack_set(&account->stack, NULL);
	account->timing.seen_at = 0;
	if (account_is_waiting(account)) {
		complete_wait(account, books,
			      ((int64_t)account->wake_up.time ?: time) - account->began, time);
		count_waker(account, books, state_of_wait(account), account->waker_stack);
		if (!books->samples_kernel && account->owed > books->most_owed)
			pay_owed(account, books, account->stack, account->began);
	}
	book(account, books, time);
	kept_stack_set(&account->stack, NULL);
	kept_stack_set(&account->waker_stack, NULL);
	account->wake_up.time = account->wake_up.waker_tid = 0;
}

void account_open(struct account *account, struct bookkeeping *books, enum phase phase,
		  int64_t time)
{
	account->phase = phase;
	account->began = account->booked = time;
	for (size_t state = 0; state < TASK_STATES; state++)
		account->remainders[state] = (uint32_t)(rand_r(&books->seed) % WALL_TICK);
}

void account_close(struct account *account, struct bookkeeping *books, int64_t time)
{
	end_phase(account, books, time);
	count_deferred_waits(account, books, NULL);
	pay_owed(account, books, last_seen(account), account->booked);
	sight(&account->work, NULL, 0);
	sight(&account->last_wait, NULL, 0);
	kept_stack_set(&account->unseen, NULL);
	for (size_t i = 0; i < LENGTH_CLASSES; i++) {
		sight(&account->examples[i].wait, NULL, 0);
		kept_stack_set(&account->examples[i].waker_stack, NULL);
	}
}

void account_switch_in(struct account *account, struct bookkeeping *books, int64_t time)
{
	if (account->phase == PHASE_RUNNING)
		return;
	end_phase(account, books, time);
	account->phase = PHASE_RUNNING;
	account->began = time;
}

void account_switch_out(struct account *account, struct bookkeeping *books, bool preempted,
			int64_t time)
{
	if (account->phase != PHASE_RUNNING && account->phase != PHASE_UNKNOWN)
		return;
	account->phase = PHASE_RUNNING;
	book(account, books, time);
	account->phase = preempted ? PHASE_PREEMPTED : PHASE_BLOCKED;
	account->began = time;
	account->wake_up.time = 0;
}

void account_note_work(struct account *account, struct bookkeeping *books, struct kept_stack *stack,
		       int64_t time)
{
	if (account->phase == PHASE_UNKNOWN)
		account->phase = PHASE_RUNNING;
	account_switch_in(account, books, time);
	book(account, books, time);
	pay_owed(account, books, stack, time);
	sight(&account->work, stack, time);
	kept_stack_set(&account->unseen, NULL);
}

void account_catch_up(struct account *account, struct bookkeeping *books, int64_t time)
{
	if (account_is_waiting(account) && (!account->stack || time < account->timing.seen_at) &&
	    time - account->booked < LONGEST_DELAY)
		return;
	book(account, books, time);
	const bool is_running = account->phase == PHASE_RUNNING;

	if (account->owed > books->most_owed || (account->owed && time - account->began > SECOND))
		pay_owed(account, books, last_seen(account) ?: account->stack,
			 is_running ? account->booked : account->began);
}
