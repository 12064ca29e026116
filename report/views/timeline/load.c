#include "report/views/timeline/load.h"

#include <sys/param.h>

#include "lib/base/clock.h"

struct timeline_load timeline_load_of(const struct timeline_interval *interval, uint32_t event)
{
	struct timeline_load load = { 0 };

	VECTOR_EACH(cell, &interval->cells) {
		if (cell->event != event)
			continue;
		load.samples += cell->samples;
		load.period += cell->period;
		load.weight += cell->weight;
		load.kernel += cell->mode == MODE_KERNEL ? cell->samples : 0;
		load.kernel_weight += cell->mode == MODE_KERNEL ? cell->weight : 0;
	}
	return load;
}

struct timeline_leader timeline_leader_of(const struct profile *profile,
					  const struct timeline_interval *interval)
{
	struct sum {
		uint32_t key;
		uint64_t weight;
	};
	AUTO(table_free) struct table sums = TABLE_OF(struct sum);
	struct timeline_leader leader = { 0 };

	VECTOR_EACH(cell, &interval->cells) {
		if (cell->event)
			continue;
		struct sum *sum = table_upsert(&sums, &cell->application, NULL);

		sum->weight += cell->weight;
		if (sum->weight > leader.weight)
			leader = (struct timeline_leader){ profile_image_path(profile, sum->key),
							   sum->weight };
	}
	return leader;
}

double timeline_trust(const struct profile *profile, const struct timeline_interval *interval)
{
	const int64_t enough =
		interval->coarse ? SECOND / 4 : MIN(profile->timeline_step, SECOND / 4);

	return MIN(timeline_seconds(interval) * SECOND / (double)enough, 1);
}

double timeline_seconds(const struct timeline_interval *interval)
{
	return (double)MAX(interval->end - interval->start, MILLISECOND) / SECOND;
}
