#include "report/profile/patterns.h"

#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/config/wall_clock.h"

typedef bool image_test(const struct tally_image *image, const char *text);

static bool has_path(const struct tally_image *image, const char *path)
{
	return !strcmp(image->key.path, path) || (image->file && !strcmp(image->file, path));
}

static bool has_name(const struct tally_image *image, const char *name)
{
	return !strcmp(text_base_name(image->key.path), name);
}

static bool fits_glob(const struct tally_image *image, const char *glob)
{
	return !fnmatch(glob, image->key.path, 0) ||
	       !fnmatch(glob, text_base_name(image->key.path), 0);
}

/* The file may be gone since it was recorded, so failing that its directory is resolved. */
static char *real_path(const char *path)
{
	const char *name = text_base_name(path);
	char *real = realpath(path, NULL);

	if (real)
		return real;
	AUTO_FREE char *directory = xasprintf("%.*s.", (int)(name - path), path);
	AUTO_FREE char *parent = realpath(directory, NULL);

	return parent ? xasprintf("%s/%s", parent[1] ? parent : "", name) : NULL;
}

static char *find_program(const char *name)
{
	AUTO(text_list_free) text_list directories = { 0 };
	const char *search = getenv("PATH");

	if (search && !strchr(name, '/'))
		text_split(&directories, search, ':');
	VECTOR_EACH(directory, &directories) {
		AUTO_FREE char *path = xasprintf("%s/%s", *directory, name);

		if (!access(path, X_OK))
			return realpath(path, NULL);
	}
	return NULL;
}

static bool mark_where(const struct tally *tally, image_test *test, const char *text, uint8_t mark,
		       uint8_t *marks)
{
	bool found = false;

	for (uint32_t image = 0; text && image < tally->images.count; image++) {
		if (test(tally_image(tally, image), text)) {
			marks[image] |= mark;
			found = true;
		}
	}
	return found;
}

bool pattern_mark_images(const struct tally *tally, const char *pattern, uint8_t mark,
			 uint8_t *marks)
{
	AUTO_FREE char *real = real_path(pattern);

	if (mark_where(tally, has_path, pattern, mark, marks) ||
	    mark_where(tally, has_path, real, mark, marks) ||
	    mark_where(tally, has_name, pattern, mark, marks) ||
	    mark_where(tally, fits_glob, pattern, mark, marks) ||
	    (real && mark_where(tally, fits_glob, real, mark, marks)))
		return true;
	AUTO_FREE char *program = find_program(pattern);

	return mark_where(tally, has_path, program, mark, marks);
}

/* What precedes the event in perf's "cpu_core/cycles/", with its slash. */
static size_t pmu_length(const char *name)
{
	const char *slash = strchr(name, '/');

	return slash ? (size_t)(slash - name) + 1 : 0;
}

/* Without what perf adds, as in "cycles:ppp", "cpu/cycles/P" and "cpu_core/cycles:u/". */
static char *bare_name(const char *name)
{
	name += pmu_length(name);
	char *bare = xstrndup(name, strcspn(name, "/"));
	char *modifiers = strrchr(bare, ':');

	if (modifiers && !modifiers[1 + strspn(modifiers + 1, "ukhIGHpPSDWeb")])
		*modifiers = '\0';
	for (char *dash = bare; (dash = strchr(dash, '-'));)
		*dash = '_';
	return bare;
}

static const char *common_name(const char *bare)
{
	static const char *const aliases[][2] = {
		{ "CPU_CLK_UNHALTED", "cycles" },
		{ "CPU_CYCLES", "cycles" },
		{ "RETIRED_INSTRUCTIONS", "instructions" },
		{ "INST_RETIRED", "instructions" },
	};

	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (!strcasecmp(bare, aliases[i][0]))
			return aliases[i][1];
	return bare;
}

bool event_names_are_alike(const char *a, const char *b)
{
	AUTO_FREE char *first = bare_name(a), *second = bare_name(b);

	return !strcasecmp(common_name(first), common_name(second)) &&
	       (!pmu_length(a) || !pmu_length(b) || !strncmp(a, b, pmu_length(a)));
}

bool event_name_is_clock(const char *name)
{
	static const char *const clocks[] = { "CPU_CLOCK", "TASK_CLOCK", WALL_CLOCK, WAKER_CLOCK };
	/* In perf's "cpu-clock/period=1000/", what precedes the slash is the event and no PMU. */
	AUTO_FREE char *head = xstrndup(name, strcspn(name, "/"));

	for (size_t i = 0; i < COUNT_OF(clocks); i++)
		if (event_names_are_alike(name, clocks[i]) ||
		    event_names_are_alike(head, clocks[i]))
			return true;
	return false;
}

bool event_names_share_pmu(const char *a, const char *b)
{
	return pmu_length(a) == pmu_length(b) && !strncmp(a, b, pmu_length(a));
}

bool event_names_differ_in_pmu_only(const char *a, const char *b)
{
	return pmu_length(a) && pmu_length(b) && !event_names_share_pmu(a, b) &&
	       !strcmp(a + pmu_length(a), b + pmu_length(b));
}

/* A pattern that has perf's additions means them. */
bool pattern_matches_event(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_CASEFOLD) ||
	       (!strpbrk(pattern, ":/") && event_names_are_alike(pattern, name));
}
