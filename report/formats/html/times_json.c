/*
 * When the samples were taken, in milliseconds from the session's start. Most are instants. Waits,
 * and samples of which only the slice is known, are spans.
 *
 * If there are more than MOST_MOMENTS, time is kept in longer steps, and all the samples that one
 * count has within one step become one instant.
 */
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/sort.h"
#include "lib/config/recording.h"
#include "report/formats/html/page.h"

enum {
	MOST_MOMENTS = 2 * 1000 * 1000,
	FEWEST_STEPS = 50,
};

struct moment {
	uint64_t time; /* VECTOR_SORT_BY_KEY sorts by the first member */
	uint64_t length, weight;
	uint32_t count;
	bool counts_whole; /* in any range that it overlaps, because no finer time is known */
};

typedef VECTOR(struct moment) moment_list;

struct extent {
	uint64_t first, last;
};

uint64_t page_milliseconds(const struct page_side *side, int64_t time)
{
	return (uint64_t)(MAX(time - side->profile->tally.origin, 0) / MILLISECOND);
}

uint64_t page_milliseconds_up(const struct page_side *side, int64_t time)
{
	return page_milliseconds(side, time + MILLISECOND - 1);
}

/*
 * The time in which the target was being watched. A session also covers the setting up and taking
 * down of probes, which pcrecord's own marks leave out.
 */
static struct extent recorded_extent(const struct page_side *side)
{
	const struct tally *tally = &side->profile->tally;
	const uint64_t most = INT64_MAX / 2; /* so that two can be added */
	int64_t first = INT64_MAX, last = INT64_MIN;

	VECTOR_EACH(number, &side->profile->runs) {
		const struct run *run = &tally->runs.items[*number];
		uint64_t start, elapsed;
		const bool is_marked =
			run_property_number(run, RECORDING_STARTED_NS, most, &start) &&
			run_property_number(run, RECORDING_ELAPSED_NS, most, &elapsed);

		first = MIN(first, is_marked ? (int64_t)start : tally->start);
		last = MAX(last, is_marked ? (int64_t)(start + elapsed) : tally->end);
	}
	first = MAX(first, tally->start);
	last = MIN(last, tally->end);
	return (struct extent){ page_milliseconds(side, first < last ? first : tally->start),
				page_milliseconds_up(side, first < last ? last : tally->end) };
}

/* `counts` gives the page's count for each of `samples`. The extent grows to hold the moment. */
static void gather(const struct page_side *side, const struct profile_moment *own,
		   const struct profile_sample *samples, const uint32_t *counts,
		   moment_list *moments, struct extent *extent)
{
	const struct profile *profile = side->profile;
	const struct profile_sample *sample = &samples[own->sample];
	const uint64_t start = page_milliseconds(side, own->time);
	const bool is_spread =
		profile->tally.timed && profile_is_unsampled(profile, sample->leaf.image);
	const uint64_t end =
		own->length ? page_milliseconds_up(side, own->time + own->length) : start;

	if (counts[own->sample] == TALLY_NONE)
		return;
	if (!own->coarse) {
		extent->first = MIN(extent->first, start);
		extent->last = MAX(extent->last, MAX(end, start + 1));
	}
	VECTOR_PUSH(moments, (struct moment){
				     .time = start,
				     .length = end - start,
				     .weight = sample->weight == sample->samples ? own->samples
										 : own->period,
				     .count = counts[own->sample],
				     .counts_whole = own->coarse && !is_spread,
			     });
}

/* 1, 5, 10, 50...: each is a multiple of all those before it. */
static uint64_t next_step(uint64_t step)
{
	uint64_t leading = step;

	while (leading % 10 == 0)
		leading /= 10;
	return leading == 1 ? step * 5 : step * 2;
}

/* Merges each count's instants within each step. The moments must be in the order of time. */
static void coarsen(moment_list *moments, uint64_t step, size_t count_count)
{
	/* For each count, the position of its latest instant plus one, or 0 if it has none yet. */
	AUTO_FREE size_t *latest = xcalloc(count_count + 1, sizeof *latest);
	size_t kept = 0;

	for (size_t i = 0; i < moments->count; i++) {
		struct moment moment = moments->items[i];
		const size_t earlier = latest[moment.count];

		if (moment.length <= step) {
			moment.time -= moment.time % step;
			moment.length = 0;
			if (earlier && moments->items[earlier - 1].time == moment.time) {
				moments->items[earlier - 1].weight += moment.weight;
				continue;
			}
			latest[moment.count] = kept + 1;
		}
		moments->items[kept++] = moment;
	}
	moments->count = kept;
}

static void add_instants(const moment_list *moments, struct json *out)
{
	uint64_t time = 0;

	json_open(out, "instants", '{');
	json_open(out, "delay", '[');
	VECTOR_EACH(moment, moments)
		if (!moment->length) {
			json_count(out, NULL, moment->time - time);
			time = moment->time;
		}
	json_close(out, ']');
	json_open(out, "count", '[');
	VECTOR_EACH(moment, moments)
		if (!moment->length)
			json_count(out, NULL, moment->count);
	json_close(out, ']');
	json_open(out, "weight", '[');
	VECTOR_EACH(moment, moments)
		if (!moment->length)
			json_count(out, NULL, moment->weight);
	json_close(out, ']');
	json_close(out, '}');
}

static void add_spans(const moment_list *moments, struct json *out)
{
	json_open(out, "spans", '[');
	VECTOR_EACH(moment, moments) {
		const uint64_t values[] = { moment->time, moment->length, moment->count,
					    moment->weight, moment->counts_whole };

		if (moment->length)
			page_add_numbers(out, values, COUNT_OF(values));
	}
	json_close(out, ']');
}

void page_add_times_json(const struct page_side *side, const char *key, struct json *out)
{
	const struct profile *profile = side->profile;
	struct extent extent = recorded_extent(side);
	uint64_t step = 1;
	AUTO_VECTOR moment_list moments = { 0 };

	VECTOR_EACH(moment, &profile->moments)
		gather(side, moment, profile->samples.items, side->sample_counts, &moments,
		       &extent);
	VECTOR_EACH(moment, &profile->idle.moments)
		gather(side, moment, profile->idle.samples.items, side->idle_counts, &moments,
		       &extent);
	VECTOR_SORT_BY_KEY(&moments);
	while (moments.count > MOST_MOMENTS && step * FEWEST_STEPS < extent.last - extent.first) {
		step = next_step(step);
		coarsen(&moments, step, side->counts.count);
	}
	json_open(out, key, '{');
	json_count(out, "first", extent.first - extent.first % step);
	json_count(out, "last", extent.last);
	json_count(out, "step", step);
	add_instants(&moments, out);
	add_spans(&moments, out);
	json_close(out, '}');
}

/* With a fraction, because a rate over a short range is divided by the difference of two. */
static void add_exact_time(const struct tally *tally, const char *key, int64_t time,
			   struct json *out)
{
	buffer_printf(json_next(out, key), "%.3f", (double)(time - tally->origin) / MILLISECOND);
}

void page_add_slices_json(const struct page_side *side, const char *key, struct json *out)
{
	const struct tally *tally = &side->profile->tally;
	const struct comparison *comparison = side->page->report->comparison;
	AUTO_FREE bool *is_compared = xcalloc(tally->runs.count + 1, sizeof *is_compared);

	VECTOR_EACH(run, &comparison->sides[comparison_side_of(comparison, side->profile)].runs)
		is_compared[*run] = true;
	json_open(out, key, '[');
	VECTOR_EACH(slice, &side->profile->slices.spans) {
		if (!is_compared[slice->run])
			continue;
		json_open(out, NULL, '{');
		json_count(out, "run", slice->run);
		add_exact_time(tally, "start", MAX(slice->start, tally->start), out);
		add_exact_time(tally, "end", MIN(slice->end, tally->end), out);
		json_count(out, "timed", slice->timed);
		json_close(out, '}');
	}
	json_close(out, ']');
}
