/* The formats that other tools read. */
#pragma once

#include "report/table/report.h"

/* With an old side, each line has both counts, as flamegraph.pl takes for a differential graph. */
renderer export_folded;
renderer export_pprof;
renderer export_callgrind;
renderer export_xml;
