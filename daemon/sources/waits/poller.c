#include "daemon/sources/waits/poller.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/thread.h"

#define INTERVAL MILLISECOND
/* With privilege the kernel samples the short waits, and only the long ones must not be missed. */
#define PRIVILEGED_INTERVAL (5 * MILLISECOND)
#define LONGEST_PAUSE (100 * MILLISECOND)

enum {
	THREADS_PER_ROUND = 16,
	PAUSE_PER_WORK = 30,
	WORTH_A_READ = 1 << 20,
	LARGEST_BACKLOG = 16 << 20,
};

/* The lock is released while procfs is read. */
static void poll_thread(struct poller *poller, struct polled_thread *thread, bool asked)
{
	struct snapshot snapshot = { .pid = thread->pid, .tid = thread->key };

	pthread_mutex_unlock(&poller->lock);
	const uint64_t activity = asked ? 0 : snapshot_activity(thread->pid, thread->key);
	const bool wanted = !activity || (activity != thread->taken &&
					  (!thread->only_if_still || activity == thread->seen));

	if (wanted)
		snapshot_take(&snapshot,
			      (uint32_t)poller->host->options->setup->stack_size
				      ?: LARGEST_STACK_COPY,
			      poller->privileged);
	pthread_mutex_lock(&poller->lock);
	thread->seen = activity;
	if (!wanted || snapshot.result == SNAPSHOT_RUNNABLE)
		return;
	thread->taken = activity;
	VECTOR_PUSH(&poller->taken, snapshot);
	poller->taken_bytes += sizeof snapshot + snapshot.stack.size;
	if (poller->taken_bytes > WORTH_A_READ)
		poller->host->wake(poller->host);
}

static void poll_watched(struct poller *poller)
{
	for (uint32_t i = 0; i < MIN(poller->watched.count, THREADS_PER_ROUND); i++) {
		poller->next = (poller->next + 1) % poller->watched.count;
		struct polled_thread thread =
			*(struct polled_thread *)table_at(&poller->watched, poller->next);

		poll_thread(poller, &thread, false);
		struct polled_thread *watched = table_find(&poller->watched, &thread.key);

		if (watched) {
			watched->seen = thread.seen;
			watched->taken = thread.taken;
		}
	}
}

static void *keep_polling(void *argument)
{
	struct poller *poller = argument;
	const int64_t interval = poller->privileged ? PRIVILEGED_INTERVAL : INTERVAL;
	unsigned seed = (unsigned)clock_monotonic();
	HOLD(&poller->lock);

	while (!poller->ending) {
		const bool has_room = poller->taken_bytes < LARGEST_BACKLOG;

		if (has_room && poller->asked.count) {
			struct polled_thread thread = poller->asked.items[--poller->asked.count];

			poll_thread(poller, &thread, true);
		} else if (has_room && poller->watched.count) {
			const int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);

			poll_watched(poller);
			const int64_t work = clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
			const int64_t pause =
				MIN(MAX(work * PAUSE_PER_WORK, interval), LONGEST_PAUSE);

			thread_wait_until(&poller->wake_up, &poller->lock,
					  clock_monotonic() + pause / 2 + rand_r(&seed) % pause);
		} else {
			pthread_cond_wait(&poller->wake_up, &poller->lock);
		}
	}
	return NULL;
}

bool poller_start(struct poller *poller, struct source_host *host, bool privileged,
		  struct error *err)
{
	*poller = (struct poller){ .host = host,
				   .privileged = privileged,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .wake_up = PTHREAD_COND_INITIALIZER,
				   .watched = TABLE_OF(struct polled_thread) };
	poller->has_thread = thread_start(&poller->thread, keep_polling, poller, err);
	return poller->has_thread;
}

void poller_free(struct poller *poller)
{
	if (poller->has_thread) {
		pthread_mutex_lock(&poller->lock);
		poller->ending = true;
		pthread_cond_signal(&poller->wake_up);
		pthread_mutex_unlock(&poller->lock);
		pthread_join(poller->thread, NULL);
	}
	VECTOR_EACH(snapshot, &poller->taken)
		snapshot_free(snapshot);
	VECTOR_FREE(&poller->taken);
	VECTOR_FREE(&poller->asked);
	table_free(&poller->watched);
	*poller = (struct poller){ 0 };
}

void poller_ask(struct poller *poller, uint32_t pid, uint32_t tid)
{
	HOLD(&poller->lock);

	VECTOR_PUSH(&poller->asked, { .key = tid, .pid = pid });
	pthread_cond_signal(&poller->wake_up);
}

void poller_watch(struct poller *poller, uint32_t pid, uint32_t tid, bool only_if_still)
{
	HOLD(&poller->lock);
	struct polled_thread *thread = table_upsert(&poller->watched, &tid, NULL);

	thread->pid = pid;
	thread->only_if_still = only_if_still;
	if (poller->watched.count == 1)
		pthread_cond_signal(&poller->wake_up);
}

void poller_forget(struct poller *poller, uint32_t tid)
{
	HOLD(&poller->lock);

	table_remove(&poller->watched, &tid);
}

void poller_take(struct poller *poller, snapshot_list *snapshots)
{
	HOLD(&poller->lock);

	VECTOR_EACH(snapshot, &poller->taken)
		VECTOR_PUSH(snapshots, *snapshot);
	if (poller->taken_bytes >= LARGEST_BACKLOG)
		pthread_cond_signal(&poller->wake_up);
	poller->taken.count = poller->taken_bytes = 0;
}
