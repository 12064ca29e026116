/*
 * A pool is a number of threads of one program that each spend nearly all their time waiting for
 * work in the same place. Only that wait is set aside, so a slow request on a pool's thread stays.
 * A runtime's own service thread is known by its stack, and is a pool by itself.
 * A lock or a read is never taken for a wait for work, however many threads are stuck in it.
 */
#include "report/profile/load/wall_clock.h"

#include <inttypes.h>
#include <strings.h>

#include "lib/config/wait_names.h"
#include "lib/config/wall_clock.h"

enum {
	IDLE_PERCENT = 90,
	SMALLEST_POOL = 4,
	/* A plain sleep may well be the trouble, so it takes more threads to make that a pool. */
	SMALLEST_SLEEPING_POOL = 16,
	MOST_NAMED_POOLS = 3,
};

struct thread {
	struct thread_key {
		uint32_t run, tid, birth, executable;
	} key;
	uint64_t total, running, blocked, idle;
};

/* The time that one thread, or with TALLY_NONE a pool of them, spent in one place. */
struct stay {
	struct stay_key {
		struct tally_frame place;
		uint32_t executable, thread;
	} key;
	uint64_t samples, blocked;
	uint32_t states; /* a bit for each in which it was blocked */
	uint32_t threads;
	bool is_idle;
};

struct census {
	struct selection *selection;
	struct table threads, stays;
};

static bool is_event(const struct tally *tally, const struct tally_count_key *key, const char *name)
{
	const struct run *run = &tally->runs.items[tally_task(tally, key->task)->run];

	return !strcmp(run->events.items[key->event].name, name);
}

bool wall_clock_read_more(struct profile *profile)
{
	const uint32_t needed = READ_TIDS | READ_STATES;
	struct profile_reads *reads = &profile->request.reads;

	if (!reads->samples || ((reads->tasks & needed) == needed && reads->callers))
		return false;
	VECTOR_EACH(run, &profile->tally.runs)
		if (run->events.count && !strcmp(run->events.items[0].name, WALL_CLOCK)) {
			reads->tasks |= needed;
			reads->callers = reads->addresses = reads->symbols = true;
			return true;
		}
	return false;
}

static struct tally_frame leave_kernel(const struct tally *tally, struct tally_frame leaf)
{
	for (struct tally_frame frame = leaf;; frame = *tally_frame(tally, frame.caller)) {
		const enum image_kind kind = tally_image(tally, frame.image)->kind;

		if (kind != IMAGE_KERNEL && kind != IMAGE_MODULE && kind != IMAGE_UNKNOWN)
			return frame;
		if (!tally_is_frame(frame.caller))
			return leaf;
	}
}

static const char *symbol_at(struct profile *profile, struct tally_frame frame)
{
	return profile_function(profile, profile_function_at(profile, frame.image, frame.offset))
		->key.symbol;
}

uint32_t wall_clock_caller(struct profile *profile, struct tally_frame leaf)
{
	struct tally_frame frame = leave_kernel(&profile->tally, leaf);

	while (tally_is_frame(frame.caller) &&
	       (wait_is_in_runtime(profile_image_path(profile, frame.image),
				   symbol_at(profile, frame)) ||
		wait_is_java_parking(symbol_at(profile, frame))))
		frame = *tally_frame(&profile->tally, frame.caller);
	return profile_function_at(profile, frame.image, frame.offset);
}

static bool is_pool(struct profile *profile, const struct stay *pool)
{
	struct wait_names names = { 0 };

	if (pool->states & 1U << STATE_LOCK)
		return false;
	for (struct tally_frame frame = pool->key.place;;
	     frame = *tally_frame(&profile->tally, frame.caller)) {
		wait_names_add(&names, profile_image_path(profile, frame.image),
			       symbol_at(profile, frame));
		if (!tally_is_frame(frame.caller))
			break;
	}
	return names.purpose == WAIT_AS_SERVICE ||
	       (pool->threads >= SMALLEST_POOL && wait_is_idle(names.purpose)) ||
	       (pool->threads >= SMALLEST_SLEEPING_POOL && pool->states == 1U << STATE_SLEEPING &&
		!names.purpose && tally_is_frame(pool->key.place.caller));
}

static uint32_t thread_of(struct census *census, const struct tally_task *task)
{
	const struct thread_key key = { task->run, task->tid, task->thread_birth,
					task->executable };

	return table_intern(&census->threads, &key, NULL);
}

static struct stay *stay_of(struct census *census, const struct tally_count *count)
{
	const struct tally *tally = &census->selection->profile->tally;
	const struct tally_task *task = tally_task(tally, count->key.task);
	const struct stay_key key = { leave_kernel(tally, count->key.leaf), task->executable,
				      thread_of(census, task) };

	return table_upsert(&census->stays, &key, NULL);
}

static struct stay *pool_of(struct census *census, struct stay_key key)
{
	key.thread = TALLY_NONE;
	return table_upsert(&census->stays, &key, NULL);
}

static void count_stays(struct census *census)
{
	const struct tally *tally = &census->selection->profile->tally;

	TABLE_EACH(const struct tally_count, count, &tally->counts) {
		const struct tally_task *task = tally_task(tally, count->key.task);

		if (task->tid == TALLY_NONE || !is_event(tally, &count->key, WALL_CLOCK))
			continue;
		struct stay *stay = stay_of(census, count);
		struct thread *thread = table_at(&census->threads, stay->key.thread);

		thread->total += count->samples;
		stay->samples += count->samples;
		if (task->state == STATE_RUNNING) {
			thread->running += count->samples;
		} else if (task->state != STATE_RUNNABLE) {
			thread->blocked += count->samples;
			stay->blocked += count->samples;
			stay->states |= 1U << task->state;
		}
	}
}

/* Time spent waiting for a CPU is the machine's doing, and does not make a thread busy. */
static bool is_nearly_all(const struct census *census, const struct stay *stay)
{
	const struct thread *thread = table_at(&census->threads, stay->key.thread);

	return stay->blocked &&
	       stay->blocked * 100 >= (thread->running + thread->blocked) * IDLE_PERCENT;
}

/* Returns whether any thread is left that is in no pool, or has done some work. */
static bool find_pools(struct census *census)
{
	const uint32_t stays = census->stays.count;
	bool remains = false;

	for (uint32_t i = 0; i < stays; i++) {
		const struct stay stay = *(struct stay *)table_at(&census->stays, i);

		if (is_nearly_all(census, &stay)) {
			struct stay *pool = pool_of(census, stay.key);

			pool->threads++;
			pool->states |= stay.states;
		}
	}
	for (uint32_t i = stays; i < census->stays.count; i++) {
		struct stay *pool = table_at(&census->stays, i);

		pool->is_idle = is_pool(census->selection->profile, pool);
	}
	for (uint32_t i = 0; i < stays; i++) {
		struct stay *stay = table_at(&census->stays, i);
		struct thread *thread = table_at(&census->threads, stay->key.thread);

		stay->is_idle = is_nearly_all(census, stay) && pool_of(census, stay->key)->is_idle;
		if (stay->is_idle)
			thread->idle = stay->blocked;
	}
	TABLE_EACH(const struct thread, thread, &census->threads)
		remains |= thread->running + thread->blocked > thread->idle + 1;
	return remains;
}

/* Starting and ending may take a tick. */
static bool never_worked(const struct thread *thread)
{
	return thread->idle && thread->running + thread->blocked <= thread->idle + 1;
}

static void keep_idle_sample(struct profile *profile, const struct tally_count *count,
			     const struct profile_sample *sample)
{
	const struct tally_count *counts = profile->tally.counts.entries;

	if (!profile->request.reads.filtered_later)
		return;
	VECTOR_PUSH(&profile->idle.samples, *sample);
	VECTOR_PUSH(&profile->idle.counts, (uint32_t)(count - counts));
}

/* Returns how much of the selected time it has removed. */
static uint64_t remove_idle_counts(struct census *census)
{
	struct selection *selection = census->selection;
	struct tally *tally = &selection->profile->tally;
	AUTO_FREE bool *kept = xcalloc(tally->tasks.count + 1, sizeof *kept);
	AUTO_FREE bool *removed = xcalloc(tally->tasks.count + 1, sizeof *removed);
	uint64_t total = 0;

	TABLE_EACH(struct tally_count, count, &tally->counts) {
		const struct tally_task *task = tally_task(tally, count->key.task);
		const uint32_t number = thread_of(census, task);
		const struct thread thread = *(struct thread *)table_at(&census->threads, number);
		struct profile_sample sample;
		bool is_idle = false;

		if (is_event(tally, &count->key, WALL_CLOCK)) {
			const struct stay stay = *stay_of(census, count);

			is_idle = never_worked(&thread) ||
				  (stay.is_idle && task->state != STATE_RUNNING);
			if (is_idle && selection_take(selection, count, true, &sample)) {
				keep_idle_sample(selection->profile, count, &sample);
				total += count->samples;
				pool_of(census, stay.key)->samples += count->samples;
			}
		} else if (is_event(tally, &count->key, WAKER_CLOCK)) {
			is_idle = never_worked(&thread);
		}
		if (is_idle)
			count->samples = count->period = 0;
		(is_idle ? removed : kept)[count->key.task] = true;
	}
	/* A timeline is summed as it is read, and can be filtered only by task. */
	for (uint32_t task = 0; task < tally->tasks.count; task++)
		selection->tasks[task] &= kept[task] || !removed[task];
	return total;
}

static double seconds(uint64_t samples)
{
	return (double)samples * (double)WALL_TICK / (double)SECOND;
}

static int compare_pools(const void *left, const void *right)
{
	return COMPARE(((const struct stay *)right)->samples, ((const struct stay *)left)->samples);
}

static void describe_pools(const struct census *census, uint64_t total)
{
	struct profile *profile = census->selection->profile;
	AUTO_VECTOR VECTOR(struct stay) pools = { 0 };
	AUTO(buffer_free) struct buffer list = { 0 };
	uint32_t threads = 0;

	TABLE_EACH(const struct stay, pool, &census->stays)
		if (pool->key.thread == TALLY_NONE && pool->is_idle && pool->samples) {
			VECTOR_PUSH(&pools, *pool);
			threads += pool->threads;
		}
	VECTOR_SORT(&pools, compare_pools);
	for (size_t i = 0; i < pools.count && i < MOST_NAMED_POOLS; i++)
		buffer_printf(
			&list, "%s%" PRIu32 " in %s", i ? ", " : "", pools.items[i].threads,
			profile_function_name(
				profile, wall_clock_caller(profile, pools.items[i].key.place)));
	if (threads)
		profile_fact(profile,
			     "Set aside: %.3f s in which %" PRIu32
			     " idle threads waited for work (%s%s). --idle includes them.",
			     seconds(total), threads, buffer_text(&list),
			     pools.count > MOST_NAMED_POOLS ? ", and others" : "");
}

static void set_idle_aside(struct selection *selection)
{
	struct census census = { selection, TABLE_OF(struct thread), TABLE_OF(struct stay) };

	count_stays(&census);
	if (find_pools(&census))
		describe_pools(&census, remove_idle_counts(&census));
	table_free(&census.threads);
	table_free(&census.stays);
}

void wall_clock_select(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct profile_request *request = &profile->request;
	AUTO_VECTOR number_list kept = { 0 };
	bool has_elapsed_time = false, asks_for_wakers = request->reads.wakers;

	VECTOR_EACH(name, &request->spec->events)
		asks_for_wakers |= !strcasecmp(*name, WAKER_CLOCK);
	for (uint32_t i = 0; i < profile->events.count; i++) {
		const char *name = profile->events.items[i].event->name;
		const bool of_wakers = !strcmp(name, WAKER_CLOCK);

		has_elapsed_time |= of_wakers || !strcmp(name, WALL_CLOCK);
		if (!of_wakers || asks_for_wakers)
			VECTOR_PUSH(&kept, i);
	}
	if (!has_elapsed_time)
		return;
	selection_keep_events(selection, &kept);
	/* Whoever names a thread wants to see it. */
	if (request->reads.samples && !request->settings->idle && !request->spec->tids.count &&
	    !request->spec->threads.count)
		set_idle_aside(selection);
}

void wall_clock_describe(struct profile *profile)
{
	AUTO(table_free) struct table threads = TABLE_SET_OF(struct thread_key);
	AUTO(buffer_free) struct buffer shares = { 0 };
	uint64_t states[TASK_STATES] = { 0 }, total = 0;

	if (!profile->events.count || strcmp(profile->events.items[0].event->name, WALL_CLOCK) != 0)
		return;
	VECTOR_EACH(sample, &profile->samples) {
		const struct tally_task *task = tally_task(&profile->tally, sample->task);

		if (sample->event)
			continue;
		table_intern(&threads,
			     &(struct thread_key){ task->run, task->tid, task->thread_birth, 0 },
			     NULL);
		states[task->state] += sample->samples;
		total += sample->samples;
	}
	for (uint32_t state = 0; state < TASK_STATES; state++)
		if (states[state])
			buffer_printf(&shares, "%s%.3f s %s", shares.size ? ", " : "",
				      seconds(states[state]), task_state_name(state));
	if (total)
		profile_fact(profile, "Elapsed time of %" PRIu32 " thread%s: %.3f s (%s).",
			     threads.count, threads.count == 1 ? "" : "s", seconds(total),
			     buffer_text(&shares));
}
