/* --timeline with --by: a lane for each thread, or whatever else divides the profile. */
#pragma once

#include "report/table/record_writer.h"

/* Appends the lanes of one side of the report, with time running to the right. */
void lanes_add_text(const struct report *report, const struct profile *profile, bool utf8,
		    struct buffer *page);
/* A row for each lane in each interval in which it has samples. */
record_source lanes_write_records;
