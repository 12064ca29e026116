#include "report/compare/gate.h"

#include <math.h>

#include "report/compare/answer.h"

static bool check_sides(const struct comparison *comparison, struct error *err)
{
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		const struct profile *profile = comparison->sides[side].profile;

		if (profile_is_empty(profile))
			return fail(err, "nothing is selected in the %s profile",
				    side == OLD_SIDE ? "old" : "new");
	}
	if (comparison->obstacle)
		return fail(err, "%s", comparison->obstacle);
	return comparison->basis != BASIS_SHARE || comparison->basis_was_asked ||
	       fail(err, "these sessions do not say whether they hold whole commands: choose with "
			 "--basis=total, rate or share");
}

/* Elapsed time is the whole command's, so it says nothing of a part that was singled out. */
static bool selects_all(const struct spec *spec)
{
	return !(spec->applications.count || spec->libraries.count || spec->images.count ||
		 spec->excluded_images.count || spec->events.count || spec->threads.count ||
		 spec->commands.count || spec->cpus.count || spec->tgids.count ||
		 spec->tids.count || spec->modes || spec->states);
}

bool gate_open(struct gate *gate, const struct comparison *comparison, struct error *err)
{
	const struct profile *after = comparison->sides[NEW_SIDE].profile;

	if (!check_sides(comparison, err))
		return fail_context(err, "--fail-above cannot compare the two sides");
	for (uint32_t event = 0; after->request.reads.samples && event < after->events.count;
	     event++) {
		const struct change total = comparison_judge_total(comparison, event);
		AUTO_FREE char *name =
			xasprintf("the total of %s", after->events.items[event].event->name);

		gate_check(gate, name, &total);
	}
	if (after->request.reads.samples && selects_all(after->request.spec)) {
		const struct change elapsed = comparison_judge_elapsed(comparison);

		gate_check(gate, "the elapsed time", &elapsed);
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

void gate_free(struct gate *gate)
{
	text_list_free(&gate->failures);
}
