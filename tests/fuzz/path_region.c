/* A libpc region as the sandbox reads it, and a reading as the collector does. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/sources/libpc/reading.h"
#include "lib/base/file.h"
#include "lib/pc/protocol.h"
#include "tests/fuzz/support/fuzz.h"

/* The file gets the size that its header implies, as few mutations would give it that. */
static void read_region(const void *data, size_t size, struct buffer *reading)
{
	AUTO_CLOSE int fd = memfd_create("region", MFD_CLOEXEC);
	struct cursor input = cursor_over(data, size);
	struct region_header header;
	const uint8_t lane = 1;

	cursor_copy(&input, &header, sizeof header);
	if (file_write_all(fd, data, size, NULL) &&
	    !ftruncate(fd, (off_t)region_cells_offset(header.capacity % 4096, header.cpus % 16384,
						      header.capacity % 4096)))
		reading_answer(fd, cursor_over(&lane, 1), reading);
}

void write_seeds(void)
{
	static const struct {
		struct region_header header;
		char name[REGION_NAME_SIZE];
		struct region_cell cell;
	} region = {
		.header = { .hello = { REGION_MAGIC, REGION_VERSION },
			    .cpus = 2,
			    .capacity = 1,
			    .count = 1 },
		.name = "parse",
		.cell = { .local = { .total_ns = 14,
				     .byte_count = 1,
				     .bytes = 9,
				     .histogram[7] = 2 },
			  .lanes[1] = { ~UINT64_C(7), 7, ~UINT64_C(9), 9 } },
	};
	AUTO(buffer_free) struct buffer reading = { 0 };

	add_seed(&region, sizeof region);
	read_region(&region, sizeof region, &reading);
	add_seed(reading.bytes, reading.size);
}

static void check(void *context, const char *name, uint32_t cpu, const struct path_figures *figures)
{
	(void)context;
	if (strlen(name) >= REGION_NAME_SIZE || cpu >= REGION_MOST_CPUS ||
	    figures->min_ns > figures->max_ns || figures->min_bytes > figures->max_bytes ||
	    path_percentile(figures, 0.5) > figures->max_ns)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buffer_free) struct buffer reading = { 0 };

	read_region(data, size, &reading);
	reading_subtract(cursor_over(reading.bytes, reading.size), cursor_over(NULL, 0), check,
			 NULL);
	reading_subtract(cursor_over(data, size), cursor_over(data + size / 2, size - size / 2),
			 check, NULL);
	return 0;
}
