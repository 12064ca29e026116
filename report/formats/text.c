/* Each view lays out its own text. */
#include "report/formats/format.h"

static bool write_text(const struct view *view, const struct report *report, FILE *out,
		       struct error *err)
{
	return view->write_text(report, out, err);
}

const struct format text_format = {
	.name = "text",
	.write = write_text,
	.timeline_intervals = 60,
	.tabular = true,
	.has_heading = true,
};
