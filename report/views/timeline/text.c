/* Load over time, with the application that took most of each interval. */
#include <inttypes.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "report/profile/escape.h"
#include "report/profile/time_text.h"
#include "report/views/timeline/lanes.h"
#include "report/views/timeline/load.h"
#include "report/views/timeline/timeline.h"

enum {
	BAR_WIDTH = 30
};

/* Events a second, so that the two sides of a comparison share a scale at any sampling rate. */
static double intensity(const struct timeline_interval *interval)
{
	double events = 0;

	VECTOR_EACH(cell, &interval->cells)
		events += cell->event ? 0 : (double)cell->period;
	return events / timeline_seconds(interval);
}

static double peak_of(const struct profile *profile)
{
	double peak = 0;

	VECTOR_EACH(interval, &profile->timeline)
		peak = fmax(peak, intensity(interval) * timeline_trust(profile, interval));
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
	bool utf8;
	bool is_fine; /* the chart in hand has steps that are not whole seconds */
	double peak;
	struct buffer page;
};

static void add_bar(struct chart *chart, const struct timeline_interval *interval,
		    struct timeline_load load)
{
	const double fill = chart->peak > 0 ? fmin(intensity(interval) / chart->peak, 1) : 0;
	const long length = MAX(lround(fill * BAR_WIDTH), load.samples > 0);
	const long kernel =
		lround((double)length * percent_of(load.kernel_weight, load.weight) / 100);

	for (long i = 0; i < length; i++)
		buffer_add_text(&chart->page,
				i < length - kernel ? chart->user_mark : chart->kernel_mark);
	buffer_printf(&chart->page, "%*s", (int)(BAR_WIDTH - length), "");
}

static void add_interval(struct chart *chart, const struct profile *profile,
			 const struct timeline_interval *interval)
{
	const struct timeline_load load = timeline_load_of(interval, 0);
	const struct timeline_leader leader = timeline_leader_of(profile, interval);
	struct buffer *page = &chart->page;

	if (chart->is_fine)
		buffer_printf(page, "%s %9s  %-7s",
			      exact_time_text(interval->start, "%H:%M:%S", "").text,
			      offset_text(interval->start - profile->tally.origin).text,
			      step_text(interval->end - interval->start).text);
	else
		buffer_printf(page, "%s  %-7s",
			      time_text(interval->start, "%Y-%m-%d %H:%M:%S").text,
			      duration_text(interval->end - interval->start).text);
	for (uint32_t event = 0; event < profile->events.count; event++)
		buffer_printf(page, " %9" PRIu64, timeline_load_of(interval, event).samples);
	if (leader.path) {
		buffer_add_text(page, "  ");
		add_bar(chart, interval, load);
		buffer_printf(page, "  %3.0f%% ", percent_of(leader.weight, load.weight));
		text_add_printable(page, report_path(chart->report, leader.path));
	}
	buffer_add_byte(page, '\n');
}

static void add_headings(struct chart *chart, const struct profile *profile)
{
	struct buffer *page = &chart->page;

	buffer_printf(page, "%-19s  %-7s", chart->is_fine ? "start           offset" : "start",
		      "length");
	for (size_t event = 0; event < profile->events.count; event++)
		buffer_printf(page, " %9s", "samples");
	buffer_printf(page, "  load: %s user, %s kernel%*s  top application\n", chart->user_mark,
		      chart->kernel_mark, BAR_WIDTH - 22, "");
}

static void add_chart(struct chart *chart, const struct profile *profile, const char *title)
{
	const struct report_options *options = chart->report->options;

	if (!options->no_header) {
		buffer_add_text(&chart->page, title);
		profile_add_preamble(profile, "", &chart->page);
	}
	if (options->settings.by) {
		lanes_add_text(chart->report, profile, chart->utf8, &chart->page);
		return;
	}
	chart->is_fine = false;
	VECTOR_EACH(interval, &profile->timeline)
		chart->is_fine |= !interval->coarse && profile->timeline_step % SECOND;
	if (!options->no_header)
		add_headings(chart, profile);
	VECTOR_EACH(interval, &profile->timeline)
		add_interval(chart, profile, interval);
}

static bool write_text(const struct report *report, FILE *out, struct error *err)
{
	const bool utf8 = speaks_utf8();
	struct chart chart = {
		.report = report,
		.utf8 = utf8,
		.user_mark = utf8 ? "\u2588" : "#",
		.kernel_mark = utf8 ? "\u2591" : "+",
		.peak = fmax(peak_of(report->profile),
			     report->before ? peak_of(report->before) : 0),
	};

	(void)err;
	if (!report->options->no_header)
		report_add_answer(report, &chart.page);
	if (report->before) {
		add_chart(&chart, report->before, "Before:\n");
		buffer_add_byte(&chart.page, '\n');
	}
	add_chart(&chart, report->profile, report->before ? "After:\n" : "");
	flush_buffer(&chart.page, out);
	buffer_free(&chart.page);
	return true;
}

static bool take_step(struct report_options *options, const char *value, struct error *err)
{
	return !value || (parse_duration(value, &options->timeline_step, err) &&
			  ((options->timeline_step && options->timeline_step % MILLISECOND == 0) ||
			   fail(err, "times are kept to the millisecond: give a whole number of "
				     "them, such as 10ms")));
}

static bool check(const struct report_options *options, bool tabular, struct error *err)
{
	const bool cuts = options->top || (tabular && options->settings.threshold > 0);

	if (options->significant_only || (cuts && !options->settings.by))
		return fail(err,
			    "--timeline shows every interval: narrow it with since: and until:");
	return true;
}

const struct view timeline_view = {
	.option = { 0, "timeline", "[STEP]", "draw load over time; with --by, in lanes" },
	.take_value = take_step,
	.check = check,
	.reads = { .samples = true, .timeline = true },
	.has_lanes = true,
	.has_fixed_order = true,
	.write_text = write_text,
	.write_records = timeline_write_records,
};
