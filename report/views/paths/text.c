/* The path report for people. Without headings, it is one line for each path. */
#include <inttypes.h>
#include <math.h>

#include "report/compare/answer.h"
#include "report/profile/escape.h"
#include "report/views/paths/change.h"
#include "report/views/paths/paths.h"

enum {
	/* What a comparison takes besides the name, with the counts and the source. */
	CHANGE_WIDTH = 86
};

static void print_spread(const struct path_row *row, FILE *out)
{
	fprintf(out, "%42s", "");
	if (row->figures.count)
		fprintf(out, "median %s, 99%% %s; ",
			libpc_time_text(path_percentile(&row->figures, 0.5)).text,
			libpc_time_text(path_percentile(&row->figures, 0.99)).text);
	fprintf(out, "%s\n", path_source_name((uint32_t)row->key.source));
}

static void print_cost(const struct path_rows *rows, uint32_t source, FILE *out)
{
	const struct path_cost *highest = NULL;

	VECTOR_EACH(row, &rows->shown)
		if ((*row)->key.source == source &&
		    (!highest || (*row)->cost.cost_ns > highest->cost_ns))
			highest = &(*row)->cost;
	if (highest && highest->cost_ns)
		fprintf(out,
			"Cost of %s: %s for each pass; an empty path reads %s (not subtracted)\n",
			path_source_name(source), libpc_time_text(highest->cost_ns).text,
			libpc_time_text(highest->floor_ns).text);
	else if (highest)
		fprintf(out, "Cost of %s: not measured\n", path_source_name(source));
}

static void add_mean(const struct path_figures *figures, struct buffer *line)
{
	buffer_printf(line, "%10s ",
		      figures->count ? libpc_time_text(figures->total_ns / figures->count).text
				     : "-");
}

/* On a narrow terminal the counts and the source are left out. */
static void print_change(const struct report *report, const struct path_row *row, FILE *out)
{
	AUTO(buffer_free) struct buffer line = { 0 };
	const bool is_narrow = terminal_style_is_narrow(&report->options->style, CHANGE_WIDTH);
	const double change = row->change.percent;

	if (!is_narrow)
		buffer_printf(&line, "%11" PRIu64 " %11" PRIu64 " ", row->before.count,
			      row->figures.count);
	add_mean(&row->before, &line);
	add_mean(&row->figures, &line);
	if (isfinite(change))
		buffer_printf(&line, "%+9.1f", change);
	else
		buffer_printf(&line, "%9s", isnan(change) ? "---" : "+++");
	buffer_printf(&line, " %12s %-7s ", answer_interval(&row->change).text,
		      verdict_word(row->change.verdict));
	if (is_narrow) {
		terminal_style_add_name(&report->options->style, row->key.name, &line);
	} else {
		text_add_printable(&line, row->key.name);
		buffer_printf(&line, " (%s)", path_source_name((uint32_t)row->key.source));
	}
	fprintf(out, "%s\n", buffer_text(&line));
}

static void print_comparison(const struct report *report, const struct path_rows *rows, FILE *out)
{
	if (!report->options->no_header) {
		if (!terminal_style_is_narrow(&report->options->style, CHANGE_WIDTH))
			fprintf(out, "%11s %11s ", "old count", "new count");
		fprintf(out, "%10s %10s %9s %12s %-7s path\n", "old mean", "new mean", "diff %",
			"interval %", "verdict");
	}
	VECTOR_EACH(row, &rows->shown)
		print_change(report, *row, out);
}

static void print_paths(const struct path_rows *rows, bool headings, FILE *out)
{
	if (headings)
		fprintf(out, "%-30s %10s time(min/avg/max) bytes(min/avg/max)\n", "path", "count");
	VECTOR_EACH(row, &rows->shown) {
		struct path_line line = path_line_of(&(*row)->figures);

		if ((*row)->key.source != PATH_LIBPC) {
			line.unfinished = line.discarded;
			line.discarded = 0;
		}
		path_print_line(out, (*row)->key.name, &line);
		if (headings)
			print_spread(*row, out);
	}
	if (headings) {
		fputc('\n', out);
		for (uint32_t source = 0; source < PATH_SOURCE_COUNT; source++)
			print_cost(rows, source, out);
	}
}

static bool explain_empty(const struct profile *profile, struct error *err)
{
	if (profile->tally.paths.count)
		return fail(err, "no code path fits the profile specification: leave out a term");
	return fail(err,
		    "no code path was measured%s. Record a program that uses libpc, or name a path "
		    "that it takes, as in: pcrecord --path=./program:function ./program",
		    spec_has_range(profile->request.spec) ? " between since: and until:" : "");
}

static bool write_text(const struct report *report, FILE *out, struct error *err)
{
	const bool headings = !report->options->no_header;
	AUTO(path_rows_free) struct path_rows rows;
	AUTO(buffer_free) struct buffer facts = { 0 };

	path_rows_build(&rows, report);
	if (!rows.all.count)
		return explain_empty(report->profile, err);
	if (headings) {
		report_add_answer(report, &facts);
		report_add_facts(report, &facts);
	}
	flush_buffer(&facts, out);
	if (report->before)
		print_comparison(report, &rows, out);
	else
		print_paths(&rows, headings, out);
	return true;
}

static bool check_gate(const struct report *report, struct gate *gate, struct error *err)
{
	AUTO(path_rows_free) struct path_rows rows;
	bool any_shared = false;

	path_rows_build(&rows, report);
	TABLE_EACH(const struct path_row, row, &rows.all)
		any_shared |= row->change.verdict != VERDICT_NONE;
	VECTOR_EACH(row, &rows.shown)
		gate_check(gate, (*row)->key.name, &(*row)->change);
	return any_shared ||
	       fail(err, "--fail-above cannot compare the two sides: no path was taken in both");
}

const struct view paths_view = {
	.option = { 0, "paths", NULL, "list code-path counters" },
	.reads = { .paths = true, .addresses = true },
	.write_text = write_text,
	.write_records = paths_write_records,
	.check_gate = check_gate,
};
