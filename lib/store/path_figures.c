#include "lib/store/path_figures.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "lib/base/memory.h"

const char *path_source_name(uint32_t source)
{
	static const char *const names[PATH_SOURCE_COUNT] = {
		[PATH_LIBPC] = "libpc",           [PATH_FENTRY] = "fentry",
		[PATH_KPROBE] = "kprobe",         [PATH_UPROBE] = "uprobe",
		[PATH_TRACEPOINT] = "tracepoint", [PATH_USDT] = "usdt",
	};

	return source < PATH_SOURCE_COUNT ? names[source] : "unknown";
}

static char *property_key(uint32_t source, const char *figure)
{
	return xasprintf("paths.%s.%s", path_source_name(source), figure);
}

static void store_figure(struct run *run, uint32_t source, const char *figure, uint64_t value)
{
	AUTO_FREE char *key = property_key(source, figure);
	AUTO_FREE char *text = xasprintf("%" PRIu64, value);

	run_set_property(run, key, text);
}

static bool find_figure(const struct run *run, uint32_t source, const char *figure, uint64_t *value)
{
	AUTO_FREE char *key = property_key(source, figure);

	return run_property_number(run, key, UINT64_MAX, value);
}

void path_cost_store(struct run *run, enum path_source source, struct path_cost cost)
{
	store_figure(run, source, "floor_ns", cost.floor_ns);
	store_figure(run, source, "cost_ns", cost.cost_ns);
}

bool path_cost_find(const struct run *run, uint32_t source, struct path_cost *cost)
{
	return find_figure(run, source, "floor_ns", &cost->floor_ns) &&
	       find_figure(run, source, "cost_ns", &cost->cost_ns);
}

uint64_t path_bucket_start(uint32_t bucket)
{
	return bucket < 8 ? bucket : (uint64_t)(8 + bucket % 8) << (bucket / 8 - 1);
}

/* The measurements in a bucket are taken to be spread evenly over as much of it as was reached. */
uint64_t path_percentile(const struct path_figures *figures, double share)
{
	double rank = ceil(share * (double)figures->count);

	if (rank >= (double)figures->count)
		return figures->max_ns;
	for (uint32_t bucket = 0; bucket < PATH_BUCKETS; bucket++) {
		const double count = (double)figures->histogram[bucket];

		if (!count || rank > count) {
			rank -= count;
			continue;
		}
		const uint64_t last =
			bucket + 1 < PATH_BUCKETS ? path_bucket_start(bucket + 1) - 1 : UINT64_MAX;
		const uint64_t high = MIN(last, figures->max_ns);
		const uint64_t low = MIN(MAX(path_bucket_start(bucket), figures->min_ns), high);
		const double within = (double)(high - low) * MAX(rank - 0.5, 0) / count;

		return within < (double)(high - low) ? low + (uint64_t)within : high;
	}
	return figures->max_ns;
}

struct path_line path_line_of(const struct path_figures *figures)
{
	return (struct path_line){
		.time = { figures->count, figures->total_ns, figures->min_ns, figures->max_ns },
		.bytes = { figures->byte_count, figures->bytes, figures->min_bytes,
			   figures->max_bytes },
		.discarded = figures->discarded,
	};
}

void path_print_line(FILE *file, const char *name, const struct path_line *line)
{
	AUTO(buffer_free) struct buffer printable = { 0 };

	text_add_printable(&printable, name);
	libpc_print_line(file, buffer_text(&printable), line);
}
