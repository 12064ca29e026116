/* The program's own view of a counter. A reset changes no sum, so collectors never notice it. */
#include "lib/pc/cell.h"
#include "lib/pc/private.h"

static struct path_line add_up(const struct region *region, uint32_t counter)
{
	const struct region_cell *cells = region_cells(region, counter);
	uint64_t extremes[EXTREME_COUNT] = { 0 };
	struct path_line line = { 0 };

	for (const struct region_cell *cell = cells; cell < cells + libpc_setup.cpus; cell++) {
		for (uint32_t bucket = 0; bucket < REGION_BUCKETS; bucket++)
			line.time.count += CELL_SUM(cell, histogram[bucket]);
		line.time.total += CELL_SUM(cell, total_ns);
		line.bytes.count += CELL_SUM(cell, byte_count);
		line.bytes.total += CELL_SUM(cell, bytes);
		line.discarded += CELL_SUM(cell, discarded);
		cell_read_lane(cell, REGION_OWN_LANE, extremes);
	}
	line.time.min = ~extremes[EXTREME_MIN_NS];
	line.time.max = extremes[EXTREME_MAX_NS];
	line.bytes.min = ~extremes[EXTREME_MIN_BYTES];
	line.bytes.max = extremes[EXTREME_MAX_BYTES];
	return line;
}

/* A measurement that ended during the reset may be in the sums and not in the extremes. */
static void subtract(struct path_amount *amount, const struct path_amount *earlier)
{
	amount->count -= earlier->count;
	amount->total -= earlier->total;
	if (amount->count && amount->min > amount->max)
		amount->min = amount->max = amount->total / amount->count;
}

struct path_line libpc_summarize(const struct region *region, uint32_t counter)
{
	const struct path_line *at_reset = &region->at_reset[counter];
	struct path_line line = add_up(region, counter);

	subtract(&line.time, &at_reset->time);
	subtract(&line.bytes, &at_reset->bytes);
	line.discarded -= at_reset->discarded;
	return line;
}

void libpc_reset_counter(struct region *region, uint32_t counter)
{
	uint64_t extremes[EXTREME_COUNT];

	for (uint32_t cpu = 0; cpu < libpc_setup.cpus; cpu++)
		cell_take_lane(region_cells(region, counter) + cpu, REGION_OWN_LANE, extremes);
	region->at_reset[counter] = add_up(region, counter);
}
