#include "daemon/sources/waits/scheduler.h"

#include "daemon/sources/bpf/targets.h"
#include "daemon/sources/waits/wake_up.h"

BPF_EMBED(waits, "daemon/sources/waits/scheduler.bpf.o");

struct scheduler {
	struct programs targets, programs;
	struct ring_buffer *ring;
	struct buffer *out; /* while wake-ups are being taken */
};

static int take_one(void *context, void *bytes, size_t size)
{
	const struct wake_up *wake_up = bytes;

	buffer_add(((struct scheduler *)context)->out, bytes,
		   wake_up->pages ? size : sizeof *wake_up);
	return 0;
}

struct scheduler *scheduler_open(const struct live_options *options, struct error *err)
{
	struct scheduler *scheduler = xcalloc(1, sizeof *scheduler);
	struct programs *programs = &scheduler->programs;

	if (targets_open(&scheduler->targets, options, err) &&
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
	return programs_attach(&scheduler->programs, err);
}

void scheduler_stop(struct scheduler *scheduler)
{
	programs_detach(&scheduler->programs);
}

void scheduler_take_wake_ups(struct scheduler *scheduler, struct buffer *out)
{
	scheduler->out = out;
	ring_buffer__consume(scheduler->ring);
}

void scheduler_check(const struct scheduler *scheduler, struct collector *collector)
{
	uint64_t missed;

	if (programs_read_entry(&scheduler->programs, "missed_wake_ups", &missed) && missed)
		collector_warn(collector,
			       "wake-ups came too fast to follow them all, so some waits have no "
			       "waker and include the time until their thread got a CPU");
}
