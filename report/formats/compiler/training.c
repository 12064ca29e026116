#include "report/formats/compiler/training.h"

#include <inttypes.h>

#include "report/profile/escape.h"
#include "report/profile/naming.h"
#include "report/profile/patterns.h"

enum {
	/* With fewer, a compiler would take most of the code that did run for cold. */
	FEWEST_SAMPLES = 500,
	/* A binary with this share of the candidates' samples is taken to be the one meant. */
	CLEAR_MAJORITY_PERCENT = 90,
	MOST_LONE_SAMPLES_PERCENT = 10,
};

#define MORE_SAMPLES                                                                               \
	"run it for longer, sample faster (pcrecord -e CPU_CLOCK:100000), or add up several "      \
	"sessions (session:A,B)"

/* The samples under one name or identity, and the first image that had it. */
struct candidate {
	const char *key;
	uint32_t image;
	uint64_t samples;
};

static const struct tally_image_key *image_key(const struct profile *profile, uint32_t image)
{
	return &tally_image(&profile->tally, image)->key;
}

static bool is_running(const struct profile *profile, const struct profile_sample *sample)
{
	return tally_task(&profile->tally, sample->task)->state == STATE_RUNNING;
}

/* For each image, its samples if it is a file that was named or, with no names, a program. */
static uint64_t *count_candidates(const struct profile *profile)
{
	const struct tally *tally = &profile->tally;
	const struct spec *spec = profile->request.spec;
	const text_list *names = spec->libraries.count ? &spec->libraries
				 : spec->images.count  ? &spec->images
						       : &spec->applications;
	AUTO_FREE uint8_t *named = xcalloc(tally->images.count + 1, 1);
	uint64_t *samples = xcalloc(tally->images.count + 1, sizeof *samples);

	VECTOR_EACH(pattern, names)
		pattern_mark_images(tally, *pattern, 1, named);
	VECTOR_EACH(sample, &profile->samples) {
		const uint32_t image = sample->leaf.image;
		const bool is_program = tally_task(tally, sample->task)->executable == image;

		if ((names->count ? named[image] : is_program) && is_running(profile, sample) &&
		    tally_image(tally, image)->kind == IMAGE_FILE)
			samples[image] += sample->samples;
	}
	return samples;
}

static void add_candidate(struct table *table, const char *key, uint32_t image, uint64_t samples)
{
	bool added;
	struct candidate *candidate = table_upsert(table, &key, &added);

	if (added)
		candidate->image = image;
	candidate->samples += samples;
}

static const char *file_name(struct profile *profile, uint32_t image)
{
	return pool_intern(&profile->tally.strings,
			   text_base_name(profile_image_path(profile, image)));
}

/* Hosts may keep one program in different directories, so binaries go by their file names. */
static const char *choose_name(struct profile *profile, const uint64_t *samples, struct error *err)
{
	AUTO(table_free) struct table names = TABLE_OF(struct candidate);
	struct candidate hottest = { 0 };
	uint64_t total = 0;

	for (uint32_t image = 0; image < profile->tally.images.count; image++)
		add_candidate(&names, file_name(profile, image), image, samples[image]);
	TABLE_EACH(const struct candidate, name, &names) {
		total += name->samples;
		if (name->samples > hottest.samples)
			hottest = *name;
	}
	if (!total)
		fail(err, "no sample fell in the program's own code: name the program or library "
			  "to rebuild, which 'pcreport' lists, or " MORE_SAMPLES);
	else if (percent_of(hottest.samples, total) < CLEAR_MAJORITY_PERCENT)
		fail(err,
		     "this profile is for one binary, and several have samples: name the one "
		     "to rebuild, such as %s",
		     profile_image_path(profile, hottest.image));
	else
		return hottest.key;
	return NULL;
}

/* Of the builds whose file can be found, takes the one with the most samples. */
static bool choose_build(struct training *training, const char *name, const uint64_t *samples,
			 struct error *err)
{
	struct profile *profile = training->profile;
	AUTO(table_free) struct table builds = TABLE_OF(struct candidate);
	struct error why = { 0 };
	uint64_t total = 0, chosen = 0;

	for (uint32_t image = 0; image < profile->tally.images.count; image++)
		if (samples[image] && file_name(profile, image) == name) {
			add_candidate(&builds, image_key(profile, image)->identity, image,
				      samples[image]);
			total += samples[image];
		}
	for (uint32_t image = 0; image < profile->tally.images.count; image++) {
		const struct image_wanted wanted = naming_wanted(profile, image);
		const struct candidate *build =
			table_find(&builds, &image_key(profile, image)->identity);

		if (!samples[image] || !build || build->samples <= chosen)
			continue;
		AUTO_PTR(elf_image)
		struct elf_image *file = image_locate(naming_search(profile), &wanted, &why);

		if (file && !elf_image_code_path(file))
			fail(&why, "only the debug file of %s was found", wanted.path);
		else if (file) {
			elf_image_close(training->file);
			training->file = TAKE(file);
			training->path = wanted.path;
			training->identity = build->key;
			chosen = build->samples;
		}
	}
	training->other_builds = total - chosen;
	return training->file ||
	       fail(err,
		    "the samples fit only the binary that was recorded, and %s. Record the "
		    "present build, or say where the recorded one is with --image-path=DIR",
		    why.message);
}

bool training_is_build(const struct training *training, uint32_t image)
{
	const struct tally_image_key *key = image_key(training->profile, image);

	return key->identity == training->identity &&
	       (*key->identity || !strcmp(key->path, training->path));
}

static bool follows_execution(const char *event)
{
	return event_name_is_clock(event) || event_names_are_alike(event, "cycles") ||
	       event_names_are_alike(event, "instructions");
}

static double period_of(const struct profile_sample *sample)
{
	return (double)(sample->period ?: sample->samples);
}

/* Runs may have sampled the event at different rates. Their samples are weighed by period. */
static void choose_event(struct training *training)
{
	const struct profile *profile = training->profile;
	const char *name = NULL;

	VECTOR_EACH(event, &profile->events)
		if (event->samples &&
		    (!name || (!follows_execution(name) && follows_execution(event->event->name))))
			name = event->event->name;
	training->events = xcalloc(profile->events.count + 1, sizeof *training->events);
	for (size_t i = 0; name && i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];

		if (!event->samples || !event_names_are_alike(name, event->event->name))
			continue;
		const double period =
			(double)(event->period ?: event->samples) / (double)event->samples;

		training->events[i] = true;
		if (!(training->shortest_period > 0) || period < training->shortest_period)
			training->shortest_period = period;
	}
}

double training_weight(const struct training *training, const struct profile_sample *sample)
{
	return training->events[sample->event] && is_running(training->profile, sample)
		       ? period_of(sample) / training->shortest_period
		       : 0;
}

bool training_choose(struct training *training, struct profile *profile, struct error *err)
{
	AUTO_FREE uint64_t *samples = count_candidates(profile);
	const char *name = choose_name(profile, samples, err);

	*training = (struct training){ .profile = profile };
	if (!name || !choose_build(training, name, samples, err))
		return false;
	linked_program_read(&training->program, training->file);
	choose_event(training);
	return true;
}

static int compare_hits(const void *left, const void *right)
{
	const struct training_hit *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

static void list_hits(struct training *training)
{
	size_t kept = 0;

	VECTOR_EACH(sample, &training->profile->samples) {
		if (!training_is_build(training, sample->leaf.image) ||
		    !is_running(training->profile, sample))
			continue;
		if (!training->events[sample->event]) {
			training->other_events += sample->samples;
			continue;
		}
		training->samples += sample->samples;
		VECTOR_PUSH(&training->hits,
			    (struct training_hit){ sample->leaf.offset,
						   training_weight(training, sample) });
	}
	VECTOR_SORT(&training->hits, compare_hits);
	VECTOR_EACH(hit, &training->hits)
		if (kept && training->hits.items[kept - 1].offset == hit->offset)
			training->hits.items[kept - 1].weight += hit->weight;
		else
			training->hits.items[kept++] = *hit;
	training->hits.count = kept;
}

static int compare_functions(const void *left, const void *right)
{
	const struct training_function *a = left, *b = right;

	return (a->weight < b->weight) - (a->weight > b->weight) ?: compare_hits(a->hits, b->hits);
}

static void list_functions(struct training *training)
{
	struct training_function *last = NULL;

	VECTOR_EACH(hit, &training->hits) {
		const struct linked_function *symbol =
			linked_program_find(&training->program, hit->offset);

		if (!symbol || !training_can_write(symbol->name))
			continue;
		if (!last || last->symbol != symbol) {
			VECTOR_PUSH(&training->functions,
				    (struct training_function){ .symbol = symbol, .hits = hit });
			last = &training->functions.items[training->functions.count - 1];
		}
		last->hit_count++;
		last->weight += hit->weight;
	}
	VECTOR_SORT(&training->functions, compare_functions);
}

static void tell_what_is_used(const struct training *training)
{
	struct profile *profile = training->profile;
	size_t first = 0;

	while (!training->events[first])
		first++;
	const char *event = profile->events.items[first].event->name;

	profile_note(profile, "Used %" PRIu64 " samples of %s in %s.", training->samples, event,
		     training->path);
	if (training->other_events)
		profile_note(profile, "Left out %" PRIu64 " samples of other events.",
			     training->other_events);
	if (training->other_builds)
		profile_warn(profile, "left out %" PRIu64 " samples of other builds of %s",
			     training->other_builds, text_base_name(training->path));
	if (!follows_execution(event))
		profile_warn(profile,
			     "the compiler will take samples of %s for how often code "
			     "runs: record time, cycles or instructions instead",
			     event);
}

bool training_gather(struct training *training, struct error *err)
{
	list_hits(training);
	list_functions(training);
	if (training->samples < FEWEST_SAMPLES && training->other_builds)
		return fail(err,
			    "%s has %" PRIu64 " samples, and %d are needed; %" PRIu64 " more "
			    "are of other builds. Record this build for longer, or say where "
			    "the other is with --image-path=DIR",
			    training->path, training->samples, FEWEST_SAMPLES,
			    training->other_builds);
	if (training->samples < FEWEST_SAMPLES)
		return fail(err, "%s has %" PRIu64 " samples, and %d are needed: " MORE_SAMPLES,
			    training->path, training->samples, FEWEST_SAMPLES);
	tell_what_is_used(training);
	return true;
}

bool training_load(struct training *training, struct profile *profile, struct error *err)
{
	if (!training_choose(training, profile, err))
		return false;
	if (training->program.is_go)
		return fail(err, "%s is a Go program: use --format=pprof, and go build -pgo=FILE",
			    training->path);
	return training_gather(training, err) &&
	       (training->functions.count ||
		fail(err,
		     "%s has no symbols: link it without -s and do not strip it, or say where "
		     "its debug file is with --image-path=DIR",
		     training->path));
}

void training_free(struct training *training)
{
	linked_program_free(&training->program);
	elf_image_close(training->file);
	free(training->events);
	VECTOR_FREE(&training->hits);
	VECTOR_FREE(&training->functions);
}

/*
 * The share of samples that are alone at their address estimates the share of the time that went to
 * addresses with no sample at all (Good and Turing's estimate).
 */
void training_check_coverage(const struct training *training)
{
	uint64_t lone = 0;

	VECTOR_EACH(hit, &training->hits)
		lone += hit->weight < 1.5;
	if (percent_of(lone, training->samples) > MOST_LONE_SAMPLES_PERCENT)
		profile_warn(training->profile,
			     "about %.0f%% of the time went to instructions with no sample, so hot "
			     "code may be compiled as cold: " MORE_SAMPLES,
			     percent_of(lone, training->samples));
}

bool training_can_write(const char *name)
{
	AUTO(buffer_free) struct buffer printable = { 0 };

	text_add_printable(&printable, name);
	return *name && !strchr("0123456789#![", *name) && !strpbrk(name, " \\") &&
	       printable.size == strlen(name);
}

bool training_accepts(const struct view *view, bool comparing)
{
	return !comparing && (view == &summary_view || view == &symbols_view);
}

bool training_check_options(const struct report_options *options, struct error *err)
{
	return !(options->top || options->settings.threshold > 0) ||
	       fail(err,
		    "a compiler takes what is missing for cold: leave out --threshold and --top");
}
