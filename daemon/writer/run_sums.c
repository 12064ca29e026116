#include "daemon/writer/run_sums.h"

#include <string.h>

static void leave_out_gone(const struct run_sums *sums, struct run *run)
{
	for (enum run_sum sum = 0; sum < RUN_SUMS; sum++)
		if (sums->gone[sum])
			run_set_sum(run, sum, sums->latest[sum] - sums->gone[sum]);
}

void run_sums_update(struct run_sums *sums, struct run *run)
{
	for (enum run_sum sum = 0; sum < RUN_SUMS; sum++)
		sums->latest[sum] = run_get_sum(run, sum);
	leave_out_gone(sums, run);
}

void run_sums_note_stored(struct run_sums *sums)
{
	memcpy(sums->stored, sums->latest, sizeof sums->stored);
}

void run_sums_restart(struct run_sums *sums, struct run *run)
{
	memcpy(sums->gone, sums->stored, sizeof sums->gone);
	leave_out_gone(sums, run);
}
