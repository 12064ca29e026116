#include "report/table/report.h"

#include "lib/base/clock.h"
#include "report/compare/answer.h"

void report_add_answer(const struct report *report, struct buffer *out)
{
	AUTO(text_list_free) text_list lines = { 0 };

	if (report->comparison)
		answer_list(report->comparison, &lines);
	VECTOR_EACH(line, &lines)
		terminal_style_add_sentence(&report->options->style, *line, out);
}

void report_add_facts(const struct report *report, struct buffer *out)
{
	AUTO(text_list_free) text_list facts = { 0 };

	profile_list_facts(report->profile, &facts);
	VECTOR_EACH(fact, &facts)
		buffer_printf(out, "%s\n", *fact);
	report_add_old_facts(report, out);
}

void report_add_old_facts(const struct report *report, struct buffer *out)
{
	AUTO(text_list_free) text_list facts = { 0 };

	if (report->before)
		profile_list_facts(report->before, &facts);
	VECTOR_EACH(fact, &facts)
		if (!text_list_has(&report->profile->facts, *fact))
			buffer_printf(out, "Old profile: %s\n", *fact);
}

bool report_parse_interval(const char *text, int64_t *interval, struct error *err)
{
	return !text || (parse_duration(text, interval, err) &&
			 (*interval >= 10 * MILLISECOND || fail(err, "give at least 10ms")));
}
