#include "report/profile/load/columns.h"

#include <inttypes.h>

struct profile_part profile_task_part(const struct profile *profile, uint32_t task)
{
	const struct tally_task *entry = tally_task(&profile->tally, task);
	const uint32_t separate = profile->tally.runs.items[entry->run].separate;
	const uint32_t merge = profile->request.settings->merge;
	struct profile_part part = whole_profile;

	if (profile->request.is_compared || profile->request.settings->by)
		return part;
	if ((separate & SEPARATE_CPU) && !(merge & MERGE_CPU))
		part.cpu = entry->cpu;
	if ((separate & SEPARATE_THREAD) && !(merge & MERGE_TGID))
		part.tgid = entry->tgid;
	if ((separate & SEPARATE_THREAD) && !(merge & MERGE_TID))
		part.tid = entry->tid;
	return part;
}

enum axis {
	AXIS_EVENT,
	AXIS_CPU,
	AXIS_THREAD,
};

/* Only one thing can vary across a page: events, else CPUs, else threads. */
static enum axis choose_axis(const struct profile *profile)
{
	enum axis axis = AXIS_EVENT;

	if (profile->events.count != 1 || !profile->samples.count)
		return axis;
	const struct profile_part first = profile_task_part(profile, profile->samples.items->task);

	VECTOR_EACH(sample, &profile->samples) {
		const struct profile_part part = profile_task_part(profile, sample->task);

		if (part.cpu != first.cpu)
			return AXIS_CPU;
		if (part.tgid != first.tgid || part.tid != first.tid)
			axis = AXIS_THREAD;
	}
	return axis;
}

static struct profile_part part_along(const struct profile *profile, uint32_t task, enum axis axis)
{
	struct profile_part part = profile_task_part(profile, task);

	if (axis == AXIS_CPU)
		part.tgid = part.tid = TALLY_NONE;
	else
		part.cpu = TALLY_NONE;
	return part;
}

static int compare_parts(const void *a, const void *b)
{
	const struct profile_part *first = a, *second = b;

	return COMPARE(first->cpu, second->cpu)     ?: COMPARE(first->tgid, second->tgid)
						    ?: COMPARE(first->tid, second->tid);
}

/* Takes `label` over. */
static void add_column(struct profile *profile, uint32_t event, struct profile_part part,
		       char *label)
{
	VECTOR_PUSH(
		&profile->columns,
		(struct profile_column){ .event = event,
					 .part = part,
					 .label = pool_intern(&profile->tally.strings, label) });
	free(label);
}

static char *part_label(const struct profile_part *part, enum axis axis)
{
	if (part->cpu != TALLY_NONE)
		return xasprintf("cpu:%" PRIu32, part->cpu);
	if (part->tid != TALLY_NONE)
		return xasprintf("tid:%" PRIu32, part->tid);
	if (part->tgid != TALLY_NONE)
		return xasprintf("tgid:%" PRIu32, part->tgid);
	return xstrdup(axis == AXIS_CPU ? "cpu:unknown" : "tgid:unknown");
}

/* A listing's size is its rows times its columns, and nobody can read so wide a line. */
static bool has_room_for(struct profile *profile, size_t threads)
{
	enum {
		MOST_FOR_PEOPLE = 32,
		MOST_FOR_PROGRAMS = 1000
	};

	if (threads <= (profile->request.reads.many_columns ? MOST_FOR_PROGRAMS : MOST_FOR_PEOPLE))
		return true;
	profile->summed_columns = threads;
	return false;
}

static bool split_into_parts(struct profile *profile, enum axis axis)
{
	AUTO(table_free) struct table seen = TABLE_SET_OF(struct profile_part);
	AUTO_VECTOR VECTOR(struct profile_part) parts = { 0 };

	VECTOR_EACH(sample, &profile->samples) {
		const struct profile_part part = part_along(profile, sample->task, axis);

		sample->column = table_intern(&seen, &part, NULL);
		if (sample->column == parts.count)
			VECTOR_PUSH(&parts, part);
	}
	if (axis == AXIS_THREAD && !has_room_for(profile, parts.count))
		return false;
	AUTO_FREE uint32_t *position = xcalloc(parts.count + 1, sizeof *position);

	VECTOR_SORT(&parts, compare_parts);
	VECTOR_EACH(part, &parts) {
		position[table_index(&seen, part)] = (uint32_t)profile->columns.count;
		add_column(profile, 0, *part, part_label(part, axis));
	}
	VECTOR_EACH(sample, &profile->samples)
		sample->column = position[sample->column];
	return true;
}

static void split_into_events(struct profile *profile)
{
	for (uint32_t i = 0; i < profile->events.count; i++) {
		const struct run_event *event = profile->events.items[i].event;

		add_column(profile, i, whole_profile,
			   event->count ? xasprintf("%s:%" PRIu64 "%s", event->name, event->count,
						    event->frequency ? "Hz" : "")
					: xstrdup(event->name));
	}
	VECTOR_EACH(sample, &profile->samples)
		sample->column = sample->event;
}

void columns_build(struct profile *profile)
{
	const enum axis axis = choose_axis(profile);

	if (axis == AXIS_EVENT || !split_into_parts(profile, axis))
		split_into_events(profile);
	VECTOR_EACH(sample, &profile->samples) {
		profile->columns.items[sample->column].samples += sample->samples;
		profile->columns.items[sample->column].weight += sample->weight;
	}
}
