/* pcreport --paths. */
#pragma once

#include "report/views/view.h"

extern const struct view paths_view;

record_source paths_write_records;
