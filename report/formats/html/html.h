/* The report as one web page, which needs no other file and no network. */
#pragma once

#include "report/table/report.h"

#define HTML_NEEDS (NEED_STACKS | NEED_TIMELINE | NEED_LOCKS | NEED_PATHS)

renderer html_write;
