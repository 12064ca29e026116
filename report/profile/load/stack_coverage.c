#include "report/profile/load/stack_coverage.h"

#include <inttypes.h>

#include "report/profile/escape.h"

#define NO_STACKS "event:%s count:%" PRIu64 " was recorded without call stacks"

/*
 * A whole stack of one frame looks like no stack at all. So an event of a run counts as having
 * stacks if any of its samples has a caller.
 */
struct coverage {
	const struct profile *profile;
	bool *of_event;
	bool *of_run_event;
};

static bool *run_event_of(const struct coverage *coverage, const struct profile_sample *sample)
{
	const struct profile *profile = coverage->profile;
	const size_t run = tally_task(&profile->tally, sample->task)->run;

	return &coverage->of_run_event[run * profile->events.count + sample->event];
}

bool stack_coverage_was_asked(const struct profile *profile)
{
	VECTOR_EACH(run, &profile->runs)
		if (profile->tally.runs.items[*run].stack_depth)
			return true;
	return false;
}

void stack_coverage_drop_bare_events(struct selection *selection)
{
	struct profile *profile = selection->profile;
	AUTO_FREE bool *stacked = xcalloc(profile->events.count + 1, sizeof *stacked);
	AUTO_VECTOR number_list kept = { 0 };
	bool any = false;

	TABLE_EACH(const struct tally_count, count, &profile->tally.counts) {
		const uint32_t event = selection_event_of(selection, &count->key);

		if (event != TALLY_NONE && count->key.leaf.caller != TALLY_NONE)
			any = stacked[event] = true;
	}
	if (!any)
		return;
	for (uint32_t i = 0; i < profile->events.count; i++) {
		const struct run_event *event = profile->events.items[i].event;

		if (stacked[i])
			VECTOR_PUSH(&kept, i);
		else
			profile_fact(profile, NO_STACKS ", and is left out.", event->name,
				     event->count);
	}
	selection_keep_events(selection, &kept);
}

/* Samples from runs without stacks would otherwise pass for functions that nothing called. */
static void truncate_stackless(struct profile *profile, const struct coverage *coverage)
{
	uint64_t stackless = 0;

	VECTOR_EACH(sample, &profile->samples) {
		if (coverage->of_event[sample->event] && !*run_event_of(coverage, sample) &&
		    !profile_is_unsampled(profile, sample->leaf.image)) {
			sample->leaf.caller = TALLY_TRUNCATED;
			stackless += sample->samples;
		}
	}
	if (stackless)
		profile_warn(profile,
			     "%" PRIu64 " samples are from runs without call stacks, and count as "
			     "truncated: choose the other runs with since: or session:",
			     stackless);
}

static bool was_sampled(const struct profile *profile, size_t event)
{
	VECTOR_EACH(sample, &profile->samples)
		if (sample->event == event && !profile_is_unsampled(profile, sample->leaf.image))
			return true;
	return false;
}

/* Stacks are usually taken for the first event only, so only that one's lack is a warning. */
static void remark_on_bare_events(struct profile *profile, const struct coverage *coverage)
{
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct run_event *event = profile->events.items[i].event;

		if (coverage->of_event[i] || !was_sampled(profile, i))
			continue;
		if (i)
			profile_fact(profile, NO_STACKS ".", event->name, event->count);
		else
			profile_warn(profile,
				     NO_STACKS ": choose another event, or record this one first",
				     event->name, event->count);
	}
}

double stack_coverage_percent_whole(const struct profile *profile)
{
	return percent_of(profile->whole_stacks, profile->whole_stacks + profile->truncated_stacks);
}

static void count_stacks(struct profile *profile)
{
	VECTOR_EACH(sample, &profile->samples) {
		const uint32_t caller = sample->leaf.caller;

		if (caller == TALLY_NONE || profile_is_unsampled(profile, sample->leaf.image))
			continue;
		if (profile_is_truncated(profile, caller))
			profile->truncated_stacks += sample->samples;
		else
			profile->whole_stacks += sample->samples;
	}
	const uint64_t stacks = profile->whole_stacks + profile->truncated_stacks;
	/* Rounded down, so that 100% means every one. */
	const double share = (double)(uint64_t)(stack_coverage_percent_whole(profile) * 10) / 10;

	if (stacks)
		profile_fact(profile, "%.1f%% of stacks are whole (%" PRIu64 " of %" PRIu64 ")%s",
			     share, profile->whole_stacks, stacks,
			     profile->truncated_stacks ? "; the rest begin at " TRUNCATED_FRAME "."
						       : ".");
}

void stack_coverage_assess(struct profile *profile)
{
	const size_t events = profile->events.count;
	AUTO_FREE bool *of_event = xcalloc(events + 1, sizeof *of_event);
	AUTO_FREE bool *of_run_event =
		xcalloc(profile->tally.runs.count * events + 1, sizeof *of_run_event);
	const struct coverage coverage = { profile, of_event, of_run_event };

	VECTOR_EACH(sample, &profile->samples)
		if (sample->leaf.caller != TALLY_NONE)
			of_event[sample->event] = *run_event_of(&coverage, sample) = true;
	truncate_stackless(profile, &coverage);
	count_stacks(profile);
	if (stack_coverage_was_asked(profile))
		remark_on_bare_events(profile, &coverage);
}
