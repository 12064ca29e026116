/* The path report for people. Without headings, it is one line for each path. */
#include <inttypes.h>
#include <math.h>

#include "report/compare/answer.h"
#include "report/profile/escape.h"
#include "report/views/paths/change.h"
#include "report/views/paths/paths.h"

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

static void print_mean(const struct path_figures *figures, FILE *out)
{
	fprintf(out, " %10s",
		figures->count ? libpc_time_text(figures->total_ns / figures->count).text : "-");
}

static void print_change(const struct path_row *row, FILE *out)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	const double change = row->change.percent;

	fprintf(out, "%11" PRIu64 " %11" PRIu64, row->before.count, row->figures.count);
	print_mean(&row->before, out);
	print_mean(&row->figures, out);
	if (isfinite(change))
		fprintf(out, " %+9.1f", change);
	else
		fprintf(out, " %9s", isnan(change) ? "---" : "+++");
	text_add_printable(&name, row->key.name);
	fprintf(out, " %12s %-7s %s (%s)\n", answer_interval(&row->change).text,
		verdict_word(row->change.verdict), buffer_text(&name),
		path_source_name((uint32_t)row->key.source));
}

static void print_comparison(const struct path_rows *rows, bool headings, FILE *out)
{
	if (headings)
		fprintf(out, "%11s %11s %10s %10s %9s %12s %-7s path\n", "old count", "new count",
			"old mean", "new mean", "diff %", "interval %", "verdict");
	VECTOR_EACH(row, &rows->shown)
		print_change(*row, out);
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
	(report->before ? print_comparison : print_paths)(&rows, headings, out);
	return true;
}

static bool check_gate(const struct report *report, struct gate *gate, struct error *err)
{
	AUTO(path_rows_free) struct path_rows rows;

	(void)err;
	path_rows_build(&rows, report);
	VECTOR_EACH(row, &rows.shown)
		gate_check(gate, (*row)->key.name, &(*row)->change);
	return true;
}

const struct view paths_view = {
	.option = { 0, "paths", NULL, "list code-path counters" },
	.reads = { .paths = true, .addresses = true },
	.write_text = write_text,
	.write_records = paths_write_records,
	.check_gate = check_gate,
};
