#include "daemon/runtimes/python/look_log.h"

#include <sys/param.h>

#include "daemon/runtimes/python/log.h"
#include "lib/base/hash.h"
#include "lib/base/memory.h"

enum {
	MET_BITS = 1 << 20,
	MOST_MET = MET_BITS / 8,
};

void look_log_free(struct look_log *looks)
{
	VECTOR_FREE(&looks->last);
	free(looks->met);
}

/* True the first time that the frame is seen so, but for a rare clash of hashes. */
static bool is_news(struct look_log *looks, const struct seen_frame *frame, bool is_top)
{
	const uint64_t key[] = { frame->flags & FRAME_IN_GENERATOR ? 0 : frame->address,
				 frame->anchor & BENEATH_ANCHOR ? 0 : frame->anchor, frame->code,
				 (frame->flags & FRAME_IS_ENTRY) * UINT64_C(2) + is_top };
	const uint32_t bit = hash_bytes(key, sizeof key) % MET_BITS;
	const uint64_t mask = UINT64_C(1) << bit % 64;

	if (looks->met[bit / 64] & mask)
		return false;
	looks->met[bit / 64] |= mask;
	looks->met_count++;
	return true;
}

void look_log_sum_up(struct look_log *looks, const struct seen_frame *frames, size_t count,
		     int64_t now, struct look_result *result)
{
	/* Everything becomes news again, and so is logged, before the collector stops trusting it.
	 */
	if (!looks->met || looks->met_count > MOST_MET || now - looks->met_since > LOOK_TRUST / 2) {
		free(looks->met);
		looks->met = xcalloc(MET_BITS / 64, sizeof *looks->met);
		looks->met_count = 0;
		looks->met_since = now;
	}
	for (size_t i = 0; i < count; i++) {
		result->calls = hash_fold(result->calls + frames[i].code + 1);
		result->offsets = hash_fold(result->offsets + frames[i].offset);
		result->has_news |= frames[i].anchor && is_news(looks, &frames[i], !i);
	}
}

void look_log_write(struct look_log *looks, const struct seen_frame *frames, size_t count,
		    int64_t now, struct buffer *log)
{
	const size_t most = now == looks->last_time ? MIN(count, looks->last.count) : 0;
	size_t same = 0;

	while (same < most &&
	       !memcmp(&frames[count - 1 - same], &looks->last.items[same], sizeof *frames))
		same++;
	looks->last.count = same;
	looks->last_time = now;
	buffer_add_varint(log, same);
	buffer_add_varint(log, count - same);
	for (size_t i = count - same; i--;) {
		buffer_add_varint(log, frames[i].code);
		buffer_add_varint(log, frames[i].address);
		buffer_add_varint(log, frames[i].offset);
		buffer_add_varint(log, frames[i].anchor);
		buffer_add_varint(log, frames[i].flags);
		VECTOR_PUSH(&looks->last, frames[i]);
	}
}
