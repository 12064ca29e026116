/*
 * A timeline is put together from pieces. Where a slice has times, each step that it covers is a
 * piece, even one in which nothing ran, and becomes an interval. A slice without times cannot be
 * split, so it is one coarse piece, and an interval is a run of those.
 */
#include "report/profile/load/timeline.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "report/profile/time_text.h"

enum {
	MOST_PIECES = 1000000
};

struct span {
	int64_t start, end;
};

struct piece {
	struct span key;     /* as the store's bins have it */
	struct span covered; /* the part of it that was recorded and asked for */
	uint32_t interval;
	bool coarse;
};

struct summed_cell {
	struct summed_cell_key {
		struct span span;
		uint32_t application, owner, event, mode;
	} key;
	uint64_t samples, period, weight;
};

struct builder {
	const struct selection *selection;
	struct profile *profile;
	const struct session_timeline *steps;
	struct table pieces;
	struct table bins;  /* summed cells, by the span of the store's bin */
	struct table cells; /* the same, by interval: `span.start` is its number */
};

static void builder_free(struct builder *builder)
{
	table_free(&builder->pieces);
	table_free(&builder->bins);
	table_free(&builder->cells);
}

static struct span span_asked_for(const struct spec *spec, const struct tally *tally,
				  const struct session_slice *slice)
{
	if (!slice->timed)
		return (struct span){ slice->start, slice->end };
	return (struct span){
		MAX(slice->start, session_time_resolve(spec->since, tally->origin, INT64_MIN)),
		MIN(slice->end, session_time_resolve(spec->until, tally->origin, INT64_MAX)),
	};
}

static int compare_slices(const void *a, const void *b)
{
	return COMPARE(((const struct session_slice *)a)->start,
		       ((const struct session_slice *)b)->start);
}

/* Stretches with no slice take no rows, so the step follows from the time that slices cover. */
int64_t timeline_choose_step(const struct profile_request *request, const struct tally *tally,
			     slice_span_list *slices)
{
	static const int32_t round_milliseconds[] = { 10, 20, 50, 100, 200, 500 };
	static const int32_t round_seconds[] = { 1,    2,    5,     10,    15,    30,
						 60,   120,  300,   600,   900,   1800,
						 3600, 7200, 10800, 21600, 43200, 86400 };
	int64_t covered = 0, reached = 0;

	VECTOR_SORT(slices, compare_slices);
	VECTOR_EACH(slice, slices) {
		const struct span span = span_asked_for(request->spec, tally, slice);

		covered += MAX(0, span.end - MAX(span.start, reached));
		reached = MAX(reached, span.end);
	}
	const int64_t least = covered / request->timeline_intervals;

	for (size_t i = 0; i < COUNT_OF(round_milliseconds); i++)
		if (round_milliseconds[i] * MILLISECOND >= least)
			return round_milliseconds[i] * MILLISECOND;
	for (size_t i = 0; i < COUNT_OF(round_seconds); i++)
		if (round_seconds[i] * SECOND >= least)
			return round_seconds[i] * SECOND;
	return least / SECOND * SECOND;
}

static struct span step_at(const struct session_timeline *steps, int64_t time)
{
	const int64_t past = ((time - steps->origin) % steps->step + steps->step) % steps->step;

	return (struct span){ time - past, time - past + steps->step };
}

static void add_piece(struct builder *builder, struct span key, struct span covered, bool coarse)
{
	bool added;
	struct piece *piece = table_upsert(&builder->pieces, &key, &added);

	piece->covered.start = added ? covered.start : MIN(piece->covered.start, covered.start);
	piece->covered.end = MAX(piece->covered.end, covered.end);
	piece->coarse |= coarse;
}

static bool add_slice(struct builder *builder, const struct session_slice *slice)
{
	const struct profile *profile = builder->profile;
	const struct span span = span_asked_for(profile->request.spec, &profile->tally, slice);

	if (!slice->timed) {
		add_piece(builder, span, span, true);
		return true;
	}
	for (int64_t time = span.start; time < span.end;) {
		const struct span step = step_at(builder->steps, time);

		if (builder->pieces.count >= MOST_PIECES)
			return false;
		add_piece(builder, step, (struct span){ time, MIN(step.end, span.end) }, false);
		time = step.end;
	}
	return true;
}

static void add_to_cell(struct table *cells, const struct summed_cell *more)
{
	struct summed_cell *cell = table_upsert(cells, &more->key, NULL);

	cell->samples += more->samples;
	cell->period += more->period;
	cell->weight += more->weight;
}

static void select_bin(struct builder *builder, const struct timeline_bin *bin)
{
	const struct tally_count count = { bin->key.count, bin->samples, bin->period };
	const struct span span = { bin->key.start, bin->key.end };
	const struct span step = step_at(builder->steps, span.start);
	const uint32_t *owners = builder->profile->task_owners;
	struct profile_sample sample;

	if (!selection_take(builder->selection, &count, builder->steps->by_address, &sample))
		return;
	add_to_cell(&builder->bins, &(struct summed_cell){ { span, sample.application,
							     owners ? owners[sample.task] : 0,
							     sample.event, sample.mode },
							   sample.samples,
							   sample.period,
							   sample.weight });
	/* A wait can begin before any slice does. */
	if (step.start == span.start && step.end == span.end &&
	    !table_find(&builder->pieces, &span))
		add_piece(builder, span, span, false);
}

static int compare_pieces(const void *a, const void *b)
{
	const struct piece *first = *(struct piece *const *)a, *second = *(struct piece *const *)b;

	return COMPARE(first->covered.start, second->covered.start)
		       ?: COMPARE(second->covered.end, first->covered.end);
}

/*
 * Whether a piece joins the interval before it. Coarse pieces join if they start within `length` of
 * the first, which is the step or the longest of them. There is some slack, because slices do not
 * start at exact times. A piece with fine times joins only a coarse one that overlaps it, as that
 * of another host may.
 */
static bool joins(const struct timeline_interval *interval, int64_t length,
		  const struct piece *piece)
{
	const int64_t own = MAX(piece->covered.end - piece->covered.start, 1);

	if (!interval->coarse && !piece->coarse)
		return false;
	if (!interval->coarse || !piece->coarse)
		length = interval->end - interval->start;
	return piece->covered.start - interval->start < length - MIN(own, length) / 4;
}

static void lay_out_intervals(struct builder *builder)
{
	struct profile *profile = builder->profile;
	const int64_t step = builder->steps->step;
	/* Unless told otherwise, short slices are shown as they were stored. */
	const int64_t least = profile->request.timeline_step || step > SECOND ? step : 0;
	AUTO_VECTOR VECTOR(struct piece *) order = { 0 };
	struct timeline_interval *last = NULL;
	int64_t length = 0;

	TABLE_EACH(struct piece, piece, &builder->pieces)
		VECTOR_PUSH(&order, piece);
	VECTOR_SORT(&order, compare_pieces);
	VECTOR_EACH(entry, &order) {
		struct piece *piece = *entry;

		if (!last || !joins(last, length, piece)) {
			if (last)
				last->end = MIN(last->end, piece->covered.start);
			VECTOR_PUSH(&profile->timeline,
				    (struct timeline_interval){ .start = piece->covered.start });
			last = &profile->timeline.items[profile->timeline.count - 1];
			length = least;
		}
		length = MAX(length, MAX(piece->covered.end - piece->covered.start, 1));
		last->end = MAX(last->end, piece->covered.end);
		last->coarse |= piece->coarse;
		piece->interval = (uint32_t)profile->timeline.count - 1;
	}
}

/* The last one that starts no later than `time`, or else the first. */
static size_t find_interval(const struct profile *profile, int64_t time)
{
	size_t low = 0, high = profile->timeline.count;

	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		*(profile->timeline.items[middle].start <= time ? &low : &high) = middle;
	}
	return low;
}

/*
 * Spreads a count evenly over its slice. This is for what has no time of its own in a slice that
 * has times, such as unsampled time.
 */
static void spread(struct builder *builder, const struct summed_cell *bin)
{
	const struct profile *profile = builder->profile;
	const struct span span = bin->key.span;
	const struct tally_moment whole = { .time = span.start,
					    .length = span.end - span.start,
					    .samples = bin->samples,
					    .period = bin->period };
	int64_t from = span.start;

	for (size_t i = find_interval(profile, span.start); from <= span.end; i++) {
		const int64_t to = i + 1 < profile->timeline.count
					   ? profile->timeline.items[i + 1].start
					   : INT64_MAX;
		const struct tally_moment part = tally_moment_within(whole, from, to);
		struct summed_cell cell = { bin->key, part.samples, part.period,
					    bin->weight == bin->samples ? part.samples
									: part.period };

		cell.key.span = (struct span){ .start = (int64_t)i };
		if (part.samples || part.period)
			add_to_cell(&builder->cells, &cell);
		from = to;
	}
}

static void fill_intervals(struct builder *builder)
{
	struct profile *profile = builder->profile;
	uint64_t untimed = 0;

	TABLE_EACH(struct summed_cell, bin, &builder->bins) {
		const struct piece *piece = table_find(&builder->pieces, &bin->key.span);

		if (piece) {
			bin->key.span = (struct span){ .start = piece->interval };
			add_to_cell(&builder->cells, bin);
		} else if (profile->timeline.count) {
			untimed += bin->samples;
			spread(builder, bin);
		}
	}
	TABLE_EACH(const struct summed_cell, cell, &builder->cells)
		VECTOR_PUSH(&profile->timeline.items[cell->key.span.start].cells,
			    (struct timeline_cell){ cell->key.application, cell->key.owner,
						    (uint16_t)cell->key.event,
						    (uint16_t)cell->key.mode, cell->samples,
						    cell->period, cell->weight });
	if (untimed)
		profile_fact(profile,
			     "Samples with no time of their own (%ju) are spread evenly over the "
			     "second that holds them.",
			     (uintmax_t)untimed);
}

static void warn_of_longer_steps(const struct builder *builder, const slice_span_list *slices)
{
	struct profile *profile = builder->profile;
	const int64_t asked = profile->request.timeline_step;
	const struct session_slice *longest = NULL;
	bool any_timed = false;

	VECTOR_EACH(slice, slices) {
		if (!builder->selection->runs[slice->run].wanted)
			continue;
		any_timed |= slice->timed;
		if (!slice->timed &&
		    (!longest || slice->end - slice->start > longest->end - longest->start))
			longest = slice;
	}
	if (!asked || !longest || longest->end - longest->start <= asked + asked / 4)
		return;
	profile_warn(profile, "%s has steps of up to %s, and not of %s: %s",
		     any_timed ? "part of this timeline" : "this timeline",
		     duration_text(longest->end - longest->start).text, step_text(asked).text,
		     run_missing_details(&profile->tally.runs.items[longest->run])
			     ?: "finer times were given up as the data aged, or to save space");
}

bool timeline_build(const struct selection *selection, const struct session_timeline *steps,
		    const slice_span_list *slices, struct error *err)
{
	AUTO(builder_free)
	struct builder builder = { .selection = selection,
				   .profile = selection->profile,
				   .steps = steps,
				   .pieces = TABLE_OF(struct piece),
				   .bins = TABLE_OF(struct summed_cell),
				   .cells = TABLE_OF(struct summed_cell) };

	VECTOR_EACH(slice, slices)
		if (selection->runs[slice->run].wanted && !add_slice(&builder, slice))
			return fail(err,
				    "a timeline has at most %d steps: choose a longer step, or "
				    "select less time with since: and until:",
				    MOST_PIECES);
	TABLE_EACH(const struct timeline_bin, bin, &steps->bins)
		select_bin(&builder, bin);
	builder.profile->timeline_step = steps->step;
	lay_out_intervals(&builder);
	fill_intervals(&builder);
	warn_of_longer_steps(&builder, slices);
	return true;
}
