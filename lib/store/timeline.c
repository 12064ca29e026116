#include "lib/store/timeline.h"

#include <sys/param.h>

#include "lib/store/limits.h"

enum {
	MOST_BINS = 1 << 24
};

static void add_to_bin(struct session_timeline *timeline, const struct timeline_bin_key *key,
		       struct tally_moment part)
{
	if (!part.samples && !part.period)
		return;
	struct timeline_bin *bin = table_upsert(&timeline->bins, key, NULL);

	bin->samples += part.samples;
	bin->period += part.period;
}

static bool add_moment(struct session_timeline *timeline, struct timeline_bin_key key,
		       const struct tally_moment *moment)
{
	const int64_t step = MIN(timeline->step, SESSION_LATEST_TIME / 2);
	const int64_t past_step = ((moment->time - timeline->origin) % step + step) % step;

	if (moment->coarse) {
		key.start = moment->time;
		key.end = moment->time + moment->length;
		add_to_bin(timeline, &key, *moment);
		return true;
	}
	if (moment->length / step > MOST_BINS)
		return false;
	key.end = moment->time - past_step;
	do {
		key.start = key.end;
		key.end += step;
		add_to_bin(timeline, &key, tally_moment_within(*moment, key.start, key.end));
	} while (key.end < moment->time + moment->length);
	return true;
}

bool session_timeline_add(struct session_timeline *timeline, const struct tally *tally,
			  size_t first)
{
	for (size_t i = first; i < tally->moments.count; i++) {
		const struct tally_moment *moment = &tally->moments.items[i];
		const struct tally_count *count = table_at(&tally->counts, moment->count);
		struct timeline_bin_key key = { .count = count->key };

		if (!timeline->by_address)
			key.count.leaf =
				(struct tally_frame){ 0, count->key.leaf.image, TALLY_NONE };
		if (!add_moment(timeline, key, moment) || timeline->bins.count > MOST_BINS)
			return false;
	}
	return true;
}
