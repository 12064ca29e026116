#include "daemon/sources/perf/ring.h"

#include <asm/perf_regs.h>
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

/* A record in the ring, and what is to be kept of its stack copy if it has one. */
struct trimmed_record {
	struct cursor bytes;
	size_t before_copy; /* 0 if it is kept whole */
	uint64_t room, filled;
};

#ifdef __x86_64__
/* The start of what glibc keeps at the top of each stack that it makes for a thread. */
struct thread_block {
	uint64_t address, tls_table, address_again, unused[2], canary;
};

enum {
	THREAD_BLOCK_ALIGNMENT = 64
};

static bool is_thread_block(const uint8_t *bytes, uint64_t address)
{
	struct thread_block block;

	memcpy(&block, bytes, sizeof block);
	return block.address == address && block.address_again == address && block.tls_table &&
	       block.tls_table != address && block.canary >> 48 && !(block.canary & 0xff);
}

/*
 * The kernel copies until it meets a gap. Above a thread's stack there often is none, so most of
 * the copy is some other memory.
 */
static size_t stack_in_use(const struct record *record)
{
	const struct record_sample *sample = &record->sample;
	const uint64_t bit = 1U << PERF_REG_X86_SP;

	if (record->tid == record->pid || !(sample->register_mask & bit))
		return sample->stack.left;
	const uint64_t top = record_register(sample, bit);

	for (size_t used = -top % THREAD_BLOCK_ALIGNMENT;
	     used + sizeof(struct thread_block) <= sample->stack.left;
	     used += THREAD_BLOCK_ALIGNMENT)
		if (is_thread_block(sample->stack.at + used, top + used))
			return used;
	return sample->stack.left;
}
#else
static size_t stack_in_use(const struct record *record)
{
	return record->sample.stack.left;
}
#endif

/*
 * A sample ends in its stack copy: the size of the room, the bytes, and how many of them were
 * filled. If the copy reached the end of the stack, a spare word of room is kept to show that.
 */
static struct trimmed_record trim(struct cursor bytes, const struct record_decoder *decoder,
				  size_t longest)
{
	struct record record;
	const struct record_sample *sample = &record.sample;

	if (!record_decode(decoder, bytes, &record, NULL) || record.type != RECORD_SAMPLE ||
	    !sample->stack_limit)
		return (struct trimmed_record){ .bytes = bytes };
	const uint64_t used = stack_in_use(&record), filled = MIN(used, longest);

	return (struct trimmed_record){
		.bytes = bytes,
		.before_copy = (size_t)(sample->stack.at - bytes.at) - sizeof(uint64_t),
		.room = filled < used
				? filled
				: MIN(roundup(filled + 1, sizeof(uint64_t)), sample->stack_limit),
		.filled = filled,
	};
}

static size_t trimmed_size(const struct trimmed_record *record)
{
	return record->before_copy ? record->before_copy + record->room + 2 * sizeof(uint64_t)
				   : record->bytes.left;
}

static uint8_t *put_trimmed(const struct trimmed_record *record, uint8_t *to)
{
	const uint16_t size = (uint16_t)trimmed_size(record);

	memcpy(to, record->bytes.at, size);
	if (record->before_copy) {
		memcpy(to + offsetof(struct perf_event_header, size), &size, sizeof size);
		memcpy(to + record->before_copy, &record->room, sizeof record->room);
		memcpy(to + size - sizeof record->filled, &record->filled, sizeof record->filled);
	}
	return to + size;
}

/* The records are measured first, since growing the output would copy the stacks again. */
void ring_take_trimmed(struct ring *ring, const struct record_decoder *decoder, size_t longest,
		       struct buffer *out)
{
	AUTO(buffer_free) struct buffer wrapped = { 0 };
	AUTO_VECTOR VECTOR(struct trimmed_record) records = { 0 };
	const uint64_t head = head_of(ring);
	uint64_t tail = ring->control->data_tail;
	size_t size = 0;

	if (tail == head)
		return;
	for (uint64_t at = tail; at < head;) {
		const size_t start = at & (ring->size - 1);
		const struct perf_event_header *header = (const void *)(ring->data + start);
		struct cursor bytes = cursor_over(header, MAX(header->size, sizeof *header));

		/* Only one record can cross the ring's end. */
		if (start + bytes.left > ring->size) {
			copy_out(ring, at, bytes.left, &wrapped);
			bytes.at = wrapped.bytes;
		}
		VECTOR_PUSH(&records, trim(bytes, decoder, longest));
		size += trimmed_size(&records.items[records.count - 1]);
		at += bytes.left;
	}
	uint8_t *to = buffer_extend(out, size);

	VECTOR_EACH(record, &records) {
		to = put_trimmed(record, to);
		tail += record->bytes.left;
		consume_to(ring, tail);
	}
}
