#include "report/stacks/stack_set.h"

#include "report/profile/namesakes.h"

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

const char *stack_function_name(struct profile *profile, uint32_t function)
{
	const struct profile_function *entry = profile_function(profile, function);

	if (!entry->unnamed)
		return namesakes_distinct_name(profile, function);
	AUTO_FREE char *name = xasprintf(
		"%s " NO_SYMBOLS, text_base_name(profile_image_path(profile, entry->key.image)));

	return pool_intern(&profile->tally.strings, name);
}
