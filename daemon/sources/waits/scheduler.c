#include "daemon/sources/waits/scheduler.h"

#include <sys/resource.h>
#include <unistd.h>

#include "daemon/sources/bpf/targets.h"
#include "daemon/sources/perf/drain.h"
#include "daemon/sources/waits/wake_up.h"
#include "lib/base/clock.h"
#include "lib/base/thread.h"

BPF_EMBED(waits, "daemon/sources/waits/scheduler.bpf.o");

/* At a million switches a second, the ring is full after twice this time. */
#define DRAIN_INTERVAL (50 * MILLISECOND)

enum {
	WORTH_A_READ = 1 << 20,
	LARGEST_BACKLOG = 32 << 20,
};

struct scheduler {
	struct source_host *host;
	struct programs targets, programs;
	uint64_t missed;
	/* It only empties the ring, so that the ring never waits for unwinding or the store. */
	pthread_t thread;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t stopped;
	bool is_running;
	struct ring_buffer *ring;
	struct buffer backlog;
};

static int take_one(void *context, void *bytes, size_t size)
{
	const struct wake_up *wake_up = bytes;

	buffer_add(&((struct scheduler *)context)->backlog, bytes,
		   wake_up->pages ? size : sizeof *wake_up);
	return 0;
}

static void *keep_draining(void *argument)
{
	struct scheduler *scheduler = argument;
	HOLD(&scheduler->lock);

	setpriority(PRIO_PROCESS, (id_t)gettid(), URGENT_NICENESS);
	while (scheduler->is_running) {
		if (scheduler->backlog.size < LARGEST_BACKLOG)
			ring_buffer__consume(scheduler->ring);
		if (scheduler->backlog.size > WORTH_A_READ)
			scheduler->host->wake(scheduler->host);
		thread_wait_until(&scheduler->stopped, &scheduler->lock,
				  clock_monotonic() + DRAIN_INTERVAL);
	}
	return NULL;
}

struct scheduler *scheduler_open(struct source_host *host, struct error *err)
{
	struct scheduler *scheduler = xcalloc(1, sizeof *scheduler);
	struct programs *programs = &scheduler->programs;

	*scheduler = (struct scheduler){ .host = host,
					 .lock = PTHREAD_MUTEX_INITIALIZER,
					 .stopped = PTHREAD_COND_INITIALIZER };
	if (targets_open(&scheduler->targets, host->options, err) &&
	    programs_open(programs, &waits, "", err) &&
	    programs_share_maps(programs, &scheduler->targets, err) &&
	    programs_load(programs, err)) {
		scheduler->ring = ring_buffer__new(programs_map_fd(programs, "wake_ups"), take_one,
						   scheduler, NULL);
		if (scheduler->ring)
			return scheduler;
		fail_errno(err, "cannot map the ring of wake-ups");
	}
	scheduler_close(scheduler);
	return NULL;
}

void scheduler_close(struct scheduler *scheduler)
{
	if (!scheduler)
		return;
	scheduler_stop(scheduler);
	buffer_free(&scheduler->backlog);
	ring_buffer__free(scheduler->ring);
	programs_close(&scheduler->programs);
	programs_close(&scheduler->targets);
	free(scheduler);
}

int scheduler_wait_filter(const struct scheduler *scheduler)
{
	return bpf_program__fd(
		bpf_object__find_program_by_name(scheduler->programs.object, "pick_wait"));
}

bool scheduler_start(struct scheduler *scheduler, struct error *err)
{
	HOLD(&scheduler->lock);

	scheduler->is_running = programs_attach(&scheduler->programs, err) &&
				thread_start(&scheduler->thread, keep_draining, scheduler, err);
	return scheduler->is_running;
}

void scheduler_stop(struct scheduler *scheduler)
{
	programs_detach(&scheduler->programs);
	if (!scheduler->is_running)
		return;
	pthread_mutex_lock(&scheduler->lock);
	scheduler->is_running = false;
	pthread_cond_signal(&scheduler->stopped);
	pthread_mutex_unlock(&scheduler->lock);
	pthread_join(scheduler->thread, NULL);
}

void scheduler_take_reports(struct scheduler *scheduler, struct buffer *out)
{
	HOLD(&scheduler->lock);

	ring_buffer__consume(scheduler->ring);
	buffer_add(out, scheduler->backlog.bytes, scheduler->backlog.size);
	scheduler->backlog.size = 0;
}

bool scheduler_missed_reports(struct scheduler *scheduler)
{
	const uint64_t before = scheduler->missed;

	return programs_read_entry(&scheduler->programs, "missed_reports", &scheduler->missed) &&
	       scheduler->missed != before;
}
