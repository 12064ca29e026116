#include "report/views/timeline/lanes.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "report/profile/escape.h"
#include "report/profile/time_text.h"
#include "report/table/owner_columns.h"
#include "report/views/timeline/load.h"
#include "report/views/timeline/timeline.h"

enum {
	USUAL_LANES = 16,
	LEVELS = 8,
	LABEL_WIDTH = 24,
	BLOCK_COLUMNS = 80,
	RULER_COLUMNS = 10,
};

struct lane {
	const struct owner *owner; /* NULL for the lane of all the others */
	uint32_t number;           /* the owner's */
	uint64_t samples, weight;  /* of the first event */
};

/* The busiest owners, in order, and then one lane for the rest. */
struct lanes {
	const struct profile *profile;
	VECTOR(struct lane) all;
	uint32_t *of_owner;
};

static void lanes_free(struct lanes *lanes)
{
	VECTOR_FREE(&lanes->all);
	free(lanes->of_owner);
}

static int compare_lanes(const void *a, const void *b)
{
	const struct lane *first = a, *second = b;

	return COMPARE(second->weight, first->weight) ?: owner_compare(first->owner, second->owner);
}

/* `most` applies unless --top or -t says how many. */
static struct lanes choose_lanes(const struct report_options *options,
				 const struct profile *profile, size_t most)
{
	const double threshold = options->settings.threshold;
	struct lanes lanes = { .profile = profile,
			       .of_owner = xcalloc(profile->owners.count + 1, sizeof(uint32_t)) };
	struct lane others = { 0 };
	size_t kept = 0;

	most = options->top ?: threshold > 0 ? SIZE_MAX : most;
	for (uint32_t i = 0; i < profile->owners.count; i++)
		VECTOR_PUSH(&lanes.all,
			    (struct lane){ .owner = table_at(&profile->owners, i), .number = i });
	VECTOR_EACH(sample, &profile->samples) {
		struct lane *lane = &lanes.all.items[profile->task_owners[sample->task]];

		lane->samples += sample->event ? 0 : sample->samples;
		lane->weight += sample->event ? 0 : sample->weight;
	}
	VECTOR_SORT(&lanes.all, compare_lanes);
	VECTOR_EACH(lane, &lanes.all) {
		lanes.of_owner[lane->number] = (uint32_t)kept;
		if (kept < most &&
		    percent_of(lane->weight, profile->events.items->weight) >= threshold) {
			kept++;
		} else {
			others.samples += lane->samples;
			others.weight += lane->weight;
		}
	}
	if (kept < lanes.all.count) {
		lanes.all.items[kept] = others;
		lanes.all.count = kept + 1;
	}
	return lanes;
}

/* Adds to each lane's place in `rates`, `stride` apart, its first event's count for a second. */
static void add_rates(const struct lanes *lanes, const struct timeline_interval *interval,
		      double *rates, size_t stride)
{
	VECTOR_EACH(cell, &interval->cells)
		if (!cell->event)
			rates[lanes->of_owner[cell->owner] * stride] +=
				(double)cell->period / timeline_seconds(interval);
}

/* The highest rate of any one owner that has a lane. */
static double find_peak(const struct lanes *lanes)
{
	AUTO_FREE double *rates = xcalloc(lanes->all.count + 1, sizeof *rates);
	double peak = 0;

	VECTOR_EACH(interval, &lanes->profile->timeline) {
		add_rates(lanes, interval, rates, 1);
		VECTOR_EACH(cell, &interval->cells) {
			const uint32_t lane = lanes->of_owner[cell->owner];

			if (lanes->all.items[lane].owner || lanes->all.count == 1)
				peak = fmax(peak,
					    rates[lane] * timeline_trust(lanes->profile, interval));
			rates[lane] = 0;
		}
	}
	return peak;
}

static void add_ruler(const struct profile *profile, size_t first, size_t count,
		      struct buffer *page)
{
	buffer_printf(page, "%9s %6s  %*s", "samples", "%", LABEL_WIDTH, "");
	for (size_t i = 0; i < count; i += RULER_COLUMNS) {
		const struct timeline_interval *interval = &profile->timeline.items[first + i];
		const int64_t offset = interval->start - profile->tally.origin;
		const bool is_last = i + RULER_COLUMNS >= count;

		buffer_printf(page, "|%-*s", is_last ? 0 : RULER_COLUMNS - 1,
			      offset < 1000 * SECOND ? offset_text(offset).text
						     : time_text(interval->start, "%H:%M:%S").text);
	}
	buffer_add_byte(page, '\n');
}

/* A label never pushes its lane out of line. */
static void add_label(const struct lanes *lanes, const struct lane *lane, struct buffer *page)
{
	const struct profile *profile = lanes->profile;
	AUTO_FREE char *label =
		lane->owner ? owner_label(lane->owner, profile->request.settings->by)
			    : xasprintf("(%zu more)", profile->owners.count + 1 - lanes->all.count);
	AUTO(buffer_free) struct buffer field = { 0 };
	size_t size = 0;

	buffer_printf(page, "%9" PRIu64 " %6.1f  ", lane->samples,
		      percent_of(lane->weight, profile->events.items->weight));
	escape_field(&field, label, LABEL_WIDTH);
	for (size_t columns = 0; size < field.size; size++)
		if ((field.bytes[size] & 0xc0) != 0x80 && ++columns == LABEL_WIDTH)
			break;
	buffer_add(page, field.bytes, size);
	buffer_add_byte(page, field.bytes[size] == ' ' && size + 1 == field.size ? ' ' : '~');
}

static const char *mark_for(double fill, bool utf8)
{
	static const char *const marks[2][LEVELS + 1] = {
		{ " ", ".", ":", "-", "=", "+", "*", "%", "#" },
		{ " ", "\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587",
		  "\u2588" },
	};

	return marks[utf8][fill > 0 ? MAX(lround(fmin(fill, 1) * LEVELS), 1) : 0];
}

static void add_legend(const struct profile *profile, double peak, bool utf8, struct buffer *page)
{
	const struct profile_event *event = profile->events.items;
	bool any_coarse = false;

	VECTOR_EACH(interval, &profile->timeline)
		any_coarse |= interval->coarse;
	buffer_printf(page, "A column is %s%s. %s is %.0f samples a second, and a blank none.\n",
		      step_text(profile->timeline_step).text,
		      any_coarse ? ", or as long as the data's own steps" : "", mark_for(1, utf8),
		      peak * percent_of(event->samples, event->period) / 100);
}

void lanes_add_text(const struct report *report, const struct profile *profile, bool utf8,
		    struct buffer *page)
{
	AUTO(lanes_free) struct lanes lanes = choose_lanes(report->options, profile, USUAL_LANES);
	const double peak = find_peak(&lanes);

	if (!report->options->no_header)
		add_legend(profile, peak, utf8, page);
	for (size_t first = 0; first < profile->timeline.count; first += BLOCK_COLUMNS) {
		const size_t count = MIN(profile->timeline.count - first, BLOCK_COLUMNS);
		AUTO_FREE double *rates = xcalloc(lanes.all.count * count + 1, sizeof *rates);

		for (size_t i = 0; i < count; i++)
			add_rates(&lanes, &profile->timeline.items[first + i], rates + i, count);
		buffer_add_text(page, first ? "\n" : "");
		if (!report->options->no_header)
			add_ruler(profile, first, count, page);
		for (size_t lane = 0; lane < lanes.all.count; lane++) {
			add_label(&lanes, &lanes.all.items[lane], page);
			for (size_t i = 0; i < count; i++)
				buffer_add_text(page,
						mark_for(rates[lane * count + i] / peak, utf8));
			buffer_add_text(page, "|\n");
		}
	}
}

struct lane_cell {
	uint32_t lane;
	struct timeline_cell cell;
};

static int compare_lane_cells(const void *a, const void *b)
{
	return COMPARE(((const struct lane_cell *)a)->lane, ((const struct lane_cell *)b)->lane);
}

/* `own` is an interval with the owner's cells alone. */
static void add_record(struct record_writer *writer, const struct timeline_interval *own,
		       const struct owner *owner)
{
	record_begin_row(writer);
	timeline_add_values(writer, own);
	owner_add_values(writer, owner);
	record_end_row(writer);
}

bool lanes_write_records(struct record_writer *writer, struct error *err)
{
	const struct profile *profile = writer->report->profile;
	AUTO(lanes_free)
	struct lanes lanes = choose_lanes(writer->report->options, profile, SIZE_MAX);
	AUTO_VECTOR VECTOR(struct lane_cell) cells = { 0 };

	(void)err;
	VECTOR_EACH(interval, &profile->timeline) {
		struct timeline_interval own = { .start = interval->start, .end = interval->end };

		cells.count = 0;
		VECTOR_EACH(cell, &interval->cells)
			VECTOR_PUSH(&cells,
				    (struct lane_cell){ lanes.of_owner[cell->owner], *cell });
		VECTOR_SORT(&cells, compare_lane_cells);
		for (size_t i = 0; i < cells.count; i++) {
			const uint32_t lane = cells.items[i].lane;

			VECTOR_PUSH(&own.cells, cells.items[i].cell);
			if (i + 1 < cells.count && cells.items[i + 1].lane == lane)
				continue;
			if (lanes.all.items[lane].owner)
				add_record(writer, &own, lanes.all.items[lane].owner);
			own.cells.count = 0;
		}
		VECTOR_FREE(&own.cells);
	}
	return true;
}
