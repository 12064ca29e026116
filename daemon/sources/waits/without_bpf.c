/* Nothing opens, so the other operations are never called. */
#include "daemon/sources/waits/scheduler.h"

struct scheduler *scheduler_open(struct source_host *host, struct error *err)
{
	(void)host;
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

void scheduler_take_reports(struct scheduler *scheduler, struct buffer *out)
{
	(void)scheduler, (void)out;
}

bool scheduler_missed_reports(struct scheduler *scheduler)
{
	(void)scheduler;
	return false;
}
