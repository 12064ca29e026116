#include "control/pcrecord/machine_load.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

/* Columns of /proc/stat. Those after `steal` repeat time that earlier ones hold. */
enum {
	IDLE_COLUMN = 3,
	IOWAIT_COLUMN = 4,
	STEAL_COLUMN = 7,
};

struct machine_times machine_times_now(void)
{
	AUTO_FREE char *line = file_read_line("/proc/stat");
	const int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
	struct machine_times times = { 0 };
	struct timespec own;
	char *next = line ? strchr(line, ' ') : NULL;

	if (!next || clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own))
		return times;
	for (int column = 0; column <= STEAL_COLUMN; column++) {
		/* The sums of a large machine may wrap round. Their differences stay right. */
		const uint64_t time = strtoull(next, &next, 10) * (uint64_t)tick;

		if (column == IDLE_COLUMN || column == IOWAIT_COLUMN)
			times.idle += time;
		else
			times.busy += time;
	}
	times.own = (uint64_t)(own.tv_sec * SECOND + own.tv_nsec);
	return times;
}

int64_t machine_load_percent(const struct machine_times *began, int64_t command_time)
{
	const struct machine_times now = machine_times_now();
	const int64_t busy = (int64_t)(now.busy - began->busy);
	const int64_t all = busy + (int64_t)(now.idle - began->idle);
	const int64_t others = busy - (int64_t)(now.own - began->own) - command_time;

	return all > 0 && others > 0 ? (int64_t)(100 * (double)MIN(others, all) / (double)all) : 0;
}
