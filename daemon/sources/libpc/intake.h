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

struct intake;

struct intake *intake_open(struct error *err);
/* Accepts NULL. */
void intake_close(struct intake *intake);
/* False if every address was taken. */
bool intake_is_listening(const struct intake *intake);

/* Queues the offer, with its inode, if it is of a region. Its descriptor stays the caller's. */
void intake_admit(struct intake *intake, struct offer offer);
/* Appends every offer made before the call. False if any has been turned away. */
bool intake_take(struct intake *intake, offer_list *offers);
/* Closes an offer that was taken. */
void intake_release(struct intake *intake, struct offer *offer);
