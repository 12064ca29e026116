/*
 * The same code under the same name on both sides of a comparison, whatever a build has changed by
 * accident. Each call takes either side's profile. Strings are in the new profile's pool, so that
 * equal ones are equal pointers.
 */
#pragma once

#include "report/compare/comparison.h"

void matching_build(struct comparison *comparison);
void matching_free(struct matching *matching);

/* An old image goes by the path of the new image that has taken its place. */
const char *matching_image(const struct comparison *comparison, const struct profile *profile,
			   uint32_t image);

/* Demangled, and without what the compiler made up: clone suffixes, hashes and serial numbers. */
const char *matching_function(const struct comparison *comparison, struct profile *profile,
			      uint32_t function);
/* The same for a stack, where code with no name goes by its image. */
const char *matching_frame_name(const struct comparison *comparison, struct profile *profile,
				uint32_t function);

/* Whether the other build has inlined the function, so that it counts as part of its callers. */
bool matching_is_inlined(const struct comparison *comparison, const struct profile *profile,
			 uint32_t function);
/* The function that a sample counts in: its own, or the nearest caller that is not inlined. */
uint32_t matching_leaf(const struct comparison *comparison, struct profile *profile,
		       const struct profile_sample *sample);

/* A sample's line as the new build numbers it; none if only one build has lines for its image. */
struct source_line matching_source(const struct comparison *comparison, struct profile *profile,
				   const struct profile_sample *sample);
