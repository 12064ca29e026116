/*
 * Receives the regions that programs offer, and bounds how many are open.
 *
 * A thread of its own takes them as they come: descriptors in flight count against their sender's
 * limits, and letting go of a stranger's descriptor can take as long as the stranger likes.
 */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/vector.h"

/* A sealed memfd, in an open file description of our own. */
struct offer {
	int fd;
	uint32_t pid, uid;
	uint64_t inode;
	bool found; /* in procfs, rather than sent */
};

typedef VECTOR(struct offer) offer_list;

struct offer_queue;

struct offer_queue *offer_queue_open(struct error *err);
/* Accepts NULL. */
void offer_queue_close(struct offer_queue *queue);
/* False if every address was taken. */
bool offer_queue_is_listening(const struct offer_queue *queue);

/* Queues the offer, with its inode, if it is of a region. Its descriptor stays the caller's. */
void offer_queue_admit(struct offer_queue *queue, struct offer offer);
/* Appends every offer made before the call. False if any has been turned away. */
bool offer_queue_take(struct offer_queue *queue, offer_list *offers);
/* Closes an offer that was taken. */
void offer_queue_release(struct offer_queue *queue, struct offer *offer);
