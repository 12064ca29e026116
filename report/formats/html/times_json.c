/*
 * When the samples were taken, in milliseconds from the session's start. Most are instants. Waits,
 * and samples of which only the slice is known, are spans.
 *
 * Past MOST_MOMENTS, the step grows, and what one count has within one step becomes one instant.
 */
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/sort.h"
#include "report/formats/html/page.h"

enum {
	MOST_MOMENTS = 2 * 1000 * 1000,
	FEWEST_STEPS = 50,
};

struct moment {
	uint64_t time; /* first, to sort by */
	uint64_t length, weight;
	uint32_t count;
	uint32_t whole; /* it counts whole in any range that it overlaps */
};

typedef VECTOR(struct moment) moment_list;

/* `counts` gives the page's count for each of `samples`. */
static void gather(const struct page *page, const struct profile_moment *own,
		   const struct profile_sample *samples, const uint32_t *counts,
		   moment_list *moments)
{
	const struct profile *profile = page->after.profile;
	const struct profile_sample *sample = &samples[own->sample];
	const uint64_t start = page_milliseconds(page, own->time);
	const bool is_spread =
		profile->tally.timed && profile_is_unsampled(profile, sample->leaf.image);
	const uint64_t end =
		own->length ? page_milliseconds_up(page, own->time + own->length) : start;

	VECTOR_PUSH(moments, (struct moment){
				     .time = start,
				     .length = end - start,
				     .weight = sample->weight == sample->samples ? own->samples
										 : own->period,
				     .count = counts[own->sample],
				     .whole = own->coarse && !is_spread,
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

/* The moments are in the order of time, before and afterwards. */
static void coarsen(moment_list *moments, uint64_t step, size_t count_count)
{
	AUTO_FREE size_t *latest = xcalloc(count_count + 1, sizeof *latest); /* plus one */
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
					    moment->weight, moment->whole };

		if (moment->length)
			page_add_numbers(out, values, COUNT_OF(values));
	}
	json_close(out, ']');
}

void page_add_times_json(const struct page *page, const char *key, struct json *out)
{
	const struct page_side *side = &page->after;
	const struct profile *profile = side->profile;
	const uint64_t first = page_milliseconds(page, profile->tally.start);
	uint64_t last = page_milliseconds_up(page, profile->tally.end), step = 1;
	AUTO_VECTOR moment_list moments = { 0 };

	VECTOR_EACH(moment, &profile->moments)
		gather(page, moment, profile->samples.items, side->sample_counts, &moments);
	VECTOR_EACH(moment, &profile->idle.moments)
		gather(page, moment, profile->idle.samples.items, side->idle_counts, &moments);
	VECTOR_SORT_BY_KEY(&moments);
	VECTOR_EACH(moment, &moments)
		last = MAX(last, moment->time + MAX(moment->length, 1));
	while (moments.count > MOST_MOMENTS && step * FEWEST_STEPS < last - first) {
		step = next_step(step);
		coarsen(&moments, step, side->counts.count);
	}
	json_open(out, key, '{');
	json_count(out, "first", moments.count ? MIN(first, moments.items[0].time) : first);
	json_count(out, "last", last);
	json_count(out, "step", step);
	add_instants(&moments, out);
	add_spans(&moments, out);
	json_close(out, '}');
}
