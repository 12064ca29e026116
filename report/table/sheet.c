#include "report/table/sheet.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/clock.h"
#include "report/compare/compare.h"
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

static void add_heading(struct sheet *sheet, const char *key)
{
	const struct profile *profile = sheet->report->profile;
	const size_t event = sheet->list_length++;

	if (sheet->headings.size)
		buffer_add_byte(&sheet->headings, ',');
	if (key || profile->events.count < 2) {
		escape_csv(&sheet->headings, key ?: sheet->list);
		return;
	}
	AUTO_FREE char *heading = event_heading(profile, sheet->list, event);

	escape_csv(&sheet->headings, heading);
}

static struct buffer *begin_value(struct sheet *sheet, const char *key)
{
	if (sheet->needs_comma)
		buffer_add_text(&sheet->text, sheet->json ? ", " : ",");
	sheet->needs_comma = true;
	if (sheet->json && key) {
		escape_json(&sheet->text, key);
		buffer_add_text(&sheet->text, ": ");
	} else if (!sheet->json && !sheet->rows) {
		add_heading(sheet, key);
	}
	return &sheet->text;
}

void sheet_text(struct sheet *sheet, const char *key, const char *text)
{
	if (sheet->json)
		escape_json(begin_value(sheet, key), text);
	else
		escape_csv(begin_value(sheet, key), text ?: "");
}

void sheet_number(struct sheet *sheet, const char *key, uint64_t number)
{
	buffer_printf(begin_value(sheet, key), "%" PRIu64, number);
}

void sheet_real(struct sheet *sheet, const char *key, double number)
{
	if (isfinite(number))
		buffer_printf(begin_value(sheet, key), "%.6g", number);
	else
		sheet_text(sheet, key, NULL);
}

void sheet_flag(struct sheet *sheet, const char *key, bool flag)
{
	buffer_add_text(begin_value(sheet, key), flag ? "true" : "false");
}

void sheet_time(struct sheet *sheet, const char *key, int64_t nanoseconds)
{
	const int64_t milliseconds = nanoseconds / MILLISECOND;

	buffer_printf(begin_value(sheet, key), "%.3f", (double)milliseconds / 1000);
}

static void open_bracket(struct sheet *sheet, const char *key, char bracket)
{
	if (!sheet->json)
		return;
	buffer_add_byte(begin_value(sheet, key), (uint8_t)bracket);
	sheet->needs_comma = false;
}

static void close_bracket(struct sheet *sheet, char bracket)
{
	if (!sheet->json)
		return;
	buffer_add_byte(&sheet->text, (uint8_t)bracket);
	sheet->needs_comma = true;
}

void sheet_begin_list(struct sheet *sheet, const char *key)
{
	sheet->list = key;
	sheet->list_length = 0;
	open_bracket(sheet, key, '[');
}

void sheet_end_list(struct sheet *sheet)
{
	close_bracket(sheet, ']');
}

void sheet_begin_object(struct sheet *sheet)
{
	open_bracket(sheet, NULL, '{');
}

void sheet_end_object(struct sheet *sheet)
{
	close_bracket(sheet, '}');
}

void sheet_begin_row(struct sheet *sheet)
{
	if (sheet->json)
		buffer_add_text(&sheet->text, sheet->rows ? ",\n" : "\n");
	sheet->needs_comma = false;
	sheet_begin_object(sheet);
}

void sheet_end_row(struct sheet *sheet)
{
	sheet_end_object(sheet);
	if (!sheet->json) {
		if (!sheet->rows && !sheet->report->options->no_header)
			fprintf(sheet->out, "%s\n", buffer_text(&sheet->headings));
		buffer_add_byte(&sheet->text, '\n');
		if (sheet->headings_only)
			sheet->text.size = 0;
	}
	sheet->rows++;
	flush_buffer(&sheet->text, sheet->out);
}

static void add_event(struct sheet *sheet, uint32_t number)
{
	const struct report *report = sheet->report;
	const struct profile_event *event = &report->profile->events.items[number];

	sheet_begin_object(sheet);
	sheet_text(sheet, "name", event->event->name);
	sheet_number(sheet, "count", event->event->count);
	sheet_number(sheet, "samples", event->samples);
	sheet_number(sheet, "lost", event->lost);
	sheet_number(sheet, "throttles", event->throttles);
	sheet_number(sheet, "unit_mask", event->event->unit_mask);
	sheet_flag(sheet, "kernel", event->event->kernel);
	sheet_flag(sheet, "user", event->event->user);
	sheet_flag(sheet, "frequency", event->event->frequency);
	sheet_number(sheet, "total_period", event->period);
	sheet_real(sheet, "scale", event->scale);
	if (report->before) {
		const uint32_t old = compare_event(report->before, report->profile, number);

		sheet_number(sheet, "before",
			     old == TALLY_NONE ? 0 : report->before->events.items[old].samples);
	}
	sheet_end_object(sheet);
}

void sheet_begin(struct sheet *sheet, const struct report *report, FILE *out)
{
	*sheet = (struct sheet){ .report = report,
				 .out = out,
				 .json = report->options->format != FORMAT_CSV };
	if (!sheet->json)
		return;
	sheet_begin_object(sheet);
	sheet_begin_list(sheet, "events");
	for (uint32_t event = 0; event < report->profile->events.count; event++)
		add_event(sheet, event);
	sheet_end_list(sheet);
	sheet_begin_list(sheet, "rows");
}

static void add_closing(struct sheet *sheet)
{
	const struct profile *profile = sheet->report->profile, *before = sheet->report->before;

	buffer_add_byte(&sheet->text, '\n');
	sheet_end_list(sheet);
	sheet_time(sheet, "start", profile->tally.start);
	sheet_time(sheet, "end", profile->tally.end);
	if (profile->request.needs & NEED_STACKS) {
		sheet_number(sheet, "whole_stacks", profile->whole_stacks);
		sheet_number(sheet, "truncated_stacks", profile->truncated_stacks);
	}
	sheet_begin_list(sheet, "warnings");
	VECTOR_EACH(warning, &profile->warnings)
		sheet_text(sheet, NULL, *warning);
	sheet_end_list(sheet);
	if (before) {
		sheet_begin_list(sheet, "before_warnings");
		VECTOR_EACH(warning, &before->warnings)
			sheet_text(sheet, NULL, *warning);
		sheet_end_list(sheet);
	}
	sheet_end_object(sheet);
	buffer_add_byte(&sheet->text, '\n');
}

void sheet_end(struct sheet *sheet)
{
	if (sheet->json)
		add_closing(sheet);
	flush_buffer(&sheet->text, sheet->out);
	buffer_free(&sheet->text);
	buffer_free(&sheet->headings);
}
