/*
 * A reading is the region's cost and then, for each cell in use, in ascending order:
 *
 *	counter, CPU, name, four sums, four extremes, { count, bucket }..., 0
 */
#include "daemon/sources/libpc/reading.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/pc/cell.h"

_Static_assert((int)REGION_BUCKETS == (int)PATH_BUCKETS, "sessions keep libpc's histogram");

enum {
	MOST_CELLS = 1 << 16 /* that have been touched, in one region */
};

struct cell_reading {
	uint64_t counter, cpu;
	const char *name;
	struct region_sums sums;
	uint64_t extremes[EXTREME_COUNT];
};

SANDBOX_QUESTION(reading_question, .about_file = reading_answer)

bool reading_ask(struct sandbox *sandbox, int region, uint32_t lane, struct cursor *reading)
{
	buffer_add_varint(sandbox_question(sandbox), lane);
	return sandbox_ask(sandbox, &reading_question, region, "path counters", reading);
}

static bool read_header(int region, struct region_header *header)
{
	struct stat status;

	return pread(region, header, sizeof *header, 0) == sizeof *header &&
	       header->hello.magic == REGION_MAGIC && header->hello.version == REGION_VERSION &&
	       header->cpus && header->cpus <= REGION_MOST_CPUS &&
	       header->capacity <= REGION_MOST_COUNTERS && header->count <= header->capacity &&
	       !fstat(region, &status) &&
	       (uint64_t)status.st_size >=
		       region_cells_offset(header->capacity, header->cpus, header->capacity);
}

/*
 * The lane is taken first, and looked at again last, so that it covers every measurement that is
 * in the sums.
 */
static void pack_cell(struct region_cell *cell, uint32_t lane, struct buffer *answer)
{
	uint64_t extremes[EXTREME_COUNT] = { 0 }, histogram[REGION_BUCKETS];

	if (lane != REGION_OWN_LANE)
		cell_take_lane(cell, lane, extremes);
	for (uint32_t bucket = 0; bucket < REGION_BUCKETS; bucket++)
		histogram[bucket] = CELL_SUM(cell, histogram[bucket]);
	buffer_add_varint(answer, CELL_SUM(cell, discarded));
	buffer_add_varint(answer, CELL_SUM(cell, total_ns));
	buffer_add_varint(answer, CELL_SUM(cell, byte_count));
	buffer_add_varint(answer, CELL_SUM(cell, bytes));
	cell_read_lane(cell, lane, extremes);
	buffer_add(answer, extremes, sizeof extremes);
	for (uint32_t bucket = 0; bucket < REGION_BUCKETS; bucket++) {
		if (!histogram[bucket])
			continue;
		buffer_add_varint(answer, histogram[bucket]);
		buffer_add_byte(answer, (uint8_t)bucket);
	}
	buffer_add_varint(answer, 0);
}

/* Most of a region is holes, which a read leaves alone but a mapping would fill. */
static bool is_in_use(int region, size_t offset)
{
	static const struct region_cell unused;
	struct region_cell cell;

	return pread(region, &cell, sizeof cell, (off_t)offset) == sizeof cell &&
	       memcmp(&cell, &unused, sizeof cell) != 0;
}

static bool pack_cell_at(int region, size_t offset, uint32_t lane, struct buffer *answer)
{
	const size_t skipped = offset % (size_t)getpagesize();
	const size_t size = skipped + sizeof(struct region_cell);
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, region,
			   (off_t)(offset - skipped));

	if (pages == MAP_FAILED)
		return false;
	pack_cell((void *)(pages + skipped), lane, answer);
	munmap(pages, size);
	return true;
}

static bool pack_name(int region, uint32_t counter, struct buffer *answer)
{
	char name[REGION_NAME_SIZE] = "";

	if (pread(region, name, sizeof name - 1, (off_t)region_name_offset(counter)) < 0)
		return false;
	channel_add_string(answer, name);
	return true;
}

bool reading_answer(int region, struct cursor question, struct buffer *answer)
{
	const uint32_t lane = cursor_varint(&question) % REGION_LANES;
	struct region_header header;

	if (!read_header(region, &header))
		return false;
	const size_t first = region_cells_offset(header.capacity, header.cpus, 0);
	const size_t end = region_cells_offset(header.capacity, header.cpus, header.count);
	size_t offset = first;

	buffer_add_varint(answer, header.floor_ns);
	buffer_add_varint(answer, header.cost_ns);
	for (uint32_t seen = 0; seen < MOST_CELLS && answer->size < LARGEST_MESSAGE / 2; seen++) {
		const off_t data = lseek(region, (off_t)offset, SEEK_DATA);

		if (data < 0 || (size_t)data >= end)
			return true;
		const size_t index = ((size_t)data - first) / sizeof(struct region_cell);
		const size_t cell = first + index * sizeof(struct region_cell);

		offset = cell + sizeof(struct region_cell);
		if (!is_in_use(region, cell))
			continue;
		buffer_add_varint(answer, index / header.cpus);
		buffer_add_varint(answer, index % header.cpus);
		if (!pack_name(region, (uint32_t)(index / header.cpus), answer) ||
		    !pack_cell_at(region, cell, lane, answer))
			return false;
	}
	return false;
}

static struct path_cost unpack_cost(struct cursor *reading)
{
	struct path_cost cost;

	cost.floor_ns = cursor_varint(reading);
	cost.cost_ns = cursor_varint(reading);
	return cost;
}

struct path_cost reading_cost(struct cursor reading)
{
	return unpack_cost(&reading);
}

static bool unpack_cell(struct cursor *reading, struct cell_reading *cell)
{
	*cell = (struct cell_reading){ .counter = cursor_varint(reading) };
	cell->cpu = cursor_varint(reading);
	cell->name = cursor_string(reading);
	cell->sums.discarded = cursor_varint(reading);
	cell->sums.total_ns = cursor_varint(reading);
	cell->sums.byte_count = cursor_varint(reading);
	cell->sums.bytes = cursor_varint(reading);
	cursor_copy(reading, cell->extremes, sizeof cell->extremes);
	for (uint64_t count; (count = cursor_varint(reading));)
		cell->sums.histogram[cursor_u8(reading)] = count;
	return !reading->overrun && cell->cpu < REGION_MOST_CPUS &&
	       strlen(cell->name) < REGION_NAME_SIZE;
}

/*
 * A thread may have been between its extremes and its sums during the last reading, and a shared
 * lane goes back further than that reading. So extremes must agree with the histogram.
 */
static void set_time_extremes(struct path_figures *figures, const uint64_t *extremes)
{
	uint32_t first = 0, last = PATH_BUCKETS - 1;

	while (!figures->histogram[first])
		first++;
	while (!figures->histogram[last])
		last--;
	figures->min_ns = ~extremes[EXTREME_MIN_NS];
	figures->max_ns = extremes[EXTREME_MAX_NS];
	if (region_bucket(figures->min_ns) > first || !extremes[EXTREME_MIN_NS])
		figures->min_ns = (path_bucket_start(first) + path_bucket_start(first + 1)) / 2;
	if (region_bucket(figures->max_ns) < last)
		figures->max_ns = (path_bucket_start(last) + path_bucket_start(last + 1)) / 2;
	figures->max_ns = MAX(figures->max_ns, figures->min_ns);
}

static void set_byte_extremes(struct path_figures *figures, const uint64_t *extremes)
{
	figures->min_bytes = ~extremes[EXTREME_MIN_BYTES];
	figures->max_bytes = extremes[EXTREME_MAX_BYTES];
	if (figures->min_bytes > figures->max_bytes)
		figures->min_bytes = figures->max_bytes = figures->bytes / figures->byte_count;
}

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

/* False if nothing has changed. */
static bool subtract_cell(const struct cell_reading *cell, const struct region_sums *before,
			  struct path_figures *figures)
{
	*figures = (struct path_figures){
		.discarded = growth(cell->sums.discarded, before->discarded),
		.total_ns = growth(cell->sums.total_ns, before->total_ns),
		.byte_count = growth(cell->sums.byte_count, before->byte_count),
		.bytes = growth(cell->sums.bytes, before->bytes),
	};
	for (uint32_t bucket = 0; bucket < PATH_BUCKETS; bucket++) {
		figures->histogram[bucket] =
			growth(cell->sums.histogram[bucket], before->histogram[bucket]);
		figures->count += figures->histogram[bucket];
	}
	if (figures->count)
		set_time_extremes(figures, cell->extremes);
	if (figures->byte_count)
		set_byte_extremes(figures, cell->extremes);
	return figures->count || figures->discarded || figures->total_ns || figures->byte_count ||
	       figures->bytes;
}

static int compare_cells(const struct cell_reading *a, const struct cell_reading *b)
{
	return COMPARE(a->counter, b->counter) ?: COMPARE(a->cpu, b->cpu);
}

void reading_subtract(struct cursor reading, struct cursor before, reading_visitor *visit,
		      void *context)
{
	static const struct region_sums none;
	struct cell_reading cell, earlier;
	struct path_figures figures;

	unpack_cost(&reading);
	unpack_cost(&before);
	for (bool has_earlier = unpack_cell(&before, &earlier); unpack_cell(&reading, &cell);) {
		while (has_earlier && compare_cells(&earlier, &cell) < 0)
			has_earlier = unpack_cell(&before, &earlier);
		const bool known = has_earlier && !compare_cells(&earlier, &cell);

		if (subtract_cell(&cell, known ? &earlier.sums : &none, &figures))
			visit(context, cell.name, (uint32_t)cell.cpu, &figures);
	}
}
