/* The timeline as JSON or CSV. */
#include <sys/param.h>

#include "report/compare/compare.h"
#include "report/table/record_writer.h"
#include "report/views/timeline/lanes.h"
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

/* Whether the rate of the first event differs by more than noise, among so many intervals. */
static bool has_changed(const struct report *report, size_t index, size_t count)
{
	const uint32_t events[] = { compare_event(report->before, report->profile, 0), 0 };
	struct evidence evidence = { .noisiness = 1, .peers = count - 1 };
	double rates[SIDE_COUNT];

	for (size_t side = 0; side < SIDE_COUNT; side++) {
		const struct timeline_interval interval =
			interval_at(report->comparison->sides[side].profile, index);
		const struct timeline_load load = timeline_load_of(&interval, events[side]);

		if (events[side] == TALLY_NONE || interval.end == interval.start)
			return false;
		rates[side] = (double)load.period / timeline_seconds(&interval);
		evidence.part[side] = evidence.whole[side] =
			(struct series){ &rates[side], 1, (double)load.samples };
	}
	const struct change change = noise_judge(&evidence);

	return change_is_real(&change);
}

static void add_old_side(struct record_writer *writer, size_t index, bool significant)
{
	const struct report *report = writer->report;
	const struct timeline_interval before = interval_at(report->before, index);

	record_date(writer, "before_start", before.start);
	record_date(writer, "before_end", before.end);
	record_begin_list(writer, "before");
	for (uint32_t event = 0; event < report->profile->events.count; event++)
		record_number(writer, NULL,
			      timeline_load_of(&before, compare_event(report->before,
								      report->profile, event))
				      .samples);
	record_end_list(writer);
	record_flag(writer, "significant", significant);
}

void timeline_add_values(struct record_writer *writer, const struct timeline_interval *interval)
{
	const struct profile *profile = writer->report->profile;

	record_date(writer, "start", interval->start);
	record_date(writer, "end", interval->end);
	record_begin_list(writer, "samples");
	for (uint32_t event = 0; event < profile->events.count; event++)
		record_number(writer, NULL, timeline_load_of(interval, event).samples);
	record_end_list(writer);
	record_begin_list(writer, "kernel");
	for (uint32_t event = 0; event < profile->events.count; event++)
		record_number(writer, NULL, timeline_load_of(interval, event).kernel);
	record_end_list(writer);
	record_text(writer, "top_app", timeline_leader_of(profile, interval).path);
	if (!writer->is_json)
		return;
	record_date(writer, "offset", MAX(interval->start - profile->tally.origin, 0));
	record_begin_list(writer, "amount");
	for (uint32_t event = 0; event < profile->events.count; event++)
		record_number(writer, NULL, timeline_load_of(interval, event).period);
	record_end_list(writer);
}

bool timeline_write_records(struct record_writer *writer, struct error *err)
{
	const struct report *report = writer->report;
	const size_t count = MAX(report->profile->timeline.count,
				 report->before ? report->before->timeline.count : 0);

	if (report->options->settings.by && report->before)
		return fail(err, "lanes are compared in text only: compare one at a time, with "
				 "thread: or command: in place of --by");
	if (report->options->settings.by)
		return lanes_write_records(writer, err);
	for (size_t i = 0; i < count; i++) {
		const struct timeline_interval interval = interval_at(report->profile, i);

		record_begin_row(writer);
		timeline_add_values(writer, &interval);
		if (report->before)
			add_old_side(writer, i, has_changed(report, i, count));
		record_end_row(writer);
	}
	return true;
}
