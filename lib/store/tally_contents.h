/* Questions about all of a tally, for callers that need not know its kinds of entry. */
#pragma once

#include "lib/store/tally.h"

/* How many entries, frames and tasks it holds, as a measure of its size in memory. */
static inline size_t tally_size(const struct tally *tally)
{
	return tally->counts.count + tally->frames.count + tally->tasks.count + tally->locks.count +
	       tally->paths.count;
}

typedef void place_visitor(void *context, const struct tally_frame *place);

/* Visits every place in the code that an entry or a stack refers to. One may come many times. */
static inline void tally_visit_places(const struct tally *tally, place_visitor *visit,
				      void *context)
{
	TABLE_EACH(const struct tally_count, count, &tally->counts)
		visit(context, &count->key.leaf);
	VECTOR_EACH(node, &tally->frames)
		visit(context, &node->frame);
	TABLE_EACH(const struct tally_lock, lock, &tally->locks)
		visit(context, &lock->key.site);
}
