#include "daemon/live/ring.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/memory.h"

bool ring_map(struct ring *ring, int fd, size_t size)
{
	const size_t page = (size_t)getpagesize();
	uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return false;
	*ring = (struct ring){ (struct perf_event_mmap_page *)memory, memory + page, size };
	return true;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(TAKE(ring->control), (size_t)getpagesize() + ring->size);
}

static uint64_t head_of(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static void consume_to(struct ring *ring, uint64_t position)
{
	__atomic_store_n(&ring->control->data_tail, position, __ATOMIC_RELEASE);
}

static void copy_out(const struct ring *ring, uint64_t position, size_t size, struct buffer *out)
{
	const size_t start = position & (ring->size - 1),
		     before_end = MIN(size, ring->size - start);

	buffer_add(out, ring->data + start, before_end);
	buffer_add(out, ring->data, size - before_end);
}

void ring_take(struct ring *ring, struct buffer *out)
{
	const uint64_t head = head_of(ring), tail = ring->control->data_tail;

	copy_out(ring, tail, head - tail, out);
	consume_to(ring, head);
}

/* The copy comes last: its room, its bytes, how many were filled. A spare word shows it ended. */
static void add_trimmed(struct cursor bytes, const struct record_sample *sample, size_t longest,
			struct buffer *out)
{
	const size_t start = out->size,
		     before = (size_t)(sample->stack.at - bytes.at) - sizeof(uint64_t);
	const uint64_t filled = MIN(sample->stack.left, longest);
	const uint64_t room =
		filled < sample->stack.left
			? filled
			: MIN(roundup(filled + 1, sizeof(uint64_t)), sample->stack_limit);

	buffer_add(out, bytes.at, before);
	buffer_add(out, &room, sizeof room);
	buffer_add(out, sample->stack.at, room);
	buffer_add(out, &filled, sizeof filled);
	const uint16_t size = (uint16_t)(out->size - start);

	memcpy(out->bytes + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}

void ring_take_trimmed(struct ring *ring, const struct record_decoder *decoder, size_t longest,
		       struct buffer *out)
{
	AUTO(buffer_free) struct buffer wrapped = { 0 };
	const uint64_t head = head_of(ring);

	for (uint64_t tail = ring->control->data_tail; tail < head;) {
		const size_t start = tail & (ring->size - 1);
		const struct perf_event_header *header = (const void *)(ring->data + start);
		struct cursor bytes = cursor_over(header, MAX(header->size, sizeof *header));
		struct record record;

		if (start + bytes.left > ring->size) {
			wrapped.size = 0;
			copy_out(ring, tail, bytes.left, &wrapped);
			bytes.at = wrapped.bytes;
		}
		if (record_decode(decoder, bytes, &record, NULL) && record.type == RECORD_SAMPLE &&
		    record.sample.stack_limit)
			add_trimmed(bytes, &record.sample, longest, out);
		else
			buffer_add(out, bytes.at, bytes.left);
		tail += bytes.left;
		consume_to(ring, tail);
	}
}
