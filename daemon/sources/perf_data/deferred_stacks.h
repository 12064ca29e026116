/*
 * Joins the two parts of call chains whose user part was deferred.
 *
 * Since Linux 6.19, perf may ask the kernel to walk a user stack later, when the task returns to
 * user code. A sample then has only the kernel's frames and a cookie, and the user frames follow in
 * a record of their own, which serves every sample with that cookie.
 *
 * A sample has to be attributed with the mappings of its own time. So while one waits for its user
 * frames, all later records wait behind it, and they come out in the order in which they went in.
 */
#pragma once

#include "daemon/records/record.h"
#include "lib/base/buffer.h"

enum {
	RECENT_USER_PARTS = 1024
};

/* `bytes` is the record as the kernel wrote it. */
typedef bool joined_handler(void *context, struct cursor bytes, struct record *record,
			    struct error *err);

struct deferred_stacks {
	const struct record_decoder *decoder;
	joined_handler *handle; /* sees a cookie only in a sample whose user frames never came */
	void *context;

	struct buffer queue;                /* whole records */
	size_t handled;                     /* bytes at the front of the queue that are done with */
	struct table user_parts;            /* by cookie: those in the queue, and the recent ones */
	uint64_t recent[RECENT_USER_PARTS]; /* their cookies, as a ring */
	size_t next_recent;
	struct buffer chain; /* of the sample that is being handled */
};

void deferred_stacks_init(struct deferred_stacks *stacks, const struct record_decoder *decoder,
			  joined_handler *handle, void *context);
void deferred_stacks_free(struct deferred_stacks *stacks);
/* Takes the next record in time order, and hands over those that need not wait any longer. */
bool deferred_stacks_add(struct deferred_stacks *stacks, struct cursor bytes, struct error *err);
/* Hands over the rest, at the end of the recording. */
bool deferred_stacks_finish(struct deferred_stacks *stacks, struct error *err);
