/*
 * The samples that may train the next build: those of one event, in one build of one binary. An
 * address means nothing in another build, so other builds are left out and counted.
 */
#pragma once

#include "lib/image/code/linked_program.h"
#include "report/formats/format.h"

struct training_hit {
	uint64_t offset; /* in the binary */
	double weight;   /* in samples of the shortest period that was used */
};

struct training_function {
	const struct linked_function *symbol;
	const struct training_hit *hits; /* ascending */
	size_t hit_count;
	double weight;
};

struct training {
	struct profile *profile;
	const char *path, *identity;
	struct elf_image *file;
	struct linked_program program;

	bool *events; /* for each of the profile's, whether it is used */
	double shortest_period;
	uint64_t samples, other_builds, other_events;
	VECTOR(struct training_hit) hits;
	VECTOR(struct training_function) functions; /* those with samples, the hottest first */
};

/* Chooses the binary, its build and the event, and says nothing. Free it after a failure too. */
bool training_choose(struct training *training, struct profile *profile, struct error *err);
/* Then lists the functions, refuses too few samples, and tells the user what is used. */
bool training_gather(struct training *training, struct error *err);
/* Both steps, for the formats that are of no use with Go. */
bool training_load(struct training *training, struct profile *profile, struct error *err);
void training_free(struct training *training);

/* What a sample counts for, if it is of the right binary; 0 for a wait or another event. */
double training_weight(const struct training *training, const struct profile_sample *sample);
bool training_is_build(const struct training *training, uint32_t image);
/* Warns if the samples are too few to tell a cold block from one that was merely missed. */
void training_check_coverage(const struct training *training);
/* These formats have no quoting, so a name that would break a line of theirs is left out. */
bool training_can_write(const char *name);

/* For struct format. */
bool training_accepts(const struct view *view, bool comparing);
bool training_check_options(const struct report_options *options, struct error *err);

#define TRAINING_FORMAT                                                                            \
	.accepts = training_accepts, .check = training_check_options, .reads.samples = true,       \
	.reads.addresses = true, .reads.lines = true, .reads.builds_apart = true,                  \
	.reads.native_frames = true, .reads.tasks = READ_STATES
