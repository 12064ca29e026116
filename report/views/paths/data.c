/* The path report for programs: JSON and CSV. */
#include "report/table/sheet.h"
#include "report/views/paths/change.h"
#include "report/views/paths/paths.h"

static void add_if_known(struct sheet *sheet, const char *key, bool known, uint64_t value)
{
	if (known)
		sheet_number(sheet, key, value);
	else
		sheet_text(sheet, key, NULL);
}

static void add_change(struct sheet *sheet, const struct path_row *row)
{
	const struct path_figures *before = &row->before;

	sheet_begin_list(sheet, "before");
	sheet_number(sheet, sheet->json ? NULL : "before", before->total_ns);
	sheet_end_list(sheet);
	sheet_number(sheet, "before_count", before->count);
	sheet_number(sheet, "before_bytes", before->bytes);
	add_if_known(sheet, "before_median_ns", before->count, path_percentile(before, 0.5));
	add_if_known(sheet, "before_p99_ns", before->count, path_percentile(before, 0.99));
	sheet_real(sheet, "change_percent", path_row_change(row));
	sheet_flag(sheet, "significant", row->significant);
}

static void add_row(struct sheet *sheet, const struct path_row *row)
{
	const struct path_figures *figures = &row->figures;

	sheet_begin_row(sheet);
	sheet_text(sheet, "name", row->key.name);
	sheet_number(sheet, "count", figures->count);
	sheet_number(sheet, "discarded", figures->discarded);
	sheet_number(sheet, "total_ns", figures->total_ns);
	add_if_known(sheet, "min_ns", figures->count, figures->min_ns);
	add_if_known(sheet, "max_ns", figures->count, figures->max_ns);
	sheet_number(sheet, "bytes", figures->bytes);
	add_if_known(sheet, "median_ns", figures->count, path_percentile(figures, 0.5));
	add_if_known(sheet, "p99_ns", figures->count, path_percentile(figures, 0.99));
	sheet_number(sheet, "count_with_bytes", figures->byte_count);
	add_if_known(sheet, "min_bytes", figures->byte_count, figures->min_bytes);
	add_if_known(sheet, "max_bytes", figures->byte_count, figures->max_bytes);
	sheet_text(sheet, "source", path_source_name((uint32_t)row->key.source));
	add_if_known(sheet, "probe_cost_ns", row->cost.cost_ns, row->cost.cost_ns);
	add_if_known(sheet, "probe_floor_ns", row->cost.cost_ns, row->cost.floor_ns);
	if (sheet->report->before)
		add_change(sheet, row);
	sheet_end_row(sheet);
}

bool paths_data(const struct report *report, FILE *out, struct error *err)
{
	AUTO(path_rows_free) struct path_rows rows;
	struct sheet sheet;

	(void)err;
	path_rows_build(&rows, report);
	sheet_begin(&sheet, report, out);
	VECTOR_EACH(row, &rows.shown)
		add_row(&sheet, *row);
	sheet.headings_only = !sheet.json && !rows.shown.count;
	if (sheet.headings_only)
		add_row(&sheet, &(struct path_row){ .key.name = "" });
	sheet_end(&sheet);
	return true;
}
