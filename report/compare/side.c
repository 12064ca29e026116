#include "report/compare/side.h"

#include <math.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/config/recording.h"

/* Beside a command that fills the machine, a little other work is not a crowd. */
#define LEAST_FREE_MACHINE 0.5

const struct run *side_run(const struct comparison_side *side, uint32_t number)
{
	return &side->profile->tally.runs.items[number];
}

static bool has_property(const struct run *run, const char *key, const char *value)
{
	const char *own = run_property(run, key);

	return own && value && !strcmp(own, value);
}

static bool is_repeat_of(const struct run *run, const struct run *first)
{
	return has_property(run, RECORDING_COMMAND, run_property(first, RECORDING_COMMAND)) &&
	       has_property(run, RECORDING_KIND, run_property(first, RECORDING_KIND));
}

/* A profile drops the runs in which nothing is selected, but a repeat that cost nothing counts. */
void side_find_runs(struct comparison_side *side)
{
	const struct profile *profile = side->profile;

	side->is_repeated = profile->runs.count && !spec_has_range(profile->request.spec);
	VECTOR_EACH(run, &profile->runs)
		side->is_repeated &=
			is_repeat_of(side_run(side, *run), side_run(side, *profile->runs.items));
	if (!side->is_repeated) {
		VECTOR_EACH(run, &profile->runs)
			VECTOR_PUSH(&side->runs, *run);
		return;
	}
	const struct run *first = side_run(side, *profile->runs.items);
	const uint32_t *selected = profile->runs.items, *end = selected + profile->runs.count;

	for (uint32_t number = 0; number < profile->tally.runs.count; number++) {
		const struct run *run = side_run(side, number);
		const bool is_selected = selected < end && *selected == number;

		selected += is_selected;
		if (is_selected || (is_repeat_of(run, first) && !strcmp(run->host, first->host)))
			VECTOR_PUSH(&side->runs, number);
	}
}

/*
 * A run's `covered_ns` counts whole slices, even one that since: or until: cuts. So the time is
 * limited to the range that was selected.
 */
static double run_seconds(const struct comparison_side *side, uint32_t number)
{
	const struct run *run = side_run(side, number);
	const struct tally *tally = &side->profile->tally;
	const double within =
		(double)MIN(run->ended, tally->end) - (double)MAX(run->started, tally->start);
	const bool is_cut = spec_has_range(side->profile->request.spec) && within > 0;

	return fmin((double)run->covered_ns, is_cut ? within : INFINITY) / SECOND;
}

double side_seconds_covered(const struct comparison_side *side)
{
	double seconds = 0;

	VECTOR_EACH(run, &side->runs)
		seconds += run_seconds(side, *run);
	return seconds;
}

/*
 * An import, or a recording by an earlier release, does not say whether it holds a whole command.
 */
static enum basis basis_of_run(const struct run *run)
{
	if (has_property(run, RECORDING_KIND, RECORDING_KIND_COMMAND))
		/* Without what --max-size dropped, a command would look faster. */
		return run_property(run, RUN_PROPERTY_DROPPED) ? BASIS_RATE : BASIS_TOTAL;
	return has_property(run, RECORDING_KIND, RECORDING_KIND_WINDOW) ||
			       !strcmp(run->collector, "pcprofd")
		       ? BASIS_RATE
		       : BASIS_SHARE;
}

enum basis side_soundest_basis(const struct comparison_side *side)
{
	enum basis basis = BASIS_TOTAL;

	VECTOR_EACH(run, &side->runs)
		basis = MAX(basis, basis_of_run(side_run(side, *run)));
	if (spec_has_range(side->profile->request.spec))
		basis = BASIS_RATE;
	return basis == BASIS_RATE && side_seconds_covered(side) <= 0 ? BASIS_SHARE : basis;
}

void side_form_trials(struct comparison_side *side, enum basis basis)
{
	double divisors[MOST_TRIALS] = { 0 };

	side->trial_of_run = xcalloc(side->profile->tally.runs.count + 1, sizeof(uint32_t));
	side->trial_count = side->is_repeated ? MIN(side->runs.count, MOST_TRIALS) : 1;
	for (size_t i = 0; i < side->runs.count; i++) {
		const size_t trial = i * side->trial_count / side->runs.count;

		side->trial_of_run[side->runs.items[i]] = (uint32_t)trial;
		divisors[trial] += basis == BASIS_RATE ? run_seconds(side, side->runs.items[i])
						       : side->is_repeated;
	}
	for (size_t trial = 0; trial < side->trial_count; trial++)
		side->weights[trial] = divisors[trial] > 0 ? 1 / divisors[trial] : 1;
}

/* For one repeat; NAN if a run lacks it. */
static double mean_property(const struct comparison_side *side, const char *key)
{
	double sum = 0;

	VECTOR_EACH(run, &side->runs)
		sum += comparison_run_figure(side_run(side, *run), key);
	return side->is_repeated ? sum / (double)side->runs.count : sum;
}

static double mean_load(const struct comparison_side *side)
{
	double load = 0;

	VECTOR_EACH(run, &side->runs) {
		const double percent =
			comparison_run_figure(side_run(side, *run), RECORDING_LOAD_PERCENT);

		if (!isnan(percent))
			load += fmin(percent, 100) / 100 / (double)side->runs.count;
	}
	return load;
}

/*
 * The load of other work, as a part of what the command left free. If a command keeps one of two
 * CPUs busy, a load of one half already means that the machine is full.
 */
static double crowding_of(const struct comparison_side *side)
{
	if (side->load <= 0)
		return 0;
	const double own = side->cpu / side->elapsed / side_run(side, *side->runs.items)->cpu_count;

	return isfinite(own) ? fmin(side->load / fmax(1 - own, LEAST_FREE_MACHINE), 1) : side->load;
}

void side_find_times(struct comparison_side *side)
{
	const bool is_cut = spec_has_range(side->profile->request.spec);

	side->seconds = side_seconds_covered(side);
	side->load = mean_load(side);
	side->elapsed = is_cut ? NAN : mean_property(side, RECORDING_ELAPSED_NS);
	side->cpu = is_cut ? NAN
			   : mean_property(side, RECORDING_USER_NS) +
				     mean_property(side, RECORDING_SYSTEM_NS);
	if (isnan(side->elapsed) && side_seconds_covered(side) > 0)
		side->elapsed = side_seconds_covered(side) * SECOND /
				(double)(side->is_repeated ? side->runs.count : 1);
	side->crowding = crowding_of(side);
}
