#include "report/profile/namesakes.h"

#include <inttypes.h>

#include "report/profile/naming.h"

/* The functions of an image that are shown under one name. */
struct namesakes {
	struct namesakes_key {
		const char *name;
		uint64_t image;
	} key;
	uint32_t count;
	const char *place; /* where the first of them is defined */
	bool differ;       /* their places differ, unlike those of a template's instances */
};

/* A short form of a place, which is used only if it stands for one place. */
struct short_place {
	const char *key, *place;
	bool ambiguous;
};

static struct namesakes *namesakes_of(struct profile *profile, struct table *groups,
				      uint32_t function)
{
	const char *name = profile_function_name(profile, function);
	const struct namesakes_key key = { name, profile_function(profile, function)->key.image };

	return table_upsert(groups, &key, NULL);
}

static const char *place_of(struct profile *profile, uint32_t function)
{
	const struct source_line source = sources_declaration(profile, function);
	const struct profile_function *entry = profile_function(profile, function);
	AUTO_FREE char *place = NULL;

	if (source.file)
		place = xasprintf("%s:%" PRIu32, source.file, source.line);
	else if (naming_is_by_address(profile, function))
		place = xasprintf("build %.16s",
				  tally_image(&profile->tally, entry->build)->key.identity);
	else if (entry->size)
		place = xasprintf("0x%" PRIx64,
				  profile_address(profile, entry->build, entry->offset));
	return pool_intern(&profile->tally.strings, place ?: "inlined");
}

static struct short_place *short_place_of(struct profile *profile, struct table *short_places,
					  uint32_t function, const char *place)
{
	AUTO_FREE char *text = xasprintf("%s (%s)", profile_function_name(profile, function),
					 text_base_name(place));
	const char *key = pool_intern(&profile->tally.strings, text);

	return table_upsert(short_places, &key, NULL);
}

static void tell_apart(struct profile *profile, name_list *names)
{
	AUTO(table_free) struct table groups = TABLE_OF(struct namesakes);
	AUTO(table_free) struct table short_places = TABLE_OF(struct short_place);
	const uint32_t count = profile->functions.count;

	for (uint32_t function = 0; function < count; function++)
		namesakes_of(profile, &groups, function)->count++;
	/* The list holds each namesake's place at first, and then every function's name. */
	for (uint32_t function = 0; function < count; function++) {
		struct namesakes *group = namesakes_of(profile, &groups, function);
		const char *place = group->count > 1 ? place_of(profile, function) : NULL;

		VECTOR_PUSH(names, place);
		if (!place)
			continue;
		struct short_place *brief = short_place_of(profile, &short_places, function, place);

		group->place = group->place ?: place;
		group->differ |= group->place != place;
		brief->place = brief->place ?: place;
		brief->ambiguous |= brief->place != place;
	}
	for (uint32_t function = 0; function < count; function++) {
		const struct namesakes *group = namesakes_of(profile, &groups, function);
		const char *place = names->items[function];

		names->items[function] = group->key.name;
		if (!group->differ)
			continue;
		const struct short_place *brief =
			short_place_of(profile, &short_places, function, place);
		AUTO_FREE char *full = xasprintf("%s (%s)", group->key.name, place);

		names->items[function] =
			brief->ambiguous ? pool_intern(&profile->tally.strings, full) : brief->key;
	}
}

const char *namesakes_distinct_name(struct profile *profile, uint32_t function)
{
	name_list *names = naming_distinct_names(profile);

	/* Places change from one build to the next, so a comparison goes by names alone. */
	if (!names->count && !profile->request.is_compared) {
		sources_expand_stacks(profile);
		tell_apart(profile, names);
	}
	return function < names->count ? names->items[function]
				       : profile_function_name(profile, function);
}
