/* The report as one web page, which needs no other file and no network. */
#pragma once

#include "report/report.h"

renderer html_write;
