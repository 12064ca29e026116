/*
 * Samples that the kernel or the collector lost are counted, so the side is scaled up for them. For
 * those that throttling or damage took, only an upper limit is known. Nothing says which rows any
 * of them belonged to, and losses come in bursts, so an interval must allow for all of them in one
 * row.
 */
#include "report/compare/gaps.h"

#include <math.h>

#include "lib/base/clock.h"
#include "lib/config/recording.h"

/* The kernel throttles an event until its next tick, which comes at least 100 times a second. */
#define LONGEST_THROTTLE_SECONDS 0.01
#define MOST_UNSEEN_TIME 0.99

static const char *const side_names[] = { "old", "new" };

/* Of the event, whatever the specification selects within its runs, since losses have no task. */
static double samples_taken(const struct profile *profile, const struct run_event *event)
{
	const struct tally *tally = &profile->tally;
	AUTO_FREE bool *is_selected = xcalloc(tally->runs.count + 1, sizeof *is_selected);
	double taken = 0;

	VECTOR_EACH(run, &profile->runs)
		is_selected[*run] = true;
	TABLE_EACH(const struct tally_count, count, &tally->counts) {
		const uint32_t run = tally_task(tally, count->key.task)->run;
		const struct run_event *own =
			&tally->runs.items[run].events.items[count->key.event];

		if (is_selected[run] && own->count == event->count &&
		    own->unit_mask == event->unit_mask && !strcmp(own->name, event->name))
			taken += (double)count->samples;
	}
	return taken;
}

/* The part of the commands' time that has no slices, as when some were damaged. */
static double time_without_slices(const struct comparison_side *side)
{
	double absent = 0, all = 0;

	VECTOR_EACH(number, &side->runs) {
		const struct run *run = &side->profile->tally.runs.items[*number];
		const double elapsed = comparison_run_figure(run, RECORDING_ELAPSED_NS);
		const double length = fmin(elapsed, (double)run->ended - (double)run->started);

		if (isnan(elapsed))
			continue;
		absent += fmax(0, length - (double)run->covered_ns);
		all += length;
	}
	return all > 0 ? absent / all : 0;
}

/* Takes `reason` over. The first one is kept. */
static void note_reason(struct comparison *comparison, const char **kept, char *reason)
{
	if (!*kept)
		*kept = pool_intern(&comparison->sides[NEW_SIDE].profile->tally.strings, reason);
	free(reason);
}

static void note_blind_spot(struct comparison *comparison, char *reason)
{
	note_reason(comparison, &comparison->blind_spot, reason);
}

/* Takes `reason` over. Samples and locks are both missing. */
static void note_incomplete(struct comparison *comparison, char *reason)
{
	note_blind_spot(comparison, xstrdup(reason));
	note_reason(comparison, &comparison->lock_blind_spot, reason);
}

static struct gap gap_of(struct comparison *comparison, enum side_index index,
			 const struct profile_event *event, double absent)
{
	const struct comparison_side *side = &comparison->sides[index];
	const double lost = (double)event->lost;
	const double throttled = event->throttles ? (double)event->throttles *
							    LONGEST_THROTTLE_SECONDS / side->seconds
						  : 0;
	const double unseen = fmin(throttled + absent, MOST_UNSEEN_TIME);
	const double taken = lost + unseen > 0 ? samples_taken(side->profile, event->event) : 0;
	const double missing = lost + (taken + lost) * unseen / (1 - unseen);
	const double percent = 100 * missing / (missing + taken);

	if (gap_is_wide(missing, taken))
		note_blind_spot(
			comparison,
			xasprintf("up to %.0f%% of the %s profile's %s samples are missing, %s",
				  ceil(percent), side_names[index], event->event->name,
				  absent > throttled ? "as part of the session cannot be read: "
						       "record it again"
				  : throttled * taken > lost
					  ? "as the kernel throttled them: record at a lower rate"
					  : "as they were lost: record at a lower rate, or with a "
					    "larger --cpu-buffer-size"));
	return (struct gap){ .scale = taken > 0 ? 1 + lost / taken : 1, .samples = missing };
}

static void check_runs(struct comparison *comparison, enum side_index index)
{
	const struct comparison_side *side = &comparison->sides[index];

	VECTOR_EACH(number, &side->runs) {
		const struct run *run = &side->profile->tally.runs.items[*number];

		/* A busy command has the same rate however long it takes. */
		if (run_property(run, RUN_PROPERTY_DROPPED) &&
		    run_property(run, RECORDING_COMMAND) && !comparison->basis_was_asked)
			note_incomplete(comparison,
					xasprintf("--max-size dropped the start of the %s command: "
						  "record it with a higher limit",
						  side_names[index]));
		if (!run->clean && comparison->basis == BASIS_TOTAL)
			note_incomplete(comparison,
					xasprintf("the %s recording %s, so its total is too low",
						  side_names[index],
						  run_ended_uncleanly(run) ? "ended uncleanly"
						  : run->live              ? "is still running"
							      : "was copied before its end"));
	}
}

void gaps_find(struct comparison *comparison)
{
	for (enum side_index index = OLD_SIDE; index < SIDE_COUNT; index++) {
		struct comparison_side *side = &comparison->sides[index];
		const struct profile *profile = side->profile;
		/* A rate is of the time that has slices. */
		const double absent =
			comparison->basis == BASIS_TOTAL && !spec_has_range(profile->request.spec)
				? time_without_slices(side)
				: 0;

		check_runs(comparison, index);
		if (gap_is_wide(absent, 1 - absent))
			note_reason(
				comparison, &comparison->lock_blind_spot,
				xasprintf("part of the %s session cannot be read: record it again",
					  side_names[index]));
		side->gaps = xcalloc(profile->events.count + 1, sizeof *side->gaps);
		for (size_t event = 0; event < profile->events.count; event++)
			side->gaps[event] =
				gap_of(comparison, index, &profile->events.items[event], absent);
	}
}
