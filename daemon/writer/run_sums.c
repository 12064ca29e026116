#include "daemon/writer/run_sums.h"

#include <inttypes.h>

#include "lib/base/memory.h"
#include "lib/store/lock_properties.h"

static const char *const keys[RUN_SUM_COUNT] = { LOCK_PROPERTY_ACTIVE_NS,
						 LOCK_PROPERTY_ACQUISITIONS_NS,
						 LOCK_PROPERTY_LOST };

static void leave_out_gone(const struct run_sums *sums, struct run *run)
{
	for (size_t i = 0; i < RUN_SUM_COUNT; i++) {
		if (!sums->gone[i])
			continue;
		AUTO_FREE char *rest = xasprintf("%" PRIu64, sums->latest[i] - sums->gone[i]);

		run_set_property(run, keys[i], rest);
	}
}

void run_sums_update(struct run_sums *sums, struct run *run)
{
	for (size_t i = 0; i < RUN_SUM_COUNT; i++)
		sums->latest[i] = strtoull(run_property(run, keys[i]) ?: "0", NULL, 10);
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
