#include "report/profile/nearest_names.h"

#include <sys/param.h>

#include "report/profile/function_names.h"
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

static void suggest(struct profile *profile, const text_list *names, struct buffer *out)
{
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	AUTO(text_list_free) text_list chosen = { 0 };

	for (uint32_t function = 0; function < profile->functions.count; function++) {
		AUTO_FREE char *bare = name_bare(profile_function_name(profile, function));
		size_t least = SIZE_MAX;

		VECTOR_EACH(typed, names) {
			const size_t distance = distance_to(*typed, bare);

			least = MIN(least, distance);
		}
		if (least != SIZE_MAX && !profile_function_is_listed(profile, names, function))
			VECTOR_PUSH(&candidates, (struct candidate){ least, TAKE(bare) });
	}
	VECTOR_SORT(&candidates, compare_candidates);
	VECTOR_EACH(candidate, &candidates) {
		if (chosen.count < MOST_SUGGESTIONS && !text_list_has(&chosen, candidate->name))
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

void nearest_names_add(struct profile *profile, struct buffer *out)
{
	suggest(profile, &profile->request.settings->included_symbols, out);
}

static bool has_function(struct profile *profile, char *name)
{
	const text_list names = { .items = &name, .count = 1 };

	for (uint32_t function = 0; profile && function < profile->functions.count; function++)
		if (profile_function_is_listed(profile, &names, function))
			return true;
	return false;
}

static void note_unmatched(struct profile *profile, struct profile *before, const text_list *names,
			   const char *option)
{
	VECTOR_EACH(name, names) {
		AUTO(buffer_free) struct buffer advice = { 0 };

		if (has_function(profile, *name) || has_function(before, *name))
			continue;
		suggest(profile, &(text_list){ .items = name, .count = 1 }, &advice);
		profile_note(profile, "%s %s matches no function. %s.", option, *name,
			     buffer_text(&advice));
	}
}

/* A report in which -i finds nothing at all has said so already. */
void nearest_names_note_unmatched(struct profile *profile, struct profile *before)
{
	const struct settings *settings = profile->request.settings;
	const struct profile_reads *reads = &profile->request.reads;
	bool includes_some = false;

	if (!reads->samples || !reads->symbols || reads->locks || reads->paths)
		return;
	VECTOR_EACH(name, &settings->included_symbols)
		includes_some = includes_some || has_function(profile, *name);
	if (includes_some)
		note_unmatched(profile, before, &settings->included_symbols, "-i");
	note_unmatched(profile, before, &settings->excluded_symbols, "-e");
}
