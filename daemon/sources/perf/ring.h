/* The buffer through which the kernel hands over one CPU's records. */
#pragma once

#include "daemon/records/record.h"
#include "lib/base/buffer.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL if not mapped */
	const uint8_t *data;
	size_t size;
};

/* `size` is a power of two and at least a page. False with errno set. */
bool ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

/* Moves every record to `out`. */
void ring_take(struct ring *ring, struct buffer *out);
/* The same, but keeps no more of each stack copy than was filled, and at most `longest` bytes. */
void ring_take_trimmed(struct ring *ring, const struct record_decoder *decoder, size_t longest,
		       struct buffer *out);
