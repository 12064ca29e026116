#include "report/compare/comparable.h"

#include <inttypes.h>
#include <math.h>

#include "report/compare/compare.h"
#include "report/profile/stack_coverage.h"

static uint32_t modes_selected(const struct profile *profile, uint32_t event)
{
	return run_event_modes(profile->events.items[event].event) &
	       (profile->request.spec->modes ?: UINT32_MAX);
}

/* As when only one of the two was recorded as root. Asking for a mode on one side is no slip. */
static void warn_of_modes(struct profile *before, struct profile *after, uint32_t old, uint32_t new)
{
	static const char *const names[] = { [0] = "no code",
					     [1 << MODE_USER] = "user code only",
					     [1 << MODE_KERNEL] = "kernel code only",
					     [1 << MODE_USER | 1 << MODE_KERNEL] =
						     "user and kernel code" };
	const uint32_t then = modes_selected(before, old), now = modes_selected(after, new);

	if (then != now && before->request.spec->modes == after->request.spec->modes)
		profile_warn(after,
			     "%s sampled %s in the old profile and %s in the new, so every share "
			     "differs: add mode:user or mode:kernel",
			     after->events.items[new].event->name, names[then], names[now]);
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

bool comparable_check(struct profile *before, struct profile *after, struct error *err)
{
	AUTO_FREE bool *compared = xcalloc(before->events.count + 1, sizeof *compared);
	size_t shared = 0;

	if (!after->request.reads.samples)
		return true;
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
		warn_of_modes(before, after, old, event);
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
