#include "daemon/sources/perf/drain.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/thread.h"

enum {
	LARGEST_BACKLOG = 64 << 20,
	/* The worker is woken early only for this much, since each waking finds its caches cold. */
	BATCH_BYTES = 2 << 20,
};

static void empty_rings(struct drain *drain, bool at_any_cost)
{
	const size_t backlog = drain->block_bytes + drain->ordered_bytes;
	const int64_t now = clock_monotonic();

	if (backlog > LARGEST_BACKLOG && !at_any_cost)
		return;
	VECTOR_EACH(cpu, &drain->sampler->cpus) {
		struct buffer block = { 0 };

		if (drain->sampler->plan.stack_copy)
			ring_take_trimmed(&cpu->ring, &drain->sampler->decoder,
					  backlog > LARGEST_BACKLOG / 2 ? sizeof(uint64_t)
									: SIZE_MAX,
					  &block);
		else
			ring_take(&cpu->ring, &block);
		if (block.size)
			VECTOR_PUSH(&drain->blocks, block);
		drain->block_bytes += block.size;
	}
	drain->drained_at = now;
}

static void *keep_draining(void *argument)
{
	struct drain *drain = argument;

	/*
	 * This thread must keep up even on a busy machine. Without privilege the call fails, which
	 * is harmless.
	 */
	setpriority(PRIO_PROCESS, (id_t)gettid(), URGENT_NICENESS);
	for (bool ending = false; !ending;) {
		struct epoll_event ready[16];

		epoll_wait(drain->sampler->epoll_fd, ready, COUNT_OF(ready), -1);
		pthread_mutex_lock(&drain->lock);
		empty_rings(drain, false);
		const bool is_due = drain->block_bytes >= BATCH_BYTES;

		ending = drain->ending;
		pthread_mutex_unlock(&drain->lock);
		if (is_due)
			drain->host->wake(drain->host);
	}
	return NULL;
}

bool drain_start(struct drain *drain, struct sampler *sampler, struct source_host *host,
		 struct error *err)
{
	*drain = (struct drain){ .sampler = sampler,
				 .host = host,
				 .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				 .lock = PTHREAD_MUTEX_INITIALIZER };
	if (drain->wake_fd < 0 || epoll_ctl(sampler->epoll_fd, EPOLL_CTL_ADD, drain->wake_fd,
					    &(struct epoll_event){ .events = EPOLLIN }))
		return fail_errno(err, "cannot create an event descriptor");
	drain->has_thread = thread_start(&drain->thread, keep_draining, drain, err);
	return drain->has_thread;
}

static void end_thread(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	drain->ending = true;
	pthread_mutex_unlock(&drain->lock);
	eventfd_write(drain->wake_fd, 1);
	pthread_join(drain->thread, NULL);
}

void drain_free(struct drain *drain)
{
	if (!drain->sampler)
		return;
	if (drain->has_thread)
		end_thread(drain);
	VECTOR_EACH(block, &drain->blocks)
		buffer_free(block);
	VECTOR_FREE(&drain->blocks);
	file_close(&drain->wake_fd);
}

void drain_now(struct drain *drain)
{
	HOLD(&drain->lock);

	empty_rings(drain, true);
}

int64_t drain_take(struct drain *drain, struct order *order, int64_t *latest)
{
	pthread_mutex_lock(&drain->lock);
	AUTO_VECTOR block_list blocks = drain->blocks;
	const int64_t drained_at = drain->drained_at;

	drain->blocks = (block_list){ 0 };
	drain->ordered_bytes += drain->block_bytes;
	drain->block_bytes = 0;
	pthread_mutex_unlock(&drain->lock);
	VECTOR_EACH(block, &blocks) {
		const int64_t newest =
			order_add(order, cursor_over(block->bytes, block->size), block->bytes);

		*latest = MAX(*latest, newest);
	}
	return drained_at;
}

void drain_note_queue(struct drain *drain, const struct order *order)
{
	HOLD(&drain->lock);

	drain->ordered_bytes = order_queued_bytes(order);
}

bool drain_follow_cpus(struct drain *drain, struct error *err)
{
	HOLD(&drain->lock);

	empty_rings(drain, true);
	return sampler_follow_cpus(drain->sampler, err);
}
