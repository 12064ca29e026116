#include "report/profile/nearest_names.h"

#include <sys/param.h>

#include "report/style/short_names.h"

enum {
	MOST_SUGGESTIONS = 5
};

struct candidate {
	size_t distance;
	char *name;
};

/* SIZE_MAX if it is too far to suggest. */
static size_t distance_to(const char *typed, const char *bare)
{
	const size_t limit = 1 + strlen(typed) / 4;
	const char *word = bare + strlen(bare);

	while (word > bare && word[-1] != ':' && word[-1] != '.')
		word--;
	const size_t whole =
		strlen(bare) <= strlen(typed) + limit ? text_distance(typed, bare) : SIZE_MAX;
	const size_t own =
		strlen(word) <= strlen(typed) + limit ? text_distance(typed, word) : SIZE_MAX;

	if (MIN(whole, own) <= limit)
		return MIN(whole, own);
	return strcasestr(bare, typed) ? limit + strlen(bare) : SIZE_MAX;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->distance, b->distance) ?: strcmp(a->name, b->name);
}

void nearest_names_add(struct profile *profile, struct buffer *out)
{
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	AUTO(text_list_free) text_list chosen = { 0 };

	for (uint32_t function = 0; function < profile->functions.count; function++) {
		AUTO_FREE char *bare = name_bare(profile_function_name(profile, function));
		size_t least = SIZE_MAX;

		VECTOR_EACH(typed, &profile->request.settings->included_symbols) {
			const size_t distance = distance_to(*typed, bare);

			least = MIN(least, distance);
		}
		if (least != SIZE_MAX && !profile_wants_function(profile, function))
			VECTOR_PUSH(&candidates, (struct candidate){ least, TAKE(bare) });
	}
	VECTOR_SORT(&candidates, compare_candidates);
	VECTOR_EACH(candidate, &candidates) {
		if (chosen.count < MOST_SUGGESTIONS && !names_include(&chosen, candidate->name))
			VECTOR_PUSH(&chosen, candidate->name);
		else
			free(candidate->name);
	}
	VECTOR_EACH(name, &chosen)
		buffer_printf(out, "%s%s", name == chosen.items ? NEAREST_NAMES : ", ", *name);
	if (!chosen.count)
		buffer_add_text(out, "-i and -e take whole names, as 'pcreport -l' shows them, or "
				     "globs such as 'parse*'");
}
