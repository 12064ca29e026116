#include "daemon/sources/perf_data/deferred_stacks.h"

enum {
	CALLCHAIN_DEFERRED = 22, /* the kernel's record type, which older headers lack */
	/* A task may sleep for ever. Past this many bytes, the oldest sample stops waiting. */
	LONGEST_WAIT = 128 << 20,
};

struct user_part {
	uint64_t key; /* the cookie */
	struct buffer frames;
};

void deferred_stacks_init(struct deferred_stacks *stacks, const struct record_decoder *decoder,
			  joined_handler *handle, void *context)
{
	*stacks = (struct deferred_stacks){ .decoder = decoder,
					    .handle = handle,
					    .context = context,
					    .user_parts = TABLE_OF(struct user_part) };
}

void deferred_stacks_free(struct deferred_stacks *stacks)
{
	TABLE_EACH(struct user_part, part, &stacks->user_parts)
		buffer_free(&part->frames);
	table_free(&stacks->user_parts);
	buffer_free(&stacks->queue);
	buffer_free(&stacks->chain);
}

/* False for any other record. A damaged one counts as another, and so costs only its frames. */
static bool read_user_part(struct cursor bytes, uint64_t *cookie, struct cursor *frames)
{
	struct perf_event_header header;

	cursor_copy(&bytes, &header, sizeof header);
	if (header.type != CALLCHAIN_DEFERRED)
		return false;
	*cookie = cursor_u64(&bytes);
	const uint64_t depth = cursor_u64(&bytes);

	*frames = cursor_over(cursor_array(&bytes, depth, sizeof depth), depth * sizeof depth);
	return !bytes.overrun;
}

static void join(struct deferred_stacks *stacks, struct record *record, const struct buffer *frames)
{
	struct record_sample *sample = &record->sample;
	struct cursor user = cursor_over(frames->bytes, frames->size);
	const uint64_t marker = (uint64_t)PERF_CONTEXT_USER;

	if (!user.left)
		return;
	stacks->chain.size = 0;
	buffer_add(&stacks->chain, sample->chain.at, sample->chain.left);
	buffer_add(&stacks->chain, &marker, sizeof marker);
	buffer_add(&stacks->chain, user.at, user.left);
	sample->chain = cursor_over(stacks->chain.bytes, stacks->chain.size);
	sample->cookie = 0;
	/* The decoder could not say where a sample that skidded into the kernel came from. */
	if (record->mode == RECORD_USER && !sample->address)
		sample->address = cursor_u64(&user);
}

/*
 * A sample taken just after the kernel wrote the frames still has their cookie, so they stay a
 * while.
 */
static void retire(struct deferred_stacks *stacks, uint64_t cookie)
{
	uint64_t *slot = &stacks->recent[stacks->next_recent++ % RECENT_USER_PARTS];
	const uint64_t oldest = *slot;
	struct user_part *part = table_find(&stacks->user_parts, &oldest);

	*slot = cookie;
	if (!part)
		return;
	buffer_free(&part->frames);
	table_remove(&stacks->user_parts, &oldest);
}

/* Sets `waits`, and does nothing else, for a sample that may wait and lacks its user frames. */
static bool hand_over(struct deferred_stacks *stacks, struct cursor bytes, bool may_wait,
		      bool *waits, struct error *err)
{
	struct record record;
	struct cursor frames;
	uint64_t cookie;

	if (read_user_part(bytes, &cookie, &frames)) {
		retire(stacks, cookie);
		return true;
	}
	if (!record_decode(stacks->decoder, bytes, &record, err))
		return fail_context(err, "damaged");
	if (record.type == RECORD_SAMPLE && record.sample.cookie) {
		const struct user_part *part =
			table_find(&stacks->user_parts, &record.sample.cookie);

		*waits = !part && may_wait;
		if (part)
			join(stacks, &record, &part->frames);
	}
	return *waits || stacks->handle(stacks->context, bytes, &record, err);
}

static bool drain(struct deferred_stacks *stacks, size_t most_left, struct error *err)
{
	struct buffer *queue = &stacks->queue;
	bool waits = false;

	while (!waits && stacks->handled < queue->size) {
		const size_t left = queue->size - stacks->handled;
		struct cursor rest = cursor_over(queue->bytes + stacks->handled, left);
		const struct cursor bytes = record_next(&rest);

		if (!hand_over(stacks, bytes, left <= most_left, &waits, err))
			return false;
		stacks->handled += waits ? 0 : bytes.left;
	}
	if (stacks->handled > queue->size / 2) {
		queue->size -= stacks->handled;
		memmove(queue->bytes, queue->bytes + stacks->handled, queue->size);
		stacks->handled = 0;
	}
	return true;
}

bool deferred_stacks_add(struct deferred_stacks *stacks, struct cursor bytes, struct error *err)
{
	struct cursor frames;
	uint64_t cookie;
	bool waits = stacks->queue.size;

	if (read_user_part(bytes, &cookie, &frames)) {
		struct user_part *part = table_upsert(&stacks->user_parts, &cookie, NULL);

		part->frames.size = 0;
		buffer_add(&part->frames, frames.at, frames.left);
	}
	if (!waits && !hand_over(stacks, bytes, true, &waits, err))
		return false;
	if (!waits)
		return true;
	buffer_add(&stacks->queue, bytes.at, bytes.left);
	return drain(stacks, LONGEST_WAIT, err);
}

bool deferred_stacks_finish(struct deferred_stacks *stacks, struct error *err)
{
	return drain(stacks, 0, err);
}
