/* pcreport --timeline. */
#pragma once

#include "report/views/view.h"

extern const struct view timeline_view;

record_source timeline_write_records;
