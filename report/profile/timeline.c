#include "report/profile/timeline.h"

#include <sys/param.h>

#include "lib/base/clock.h"

struct summed_cell {
	struct summed_cell_key {
		uint32_t application;
		uint16_t event, mode;
	} key;
	uint64_t samples, period, weight;
};

static void add_count(struct table *counts, const struct tally_count *count)
{
	struct tally_count *sum = table_upsert(counts, &count->key, NULL);

	sum->samples += count->samples;
	sum->period += count->period;
}

void history_init(struct history *history, bool by_address)
{
	*history = (struct history){ .counts = TABLE_OF(struct tally_count),
				     .by_address = by_address };
}

void history_add(struct history *history, struct tally *tally, const struct session_slice *slice)
{
	AUTO(table_free) struct table moments = TABLE_OF(struct tally_count);

	TABLE_EACH(struct tally_count, count, &tally->counts) {
		struct tally_count moment = *count;

		add_count(&history->counts, count);
		moment.key.leaf.caller = TALLY_NONE;
		if (!history->by_address)
			moment.key.leaf.offset = 0;
		add_count(&moments, &moment);
	}
	table_clear(&tally->counts);
	VECTOR_PUSH(&history->slices,
		    (struct history_slice){ *slice, history->moments.count, moments.count });
	TABLE_EACH(struct tally_count, moment, &moments)
		VECTOR_PUSH(&history->moments, *moment);
}

void history_end(struct history *history, struct tally *tally)
{
	const struct table emptied = tally->counts;

	tally->counts = history->counts;
	history->counts = emptied;
}

void history_free(struct history *history)
{
	table_free(&history->counts);
	VECTOR_FREE(&history->slices);
	VECTOR_FREE(&history->moments);
}

static int compare_starts(const void *a, const void *b)
{
	const struct session_slice *first = a, *second = b;

	return COMPARE(first->start, second->start) ?: COMPARE(second->end, first->end);
}

/* Idle stretches take no rows, so the step follows from the time that slices cover. */
static int64_t choose_step(const struct history *history, const struct profile_request *request)
{
	static const int32_t round_seconds[] = { 1,    2,    5,     10,    15,    30,
						 60,   120,  300,   600,   900,   1800,
						 3600, 7200, 10800, 21600, 43200, 86400 };
	int64_t covered = 0, reached = 0;

	if (request->timeline_step || !request->timeline_intervals)
		return request->timeline_step;
	VECTOR_EACH(entry, &history->slices) {
		covered += MAX(0, entry->slice.end - MAX(entry->slice.start, reached));
		reached = MAX(reached, entry->slice.end);
	}
	const int64_t least = covered / request->timeline_intervals;

	for (size_t i = 0; i < COUNT_OF(round_seconds); i++)
		if (round_seconds[i] * SECOND >= least)
			return i ? round_seconds[i] * SECOND : 0;
	return least;
}

static void close_interval(struct profile *profile, struct timeline_interval interval,
			   struct table *cells)
{
	TABLE_EACH(const struct summed_cell, cell, cells)
		VECTOR_PUSH(&interval.cells,
			    (struct timeline_cell){ cell->key.application, cell->key.event,
						    cell->key.mode, cell->samples, cell->period,
						    cell->weight });
	table_clear(cells);
	VECTOR_PUSH(&profile->timeline, interval);
}

static void add_slice(const struct history *history, const struct history_slice *entry,
		      const struct selection *selection, struct table *cells)
{
	for (size_t i = entry->first; i < entry->first + entry->count; i++) {
		struct profile_sample sample;

		if (!selection_take(selection, &history->moments.items[i], history->by_address,
				    &sample))
			continue;
		const struct summed_cell_key key = { sample.application, sample.event,
						     sample.mode };
		struct summed_cell *cell = table_upsert(cells, &key, NULL);

		cell->samples += sample.samples;
		cell->period += sample.period;
		cell->weight += sample.weight;
	}
}

/*
 * A slice cannot be split, so an interval is a run of whole slices: those that start within a step
 * of the first, or within its length if that is more. Slices jitter, hence the slack. Those of
 * several hosts overlap, and the next interval then cuts this one short.
 */
void timeline_build(struct history *history, const struct selection *selection)
{
	AUTO(table_free) struct table cells = TABLE_OF(struct summed_cell);
	struct profile *profile = selection->profile;
	struct timeline_interval interval = { 0 };
	int64_t length = 0;

	VECTOR_SORT(&history->slices, compare_starts);
	const int64_t step = choose_step(history, &profile->request);

	VECTOR_EACH(entry, &history->slices) {
		const struct session_slice *slice = &entry->slice;
		const int64_t own = MAX(slice->end - slice->start, 1);

		if (!selection->runs[slice->run].wanted)
			continue;
		if (length && slice->start - interval.start >= length - MIN(own, length) / 4) {
			interval.end = MIN(interval.end, slice->start);
			close_interval(profile, interval, &cells);
			length = 0;
		}
		if (!length) {
			interval = (struct timeline_interval){ .start = slice->start };
			length = step;
		}
		length = MAX(length, own);
		interval.end = MAX(interval.end, slice->end);
		add_slice(history, entry, selection, &cells);
	}
	if (length)
		close_interval(profile, interval, &cells);
}
