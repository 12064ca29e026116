#include "report/compare/comparable.h"

#include <inttypes.h>
#include <math.h>

#include "lib/config/recording.h"
#include "report/compare/compare.h"
#include "report/profile/load/stack_coverage.h"

/* Takes `reason` over. */
static void obstruct(struct comparison *comparison, char *reason)
{
	struct profile *after = comparison->sides[NEW_SIDE].profile;

	profile_warn(after, "%s", reason);
	comparison->obstacle = pool_intern(&after->tally.strings, reason);
	free(reason);
}

/* How the command ended, or the first of its runs that failed. NULL if unknown. */
static char *describe_ending(const struct comparison_side *side)
{
	const char *status = NULL;

	VECTOR_EACH(number, &side->runs) {
		const struct run *run = &side->profile->tally.runs.items[*number];
		const char *signal = run_property(run, RECORDING_SIGNAL);

		if (signal)
			return xasprintf("was ended by signal %s", signal);
		status = run_property(run, RECORDING_EXIT_STATUS);
		if (!status || strcmp(status, "0") != 0)
			break;
	}
	return status ? xasprintf("exited with status %s", status) : NULL;
}

/* A command that gives up early looks faster. */
static void warn_of_endings(struct comparison *comparison)
{
	AUTO_FREE char *then = describe_ending(&comparison->sides[OLD_SIDE]);
	AUTO_FREE char *now = describe_ending(&comparison->sides[NEW_SIDE]);

	if (then && now && strcmp(then, now) != 0)
		obstruct(comparison, xasprintf("the old command %s and the new one %s, so they may "
					       "not have done the same work",
					       then, now));
}

static uint32_t modes_selected(const struct profile *profile, uint32_t event)
{
	return run_event_modes(profile->events.items[event].event) &
	       (profile->request.spec->modes ?: UINT32_MAX);
}

/* As when only one of the two was recorded as root. Asking for a mode on one side is no slip. */
static void warn_of_modes(struct comparison *comparison, uint32_t old, uint32_t new)
{
	const struct profile *before = comparison->sides[OLD_SIDE].profile;
	const struct profile *after = comparison->sides[NEW_SIDE].profile;
	static const char *const names[] = { [0] = "no code",
					     [1 << MODE_USER] = "user code only",
					     [1 << MODE_KERNEL] = "kernel code only",
					     [1 << MODE_USER | 1 << MODE_KERNEL] =
						     "user and kernel code" };
	const uint32_t then = modes_selected(before, old), now = modes_selected(after, new);

	if (then != now && before->request.spec->modes == after->request.spec->modes)
		obstruct(comparison,
			 xasprintf("%s sampled %s in the old profile and %s in the new, so they "
				   "cover different work: add mode:user or mode:kernel",
				   after->events.items[new].event->name, names[then], names[now]));
}

static void warn_of_stacks(struct profile *before, struct profile *after)
{
	enum {
		NOTABLE_POINTS = 5
	};
	const double then = stack_coverage_percent_whole(before);
	const double now = stack_coverage_percent_whole(after);

	if (before->samples.count && after->samples.count && fabs(now - then) > NOTABLE_POINTS)
		profile_warn(
			after,
			"%.0f%% of the old samples have whole stacks and %.0f%% of the new, so "
			"callers change even if the program did not: record both alike, or "
			"compare with -l",
			then, now);
}

/* As when a path names the program in one checkout only. All else would look new or gone. */
static void warn_of_empty_side(struct comparison *comparison)
{
	const bool has_old = comparison->sides[OLD_SIDE].profile->samples.count;
	const bool has_new = comparison->sides[NEW_SIDE].profile->samples.count;

	if (has_old != has_new)
		obstruct(comparison, xasprintf("nothing is selected in the %s profile",
					       has_old ? "new" : "old"));
}

/* An id means something only within one run. Across runs, every row would be new or gone. */
static bool share_a_run(const struct profile *before, const struct profile *after)
{
	VECTOR_EACH(old, &before->runs)
		VECTOR_EACH(new, &after->runs)
			if (!strcmp(before->tally.runs.items[*old].uuid,
				    after->tally.runs.items[*new].uuid))
				return true;
	return false;
}

bool comparable_check(struct comparison *comparison, struct error *err)
{
	struct profile *before = comparison->sides[OLD_SIDE].profile;
	struct profile *after = comparison->sides[NEW_SIDE].profile;
	AUTO_FREE bool *compared = xcalloc(before->events.count + 1, sizeof *compared);
	size_t shared = 0;

	warn_of_endings(comparison);
	if (!after->request.reads.samples)
		return true;
	if (after->request.settings->by & (BY_TID | BY_PROCESS) && !share_a_run(before, after))
		return fail(err, "the sides are different recordings, so their thread and process "
				 "ids do not match: compare with --by=thread or --by=command");
	warn_of_empty_side(comparison);
	warn_of_stacks(before, after);
	for (uint32_t event = 0; event < after->events.count; event++) {
		const uint32_t old = compare_event(before, after, event);

		if (old == TALLY_NONE) {
			profile_warn(after, "the old profile did not count %s",
				     after->events.items[event].event->name);
			continue;
		}
		shared++;
		compared[old] = true;
		warn_of_modes(comparison, old, event);
	}
	for (uint32_t old = 0; shared && old < before->events.count; old++)
		if (!compared[old] && before->events.items[old].samples)
			profile_warn(before,
				     "%" PRIu64 " samples of %s are left out: no column of the new "
				     "profile is compared with them",
				     before->events.items[old].samples,
				     before->events.items[old].event->name);
	if (shared || !before->samples.count || !after->samples.count)
		return true;
	return fail(err,
		    "profile classes are incompatible: the old profile counted %s and the new one "
		    "%s. Record both with the same event",
		    before->events.items->event->name, after->events.items->event->name);
}
