#include "report/stacks/like_stacks.h"

enum {
	TRIAL_SAMPLES = 1024
};

/* A function, and the path of functions that led to it. */
struct path {
	uint32_t function;
	uint32_t caller; /* a path, TALLY_NONE or TALLY_TRUNCATED */
};

struct kind {
	uint32_t path, application, task, column, event;
};

struct merger {
	struct profile *profile;
	struct table paths;
	uint32_t *path_of_frame; /* plus one; 0 until it is known */
	number_list unknown;     /* frames on the way up to a known one */
	frame_list expanded;
};

static const struct path *path_in(const struct merger *merger, uint32_t path, uint32_t function)
{
	const struct path *found = tally_is_frame(path) ? table_at(&merger->paths, path) : NULL;

	return found && found->function == function ? found : NULL;
}

/*
 * Follows the path on through the functions at one address. Of a function that calls itself, two
 * calls are kept, which is enough to give the graph that arc.
 */
static uint32_t extend(struct merger *merger, uint32_t path, const struct tally_frame *frame)
{
	merger->expanded.count = 0;
	profile_add_frames(merger->profile, frame->image, frame->offset, &merger->expanded);
	while (merger->expanded.count) {
		const uint32_t function = merger->expanded.items[--merger->expanded.count].function;
		const struct path *repeated = path_in(merger, path, function);

		if (!repeated || !path_in(merger, repeated->caller, function))
			path = table_intern(&merger->paths, &(struct path){ function, path }, NULL);
	}
	return path;
}

static uint32_t path_of_callers(struct merger *merger, uint32_t frame)
{
	const struct tally *tally = &merger->profile->tally;

	for (; tally_is_frame(frame) && !merger->path_of_frame[frame];
	     frame = tally_frame(tally, frame)->caller)
		VECTOR_PUSH(&merger->unknown, frame);
	uint32_t path = tally_is_frame(frame) ? merger->path_of_frame[frame] - 1 : frame;

	while (merger->unknown.count) {
		frame = merger->unknown.items[--merger->unknown.count];
		path = extend(merger, path, tally_frame(tally, frame));
		merger->path_of_frame[frame] = path + 1;
	}
	return path;
}

/* Where nearly every stack differs, as in a compiler, merging costs more than it saves. */
static bool pays(size_t samples, size_t kinds)
{
	return samples < TRIAL_SAMPLES || kinds < samples - samples / 4;
}

void like_stacks_merge(struct profile *profile, sample_list *merged)
{
	AUTO_FREE uint32_t *path_of_frame = xcalloc(profile->tally.frames.count, sizeof(uint32_t));
	AUTO(table_free) struct table kinds = TABLE_SET_OF(struct kind);
	struct merger merger = { profile, TABLE_SET_OF(struct path), path_of_frame, { 0 }, { 0 } };
	bool is_merging = true;

	VECTOR_EACH(sample, &profile->samples) {
		is_merging =
			is_merging && pays((size_t)(sample - profile->samples.items), kinds.count);
		if (!is_merging) {
			VECTOR_PUSH(merged, *sample);
			continue;
		}
		const uint32_t callers = path_of_callers(&merger, sample->leaf.caller);
		const struct kind kind = { extend(&merger, callers, &sample->leaf),
					   sample->application, sample->task, sample->column,
					   sample->event };
		const uint32_t number = table_intern(&kinds, &kind, NULL);

		if (number == merged->count) {
			VECTOR_PUSH(merged, *sample);
			continue;
		}
		merged->items[number].samples += sample->samples;
		merged->items[number].period += sample->period;
		merged->items[number].weight += sample->weight;
	}
	table_free(&merger.paths);
	VECTOR_FREE(&merger.unknown);
	VECTOR_FREE(&merger.expanded);
}
