/* The lock report for people. */
#include <inttypes.h>
#include <math.h>

#include "report/compare/answer.h"
#include "report/compare/gaps.h"
#include "report/profile/escape.h"
#include "report/views/locks/locks.h"
#include "report/views/locks/ranking.h"

enum {
	/* Without -t or --top. A busy kernel has thousands of locks that were waited for once. */
	USUAL_ROWS = 20,
	MOST_CALLERS = 5,
	TYPE_WIDTH = 15,
	/* What a comparison takes before the name, with the type and the counts. */
	CHANGE_WIDTH = 92,
};

struct printer {
	const struct lock_ranking *ranking;
	const struct report *report;
	size_t most_rows;
	bool is_narrow; /* a comparison leaves out the type and the counts */
	struct buffer out;
};

static void add_number(struct buffer *out, int width, int decimals, double value)
{
	if (isnan(value))
		buffer_printf(out, "%*s ", width, "-");
	else
		buffer_printf(out, "%*.*f ", width, decimals, value);
}

static void add_time(struct buffer *out, int width, double nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	if (isnan(nanoseconds)) {
		add_number(out, width, 0, NAN);
		return;
	}
	for (; nanoseconds >= 1000 && unit + 1 < COUNT_OF(units); unit++)
		nanoseconds /= 1000;
	AUTO_FREE char *text = xasprintf("%.*f %s", unit ? 2 : 0, nanoseconds, units[unit]);

	buffer_printf(out, "%*s ", width, text);
}

static void add_preamble(struct buffer *out, const struct lock_collection *collection)
{
	static const char *const labels[] = { "Lock sampling: spin threshold ",
					      " ns, acquire rate ", ", contention rate " };

	VECTOR_EACH(sampling, &collection->samplings) {
		AUTO(text_list_free) text_list fields = { 0 };

		text_split(&fields, *sampling, ',');
		for (size_t i = 0; i < COUNT_OF(labels) && i < fields.count; i++) {
			buffer_add_text(out, labels[i]);
			text_add_printable(out, fields.items[i]);
		}
		buffer_add_byte(out, '\n');
	}
	buffer_printf(out, "CPUs: %" PRIu32 ", duration: %.3f s, lost events: %" PRIu64 "\n",
		      collection->cpus, (double)collection->duration_ns / 1e9, collection->lost);
	if (!collection->acquisitions_ns)
		buffer_add_text(out, "Acquisitions and hold times: not measured\n");
}

static void add_heading(struct printer *printer, const char *title, const char *last)
{
	if (printer->report->options->no_header)
		return;
	if (printer->report->before) {
		buffer_printf(&printer->out, "\n%s:\n", title);
		if (!printer->is_narrow)
			buffer_printf(&printer->out, "%-*s%11s %11s ", TYPE_WIDTH, "type",
				      "old waits", "new waits");
		buffer_printf(&printer->out, "%10s %10s %9s %12s %-7s lock\n", "old wait",
			      "new wait", "diff %", "interval %", "verdict");
		return;
	}
	buffer_printf(&printer->out, "\n%s:\n%-*s%9s %11s %10s %10s %10s %10s %7s ", title,
		      TYPE_WIDTH, "type", "sampled", "contentions", "per second", "total wait",
		      "mean wait", "max wait", "spin %");
	if (printer->ranking->collection.acquisitions_ns)
		buffer_printf(&printer->out, "%12s %11s %10s %10s ", "acquisitions", "collision %",
			      "mean hold", "max hold");
	buffer_printf(&printer->out, " %s\n", last);
}

/* All of a line but its end. */
static void add_line(struct printer *printer, const struct lock_kind *kind,
		     const struct lock_figures *figures, const char *name, bool nested)
{
	const struct lock_rates rates = lock_rates_of(&printer->ranking->collection, kind, figures);
	struct buffer *out = &printer->out;

	buffer_printf(out, "%-*s%9" PRIu64 " %11" PRIu64 " ", TYPE_WIDTH, nested ? "" : kind->name,
		      figures->contentions_sampled, figures->contentions);
	add_number(out, 10, 1, rates.per_second);
	add_time(out, 10, (double)figures->wait_ns);
	add_time(out, 10, rates.mean_wait_ns);
	add_time(out, 10, figures->contentions ? (double)figures->max_wait_ns : NAN);
	add_number(out, 7, 3, rates.spin_percent);
	if (printer->ranking->collection.acquisitions_ns) {
		add_number(out, 12, 0, rates.acquisitions);
		add_number(out, 11, 2, rates.collision_percent);
		add_time(out, 10, rates.mean_hold_ns);
		add_time(out, 10, rates.max_hold_ns);
	}
	buffer_add_text(out, nested ? "     " : " ");
	text_add_printable(out, name);
}

static void end_lock_line(struct printer *printer, const struct lock_row *row)
{
	const char *path = row->key.application;

	if (path) {
		buffer_add_text(&printer->out, " (");
		text_add_printable(&printer->out, report_path(printer->report, path));
		buffer_add_byte(&printer->out, ')');
	}
	buffer_add_byte(&printer->out, '\n');
}

static void add_change(struct printer *printer, const struct lock_row *row)
{
	struct buffer *out = &printer->out;

	if (!printer->is_narrow)
		buffer_printf(out, "%-*s%11" PRIu64 " %11" PRIu64 " ", TYPE_WIDTH,
			      row->key.kind->name, row->before.contentions,
			      row->figures.contentions);
	add_time(out, 10, (double)row->before.wait_ns);
	add_time(out, 10, (double)row->figures.wait_ns);
	if (isinf(row->change.percent))
		buffer_printf(out, "%9s", "+++");
	else
		buffer_printf(out, "%+9.1f", row->change.percent);
	buffer_printf(out, " %12s %-7s ", answer_interval(&row->change).text,
		      verdict_word(row->change.verdict));
	if (!printer->is_narrow) {
		text_add_printable(out, row->name);
		end_lock_line(printer, row);
		return;
	}
	terminal_style_add_name(&printer->report->options->style, row->name, out);
	buffer_add_byte(out, '\n');
}

static void add_lock(struct printer *printer, const struct lock_row *row)
{
	const size_t shown = row->callers.count < MOST_CALLERS ? row->callers.count : MOST_CALLERS;
	struct lock_figures rest = { 0 };

	add_line(printer, row->key.kind, &row->figures, row->name, false);
	end_lock_line(printer, row);
	VECTOR_EACH(caller, &row->callers) {
		if (caller >= row->callers.items + shown) {
			lock_figures_add(&rest, &caller->figures);
			continue;
		}
		add_line(printer, caller->kind, &caller->figures, caller->name, true);
		buffer_add_byte(&printer->out, '\n');
	}
	if (shown < row->callers.count) {
		add_line(printer, row->key.kind, &rest, "", true);
		buffer_printf(&printer->out, "(%zu more)\n", row->callers.count - shown);
	}
}

static void add_omission(struct printer *printer, size_t count)
{
	if (count > printer->most_rows)
		buffer_printf(&printer->out, "... and %zu more: --top=%zu shows them all\n",
			      count - printer->most_rows,
			      printer->ranking->rows.count > count ? printer->ranking->rows.count
								   : count);
}

static size_t add_locks(struct printer *printer, bool idle, const char *title)
{
	size_t count = 0;

	VECTOR_EACH(row, &printer->ranking->rows) {
		if ((*row)->key.kind->idle != idle)
			continue;
		if (!count)
			add_heading(printer, title, "lock, and its callers");
		if (count++ < printer->most_rows)
			(printer->report->before ? add_change : add_lock)(printer, *row);
	}
	add_omission(printer, count);
	return count;
}

static void add_callers(struct printer *printer)
{
	const lock_callers *callers = &printer->ranking->callers;

	add_heading(printer, "Callers, over all contended locks", "caller");
	for (size_t i = 0; i < callers->count && i < printer->most_rows; i++) {
		const struct lock_caller *caller = &callers->items[i];

		add_line(printer, caller->kind, &caller->figures, caller->name, false);
		buffer_add_byte(&printer->out, '\n');
	}
	add_omission(printer, callers->count);
}

static bool write_text(const struct report *report, FILE *out, struct error *err)
{
	const struct report_options *options = report->options;
	AUTO(lock_ranking_free) struct lock_ranking ranking;
	struct printer printer = {
		.ranking = &ranking,
		.report = report,
		.most_rows =
			options->top || options->settings.threshold > 0 ? SIZE_MAX : USUAL_ROWS,
		.is_narrow = terminal_style_is_narrow(&report->options->style, CHANGE_WIDTH),
	};

	if (!lock_ranking_build(&ranking, report, err))
		return false;
	if (report->before && !options->no_header) {
		report_add_answer(report, &printer.out);
		buffer_printf(&printer.out, "diff %% compares the wait per %s.\n\nOld profile:\n",
			      report->comparison->basis == BASIS_TOTAL ? "run" : "second");
		add_preamble(&printer.out, &ranking.collection_before);
		buffer_add_text(&printer.out, "\nNew profile:\n");
	}
	if (!options->no_header) {
		add_preamble(&printer.out, &ranking.collection);
		report_add_facts(report, &printer.out);
	}
	const size_t contended = add_locks(&printer, false, "Contended locks");

	/* Without headings, a second table could not be told from the first. */
	if (!options->no_header && !contended)
		buffer_add_text(&printer.out, "\nNo contended lock was found.\n");
	else if (!options->no_header && !report->before)
		add_callers(&printer);
	add_locks(&printer, true, "Idle waits (condition variables, joins)");
	flush_buffer(&printer.out, out);
	buffer_free(&printer.out);
	return true;
}

static bool check_gate(const struct report *report, struct gate *gate, struct error *err)
{
	AUTO(lock_ranking_free) struct lock_ranking ranking;

	if (!lock_ranking_build(&ranking, report, err))
		return false;
	/* A thread with less to do waits longer for work, which is no regression. */
	VECTOR_EACH(row, &ranking.rows)
		if (!(*row)->key.kind->idle)
			gate_check(gate, (*row)->name, &(*row)->change);
	for (enum side_index side = OLD_SIDE; side < SIDE_COUNT && !gate->blind_spot; side++) {
		const uint64_t lost =
			side == OLD_SIDE ? ranking.collection_before.lost : ranking.collection.lost;

		if (gap_is_wide((double)lost, lock_ranking_sampled(&ranking, side)))
			gate->blind_spot =
				xasprintf("the %s profile lost %" PRIu64
					  " lock events: record with a larger --buffer-size",
					  side == OLD_SIDE ? "old" : "new", lost);
	}
	return true;
}

const struct view locks_view = {
	.option = { 0, "locks", NULL, "list contended locks and their callers" },
	.reads = { .locks = true, .stacks = true },
	.has_fixed_order = true,
	.add_stacks = locks_add_stacks,
	.write_text = write_text,
	.write_records = locks_write_records,
	.check_gate = check_gate,
};
