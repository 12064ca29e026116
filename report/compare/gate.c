#include "report/compare/gate.h"

#include <math.h>

#include "report/compare/answer.h"
#include "report/compare/verdict.h"
#include "report/profile/load/stack_coverage.h"

static bool is_empty(const struct profile *profile, const struct profile_reads *reads)
{
	return !(reads->samples && profile->samples.count) &&
	       !(reads->locks && profile->locks.count) && !(reads->paths && profile->paths.count);
}

static bool check_sides(const struct comparison *comparison, const struct profile_reads *reads,
			struct error *err)
{
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		const struct profile *profile = comparison->sides[side].profile;

		if (is_empty(profile, reads))
			return fail(err, "nothing is selected in the %s profile",
				    side == OLD_SIDE ? "old" : "new");
	}
	if (reads->samples && reads->stacks &&
	    stack_coverage_was_asked(comparison->sides[OLD_SIDE].profile) !=
		    stack_coverage_was_asked(comparison->sides[NEW_SIDE].profile))
		return fail(err,
			    "only one was recorded with stacks: record both with -g, or compare "
			    "with -l");
	if (comparison->obstacle)
		return fail(err, "%s", comparison->obstacle);
	return comparison->basis != BASIS_SHARE || comparison->basis_was_asked ||
	       fail(err, "these sessions do not say whether they hold whole commands: choose with "
			 "--basis=total, rate or share");
}

bool gate_open(struct gate *gate, const struct comparison *comparison,
	       const struct profile_reads *reads, struct error *err)
{
	const struct profile *after = comparison->sides[NEW_SIDE].profile;
	AUTO_VECTOR finding_list findings = { 0 };

	if (!check_sides(comparison, reads, err))
		return fail_context(err, "--fail-above cannot compare the two sides");
	/* A path's mean time does not depend on how much of the recording is there. */
	const char *blind_spot = reads->samples ? comparison->blind_spot
				 : reads->locks ? comparison->lock_blind_spot
						: NULL;

	if (blind_spot)
		gate->blind_spot = xstrdup(blind_spot);
	if (!reads->samples)
		return true;
	comparison_list_findings(comparison, &findings);
	VECTOR_EACH(finding, &findings) {
		AUTO_FREE char *name =
			finding->event == ELAPSED_TIME
				? xstrdup("the elapsed time")
				: xasprintf("the total of %s",
					    after->events.items[finding->event].event->name);

		gate_check(gate, name, &finding->change);
	}
	return true;
}

void gate_check(struct gate *gate, const char *name, const struct change *change)
{
	struct buffer line = { 0 };

	if (change->verdict != VERDICT_SLOWER || change->low <= gate->percent)
		return;
	text_add_printable(&line, name);
	if (isfinite(change->percent))
		buffer_printf(&line, " is %.1f%% slower (interval %s%%), above the limit of %g%%",
			      change->percent, answer_interval(change).text, gate->percent);
	else
		buffer_add_text(&line, " is new, and costs more than noise");
	VECTOR_PUSH(&gate->failures, buffer_take_text(&line));
}

bool gate_close(const struct gate *gate, struct error *err)
{
	return gate->failures.count || !gate->blind_spot ||
	       fail(err, "--fail-above cannot rule out a slowdown: %s", gate->blind_spot);
}

void gate_free(struct gate *gate)
{
	free(gate->blind_spot);
	text_list_free(&gate->failures);
}
