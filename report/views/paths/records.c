/* The path report for programs: JSON and CSV. */
#include "report/table/record_writer.h"
#include "report/views/paths/change.h"
#include "report/views/paths/paths.h"

static void add_change(struct record_writer *writer, const struct path_row *row)
{
	const struct path_figures *before = &row->before;

	record_begin_list(writer, "before");
	record_number(writer, writer->is_json ? NULL : "before", before->total_ns);
	record_end_list(writer);
	record_number(writer, "before_count", before->count);
	record_number(writer, "before_bytes", before->bytes);
	record_number_if_known(writer, "before_median_ns", before->count,
			       path_percentile(before, 0.5));
	record_number_if_known(writer, "before_p99_ns", before->count,
			       path_percentile(before, 0.99));
	record_changes(writer, &row->change, 0);
	record_flag(writer, "significant", row->significant);
}

static void add_row(struct record_writer *writer, const struct path_row *row)
{
	const struct path_figures *figures = &row->figures;

	record_begin_row(writer);
	record_text(writer, "name", row->key.name);
	record_number(writer, "count", figures->count);
	record_number(writer, "discarded", figures->discarded);
	record_number(writer, "total_ns", figures->total_ns);
	record_number_if_known(writer, "min_ns", figures->count, figures->min_ns);
	record_number_if_known(writer, "max_ns", figures->count, figures->max_ns);
	record_number(writer, "bytes", figures->bytes);
	record_number_if_known(writer, "median_ns", figures->count, path_percentile(figures, 0.5));
	record_number_if_known(writer, "p99_ns", figures->count, path_percentile(figures, 0.99));
	record_number(writer, "count_with_bytes", figures->byte_count);
	record_number_if_known(writer, "min_bytes", figures->byte_count, figures->min_bytes);
	record_number_if_known(writer, "max_bytes", figures->byte_count, figures->max_bytes);
	record_text(writer, "source", path_source_name((uint32_t)row->key.source));
	record_number_if_known(writer, "probe_cost_ns", row->cost.cost_ns, row->cost.cost_ns);
	record_number_if_known(writer, "probe_floor_ns", row->cost.cost_ns, row->cost.floor_ns);
	if (writer->report->before)
		add_change(writer, row);
	record_number(writer, "unfinished", row->key.source == PATH_LIBPC ? 0 : figures->discarded);
	record_end_row(writer);
}

bool paths_write_records(struct record_writer *writer, struct error *err)
{
	const struct report *report = writer->report;
	AUTO(path_rows_free) struct path_rows rows;

	(void)err;
	path_rows_build(&rows, report);
	VECTOR_EACH(row, &rows.shown)
		add_row(writer, *row);
	writer->headings_only = !writer->is_json && !rows.shown.count;
	if (writer->headings_only)
		add_row(writer, &(struct path_row){ .key.name = "" });
	return true;
}
