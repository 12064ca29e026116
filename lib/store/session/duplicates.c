/*
 * The same samples can reach a report twice in two ways.
 *
 * Copies of a session share their runs' UUIDs. Merging only ever joins whole slices, so the
 * sequence ranges of two slices of a run are either apart or one inside the other. The wider one is
 * kept.
 *
 * A run from pcfleet pull has a UUID and steps of its own, and names the run that it came from.
 * Where runs of one origin overlap in time, the one that covers most of that time is kept.
 */
#include "lib/store/session/duplicates.h"

#include <sys/param.h>

#include "lib/base/clock.h"

static int compare_widest_first(const void *left, const void *right)
{
	const struct session_slice *a = left, *b = right;

	if (a->run != b->run)
		return COMPARE(a->run, b->run);
	return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(b->last, a->last);
}

static int compare_oldest_first(const void *left, const void *right)
{
	const struct session_slice *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : compare_widest_first(a, b);
}

static bool remove_superseded(slice_list *slices, struct error *err)
{
	size_t kept = 0;

	VECTOR_SORT(slices, compare_widest_first);
	VECTOR_EACH(listed, slices) {
		const struct session_slice *before = kept ? &slices->items[kept - 1].slice : NULL;

		if (!before || before->run != listed->slice.run ||
		    before->last < listed->slice.first)
			slices->items[kept++] = *listed;
		else if (before->last < listed->slice.last)
			return fail(err,
				    "a slice of %s partly overlaps another of the same run, so "
				    "they cannot be added up; name only one copy of the session",
				    listed->path);
	}
	slices->count = kept;
	return true;
}

/* Slices of one origin that are tied together by overlaps in time. */
struct overlap {
	const char *key; /* the origin's UUID, in the tally's pool */
	bool has_copies; /* the origin has more than one run among the slices */
	int64_t start, end;
	VECTOR(struct listed_slice *) members;
};

static const char *origin_of(struct tally *tally, uint32_t number)
{
	const struct run *run = &tally->runs.items[number];

	return pool_intern(&tally->strings, run_property(run, RUN_PROPERTY_SOURCE) ?: run->uuid);
}

struct cover {
	uint32_t key; /* a run */
	int64_t nanoseconds, end;
	size_t slices;
};

/* Of two runs that cover as much, the collected one or else the finer one has more detail. */
static int compare_covers(const struct tally *tally, const struct cover *a, const struct cover *b)
{
	return COMPARE(a->nanoseconds, b->nanoseconds) ?:
	       COMPARE(!run_property(&tally->runs.items[a->key], RUN_PROPERTY_SOURCE),
		       !run_property(&tally->runs.items[b->key], RUN_PROPERTY_SOURCE)) ?:
	       COMPARE(a->slices, b->slices);
}

/* Marks the slices of all runs but the best by clearing their paths, and empties the overlap. */
static void keep_best_run(struct overlap *overlap, struct tally *tally)
{
	AUTO(table_free) struct table covers = TABLE_OF(struct cover);
	struct cover best = { 0 };

	VECTOR_EACH(member, &overlap->members) {
		const struct session_slice *slice = &(*member)->slice;
		struct cover *cover = table_upsert(&covers, &slice->run, NULL);

		cover->nanoseconds += MAX(slice->end - MAX(slice->start, cover->end), 0);
		cover->end = MAX(cover->end, slice->end);
		cover->slices++;
		if (!best.slices || compare_covers(tally, cover, &best) > 0)
			best = *cover;
	}
	VECTOR_EACH(member, &overlap->members)
		if ((*member)->slice.run != best.key)
			(*member)->path = NULL;
	if (best.slices && best.nanoseconds < overlap->end - overlap->start) {
		struct run *run = &tally->runs.items[best.key];
		AUTO_FREE char *text = xasprintf(
			"%.1f s of %s are left out, because two of the sessions share part of a "
			"step and "
			"cannot be added up there; pull again, over the whole time",
			(double)(overlap->end - overlap->start - best.nanoseconds) / SECOND,
			run->host);

		run_add_warning(run, text);
	}
	overlap->members.count = 0;
}

static void remove_pulled_copies(slice_list *slices, struct tally *tally)
{
	AUTO(table_free) struct table overlaps = TABLE_OF(struct overlap);
	AUTO_FREE uint32_t *origins = xcalloc(tally->runs.count, sizeof *origins);
	size_t kept = 0;

	for (uint32_t run = 0; run < tally->runs.count; run++) {
		const char *origin = origin_of(tally, run);
		bool added;

		origins[run] = table_intern(&overlaps, (const void *)&origin, &added);
		((struct overlap *)table_at(&overlaps, origins[run]))->has_copies = !added;
	}
	VECTOR_EACH(listed, slices) {
		struct overlap *overlap = table_at(&overlaps, origins[listed->slice.run]);

		if (!overlap->has_copies)
			continue;
		if (listed->slice.start >= overlap->end) {
			keep_best_run(overlap, tally);
			overlap->start = listed->slice.start;
		}
		overlap->end = MAX(overlap->end, listed->slice.end);
		VECTOR_PUSH(&overlap->members, listed);
	}
	TABLE_EACH(struct overlap, overlap, &overlaps) {
		keep_best_run(overlap, tally);
		VECTOR_FREE(&overlap->members);
	}
	VECTOR_EACH(listed, slices)
		if (listed->path)
			slices->items[kept++] = *listed;
	slices->count = kept;
}

bool duplicates_remove(slice_list *slices, struct tally *tally, struct error *err)
{
	if (!remove_superseded(slices, err))
		return false;
	VECTOR_SORT(slices, compare_oldest_first);
	remove_pulled_copies(slices, tally);
	return true;
}
