#include "lib/fleet/batches.h"

#include <sys/param.h>

#include "lib/base/memory.h"

int range_compare(const void *left, const void *right)
{
	const struct session_slice *a = left, *b = right;

	return COMPARE(a->run, b->run) ?: COMPARE(a->first, b->first) ?: COMPARE(b->last, a->last);
}

void range_extend(struct session_slice *range, const struct session_slice *more)
{
	range->first = MIN(range->first, more->first);
	range->last = MAX(range->last, more->last);
	range->start = MIN(range->start, more->start);
	range->end = MAX(range->end, more->end);
}

void batches_keep_valid(batch_list *batches)
{
	size_t kept = 0;

	VECTOR_SORT(batches, range_compare);
	VECTOR_EACH(batch, batches) {
		const struct session_slice *before = kept ? &batches->items[kept - 1].range : NULL;

		if (!before || before->run != batch->range.run || before->last < batch->range.first)
			batches->items[kept++] = *batch;
	}
	batches->count = kept;
}

/* A group of local slices, together with the server's batches that overlap them. */
struct group {
	struct session_slice range; /* what the local slices cover together */
	size_t slices;
	uint64_t held, sent;        /* how many of the range's sequence numbers each side has */
	uint64_t reach_back, reach; /* the extent of the batches; 0 with none */
};

struct planner {
	const struct session_slice *slice, *slices_end;
	const struct batch *batch, *batches_end;
};

static void take_slice(struct planner *planner, struct group *group)
{
	const struct session_slice *slice = planner->slice++;

	range_extend(&group->range, slice);
	group->slices++;
	group->held += slice->last - slice->first + 1;
	while (planner->batch < planner->batches_end && planner->batch->range.last < slice->first)
		planner->batch++;
	for (const struct batch *batch = planner->batch;
	     batch < planner->batches_end && batch->range.first <= slice->last; batch++) {
		group->sent += MIN(batch->range.last, slice->last) -
			       MAX(batch->range.first, slice->first) + 1;
		group->reach_back = group->reach ? group->reach_back : batch->range.first;
		group->reach = batch->range.last;
	}
}

static bool is_whole(const struct group *group)
{
	return group->held == group->range.last - group->range.first + 1 &&
	       group->reach <= group->range.last &&
	       (!group->reach || group->reach_back >= group->range.first);
}

size_t batches_plan(const struct session_slice *slices, size_t slice_count,
		    const struct batch *batches, size_t batch_count, int64_t step, range_list *plan)
{
	struct planner planner = { slices, slices + slice_count, batches,
				   batch_count ? batches + batch_count : batches };
	size_t stranded = 0;

	while (planner.slice < planner.slices_end) {
		struct session_slice *previous = plan->count ? &plan->items[plan->count - 1] : NULL;
		struct group group = { .range = *planner.slice };

		do
			take_slice(&planner, &group);
		while (planner.slice < planner.slices_end && planner.slice->first <= group.reach);
		if (group.sent == group.held)
			continue;
		if (!is_whole(&group))
			stranded += group.slices;
		else if (previous && previous->run == group.range.run &&
			 previous->last + 1 == group.range.first &&
			 previous->start / step == group.range.start / step)
			range_extend(previous, &group.range);
		else
			VECTOR_PUSH(plan, group.range);
	}
	return stranded;
}
