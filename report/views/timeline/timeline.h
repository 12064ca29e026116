/* pcreport --timeline. */
#pragma once

#include "report/views/view.h"

extern const struct view timeline_view;

record_source timeline_write_records;
/* Adds the times and figures of an interval of the new side to the row that is open. */
void timeline_add_values(struct record_writer *writer, const struct timeline_interval *interval);
