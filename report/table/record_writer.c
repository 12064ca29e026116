#include "report/table/record_writer.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/clock.h"
#include "report/compare/answer.h"
#include "report/compare/compare.h"
#include "report/compare/verdict.h"
#include "report/profile/escape.h"

/* Events may differ only in count, mask or modes, and readers of CSV go by the heading. */
static char *event_heading(const struct profile *profile, const char *list, size_t event)
{
	const char *name = profile->events.items[event].event->name;
	size_t namesakes = 0;

	for (size_t i = 0; i < event; i++)
		namesakes += !strcmp(profile->events.items[i].event->name, name);
	return namesakes ? xasprintf("%s:%s#%zu", list, name, namesakes + 1)
			 : xasprintf("%s:%s", list, name);
}

static void add_heading(struct record_writer *writer, const char *key)
{
	const struct profile *profile = writer->report->profile;
	const size_t event = writer->list_length++;

	if (writer->headings.size)
		buffer_add_byte(&writer->headings, ',');
	if (key || profile->events.count < 2) {
		escape_csv(&writer->headings, key ?: writer->list);
		return;
	}
	AUTO_FREE char *heading = event_heading(profile, writer->list, event);

	escape_csv(&writer->headings, heading);
}

static struct buffer *begin_value(struct record_writer *writer, const char *key)
{
	if (!writer->is_json && !writer->rows)
		add_heading(writer, key);
	return json_next(&writer->json, writer->is_json ? key : NULL);
}

void record_text(struct record_writer *writer, const char *key, const char *text)
{
	if (writer->is_json)
		escape_json(begin_value(writer, key), text);
	else
		escape_csv(begin_value(writer, key), text ?: "");
}

void record_number(struct record_writer *writer, const char *key, uint64_t number)
{
	buffer_printf(begin_value(writer, key), "%" PRIu64, number);
}

void record_number_if_known(struct record_writer *writer, const char *key, bool known,
			    uint64_t number)
{
	if (known)
		record_number(writer, key, number);
	else
		record_text(writer, key, NULL);
}

void record_real(struct record_writer *writer, const char *key, double number)
{
	if (isfinite(number))
		buffer_printf(begin_value(writer, key), "%.6g", number);
	else
		record_text(writer, key, NULL);
}

void record_flag(struct record_writer *writer, const char *key, bool flag)
{
	buffer_add_text(begin_value(writer, key), flag ? "true" : "false");
}

void record_date(struct record_writer *writer, const char *key, int64_t nanoseconds)
{
	const int64_t milliseconds = nanoseconds / MILLISECOND;

	buffer_printf(begin_value(writer, key), "%.3f", (double)milliseconds / 1000);
}

void record_begin_list(struct record_writer *writer, const char *key)
{
	writer->list = key;
	writer->list_length = 0;
	if (writer->is_json)
		json_open(&writer->json, key, '[');
}

void record_end_list(struct record_writer *writer)
{
	if (writer->is_json)
		json_close(&writer->json, ']');
}

void record_begin_object(struct record_writer *writer)
{
	if (writer->is_json)
		json_open(&writer->json, NULL, '{');
}

void record_end_object(struct record_writer *writer)
{
	if (writer->is_json)
		json_close(&writer->json, '}');
}

void record_changes(struct record_writer *writer, const struct change *changes, size_t count)
{
	static const struct {
		const char *key;
		size_t offset;
	} figures[] = {
		{ "change_percent", offsetof(struct change, percent) },
		{ "change_low", offsetof(struct change, low) },
		{ "change_high", offsetof(struct change, high) },
		{ "before_value", offsetof(struct change, before) },
		{ "after_value", offsetof(struct change, after) },
	};

	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		const char *key = figures[i].key;

		if (count)
			record_begin_list(writer, key);
		for (size_t event = 0; event < (count ?: 1); event++)
			record_real(writer, count ? NULL : key,
				    *(const double *)((const char *)&changes[event] +
						      figures[i].offset));
		if (count)
			record_end_list(writer);
	}
	if (!count) {
		record_text(writer, "verdict", verdict_name(changes->verdict));
		return;
	}
	record_begin_list(writer, "verdict");
	for (size_t event = 0; event < count; event++)
		record_text(writer, NULL, verdict_name(changes[event].verdict));
	record_end_list(writer);
}

void record_begin_row(struct record_writer *writer)
{
	if (writer->is_json)
		buffer_add_text(&writer->json.text, writer->rows ? ",\n" : "\n");
	writer->json.needs_comma = false;
	record_begin_object(writer);
}

void record_end_row(struct record_writer *writer)
{
	record_end_object(writer);
	if (!writer->is_json) {
		if (!writer->rows && !writer->report->options->no_header)
			fprintf(writer->out, "%s\n", buffer_text(&writer->headings));
		buffer_add_byte(&writer->json.text, '\n');
		if (writer->headings_only)
			writer->json.text.size = 0;
	}
	writer->rows++;
	flush_buffer(&writer->json.text, writer->out);
}

static void add_event(struct record_writer *writer, uint32_t number)
{
	const struct report *report = writer->report;
	const struct profile_event *event = &report->profile->events.items[number];

	record_begin_object(writer);
	record_text(writer, "name", event->event->name);
	record_number(writer, "count", event->event->count);
	record_number(writer, "samples", event->samples);
	record_number(writer, "lost", event->lost);
	record_number(writer, "throttles", event->throttles);
	record_number(writer, "unit_mask", event->event->unit_mask);
	record_flag(writer, "kernel", event->event->kernel);
	record_flag(writer, "user", event->event->user);
	record_flag(writer, "frequency", event->event->frequency);
	record_number(writer, "total_period", event->period);
	record_real(writer, "scale", event->scale);
	if (report->before) {
		const uint32_t old = compare_event(report->before, report->profile, number);

		record_number(writer, "before",
			      old == TALLY_NONE ? 0 : report->before->events.items[old].samples);
	}
	if (report->before && report->profile->request.reads.samples) {
		const struct change total = comparison_judge_total(report->comparison, number);

		record_changes(writer, &total, 0);
		record_real(writer, "detectable_percent", total.detectable);
	}
	record_end_object(writer);
}

static void add_opening(struct record_writer *writer)
{
	const struct report *report = writer->report;

	record_begin_object(writer);
	record_begin_list(writer, "events");
	for (uint32_t event = 0; event < report->profile->events.count; event++)
		add_event(writer, event);
	record_end_list(writer);
	record_begin_list(writer, "rows");
}

static void add_texts(struct record_writer *writer, const char *key, const text_list *texts)
{
	record_begin_list(writer, key);
	VECTOR_EACH(text, texts)
		record_text(writer, NULL, *text);
	record_end_list(writer);
}

static void add_facts(struct record_writer *writer, const char *key, const struct profile *profile)
{
	AUTO(text_list_free) text_list facts = { 0 };

	profile_list_facts(profile, &facts);
	add_texts(writer, key, &facts);
}

static void add_nanoseconds(struct record_writer *writer, const char *key, double time)
{
	if (time < 0x1p64)
		record_number(writer, key, (uint64_t)time);
	else
		record_text(writer, key, NULL);
}

static void add_comparison(struct record_writer *writer)
{
	const struct comparison *comparison = writer->report->comparison;
	const struct comparison_side *old = &comparison->sides[OLD_SIDE],
				     *new = &comparison->sides[NEW_SIDE];
	const struct finding finding = comparison_verdict(comparison);
	AUTO(text_list_free) text_list answer = { 0 };

	answer_list(comparison, &answer);
	record_text(writer, "basis", basis_names[comparison->basis]);
	record_text(writer, "verdict", verdict_name(finding.change.verdict));
	record_text(writer, "verdict_of",
		    finding.change.verdict == VERDICT_NONE ? NULL
		    : finding.event == ELAPSED_TIME
			    ? "elapsed"
			    : new->profile->events.items[finding.event].event->name);
	record_text(writer, "elapsed_verdict",
		    verdict_name(comparison_judge_elapsed(comparison).verdict));
	add_texts(writer, "answer", &answer);
	record_number(writer, "runs", new->runs.count);
	record_number(writer, "before_runs", old->runs.count);
	add_nanoseconds(writer, "elapsed_ns", new->elapsed);
	add_nanoseconds(writer, "before_elapsed_ns", old->elapsed);
	add_nanoseconds(writer, "cpu_ns", new->cpu);
	add_nanoseconds(writer, "before_cpu_ns", old->cpu);
}

static void add_closing(struct record_writer *writer)
{
	const struct profile *profile = writer->report->profile, *before = writer->report->before;

	buffer_add_byte(&writer->json.text, '\n');
	record_end_list(writer);
	record_date(writer, "start", profile->tally.start);
	record_date(writer, "end", profile->tally.end);
	if (profile->request.reads.stacks) {
		record_number(writer, "whole_stacks", profile->whole_stacks);
		record_number(writer, "truncated_stacks", profile->truncated_stacks);
	}
	add_texts(writer, "warnings", &profile->warnings);
	add_facts(writer, "facts", profile);
	if (before) {
		add_texts(writer, "before_warnings", &before->warnings);
		add_facts(writer, "before_facts", before);
		add_comparison(writer);
	}
	record_end_object(writer);
	buffer_add_byte(&writer->json.text, '\n');
}

static void writer_free(struct record_writer *writer)
{
	buffer_free(&writer->json.text);
	buffer_free(&writer->headings);
}

bool records_write_json(const struct report *report, record_source *source, FILE *out,
			struct error *err)
{
	AUTO(writer_free)
	struct record_writer writer = {
		.report = report, .out = out, .is_json = true, .json.spaced = true
	};

	add_opening(&writer);
	if (!source(&writer, err))
		return false;
	add_closing(&writer);
	flush_buffer(&writer.json.text, out);
	return true;
}

bool records_write_csv(const struct report *report, record_source *source, FILE *out,
		       struct error *err)
{
	AUTO(writer_free) struct record_writer writer = { .report = report, .out = out };

	return source(&writer, err);
}
