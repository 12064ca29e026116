/* Lock waits as stacks, for flame graphs and pprof. */
#include "report/profile/escape.h"
#include "report/views/locks/locks.h"
#include "report/views/locks/ranking.h"

enum {
	MEASURE_WAIT,
	MEASURE_CONTENTIONS
};

static void add_lock(struct stack_set *set, const struct lock_row *row)
{
	/*
	 * Unnamed locks share one label. Their ids would split the graph into slivers, and the
	 * caller is in the frame above anyway.
	 */
	AUTO_FREE char *label = xasprintf("%s%s[%s]", *row->key.symbol ? row->name : "",
					  *row->key.symbol ? " " : "", row->key.kind->name);

	VECTOR_EACH(wait, &row->waits) {
		if (wait->profile != set->profile)
			continue;
		const struct lock_figures *figures = &wait->stored->figures;
		const uint32_t task = wait->stored->key.task;
		const uint32_t executable = tally_task(&set->profile->tally, task)->executable;
		const struct weighted_stack_key key = {
			.leaf = wait->site,
			.label = label,
			.application = profile_canonical_image(
				set->profile,
				executable == TALLY_NONE ? wait->site.image : executable),
			.task = task,
		};

		if (!figures->contentions)
			continue;
		stack_set_add(set, key, MEASURE_WAIT, figures->wait_ns);
		stack_set_add(set, key, MEASURE_CONTENTIONS, figures->contentions);
	}
}

static void note_idle_share(const struct lock_ranking *ranking, struct profile *profile)
{
	uint64_t idle = 0, all = 0;

	VECTOR_EACH(row, &ranking->rows) {
		all += (*row)->figures.wait_ns;
		idle += (*row)->key.kind->idle ? (*row)->figures.wait_ns : 0;
	}
	if (idle && idle < all)
		profile_note(profile,
			     "%.3g%% of this time is idle waits; -e '" IDLE_WAITS
			     "' leaves them out.",
			     percent_of(idle, all));
}

bool locks_add_stacks(const struct report *report, struct stack_set *set, struct error *err)
{
	AUTO(lock_ranking_free) struct lock_ranking ranking;

	if (!lock_ranking_build(&ranking, report, err))
		return false;
	const struct comparison *comparison = report->comparison;
	const double worth =
		comparison ? lock_ranking_scale(&ranking, comparison,
						comparison_side_of(comparison, set->profile))
			   : 1;

	VECTOR_PUSH(&set->measures, (struct stack_measure){ "wait", "nanoseconds", worth });
	VECTOR_PUSH(&set->measures, (struct stack_measure){ "contentions", "count", worth });
	VECTOR_EACH(row, &ranking.rows)
		add_lock(set, *row);
	note_idle_share(&ranking, report->profile);
	return true;
}
