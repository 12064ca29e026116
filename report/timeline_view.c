/* Load over time, with the application that took most of each interval. */
#include <inttypes.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "report/compare.h"
#include "report/escape.h"
#include "report/sheet.h"
#include "report/times.h"
#include "report/views.h"

enum {
	BAR_WIDTH = 30
};

/* One event in one interval. */
struct load {
	uint64_t samples, kernel;
};

struct leader {
	const char *path; /* NULL if nothing ran */
	uint64_t samples;
};

static struct load load_of(const struct timeline_interval *interval, uint32_t event)
{
	struct load load = { 0 };

	VECTOR_EACH(cell, &interval->cells) {
		load.samples += cell->event == event ? cell->samples : 0;
		load.kernel +=
			cell->event == event && cell->mode == MODE_KERNEL ? cell->samples : 0;
	}
	return load;
}

static struct leader leader_of(const struct profile *profile,
			       const struct timeline_interval *interval)
{
	struct sum {
		uint32_t key;
		uint64_t samples;
	};
	AUTO(table_free) struct table sums = TABLE_OF(struct sum);
	struct leader leader = { 0 };

	VECTOR_EACH(cell, &interval->cells) {
		if (cell->event)
			continue;
		struct sum *sum = table_upsert(&sums, &cell->application, NULL);

		sum->samples += cell->samples;
		if (sum->samples > leader.samples)
			leader = (struct leader){ profile_image_path(profile, sum->key),
						  sum->samples };
	}
	return leader;
}

static double seconds_of(const struct timeline_interval *interval)
{
	return (double)MAX(interval->end - interval->start, MILLISECOND) / SECOND;
}

/* Events a second, so that the two sides of a comparison share a scale at any sampling rate. */
static double intensity(const struct timeline_interval *interval)
{
	double events = 0;

	VECTOR_EACH(cell, &interval->cells)
		events += cell->event ? 0 : (double)cell->period;
	return events / seconds_of(interval);
}

/* A sliver at the end of a run holds too few samples to set the scale. */
static double peak_of(const struct profile *profile)
{
	double peak = 0;

	VECTOR_EACH(interval, &profile->timeline)
		peak = fmax(peak, intensity(interval) * fmin(seconds_of(interval) * 4, 1));
	return peak;
}

static bool speaks_utf8(void)
{
	const locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
	const bool utf8 = locale && !strcmp(nl_langinfo_l(CODESET, locale), "UTF-8");

	if (locale)
		freelocale(locale);
	return utf8;
}

struct chart {
	const struct report *report;
	const char *user_mark, *kernel_mark;
	double peak;
	struct buffer page;
};

static void add_bar(struct chart *chart, const struct timeline_interval *interval, struct load load)
{
	const double fill = chart->peak > 0 ? fmin(intensity(interval) / chart->peak, 1) : 0;
	const long length = MAX(lround(fill * BAR_WIDTH), load.samples > 0);
	const long kernel = lround((double)length * percent_of(load.kernel, load.samples) / 100);

	for (long i = 0; i < length; i++)
		buffer_add_text(&chart->page,
				i < length - kernel ? chart->user_mark : chart->kernel_mark);
	buffer_printf(&chart->page, "%*s", (int)(BAR_WIDTH - length), "");
}

static void add_interval(struct chart *chart, const struct profile *profile,
			 const struct timeline_interval *interval)
{
	const struct load load = load_of(interval, 0);
	const struct leader leader = leader_of(profile, interval);
	struct buffer *page = &chart->page;

	buffer_printf(page, "%s  %-7s", time_text(interval->start, "%Y-%m-%d %H:%M:%S").text,
		      duration_text(interval->end - interval->start).text);
	for (uint32_t event = 0; event < profile->events.count; event++)
		buffer_printf(page, " %9" PRIu64, load_of(interval, event).samples);
	if (leader.path) {
		buffer_add_text(page, "  ");
		add_bar(chart, interval, load);
		buffer_printf(page, "  %3.0f%% ", percent_of(leader.samples, load.samples));
		text_add_printable(page, report_path(chart->report, leader.path));
	}
	buffer_add_byte(page, '\n');
}

static void add_chart(struct chart *chart, const struct profile *profile, const char *title)
{
	struct buffer *page = &chart->page;

	if (!chart->report->options->no_header) {
		buffer_add_text(page, title);
		profile_add_preamble(profile, "", page);
		buffer_printf(page, "%-19s  %-7s", "start", "length");
		for (size_t event = 0; event < profile->events.count; event++)
			buffer_printf(page, " %9s", "samples");
		buffer_printf(page, "  load: %s user, %s kernel%*s  top application\n",
			      chart->user_mark, chart->kernel_mark, BAR_WIDTH - 22, "");
	}
	VECTOR_EACH(interval, &profile->timeline)
		add_interval(chart, profile, interval);
}

bool render_timeline(const struct report *report, FILE *out, struct error *err)
{
	const bool utf8 = speaks_utf8();
	struct chart chart = {
		.report = report,
		.user_mark = utf8 ? "\u2588" : "#",
		.kernel_mark = utf8 ? "\u2591" : "+",
		.peak = fmax(peak_of(report->profile),
			     report->before ? peak_of(report->before) : 0),
	};

	(void)err;
	if (report->before) {
		add_chart(&chart, report->before, "Before:\n");
		buffer_add_byte(&chart.page, '\n');
	}
	add_chart(&chart, report->profile, report->before ? "After:\n" : "");
	flush_buffer(&chart.page, out);
	buffer_free(&chart.page);
	return true;
}

/* The two sides of a comparison are paired in order. Past its end, a side is idle. */
static struct timeline_interval interval_at(const struct profile *profile, size_t index)
{
	const int64_t end = profile->tally.end;

	return index < profile->timeline.count
		       ? profile->timeline.items[index]
		       : (struct timeline_interval){ .start = end, .end = end };
}

/* Whether the interval's samples are as many as its length, and the rate of sampling, predict. */
static double chance_of_load(const struct report *report, size_t index)
{
	const uint32_t event = compare_event(report->before, report->profile, 0);
	const struct timeline_interval after = interval_at(report->profile, index);
	const struct timeline_interval before = interval_at(report->before, index);

	if (event == TALLY_NONE || after.end == after.start || before.end == before.start)
		return 1;
	const struct profile_event *new = report->profile->events.items;
	const struct profile_event *old = &report->before->events.items[event];
	const double old_exposure = seconds_of(&before) * percent_of(old->samples, old->period);
	const double new_exposure = seconds_of(&after) * percent_of(new->samples, new->period);
	/* Among this many moments samples are rare, which makes the test one of two rates. */
	const double moments = 1e9 / (old_exposure + new_exposure);

	if (!isfinite(moments))
		return 1;
	return compare_chance(load_of(&before, event).samples, (uint64_t)(old_exposure * moments),
			      load_of(&after, 0).samples, (uint64_t)(new_exposure * moments));
}

static void add_old_side(struct sheet *sheet, size_t index, double cutoff)
{
	const struct report *report = sheet->report;
	const struct timeline_interval before = interval_at(report->before, index);

	sheet_time(sheet, "before_start", before.start);
	sheet_time(sheet, "before_end", before.end);
	sheet_begin_list(sheet, "before");
	for (uint32_t event = 0; event < report->profile->events.count; event++)
		sheet_number(sheet, NULL,
			     load_of(&before, compare_event(report->before, report->profile, event))
				     .samples);
	sheet_end_list(sheet);
	sheet_flag(sheet, "significant", chance_of_load(report, index) <= cutoff);
}

static void add_new_side(struct sheet *sheet, size_t index)
{
	const struct profile *profile = sheet->report->profile;
	const struct timeline_interval interval = interval_at(profile, index);

	sheet_time(sheet, "start", interval.start);
	sheet_time(sheet, "end", interval.end);
	sheet_begin_list(sheet, "samples");
	for (uint32_t event = 0; event < profile->events.count; event++)
		sheet_number(sheet, NULL, load_of(&interval, event).samples);
	sheet_end_list(sheet);
	sheet_begin_list(sheet, "kernel");
	for (uint32_t event = 0; event < profile->events.count; event++)
		sheet_number(sheet, NULL, load_of(&interval, event).kernel);
	sheet_end_list(sheet);
	sheet_text(sheet, "top_app", leader_of(profile, &interval).path);
}

bool render_timeline_rows(const struct report *report, FILE *out, struct error *err)
{
	const size_t count = MAX(report->profile->timeline.count,
				 report->before ? report->before->timeline.count : 0);
	AUTO_VECTOR VECTOR(double) chances = { 0 };
	struct sheet sheet;

	(void)err;
	for (size_t i = 0; report->before && i < count; i++)
		VECTOR_PUSH(&chances, chance_of_load(report, i));
	const double cutoff = compare_cutoff(chances.items, chances.count);

	sheet_begin(&sheet, report, out);
	for (size_t i = 0; i < count; i++) {
		sheet_begin_row(&sheet);
		add_new_side(&sheet, i);
		if (report->before)
			add_old_side(&sheet, i, cutoff);
		sheet_end_row(&sheet);
	}
	sheet_end(&sheet);
	return true;
}
