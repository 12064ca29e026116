/* A view's records as one JSON object. */
#include "report/formats/format.h"

static bool write_json(const struct view *view, const struct report *report, FILE *out,
		       struct error *err)
{
	return records_write_json(report, view->write_records, out, err);
}

const struct format json_format = {
	.name = "json",
	.write = write_json,
	.tabular = true,
	.has_heading = true,
};
