/* The timeline as JSON or CSV. */
#include <math.h>
#include <sys/param.h>

#include "report/compare/compare.h"
#include "report/profile/escape.h"
#include "report/table/record_writer.h"
#include "report/views/timeline/load.h"
#include "report/views/timeline/timeline.h"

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
	const double old_exposure =
		timeline_seconds(&before) * percent_of(old->samples, old->period);
	const double new_exposure =
		timeline_seconds(&after) * percent_of(new->samples, new->period);
	/* Among this many moments samples are rare, which makes the test one of two rates. */
	const double moments = 1e9 / (old_exposure + new_exposure);

	if (!isfinite(moments))
		return 1;
	return compare_chance(
		timeline_load_of(&before, event).samples, (uint64_t)(old_exposure * moments),
		timeline_load_of(&after, 0).samples, (uint64_t)(new_exposure * moments));
}

static void add_old_side(struct record_writer *writer, size_t index, bool significant)
{
	const struct report *report = writer->report;
	const struct timeline_interval before = interval_at(report->before, index);

	record_time(writer, "before_start", before.start);
	record_time(writer, "before_end", before.end);
	record_begin_list(writer, "before");
	for (uint32_t event = 0; event < report->profile->events.count; event++)
		record_number(writer, NULL,
			      timeline_load_of(&before, compare_event(report->before,
								      report->profile, event))
				      .samples);
	record_end_list(writer);
	record_flag(writer, "significant", significant);
}

static void add_new_side(struct record_writer *writer, size_t index)
{
	const struct profile *profile = writer->report->profile;
	const struct timeline_interval interval = interval_at(profile, index);

	record_time(writer, "start", interval.start);
	record_time(writer, "end", interval.end);
	record_begin_list(writer, "samples");
	for (uint32_t event = 0; event < profile->events.count; event++)
		record_number(writer, NULL, timeline_load_of(&interval, event).samples);
	record_end_list(writer);
	record_begin_list(writer, "kernel");
	for (uint32_t event = 0; event < profile->events.count; event++)
		record_number(writer, NULL, timeline_load_of(&interval, event).kernel);
	record_end_list(writer);
	record_text(writer, "top_app", timeline_leader_of(profile, &interval).path);
}

bool timeline_write_records(struct record_writer *writer, struct error *err)
{
	const struct report *report = writer->report;
	const size_t count = MAX(report->profile->timeline.count,
				 report->before ? report->before->timeline.count : 0);
	AUTO_VECTOR VECTOR(double) chances = { 0 };

	(void)err;
	for (size_t i = 0; report->before && i < count; i++)
		VECTOR_PUSH(&chances, chance_of_load(report, i));
	const double cutoff = compare_cutoff(chances.items, chances.count);

	for (size_t i = 0; i < count; i++) {
		record_begin_row(writer);
		add_new_side(writer, i);
		if (report->before)
			add_old_side(writer, i, chances.items[i] <= cutoff);
		record_end_row(writer);
	}
	return true;
}
