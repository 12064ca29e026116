#include "report/profile/load/data_warnings.h"

#include <inttypes.h>
#include <sys/param.h>

#include "report/profile/escape.h"
#include "report/profile/load/name_advice.h"
#include "report/profile/load/stack_coverage.h"
#include "report/profile/time_text.h"

struct event_time {
	uint64_t enabled, running;
};

static void warn_of_event(struct profile *profile, struct profile_event *event,
			  struct event_time time, uint64_t taken)
{
	const char *name = event->event->name;

	if (event->lost)
		profile_warn(
			profile,
			"%" PRIu64 " samples of %s were lost (%.3g%% of all), so counts are too "
			"low: record with a larger event count or %s",
			event->lost, name, percent_of(event->lost, event->lost + taken),
			profile_is_imported(profile) ? "perf's --mmap-pages" : "--cpu-buffer-size");
	if (event->throttles)
		profile_warn(profile,
			     "the kernel throttled %s %" PRIu64 " times, so busy periods have too "
			     "few samples: record with a larger event count",
			     name, event->throttles);
	if (time.enabled && !time.running) {
		profile_warn(profile,
			     "%s was never counted, as no hardware counter was free: record "
			     "fewer events at once",
			     name);
	} else if (time.running < time.enabled - time.enabled / 100) {
		event->scale = (double)time.enabled / (double)time.running;
		profile_warn(
			profile,
			"%s was multiplexed and counted %.3g%% of the time: its samples are as "
			"taken, and only ratios are scaled",
			name, percent_of(time.running, time.enabled));
	}
}

static void warn_of_losses(const struct selection *selection)
{
	struct profile *profile = selection->profile;
	const struct tally *tally = &profile->tally;
	AUTO_FREE struct event_time *times = xcalloc(profile->events.count + 1, sizeof *times);
	/* A lost sample belongs to no image, so it is set against all that were taken. */
	AUTO_FREE uint64_t *taken = xcalloc(profile->events.count + 1, sizeof *taken);
	bool any_lost = false;

	TABLE_EACH(const struct tally_loss, loss, &tally->losses) {
		const uint32_t event = selection->runs[loss->key.run].events[loss->key.event];

		if (event == TALLY_NONE)
			continue;
		profile->events.items[event].lost += loss->lost;
		profile->events.items[event].throttles += loss->throttles;
		times[event].enabled += loss->enabled_ns;
		times[event].running += loss->running_ns;
		any_lost |= loss->lost > 0;
	}
	for (uint32_t i = 0; any_lost && i < tally->counts.count; i++) {
		const struct tally_count *count = table_at(&tally->counts, i);
		const uint32_t event = selection->runs[tally_task(tally, count->key.task)->run]
					       .events[count->key.event];

		if (event != TALLY_NONE)
			taken[event] += count->samples;
	}
	for (size_t i = 0; i < profile->events.count; i++)
		warn_of_event(profile, &profile->events.items[i], times[i], taken[i]);
}

/* Format 1 stored the timer's standing in for cycles as a warning, but it misleads nobody. */
static void repeat_stored_warning(struct profile *profile, const char *warning)
{
	if (!strstr(warning, "this machine has no hardware counters") ||
	    !strstr(warning, "Using CPU_CLOCK"))
		profile_warn(profile, "%s", warning);
	else if (profile->request.reads.samples)
		profile_fact(profile,
			     "The machine has no hardware counters, so a timer took the samples.");
}

static void warn_of_runs(struct profile *profile)
{
	const struct run *unclean = NULL;
	size_t unclean_count = 0;

	VECTOR_EACH(number, &profile->runs) {
		const struct run *run = &profile->tally.runs.items[*number];

		VECTOR_EACH(warning, &run->warnings)
			repeat_stored_warning(profile, *warning);
		if (!run_ended_uncleanly(run))
			continue;
		unclean_count++;
		if (!unclean || run->ended > unclean->ended)
			unclean = run;
	}
	if (unclean_count == 1)
		profile_warn(profile,
			     "a run ended uncleanly at %s: its last seconds may be missing",
			     time_text(unclean->ended, TIME_IN_FULL).text);
	else if (unclean)
		profile_warn(
			profile,
			"%zu runs ended uncleanly, the latest at %s: their last seconds may be "
			"missing",
			unclean_count, time_text(unclean->ended, TIME_IN_FULL).text);
}

static bool counts_every_event(const struct selection *selection, uint32_t run)
{
	const struct profile *profile = selection->profile;
	AUTO(table_free) struct table counted = TABLE_SET_OF(uint32_t);

	for (size_t i = 0; i < profile->tally.runs.items[run].events.count; i++)
		if (selection->runs[run].events[i] != TALLY_NONE)
			table_intern(&counted, &selection->runs[run].events[i], NULL);
	return !counted.count || counted.count == profile->events.count;
}

static void warn_of_unlike_runs(const struct selection *selection)
{
	VECTOR_EACH(run, &selection->profile->runs) {
		if (!counts_every_event(selection, *run)) {
			profile_warn(
				selection->profile,
				"the runs differ in their events, so the columns cover different "
				"times, and timelines and folded stacks show only the first: "
				"choose with event:, count: or since:");
			return;
		}
	}
}

static void warn_of_forgotten_processes(struct profile *profile)
{
	const struct spec *spec = profile->request.spec;

	if (!spec->tgids.count && !spec->tids.count)
		return;
	TABLE_EACH(const struct tally_task, task, &profile->tally.tasks) {
		if (task->tgid == TALLY_NONE && task->executable != TALLY_NONE) {
			profile_warn(profile, "some older samples no longer have a process id, and "
					      "tgid: and tid: leave them out");
			return;
		}
	}
}

void data_warnings_gather(const struct selection *selection)
{
	struct profile *profile = selection->profile;
	const struct profile_reads *reads = &profile->request.reads;

	warn_of_runs(profile);
	warn_of_losses(selection);
	if (reads->samples)
		warn_of_unlike_runs(selection);
	warn_of_forgotten_processes(profile);
	if (reads->stacks)
		stack_coverage_assess(profile);
	if (reads->symbols)
		name_advice_give(profile);
	VECTOR_EACH(pattern, &selection->unmatched)
		profile_warn(profile, "no image matches %s", *pattern);
}
