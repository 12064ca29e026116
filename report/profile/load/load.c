/*
 * Loading a profile. The sessions are read into one tally, the specification is turned into a
 * selection over its runs, tasks and images, and the counts that pass become the samples.
 */
#include "report/profile/profile.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "report/profile/load/columns.h"
#include "report/profile/load/data_warnings.h"
#include "report/profile/load/sessions.h"
#include "report/profile/load/source_frames.h"
#include "report/profile/load/stack_coverage.h"
#include "report/profile/load/task_terms.h"
#include "report/profile/load/timeline.h"
#include "report/profile/load/wall_clock.h"
#include "report/profile/naming.h"
#include "report/profile/owners.h"
#include "report/profile/time_text.h"

struct reading {
	const struct spec *spec;
	number_list runs; /* the run of each slice that was read */
	slice_span_list slices;
	struct session_timeline steps;
	struct slice_figures *figures;
};

static void reading_free(struct reading *reading)
{
	VECTOR_FREE(&reading->runs);
	VECTOR_FREE(&reading->slices);
	table_free(&reading->steps.bins);
}

static bool filters_symbols(const struct settings *settings)
{
	return settings->included_symbols.count || settings->excluded_symbols.count;
}

static bool needs_only_images(const struct profile_reads *reads)
{
	return reads->samples && !reads->symbols && !reads->addresses && !reads->locks &&
	       !reads->timeline && !reads->times;
}

static uint32_t parts_for(const struct profile_request *request)
{
	const struct profile_reads *reads = &request->reads;
	const bool processes =
		reads->addresses || request->spec->tgids.count || request->spec->tids.count;
	const uint32_t sums = needs_only_images(reads) ? READ_BY_IMAGE : READ_FOLDED;

	return (reads->samples ? READ_COUNTS : 0) | (reads->symbols ? READ_SYMBOLS : 0) |
	       (reads->stacks || reads->callers ? READ_STACKS : 0) |
	       (reads->locks ? READ_LOCKS : 0) | (reads->paths ? READ_PATHS : 0) |
	       (reads->addresses ? 0 : sums) | (processes ? 0 : READ_NO_PROCESSES) |
	       (reads->times ? READ_TIMES : 0) | reads->tasks |
	       owners_parts_to_read(request->settings->by) |
	       task_terms_parts_to_read(request->spec);
}

static bool want_slice(void *context, const struct tally *tally, const struct session_slice *slice)
{
	struct reading *reading = context;

	if (!spec_wants_host(reading->spec, tally->runs.items[slice->run].host))
		return false;
	VECTOR_PUSH(&reading->runs, slice->run);
	VECTOR_PUSH(&reading->slices, *slice);
	return true;
}

static bool list_slice(void *context, const struct tally *tally, const struct session_slice *slice)
{
	want_slice(context, tally, slice);
	return false;
}

static bool keep_figures(void *context, struct tally *tally, const struct session_slice *slice,
			 struct error *err)
{
	const struct reading *reading = context;

	(void)err;
	slice_figures_take(reading->figures, tally, slice);
	return true;
}

static bool query_sessions(const struct profile *profile, struct session_query query,
			   struct tally *tally, struct error *err)
{
	query.since = profile->request.spec->since;
	query.until = profile->request.spec->until;
	return session_read((const char *const *)profile->session_paths.items,
			    profile->session_paths.count, &query, tally, err);
}

/* The step must be known before any slice is unpacked, so the slices are first only listed. */
static bool choose_step(const struct profile *profile, int64_t *step, struct error *err)
{
	const struct profile_request *request = &profile->request;

	*step = request->timeline_step ?: SECOND;
	if (request->timeline_step || !request->timeline_intervals)
		return true;
	AUTO(reading_free) struct reading listing = { .spec = request->spec };
	AUTO(tally_free) struct tally tally;

	tally_init(&tally);
	if (!query_sessions(profile,
			    (struct session_query){ .want_slice = list_slice, .context = &listing },
			    &tally, err))
		return false;
	*step = timeline_choose_step(request, &tally, &listing.slices);
	return true;
}

static bool read_sessions(struct profile *profile, struct reading *reading, bool with_source,
			  struct error *err)
{
	const struct profile_request *request = &profile->request;
	const struct session_query query = {
		.parts = parts_for(request),
		.timeline = request->reads.timeline ? &reading->steps : NULL,
		.want_slice = want_slice,
		.after_slice = request->reads.filtered_later ? keep_figures : NULL,
		.context = reading,
	};

	reading->steps.by_address = filters_symbols(request->settings) || with_source;
	reading->figures = &profile->slices;
	slice_figures_begin(reading->figures);
	if ((query.timeline && !choose_step(profile, &reading->steps.step, err)) ||
	    !query_sessions(profile, query, &profile->tally, err))
		return false;
	if (query.after_slice)
		slice_figures_end(reading->figures, &profile->tally);
	return true;
}

/*
 * Source frames are stored as callers, and idle threads are known by theirs. So sessions that have
 * source frames or elapsed time are read again, with stacks. A reading by image has brought all
 * that it needs of source frames.
 */
static bool read_frames(struct profile *profile, struct reading *reading, struct error *err)
{
	const struct settings *settings = profile->request.settings;
	struct profile_reads *reads = &profile->request.reads;
	const enum frames_shown shown =
		reads->native_frames && !settings->frames_chosen ? FRAMES_NATIVE : settings->frames;

	if (!read_sessions(profile, reading, false, err))
		return false;
	const bool with_source = reads->samples && source_frames_appear(&profile->tally, shown);
	const bool lacks_source = with_source && !needs_only_images(reads) &&
				  (reads->timeline || !(reads->stacks || reads->callers));

	if (wall_clock_read_more(profile) || lacks_source) {
		reads->callers = reads->symbols = reads->addresses = true;
		reading_free(reading);
		tally_free(&profile->tally);
		tally_init(&profile->tally);
		if (!read_sessions(profile, reading, with_source, err))
			return false;
	}
	source_frames_choose(&profile->tally, &reading->steps, shown);
	return true;
}

/* Locks and paths have no times of their own, so since: and until: take their slices whole. */
static void widen_to_whole_slices(struct profile *profile, const slice_span_list *slices)
{
	struct tally *tally = &profile->tally;
	int64_t start = tally->start, end = tally->end, step = 0;

	VECTOR_EACH(slice, slices) {
		if (slice->end <= tally->start || slice->start >= tally->end)
			continue;
		start = MIN(start, slice->start);
		end = MAX(end, slice->end);
		step = MAX(step, slice->end - slice->start);
	}
	if (start == tally->start && end == tally->end)
		return;
	if (!profile->request.reads.samples) {
		tally->start = start;
		tally->end = end;
		tally->step = step;
		tally->timed = false;
	} else if (profile->locks.count || profile->paths.count) {
		profile_fact(profile,
			     "Locks and paths are kept in steps of %s, and cover %s to %s.",
			     duration_text(step).text, offset_text(start - tally->origin).text,
			     offset_text(end - tally->origin).text);
	}
}

static void find_canonical_images(struct profile *profile)
{
	struct first_image {
		const char *key;
		uint32_t image;
	};
	AUTO(table_free) struct table firsts = TABLE_OF(struct first_image);
	const uint32_t count = profile->tally.images.count;

	profile->canonical_images = xcalloc(count + 1, sizeof *profile->canonical_images);
	for (uint32_t image = 0; image < count; image++) {
		const char *path = profile_image_path(profile, image);
		bool added;
		struct first_image *first = table_upsert(&firsts, &path, &added);

		if (added)
			first->image = image;
		profile->canonical_images[image] = first->image;
	}
}

/* A frame's number is above its caller's. */
static void find_truncated_frames(struct profile *profile)
{
	const struct tally *tally = &profile->tally;

	profile->truncated_frames = xcalloc(tally->frames.count + 1, sizeof(bool));
	for (uint32_t frame = 0; frame < tally->frames.count; frame++)
		profile->truncated_frames[frame] =
			profile_is_truncated(profile, tally_frame(tally, frame)->caller);
}

static struct profile_moment moment_of(const struct tally_moment *moment, uint32_t sample)
{
	return (struct profile_moment){ moment->time,   moment->length, moment->samples,
					moment->period, sample,         moment->coarse };
}

/* `samples` has each count's number among the profile's samples, plus one; 0 if it has none. */
static void select_moments(struct profile *profile, const uint32_t *samples)
{
	AUTO_FREE uint32_t *idle = xcalloc(profile->tally.counts.count, sizeof *idle);

	for (uint32_t i = 0; i < profile->idle.counts.count; i++)
		idle[profile->idle.counts.items[i]] = i + 1;
	VECTOR_EACH(moment, &profile->tally.moments) {
		if (samples[moment->count])
			VECTOR_PUSH(&profile->moments,
				    moment_of(moment, samples[moment->count] - 1));
		else if (idle[moment->count])
			VECTOR_PUSH(&profile->idle.moments,
				    moment_of(moment, idle[moment->count] - 1));
	}
	VECTOR_FREE(&profile->tally.moments);
}

static void select_entries(struct profile *profile, const struct selection *selection)
{
	const struct tally *tally = &profile->tally;
	const bool named = profile->request.reads.symbols;
	AUTO_FREE uint32_t *numbers =
		tally->moments.count ? xcalloc(tally->counts.count, sizeof *numbers) : NULL;

	VECTOR_RESERVE(&profile->samples, tally->counts.count);
	TABLE_EACH(const struct tally_count, count, &tally->counts) {
		struct profile_sample sample;

		if (!selection_take(selection, count, named, &sample))
			continue;
		struct profile_event *event = &profile->events.items[sample.event];

		event->samples += sample.samples;
		event->weight += sample.weight;
		event->period += sample.period;
		VECTOR_PUSH(&profile->samples, sample);
		if (numbers)
			numbers[count - (const struct tally_count *)tally->counts.entries] =
				(uint32_t)profile->samples.count;
	}
	if (numbers)
		select_moments(profile, numbers);
	TABLE_EACH(const struct tally_lock, lock, &tally->locks)
		if (selection_wants_lock(selection, lock))
			VECTOR_PUSH(&profile->locks, lock);
	TABLE_EACH(const struct tally_path, path, &tally->paths)
		if (selection_wants_path(selection, path))
			VECTOR_PUSH(&profile->paths, path);
}

static bool fill(struct profile *profile, struct error *err)
{
	AUTO(reading_free) struct reading reading = { .spec = profile->request.spec };
	AUTO(selection_free) struct selection selection = { 0 };
	const struct profile_reads *reads = &profile->request.reads;

	if (!sessions_find(profile, err) || !read_frames(profile, &reading, err))
		return false;
	find_canonical_images(profile);
	find_truncated_frames(profile);
	profile->open_files = open_files_new();
	naming_init(profile);
	if (!selection_init(&selection, profile, &reading.runs, err))
		return false;
	wall_clock_select(&selection);
	if (reads->stacked_events_only)
		stack_coverage_drop_bare_events(&selection);
	selection_lead_with_samples(&selection);
	select_entries(profile, &selection);
	if (reads->samples && profile_is_empty(profile) &&
	    !(profile->request.may_be_empty && selection_has_candidates(&selection)))
		return selection_explain_empty(&selection, err);
	wall_clock_describe(profile);
	columns_build(profile);
	owners_build(profile);
	if (reads->locks || reads->paths)
		widen_to_whole_slices(profile, &reading.slices);
	if (reads->builds_apart)
		naming_find_addresses(profile);
	if (reads->timeline && !timeline_build(&selection, &reading.steps, &reading.slices, err))
		return false;
	task_terms_warn(&selection);
	data_warnings_gather(&selection);
	return true;
}

static struct profile *load(const struct profile_request *request, bool *needs_addresses,
			    struct error *err)
{
	AUTO_PTR(profile) struct profile *profile = xcalloc(1, sizeof *profile);
	struct profile_reads *reads = &profile->request.reads;

	profile->request = *request;
	reads->symbols |= reads->stacks || reads->callers || filters_symbols(request->settings);
	reads->addresses |= reads->stacks || reads->callers;
	reads->samples |= reads->timeline || reads->times;
	profile->functions = TABLE_OF(struct profile_function);
	tally_init(&profile->tally);
	const bool filled = fill(profile, err);

	*needs_addresses = !reads->addresses && naming_found_more(profile);
	return filled && !*needs_addresses ? TAKE(profile) : NULL;
}

/*
 * Samples that were summed by symbol cannot be named from a debug file that has turned up since the
 * recording. That is rare, so the sessions are then simply read again, with their addresses.
 */
struct profile *profile_load(const struct profile_request *request, struct error *err)
{
	struct profile_request exact = *request;
	bool needs_addresses;
	struct profile *profile = load(request, &needs_addresses, err);

	exact.reads.addresses = true;
	return needs_addresses ? load(&exact, &needs_addresses, err) : profile;
}

void profile_request_roots(const struct profile_request *request, text_list *roots)
{
	if (request->spec->archive)
		VECTOR_PUSH(roots, xstrdup(request->spec->archive));
	if (request->settings->root)
		VECTOR_PUSH(roots, xstrdup(request->settings->root));
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	open_files_free(profile->open_files);
	sources_free(profile);
	naming_free(profile);
	VECTOR_EACH(interval, &profile->timeline)
		VECTOR_FREE(&interval->cells);
	VECTOR_FREE(&profile->timeline);
	VECTOR_FREE(&profile->runs);
	VECTOR_FREE(&profile->events);
	VECTOR_FREE(&profile->columns);
	VECTOR_FREE(&profile->samples);
	VECTOR_FREE(&profile->moments);
	VECTOR_FREE(&profile->idle.samples);
	VECTOR_FREE(&profile->idle.counts);
	VECTOR_FREE(&profile->idle.moments);
	slice_figures_free(&profile->slices);
	table_free(&profile->owners);
	free(profile->task_owners);
	VECTOR_FREE(&profile->locks);
	VECTOR_FREE(&profile->paths);
	text_list_free(&profile->session_paths);
	text_list_free(&profile->warnings);
	text_list_free(&profile->facts);
	text_list_free(&profile->notes);
	table_free(&profile->functions);
	tally_free(&profile->tally);
	free(profile->canonical_images);
	free(profile->truncated_frames);
	free(profile);
}
