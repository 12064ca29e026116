#include "report/profile/load/selection.h"

#include "report/profile/load/task_terms.h"
#include "report/profile/patterns.h"

/* The lists of the specification that an image satisfies. */
enum image_mark {
	IS_APPLICATION = 1,
	IS_LIBRARY = 2,
	IS_EITHER = 4,
	IS_EXCLUDED = 8,
};

struct event_identity {
	const char *name;
	uint64_t count, unit_mask, flags;
};

#define ALLOWS(list, value)                                                                        \
	({                                                                                         \
		bool found_ = !(list)->count;                                                      \
		VECTOR_EACH(item_, list)                                                           \
			found_ |= *item_ == (value);                                               \
		found_;                                                                            \
	})

static void mark_images(struct selection *selection, const text_list *patterns, uint8_t mark)
{
	const struct tally *tally = &selection->profile->tally;

	if (!patterns->count && mark != IS_EXCLUDED)
		for (uint32_t image = 0; image < tally->images.count; image++)
			selection->images[image] |= mark;
	VECTOR_EACH(pattern, patterns)
		if (!pattern_mark_images(tally, *pattern, mark, selection->images))
			VECTOR_PUSH(&selection->unmatched, xstrdup(*pattern));
}

static bool wants_event(const struct spec *spec, const struct run_event *event)
{
	bool named = !spec->events.count;

	VECTOR_EACH(pattern, &spec->events)
		named |= pattern_matches_event(*pattern, event->name);
	return named && ALLOWS(&spec->counts, event->count) &&
	       ALLOWS(&spec->unit_masks, event->unit_mask);
}

static bool wants_task(const struct selection *selection, const struct tally_task *task)
{
	return selection->runs[task->run].wanted &&
	       task_terms_allow(selection->profile->request.spec, task);
}

static bool wants_mode(const struct selection *selection, enum cpu_mode mode)
{
	const uint32_t modes = selection->profile->request.spec->modes;

	return !modes || (modes & 1U << mode);
}

static bool wants_images(const struct selection *selection, uint32_t application, uint32_t image)
{
	const uint8_t either = selection->images[application] | selection->images[image];

	return (selection->images[application] & IS_APPLICATION) &&
	       (selection->images[image] & IS_LIBRARY) && (either & IS_EITHER) &&
	       !(either & IS_EXCLUDED);
}

/* The application that a count is shown under, or TALLY_NONE if it is not wanted. */
static uint32_t place_count(const struct selection *selection, const struct tally_count_key *key)
{
	const struct profile *profile = selection->profile;
	const struct settings *settings = profile->request.settings;

	if (!selection->tasks[key->task] || !wants_mode(selection, key->mode))
		return TALLY_NONE;
	const struct run *run =
		&profile->tally.runs.items[tally_task(&profile->tally, key->task)->run];
	const uint32_t application = tally_application(&profile->tally, key, run->separate);
	const uint32_t shown = profile_canonical_image(profile, application);
	const uint32_t image = profile_canonical_image(profile, key->leaf.image);

	if (!wants_images(selection, application, key->leaf.image) ||
	    (settings->exclude_dependent && shown != image))
		return TALLY_NONE;
	return settings->merge & MERGE_LIBRARY ? image : shown;
}

/*
 * Locks and paths need the runs that have no samples too. The page always asks for both, but where
 * there are none it must have the text report's runs, or its rates and verdicts would differ.
 */
static bool needs_every_run(const struct profile *profile)
{
	const struct profile_reads *reads = &profile->request.reads;

	if (reads->filtered_later)
		return profile->tally.locks.count || profile->tally.paths.count;
	return reads->locks || reads->paths;
}

/* A run that contributes nothing would only add empty columns and needless warnings. */
static void drop_silent_runs(struct selection *selection)
{
	const struct tally *tally = &selection->profile->tally;
	AUTO_FREE bool *heard = xcalloc(tally->runs.count + 1, sizeof *heard);
	bool any = false;

	if (tally->runs.count < 2 || needs_every_run(selection->profile))
		return;
	TABLE_EACH(const struct tally_count, count, &tally->counts) {
		const uint32_t run = tally_task(tally, count->key.task)->run;

		if (!heard[run] && place_count(selection, &count->key) != TALLY_NONE)
			any = heard[run] = true;
	}
	TABLE_EACH(const struct tally_loss, loss, &tally->losses)
		heard[loss->key.run] |= loss->lost > 0;
	for (size_t i = 0; any && i < tally->runs.count; i++) {
		const struct run *run = &tally->runs.items[i];

		selection->runs[i].wanted &= heard[i] || run_ended_uncleanly(run);
	}
}

static uint32_t add_event(struct profile *profile, struct table *known,
			  const struct run_event *event)
{
	const bool any_mask = profile->request.settings->merge & MERGE_UNIT_MASK;
	const struct event_identity identity = {
		.name = pool_intern(&profile->tally.strings, event->name),
		.count = event->count,
		.unit_mask = any_mask ? 0 : event->unit_mask,
		.flags = (uint64_t)event->kernel << 2 | (uint64_t)event->user << 1 |
			 event->frequency,
	};
	bool added;
	const uint32_t number = table_intern(known, &identity, &added);

	if (added)
		VECTOR_PUSH(&profile->events, (struct profile_event){ .event = event, .scale = 1 });
	return number;
}

static void list_runs_and_events(struct selection *selection)
{
	AUTO(table_free) struct table known = TABLE_SET_OF(struct event_identity);
	struct profile *profile = selection->profile;

	for (uint32_t i = 0; i < profile->tally.runs.count; i++) {
		const struct run *run = &profile->tally.runs.items[i];
		struct selected_run *selected = &selection->runs[i];

		selected->events = xcalloc(run->events.count + 1, sizeof *selected->events);
		if (selected->wanted)
			VECTOR_PUSH(&profile->runs, i);
		for (size_t j = 0; j < run->events.count; j++) {
			const struct run_event *event = &run->events.items[j];

			selected->events[j] =
				selected->wanted && wants_event(profile->request.spec, event)
					? add_event(profile, &known, event)
					: TALLY_NONE;
		}
	}
}

bool selection_init(struct selection *selection, struct profile *profile,
		    const number_list *runs_read, struct error *err)
{
	enum {
		MOST_EVENTS = 256
	};
	const struct spec *spec = profile->request.spec;
	const struct tally *tally = &profile->tally;

	*selection = (struct selection){
		.profile = profile,
		.runs = xcalloc(tally->runs.count + 1, sizeof *selection->runs),
		.tasks = xcalloc(tally->tasks.count + 1, sizeof *selection->tasks),
		.images = xcalloc(tally->images.count + 1, sizeof *selection->images),
	};
	mark_images(selection, &spec->applications, IS_APPLICATION);
	mark_images(selection, &spec->libraries, IS_LIBRARY);
	mark_images(selection, &spec->images, IS_EITHER);
	mark_images(selection, &spec->excluded_images, IS_EXCLUDED);
	for (size_t run = 0; run < tally->runs.count; run++)
		selection->runs[run].wanted =
			!spec_has_range(spec) && spec_wants_host(spec, tally->runs.items[run].host);
	VECTOR_EACH(run, runs_read)
		selection->runs[*run].wanted = true;
	for (uint32_t task = 0; task < tally->tasks.count; task++)
		selection->tasks[task] = wants_task(selection, tally_task(tally, task));
	drop_silent_runs(selection);
	list_runs_and_events(selection);
	return profile->events.count <= MOST_EVENTS ||
	       fail(err, "a report shows at most %d different events: choose with event: or count:",
		    MOST_EVENTS);
}

void selection_free(struct selection *selection)
{
	for (size_t run = 0; selection->runs && run < selection->profile->tally.runs.count; run++)
		free(selection->runs[run].events);
	free(selection->runs);
	free(selection->tasks);
	free(selection->images);
	text_list_free(&selection->unmatched);
}

uint32_t selection_event_of(const struct selection *selection, const struct tally_count_key *key)
{
	const uint32_t run = tally_task(&selection->profile->tally, key->task)->run;

	return selection->runs[run].events[key->event];
}

void selection_keep_events(struct selection *selection, const number_list *kept)
{
	struct profile *profile = selection->profile;
	AUTO_FREE uint32_t *numbers = xcalloc(profile->events.count + 1, sizeof *numbers);
	AUTO_FREE struct profile_event *old =
		xmemdup(profile->events.items, profile->events.count * sizeof *old);

	memset(numbers, 0xff, profile->events.count * sizeof *numbers);
	profile->events.count = kept->count;
	for (uint32_t i = 0; i < kept->count; i++) {
		numbers[kept->items[i]] = i;
		profile->events.items[i] = old[kept->items[i]];
	}
	VECTOR_EACH(run, &profile->runs) {
		uint32_t *events = selection->runs[*run].events;

		for (size_t i = 0; i < profile->tally.runs.items[*run].events.count; i++)
			if (events[i] != TALLY_NONE)
				events[i] = numbers[events[i]];
	}
}

/* The first event that has samples or, on a hybrid CPU, its twin on the busier kind of core. */
static uint32_t find_leading_event(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct profile_event *events = profile->events.items;
	AUTO_FREE uint64_t *samples = xcalloc(profile->events.count, sizeof *samples);
	uint32_t leader = 0;

	TABLE_EACH(const struct tally_count, count, &profile->tally.counts) {
		const uint32_t event = selection_event_of(selection, &count->key);

		if (event != TALLY_NONE && place_count(selection, &count->key) != TALLY_NONE)
			samples[event] += count->samples;
	}
	for (uint32_t event = 1; event < profile->events.count; event++)
		if (samples[event] > samples[leader] &&
		    (!samples[leader] || event_names_differ_in_pmu_only(events[leader].event->name,
									events[event].event->name)))
			leader = event;
	return leader;
}

void selection_lead_with_samples(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const uint32_t leader = profile->events.count > 1 ? find_leading_event(selection) : 0;
	AUTO_VECTOR number_list order = { 0 };

	if (!leader)
		return;
	VECTOR_PUSH(&order, leader);
	/* The other events of its PMU come next, so that --ratio divides like by like. */
	for (uint32_t pass = 0; pass < 2; pass++)
		for (uint32_t event = 0; event < profile->events.count; event++)
			if (event != leader &&
			    event_names_share_pmu(profile->events.items[leader].event->name,
						  profile->events.items[event].event->name) ==
				    (pass == 0))
				VECTOR_PUSH(&order, event);
	selection_keep_events(selection, &order);
}

bool selection_take(const struct selection *selection, const struct tally_count *count, bool named,
		    struct profile_sample *sample)
{
	struct profile *profile = selection->profile;
	const struct tally_count_key *key = &count->key;
	const uint32_t application = place_count(selection, key);

	if (application == TALLY_NONE || (!count->samples && !count->period))
		return false;
	const uint32_t number = selection_event_of(selection, key);

	if (number == TALLY_NONE)
		return false;
	const struct run_event *event = profile->events.items[number].event;

	*sample = (struct profile_sample){
		.leaf = key->leaf,
		.application = application,
		.task = key->task,
		.function = TALLY_NONE,
		.event = (uint16_t)number,
		.mode = key->mode,
		.samples = count->samples,
		.period = count->period,
		.weight = event->frequency && count->period ? count->period : count->samples,
	};
	if (!named)
		return true;
	sample->function = profile_function_at(profile, key->leaf.image, key->leaf.offset);
	return profile->request.reads.every_symbol ||
	       profile_wants_function(profile, sample->function);
}

bool selection_has_candidates(const struct selection *selection)
{
	const struct tally *tally = &selection->profile->tally;

	TABLE_EACH(const struct tally_count, count, &tally->counts) {
		const struct tally_count_key *key = &count->key;

		if (count->samples && selection->tasks[key->task] &&
		    wants_mode(selection, key->mode) &&
		    selection_event_of(selection, key) != TALLY_NONE)
			return true;
	}
	return false;
}

/* Locks and paths belong to the executable that met them; `image` may be TALLY_NONE. */
static bool wants_entry(const struct selection *selection, uint32_t task, uint32_t image)
{
	const struct spec *spec = selection->profile->request.spec;
	const uint32_t executable = tally_task(&selection->profile->tally, task)->executable;

	if (executable == TALLY_NONE && image == TALLY_NONE)
		return !spec->applications.count && !spec->libraries.count && !spec->images.count;
	return wants_images(selection, executable == TALLY_NONE ? image : executable,
			    image == TALLY_NONE ? executable : image);
}

static bool wants_name(const struct selection *selection, const char *name)
{
	const struct settings *settings = selection->profile->request.settings;

	return (!settings->included_symbols.count ||
		text_list_has(&settings->included_symbols, name)) &&
	       !text_list_has(&settings->excluded_symbols, name);
}

/* Locks get their names, and are selected by them, when they are ranked. */
bool selection_wants_lock(const struct selection *selection, const struct tally_lock *lock)
{
	struct tally_task waiter = *tally_task(&selection->profile->tally, lock->key.task);

	waiter.state = STATE_LOCK;
	return wants_task(selection, &waiter) &&
	       wants_mode(selection, lock->key.type >= LOCK_USER_MUTEX ? MODE_USER : MODE_KERNEL) &&
	       wants_entry(selection, lock->key.task, lock->key.site.image);
}

bool selection_wants_path(const struct selection *selection, const struct tally_path *path)
{
	return selection->tasks[path->key.task] &&
	       wants_entry(selection, path->key.task, TALLY_NONE) &&
	       (selection->profile->request.reads.every_path ||
		wants_name(selection, path->key.name));
}
