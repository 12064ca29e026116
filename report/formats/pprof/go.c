/*
 * Go weighs the call at the top of each stack against all the others, and inlines the heaviest.
 * Samples in the kernel or in other programs would crowd those out, so they are given no weight.
 */
#include "report/formats/pprof/go.h"

#include "lib/image/dwarf/lines.h"
#include "report/formats/compiler/training.h"

static bool has_callers(const struct training *training)
{
	VECTOR_EACH(sample, &training->profile->samples)
		if (tally_is_frame(sample->leaf.caller) &&
		    training_is_build(training, sample->leaf.image))
			return true;
	return false;
}

static bool check(struct training *training, struct error *err)
{
	if (!elf_image_has_lines(training->file))
		return fail(err, "%s has no line tables: build it without -ldflags='-s -w'",
			    training->path);
	if (!has_callers(training))
		return fail(err, "it has no call stacks: record with pcrecord -g");
	return training_gather(training, err);
}

uint64_t *go_training_values(const struct stack_set *set)
{
	AUTO(training_free) struct training training = { 0 };
	struct error why;

	if (!training_choose(&training, set->profile, &why) || !training.program.is_go)
		return NULL;
	if (!check(&training, &why)) {
		profile_warn(set->profile, "pprof reads this file, but go build -pgo will not: %s",
			     why.message);
		return NULL;
	}
	uint64_t *values = xcalloc(set->stacks.count + 1, sizeof *values);

	VECTOR_EACH(sample, &set->profile->samples) {
		const struct weighted_stack_key key = { .leaf = sample->leaf,
							.application = sample->application,
							.task = sample->task };
		const uint32_t stack = table_index(&set->stacks, &key);

		if (stack != TABLE_ABSENT && training_is_build(&training, sample->leaf.image))
			values[stack] += (uint64_t)(training_weight(&training, sample) + 0.5);
	}
	profile_fact(set->profile,
		     "The type '" GO_SAMPLE_TYPE
		     "' is for go build -pgo, and counts only the code of %s.",
		     training.path);
	return values;
}
