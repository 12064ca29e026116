/* A view's records as lines of comma-separated values. */
#include "report/formats/format.h"

static bool write_csv(const struct view *view, const struct report *report, FILE *out,
		      struct error *err)
{
	return records_write_csv(report, view->write_records, out, err);
}

const struct format csv_format = {
	.name = "csv",
	.write = write_csv,
	.tabular = true,
};
