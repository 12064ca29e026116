/* Merges blocks of raw records into time order. Records with equal times keep their order. */
#pragma once

#include "daemon/records/record.h"
#include "lib/base/memory.h"

struct order;

typedef bool order_handler(void *context, struct cursor record, struct error *err);

/* The decoder must outlive the queue. */
struct order *order_new(const struct record_decoder *decoder);
void order_free(struct order *order);
DEFINE_AUTO(order, order_free)

/*
 * Queues whole records, without copying them, and returns the latest time among them.
 * `allocation`, which may be NULL, is freed once they have all been handled. A record with no time
 * stays behind the one before it.
 */
int64_t order_add(struct order *order, struct cursor records, void *allocation);
/* Hands over every record up to and including `time`; stops if the handler fails. */
bool order_release(struct order *order, int64_t time, order_handler *handle, void *context,
		   struct error *err);
size_t order_queued_bytes(const struct order *order);
