/* The renderers of the sample views in text, JSON and CSV. */
#pragma once

#include "report/table/listing.h"

#define NO_LOCATION "(no location information)"

/* The summary as text. */
renderer render_summary;
/* Symbols, details, the call graph, files or lines as text. */
renderer render_list;
/* Any of those as JSON or CSV. */
renderer render_rows;
/* The timeline as text, and as JSON or CSV. */
renderer render_timeline;
renderer render_timeline_rows;

/* For the text views: builds the listing, and adds the preamble to `page` unless -n. */
void begin_text_listing(struct listing *listing, const struct report *report, struct buffer *page);
