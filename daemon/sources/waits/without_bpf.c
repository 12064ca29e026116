/* Nothing opens, so the other operations are never called. */
#include "daemon/sources/waits/scheduler.h"

struct scheduler *scheduler_open(const struct live_options *options, struct error *err)
{
	(void)options;
	fail(err, "pcprof was built without BPF");
	return NULL;
}

void scheduler_close(struct scheduler *scheduler)
{
	(void)scheduler;
}

int scheduler_wait_filter(const struct scheduler *scheduler)
{
	(void)scheduler;
	return 0;
}

bool scheduler_start(struct scheduler *scheduler, struct error *err)
{
	(void)scheduler, (void)err;
	return true;
}

void scheduler_stop(struct scheduler *scheduler)
{
	(void)scheduler;
}

void scheduler_take_wake_ups(struct scheduler *scheduler, struct buffer *out)
{
	(void)scheduler, (void)out;
}

void scheduler_check(const struct scheduler *scheduler, struct collector *collector)
{
	(void)scheduler, (void)collector;
}
