/*
 * A ring's records are nearly always in time order already. Each block is therefore cut into its
 * ascending stretches, and a heap of stretches yields the earliest record. Ties go to the stretch
 * that was queued first.
 */
#include "daemon/records/order.h"

#include <sys/param.h>

struct block {
	void *allocation;
	size_t size, stretches;
};

struct stretch {
	int64_t time; /* of its first remaining record */
	uint64_t sequence;
	struct cursor records;
	struct block *block;
};

struct order {
	const struct record_decoder *decoder;
	VECTOR(struct stretch) heap;
	uint64_t next_sequence;
	size_t queued_bytes;
};

static bool precedes(const struct stretch *a, const struct stretch *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void push(struct order *order, struct stretch stretch)
{
	size_t at = order->heap.count;

	stretch.sequence = order->next_sequence++;
	stretch.block->stretches++;
	VECTOR_PUSH(&order->heap, stretch);
	for (; at && precedes(&stretch, &order->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
		order->heap.items[at] = order->heap.items[(at - 1) / 2];
	order->heap.items[at] = stretch;
}

static void sink_top(struct order *order)
{
	struct stretch *heap = order->heap.items;
	const struct stretch top = heap[0];
	size_t at = 0;

	for (size_t child = 1; child < order->heap.count; at = child, child = 2 * at + 1) {
		if (child + 1 < order->heap.count && precedes(&heap[child + 1], &heap[child]))
			child++;
		if (!precedes(&heap[child], &top))
			break;
		heap[at] = heap[child];
	}
	heap[at] = top;
}

static void release_block(struct order *order, struct block *block)
{
	if (--block->stretches)
		return;
	order->queued_bytes -= block->size;
	free(block->allocation);
	free(block);
}

struct order *order_new(const struct record_decoder *decoder)
{
	struct order *order = xcalloc(1, sizeof *order);

	order->decoder = decoder;
	return order;
}

void order_free(struct order *order)
{
	if (!order)
		return;
	VECTOR_EACH(stretch, &order->heap)
		release_block(order, stretch->block);
	VECTOR_FREE(&order->heap);
	free(order);
}

static bool is_sample(struct cursor record)
{
	return cursor_u32(&record) == PERF_RECORD_SAMPLE;
}

int64_t order_add(struct order *order, struct cursor records, void *allocation)
{
	struct block *block = xcalloc(1, sizeof *block);
	struct stretch stretch = { .block = block };
	int64_t previous = 0, latest = 0;
	bool after_sample = false;

	*block = (struct block){ .allocation = allocation, .size = records.left, .stretches = 1 };
	order->queued_bytes += block->size;
	while (records.left) {
		const struct cursor record = record_next(&records);

		if (record.overrun)
			break;
		const int64_t time = record_time(order->decoder, record) ?: previous;

		if (time < previous) {
			push(order, stretch);
			stretch.records.left = 0;
		}
		/* A sample with no time is a capture, which belongs to the sample after it. */
		if (!previous) {
			if (after_sample)
				stretch.time = time;
			after_sample = is_sample(record);
		}
		if (stretch.records.left)
			stretch.records.left += record.left;
		else
			stretch =
				(struct stretch){ .time = time, .records = record, .block = block };
		previous = time;
		latest = MAX(latest, time);
	}
	if (stretch.records.left)
		push(order, stretch);
	release_block(order, block);
	return latest;
}

bool order_release(struct order *order, int64_t time, order_handler *handle, void *context,
		   struct error *err)
{
	while (order->heap.count && order->heap.items[0].time <= time) {
		struct stretch *top = order->heap.items;
		const bool handled = handle(context, record_next(&top->records), err);

		if (top->records.left) {
			struct cursor rest = top->records;

			top->time = record_time(order->decoder, record_next(&rest)) ?: top->time;
		} else {
			release_block(order, top->block);
			*top = order->heap.items[--order->heap.count];
		}
		sink_top(order);
		if (!handled)
			return false;
	}
	return true;
}

size_t order_queued_bytes(const struct order *order)
{
	return order->queued_bytes;
}
