#include "report/formats/stacks.h"

#include "report/formats/cutoff.h"

void stack_set_init(struct stack_set *set, struct profile *profile)
{
	*set = (struct stack_set){ .profile = profile, .stacks = TABLE_OF(struct weighted_stack) };
}

void stack_set_free(struct stack_set *set)
{
	VECTOR_FREE(&set->measures);
	table_free(&set->stacks);
	VECTOR_FREE(&set->values);
}

void stack_set_add(struct stack_set *set, struct weighted_stack_key key, size_t measure,
		   uint64_t value)
{
	bool added;

	if (key.label)
		key.label = pool_intern(&set->profile->tally.strings, key.label);
	const uint32_t stack = table_intern(&set->stacks, &key, &added);

	for (size_t i = 0; added && i < set->measures.count; i++)
		VECTOR_PUSH(&set->values, 0);
	stack_set_values(set, stack)[measure] += value;
}

void stack_set_of_samples(struct stack_set *set, const struct report *report,
			  struct profile *profile)
{
	AUTO(cutoff_free) struct cutoff cutoff;
	bool periods_vary = false;

	cutoff_init(&cutoff, report);
	stack_set_init(set, profile);
	VECTOR_EACH(event, &profile->events) {
		VECTOR_PUSH(&set->measures, (struct stack_measure){ event->event->name, "count" });
		periods_vary |= event->weight != event->samples;
	}
	VECTOR_EACH(sample, &profile->samples) {
		const struct weighted_stack_key key = { .leaf = sample->leaf,
							.application = sample->application,
							.task = sample->task };

		if (cutoff_keeps(&cutoff, profile, sample))
			stack_set_add(set, key, sample->event, sample->samples);
	}
	if (periods_vary)
		profile_note(profile, "The export counts samples. Their periods vary, so its "
				      "shares may differ from the text report's.");
}

const char *stack_function_name(struct profile *profile, uint32_t function)
{
	const struct profile_function *entry = profile_function(profile, function);

	if (!entry->unnamed)
		return profile_function_name(profile, function);
	AUTO_FREE char *name = xasprintf(
		"%s " NO_SYMBOLS, text_base_name(profile_image_path(profile, entry->key.image)));

	return pool_intern(&profile->tally.strings, name);
}
