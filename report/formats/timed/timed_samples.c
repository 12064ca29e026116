#include "report/formats/timed/timed_samples.h"

#include <inttypes.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "report/profile/patterns.h"
#include "report/views/sample_stacks.h"

enum {
	/* Viewers load a whole file into a browser, and give up well before this. */
	MOST_SAMPLES = 10 * 1000 * 1000
};

static const char *command_name(const struct profile *profile, const struct profile_sample *sample)
{
	const struct tally_task *task = tally_task(&profile->tally, sample->task);
	const uint32_t program =
		task->executable == TALLY_NONE ? sample->application : task->executable;

	return task->command ?: text_base_name(profile_image_path(profile, program));
}

const char *timed_thread_name(const struct profile *profile, const struct profile_sample *sample)
{
	return tally_task(&profile->tally, sample->task)->thread ?: command_name(profile, sample);
}

static uint32_t find_thread(struct timed_samples *timed, const struct profile_sample *sample)
{
	const struct tally_task *task = tally_task(&timed->profile->tally, sample->task);
	const char *name = timed_thread_name(timed->profile, sample);
	const char *command = command_name(timed->profile, sample);
	const bool has_tid = task->tid != TALLY_NONE;
	const struct timed_thread_key key = {
		.name = has_tid ? NULL : name,
		.command = has_tid ? NULL : command,
		.run = task->run,
		.tgid = task->tgid,
		.tid = task->tid,
		.process_birth = task->process_birth,
		.thread_birth = task->thread_birth,
	};
	const uint32_t number = table_intern(&timed->threads, &key, NULL);
	struct timed_thread *thread = table_at(&timed->threads, number);

	thread->name = name;
	thread->command = command;
	return number;
}

/* A wait lasted all of its length, so its samples lie evenly along it, as a timer's would have. */
static void add_moment(struct timed_samples *timed, const struct profile_moment *moment,
		       uint64_t parts)
{
	const uint32_t number = find_thread(timed, &timed->profile->samples.items[moment->sample]);
	struct timed_thread *thread = table_at(&timed->threads, number);
	const uint64_t period = moment->period ?: moment->samples;
	const int64_t step = moment->coarse || !parts ? 0 : moment->length / (int64_t)parts;

	thread->period += period;
	thread->count += parts;
	for (uint64_t i = 0; i < parts; i++)
		VECTOR_PUSH(&timed->samples,
			    (struct timed_sample){
				    .time = moment->time - timed->origin + (int64_t)i * step,
				    .slice = moment->coarse ? moment->length : 0,
				    .period = period / parts + (i < period % parts),
				    .sample = moment->sample,
				    .thread = number,
			    });
}

static int compare_times(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->sample > b->sample) - (a->sample < b->sample);
}

static int compare_threads(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;

	return (a->thread > b->thread) - (a->thread < b->thread) ?: compare_times(a, b);
}

static void sort_samples(struct timed_samples *timed, bool by_thread)
{
	size_t first = 0;

	VECTOR_SORT(&timed->samples, by_thread ? compare_threads : compare_times);
	TABLE_EACH(struct timed_thread, thread, &timed->threads) {
		thread->first = first;
		first += thread->count;
	}
}

/* For each of the profile's samples, whether it is written. The caller frees the result. */
static bool *choose_samples(const struct timed_samples *timed, const struct report *report,
			    bool every_event)
{
	struct profile *profile = timed->profile;
	bool *chosen = xcalloc(profile->samples.count + 1, sizeof *chosen);
	const char *name = timed->event->event->name, *other = NULL;
	AUTO(cutoff_free) struct cutoff cutoff;

	cutoff_init(&cutoff, report);
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct profile_sample *sample = &profile->samples.items[i];
		const char *event = profile->events.items[sample->event].event->name;

		if (every_event || !strcmp(event, name))
			chosen[i] = cutoff_keeps(&cutoff, profile, sample);
		else
			other = event;
	}
	if (other)
		profile_note(profile, "This format holds one event, %s. For another, add event:%s.",
			     name, other);
	return chosen;
}

static void tell_of_coarse_times(struct timed_samples *timed, uint64_t coarse, uint64_t all,
				 int64_t longest)
{
	AUTO_FREE char *notice = xasprintf("%" PRIu64 " of %" PRIu64
					   " samples have no time of their own, and stand at the "
					   "start of their slice, which is up to %.3f s long",
					   coarse, all, (double)longest / SECOND);

	timed->coarse_notice = pool_intern(&timed->profile->tally.strings, notice);
	profile_warn(timed->profile, "%s", notice);
}

bool timed_samples_load(struct timed_samples *timed, const struct report *report,
			struct timed_request request, struct error *err)
{
	struct profile *profile = report->profile;
	uint64_t all = 0, coarse = 0;
	int64_t longest = 0;

	*timed = (struct timed_samples){ .profile = profile,
					 .event = profile->events.items,
					 .origin = profile->tally.origin,
					 .threads = TABLE_OF(struct timed_thread) };
	if (!profile->moments.count)
		return fail(err, "there are no samples to show");
	timed->origin = MIN(timed->origin, profile->moments.items[0].time);
	while (!timed->event->samples &&
	       timed->event + 1 < profile->events.items + profile->events.count)
		timed->event++;
	AUTO_FREE bool *chosen = choose_samples(timed, report, request.every_event);

	VECTOR_EACH(moment, &profile->moments) {
		if (!chosen[moment->sample])
			continue;
		all += moment->samples;
		if (moment->coarse) {
			coarse += moment->samples;
			longest = MAX(longest, moment->length);
		}
	}
	if (request.one_by_one && all > MOST_SAMPLES)
		return fail(err,
			    "this format lists each sample, and %" PRIu64 " are more than the %d "
			    "allowed: choose fewer with since:, until: or thread:, or use "
			    "--format=speedscope",
			    all, MOST_SAMPLES);
	if (coarse)
		tell_of_coarse_times(timed, coarse, all, longest);
	VECTOR_EACH(moment, &profile->moments)
		if (chosen[moment->sample])
			add_moment(timed, moment, request.one_by_one ? moment->samples : 1);
	sort_samples(timed, request.by_thread);
	return true;
}

void timed_samples_free(struct timed_samples *timed)
{
	table_free(&timed->threads);
	VECTOR_FREE(&timed->samples);
}

bool timed_samples_count_time(const struct timed_samples *timed)
{
	return event_name_is_clock(timed->event->event->name);
}

const char *timed_state_frame(struct profile *profile, const struct profile_sample *sample)
{
	const enum task_state state = tally_task(&profile->tally, sample->task)->state;
	char name[32];

	if (state == STATE_RUNNING)
		return NULL;
	snprintf(name, sizeof name, "[%s]", task_state_name(state));
	return pool_intern(&profile->tally.strings, name);
}

bool timed_is_kernel_frame(const struct profile *profile, const struct profile_frame *frame)
{
	const enum image_kind kind = tally_image(&profile->tally, frame->image)->kind;

	return kind == IMAGE_KERNEL || kind == IMAGE_MODULE;
}

void timed_add_field(struct buffer *out, const char *text, const char *special)
{
	AUTO(buffer_free) struct buffer printable = { 0 };

	text_add_printable(&printable, text);
	for (size_t i = 0; i < printable.size; i++)
		if (strchr(special, printable.bytes[i]))
			buffer_printf(out, "\\x%02x", printable.bytes[i]);
		else
			buffer_add_byte(out, printable.bytes[i]);
}

bool timed_accepts(const struct view *view, bool comparing)
{
	return view->add_stacks == sample_stacks_add && !comparing;
}
