#include "report/compare/comparison.h"

#include <math.h>
#include <sys/param.h>

#include "lib/config/recording.h"
#include "report/compare/comparable.h"
#include "report/compare/compare.h"
#include "report/compare/gaps.h"
#include "report/compare/matching.h"
#include "report/compare/side.h"
#include "report/profile/patterns.h"

/* The noise of events that count work, such as instructions, relative to that of CPU time. */
#define WORK_NOISINESS 0.2
/* Elapsed time also depends on the disk and, far more than CPU time, on getting a CPU at all. */
#define ELAPSED_NOISINESS 1.5
#define ELAPSED_DRIFT 4
/* Elapsed time is measured, so it has no sampling error. It is judged as this many samples. */
#define ELAPSED_SAMPLES 1e8

/*
 * Other work takes caches and hyperthreads, which makes the same code use more CPU time. These are
 * the drifts between an idle machine and a full one, and between two spells of a full one.
 */
#define LOAD_CHANGE_DRIFT 0.2
#define FULL_LOAD_DRIFT 0.15

/*
 * Kernel code also runs for other work, in interrupts and in switches between tasks, and is charged
 * to whatever it interrupts. On a full machine, this much of the whole may be added to a row so.
 */
#define BORROWED_KERNEL_TIME 0.05

/* The cells are each side's samples, the kernel's among both, and then each side's trials. */
enum {
	KERNEL_SAMPLES = SIDE_COUNT,
	FIRST_TRIAL
};

const char *const basis_names[BASIS_DEFAULT] = { "total", "rate", "share" };

/* Elapsed time is the whole command's, so it says nothing of a part that was singled out. */
static bool selects_part(const struct profile *profile)
{
	const struct spec *spec = profile->request.spec;
	const struct settings *settings = profile->request.settings;

	return spec->applications.count || spec->libraries.count || spec->images.count ||
	       spec->excluded_images.count || spec->events.count || spec->threads.count ||
	       spec->commands.count || spec->cpus.count || spec->tgids.count || spec->tids.count ||
	       spec->modes || spec->states || settings->included_symbols.count ||
	       settings->excluded_symbols.count || settings->exclude_dependent;
}

static void pair_events(struct comparison *comparison)
{
	struct comparison_side *old = &comparison->sides[OLD_SIDE];
	struct comparison_side *new = &comparison->sides[NEW_SIDE];

	old->events = xcalloc(old->profile->events.count + 1, sizeof *old->events);
	new->events = xcalloc(new->profile->events.count + 1, sizeof *new->events);
	memset(old->events, 0xff, old->profile->events.count * sizeof *old->events);
	for (uint32_t event = (uint32_t) new->profile->events.count; event--;) {
		const uint32_t twin = compare_event(old->profile, new->profile, event);

		new->events[event] = event;
		if (twin != TALLY_NONE) {
			old->events[twin] = event;
			comparison->leading_event = event;
		}
	}
}

static double *whole_of(const struct comparison *comparison, uint32_t event)
{
	return comparison->wholes + event * comparison_width(comparison);
}

static void count_wholes(struct comparison *comparison)
{
	const size_t events = comparison->sides[NEW_SIDE].profile->events.count;

	comparison->wholes = xcalloc((events + 1) * comparison_width(comparison), sizeof(double));
	for (size_t i = 0; i < SIDE_COUNT; i++) {
		const struct comparison_side *side = &comparison->sides[i];

		VECTOR_EACH(sample, &side->profile->samples)
			if (side->events[sample->event] != TALLY_NONE)
				comparison_count(comparison, side->profile, sample,
						 whole_of(comparison, side->events[sample->event]));
	}
}

struct comparison *comparison_new(struct profile *before, struct profile *after, enum basis basis,
				  struct error *err)
{
	AUTO_PTR(comparison) struct comparison *comparison = xcalloc(1, sizeof *comparison);
	struct comparison_side *old = &comparison->sides[OLD_SIDE];
	struct comparison_side *new = &comparison->sides[NEW_SIDE];

	old->profile = before;
	new->profile = after;
	side_find_runs(old);
	side_find_runs(new);
	comparison->basis_was_asked = basis != BASIS_DEFAULT;
	comparison->basis = comparison->basis_was_asked
				    ? basis
				    : MAX(side_soundest_basis(old), side_soundest_basis(new));
	if (basis == BASIS_RATE &&
	    (side_seconds_covered(old) <= 0 || side_seconds_covered(new) <= 0)) {
		fail(err, "the %s profile covers no time, so it has no rate: try --basis=share",
		     side_seconds_covered(old) > 0 ? "new" : "old");
		return NULL;
	}
	if (!comparable_check(comparison, err))
		return NULL;
	for (size_t i = 0; i < SIDE_COUNT; i++) {
		side_form_trials(&comparison->sides[i], comparison->basis);
		side_find_times(&comparison->sides[i]);
	}
	comparison->is_of_part = selects_part(before) || selects_part(after);
	gaps_find(comparison);
	pair_events(comparison);
	count_wholes(comparison);
	matching_build(comparison);
	return TAKE(comparison);
}

void comparison_free(struct comparison *comparison)
{
	if (!comparison)
		return;
	for (size_t i = 0; i < SIDE_COUNT; i++) {
		VECTOR_FREE(&comparison->sides[i].runs);
		free(comparison->sides[i].trial_of_run);
		free(comparison->sides[i].events);
		free(comparison->sides[i].gaps);
	}
	matching_free(comparison->matching);
	free(comparison->wholes);
	free(comparison);
}

double comparison_run_figure(const struct run *run, const char *key)
{
	uint64_t value;

	return run_property_number(run, key, UINT64_MAX, &value) ? (double)value : NAN;
}

struct comparison comparison_of_part(const struct comparison *comparison, double *wholes)
{
	struct comparison part = *comparison;

	part.wholes = wholes;
	part.is_of_part = true;
	return part;
}

static size_t first_trial(const struct comparison *comparison, enum side_index side)
{
	return FIRST_TRIAL + (side == NEW_SIDE ? comparison->sides[OLD_SIDE].trial_count : 0);
}

size_t comparison_width(const struct comparison *comparison)
{
	return first_trial(comparison, NEW_SIDE) + comparison->sides[NEW_SIDE].trial_count;
}

void comparison_add(const struct comparison *comparison, const struct profile *profile,
		    uint32_t task, double samples, double amount, double *cells)
{
	const enum side_index index = comparison_side_of(comparison, profile);
	const struct comparison_side *side = &comparison->sides[index];
	const uint32_t trial = side->trial_of_run[tally_task(&profile->tally, task)->run];

	cells[index] += samples;
	cells[first_trial(comparison, index) + trial] += amount * side->weights[trial];
}

double comparison_amount(const struct profile *profile, const struct profile_sample *sample)
{
	return (double)(sample->period ?: sample->samples) *
	       profile->events.items[sample->event].scale;
}

void comparison_count(const struct comparison *comparison, const struct profile *profile,
		      const struct profile_sample *sample, double *cells)
{
	const struct gap *gaps = comparison->sides[comparison_side_of(comparison, profile)].gaps;

	comparison_add(comparison, profile, sample->task, (double)sample->samples,
		       comparison_amount(profile, sample) * gaps[sample->event].scale, cells);
	if (sample->mode == MODE_KERNEL)
		cells[KERNEL_SAMPLES] += (double)sample->samples;
}

double comparison_weight(const struct comparison *comparison, enum side_index side)
{
	const struct comparison_side *own = &comparison->sides[side];

	if (comparison->basis == BASIS_RATE)
		return 1 / own->seconds;
	return own->is_repeated ? 1 / (double)own->runs.count : 1;
}

double comparison_drift(const struct comparison *comparison)
{
	const double old = comparison->sides[OLD_SIDE].crowding;
	const double new = comparison->sides[NEW_SIDE].crowding;

	return hypot(LOAD_CHANGE_DRIFT * (new - old), FULL_LOAD_DRIFT * pow(fmax(old, new), 2));
}

struct evidence comparison_evidence(const struct comparison *comparison, const double *cells,
				    const double *whole)
{
	struct evidence evidence = { .noisiness = 1, .by_share = comparison->basis == BASIS_SHARE };

	for (enum side_index side = OLD_SIDE; side < SIDE_COUNT; side++) {
		const size_t first = first_trial(comparison, side);
		const size_t count = comparison->sides[side].trial_count;

		evidence.part[side] = (struct series){ cells + first, count, cells[side] };
		evidence.whole[side] = (struct series){ whole + first, count, whole[side] };
	}
	return evidence;
}

static const char *event_name(const struct comparison *comparison, uint32_t event)
{
	return comparison->sides[NEW_SIDE].profile->events.items[event].event->name;
}

/* Instructions, page faults and system calls are much the same however busy the machine is. */
static bool counts_work(const char *name)
{
	return (strcasestr(name, "inst") || strcasestr(name, "fault") ||
		strcasestr(name, "syscalls")) &&
	       !strcasestr(name, "mis");
}

/* The side's gap in an event of the new profile; NULL if the side did not count that event. */
static const struct gap *gap_in(const struct comparison_side *side, uint32_t event)
{
	for (size_t i = 0; i < side->profile->events.count; i++)
		if (side->events[i] == event)
			return &side->gaps[i];
	return NULL;
}

/* All that the side lacks may have been the row's, or none of it. */
static struct slack slack_of(const struct series *part, const struct series *whole,
			     const struct gap *gap)
{
	const double made_up = series_mean(part) * (1 - 1 / gap->scale);
	const double one_sample = series_mean(whole) / fmax(whole->samples, 1) / gap->scale;

	return (struct slack){ made_up, fmax(0, gap->samples * one_sample - made_up) };
}

struct change comparison_judge(const struct comparison *comparison, uint32_t event,
			       const double *cells)
{
	struct evidence evidence =
		comparison_evidence(comparison, cells, whole_of(comparison, event));
	const double in_kernel = cells[KERNEL_SAMPLES] / fmax(cells[OLD_SIDE] + cells[NEW_SIDE], 1);

	if (comparison->basis != BASIS_RATE && counts_work(event_name(comparison, event)))
		evidence.noisiness = WORK_NOISINESS;
	evidence.drift = evidence.noisiness * comparison_drift(comparison);
	for (size_t i = 0; i < SIDE_COUNT; i++) {
		const struct comparison_side *side = &comparison->sides[i];
		const struct gap *gap = gap_in(side, event);

		if (!gap)
			return change_not_judged;
		evidence.slack[i] = slack_of(&evidence.part[i], &evidence.whole[i], gap);
		evidence.slack[i].less += evidence.noisiness * BORROWED_KERNEL_TIME * in_kernel *
					  side->crowding * series_mean(&evidence.whole[i]);
	}
	return noise_judge(&evidence);
}

/* If the sides did different work, their wholes say nothing of speed. */
static struct change heed_obstacle(const struct comparison *comparison, struct change change)
{
	if (comparison->obstacle && change.verdict != VERDICT_NONE) {
		change.verdict = VERDICT_CANNOT_TELL;
		change.low = -100;
		change.high = change.detectable = INFINITY;
	}
	return change;
}

struct change comparison_judge_total(const struct comparison *comparison, uint32_t event)
{
	if (comparison->basis == BASIS_SHARE)
		return change_not_judged;
	return heed_obstacle(comparison,
			     comparison_judge(comparison, event, whole_of(comparison, event)));
}

struct change comparison_judge_elapsed(const struct comparison *comparison)
{
	double times[SIDE_COUNT][MOST_TRIALS] = { 0 };
	struct evidence evidence = { .noisiness = ELAPSED_NOISINESS,
				     .drift = ELAPSED_DRIFT * comparison_drift(comparison) };

	if (comparison->basis != BASIS_TOTAL || comparison->is_of_part)
		return change_not_judged;
	for (size_t i = 0; i < SIDE_COUNT; i++) {
		const struct comparison_side *side = &comparison->sides[i];

		if (!side->runs.count || side_soundest_basis(side) != BASIS_TOTAL)
			return change_not_judged;
		VECTOR_EACH(run, &side->runs) {
			const uint32_t trial = side->trial_of_run[*run];
			const double time =
				comparison_run_figure(side_run(side, *run), RECORDING_ELAPSED_NS);

			if (!(time > 0))
				return change_not_judged;
			times[i][trial] += time * side->weights[trial];
		}
		evidence.part[i] = evidence.whole[i] =
			(struct series){ times[i], side->trial_count, ELAPSED_SAMPLES };
	}
	return heed_obstacle(comparison, noise_judge(&evidence));
}

bool comparison_is_time(const struct comparison *comparison, uint32_t event)
{
	return event_name_is_clock(event_name(comparison, event));
}
