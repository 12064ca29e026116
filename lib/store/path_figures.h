/* What the numbers in a session's path entries mean. */
#pragma once

#include <stdio.h>

#include "lib/pc/line.h"
#include "lib/store/tally.h"

/* Sessions store these numbers. */
enum path_source {
	PATH_LIBPC = 0,
	PATH_FENTRY = 1,
	PATH_KPROBE = 2,
	PATH_UPROBE = 3,
	PATH_TRACEPOINT = 4,
	PATH_USDT = 5,
	PATH_SOURCE_COUNT
};

/* What measuring costs: the time that an empty path reads, and the delay to each pass. */
struct path_cost {
	uint64_t floor_ns, cost_ns;
};

const char *path_source_name(uint32_t source);

void path_cost_store(struct run *run, enum path_source source, struct path_cost cost);
/* False if the run did not measure it. */
bool path_cost_find(const struct run *run, uint32_t source, struct path_cost *cost);

/* The least duration in a bucket of the histogram, as region_bucket assigns them. */
uint64_t path_bucket_start(uint32_t bucket);
/* The duration that this share of the measurements did not exceed, to within its bucket. */
uint64_t path_percentile(const struct path_figures *figures, double share);

struct path_line path_line_of(const struct path_figures *figures);
/* As libpc_print_line, with the name made safe for a terminal. */
void path_print_line(FILE *file, const char *name, const struct path_line *line);
