/* What the files behind matching.h share. */
#pragma once

#include "report/compare/matching.h"

/* A function as both sides know it. */
struct shared_function {
	const char *image, *name;
};

struct matching {
	const char **old_paths; /* for each of the old profile's images */
	struct table rebuilt;   /* the paths whose images differ between the sides */
	VECTOR(const char *) names[SIDE_COUNT]; /* for each function; NULL until first asked for */
	number_list inlined[SIDE_COUNT];        /* for each function, whether it is */
	struct source_matching *sources;        /* NULL until first asked for */
};

void match_images(struct comparison *comparison);
void match_inlined_functions(struct comparison *comparison);
void source_matching_free(struct source_matching *sources);

struct shared_function matching_shared_function(const struct comparison *comparison,
						struct profile *profile, uint32_t function);

static inline const char *matching_intern(const struct comparison *comparison, const char *text)
{
	return pool_intern(&comparison->sides[NEW_SIDE].profile->tally.strings, text);
}
