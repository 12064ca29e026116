#include "events/spec.h"

#include <ctype.h>

#include "lib/base/memory.h"

enum {
	LONGEST_SPEC = 500
};

/* A few tracepoints begin with a digit, as 9p:9p_client_req does. */
static bool is_word(const char *field)
{
	return isalpha((uint8_t)*field) ||
	       (isdigit((uint8_t)*field) && isalpha((uint8_t)field[1]) &&
		field[strcspn(field, "_:")] == '_');
}

/* The next field, or "" if it is empty or there is none. */
static const char *take_field(char **rest)
{
	return *rest ? strsep(rest, ":") : "";
}

/* Two colons before a word belong to the name, as in libpfm4's skl::INST_RETIRED. */
static char *take_name(char **rest)
{
	char *name = *rest, *colon = strchr(name, ':');

	if (colon && colon[1] == ':' && is_word(colon + 2))
		*rest = colon + 2;
	strsep(rest, ":");
	return name;
}

/*
 * Removes perf's modifiers from the end: u and k choose the modes. Its p asks for precise samples,
 * which are taken anyway wherever they work.
 */
static void take_mode_suffix(char *text, struct spec *spec)
{
	char *last = strrchr(text, ':');

	if (!last || !last[1] || last[1 + strspn(last + 1, "ukpP")])
		return;
	if (strpbrk(last, "uk")) {
		spec->kernel = strchr(last, 'k');
		spec->user = strchr(last, 'u');
	}
	*last = '\0';
}

static void add_mask(struct spec *spec, const char *mask)
{
	AUTO_FREE char *earlier = spec->mask;

	spec->mask = earlier ? xasprintf("%s.%s", earlier, mask) : xstrdup(mask);
}

static bool parse_flag(const char *field, const char *which, bool *flag, struct error *err)
{
	if (*field && strcmp(field, "0") != 0 && strcmp(field, "1") != 0)
		return fail(err, "the %s flag must be 0 or 1, not \"%s\"", which, field);
	if (*field)
		*flag = *field == '1';
	return true;
}

static bool parse_fields(char *rest, enum event_use use, struct spec *spec, struct error *err)
{
	uint64_t number;

	take_mode_suffix(rest, spec);
	char *dotted = take_name(&rest);

	spec->name = xstrdup(strsep(&dotted, "."));
	if (!*spec->name)
		return fail(err, "the name is missing");
	if (dotted)
		add_mask(spec, dotted);
	while (rest && is_word(rest)) {
		add_mask(spec, take_field(&rest));
		spec->mask_for_count = use == EVENT_SAMPLE;
	}
	const char *count = use == EVENT_SAMPLE ? take_field(&rest) : "";

	spec->has_count = *count;
	if (*count && !parse_number(count, 0, INT64_MAX / 1000, &spec->count, err))
		return fail_context(err, "bad count");
	const char *mask = spec->mask && use == EVENT_COUNT && !dotted ? "" : take_field(&rest);

	/* A name that carries its mask is written back with a number in this field. */
	if (*mask && (!spec->mask || is_word(mask)))
		add_mask(spec, mask);
	if (*mask && !is_word(mask) && !parse_number(mask, 0, UINT32_MAX, &number, err))
		return fail_context(err, "bad unit mask");
	if (!parse_flag(take_field(&rest), "kernel", &spec->kernel, err) ||
	    !parse_flag(take_field(&rest), "user", &spec->user, err))
		return false;
	if (rest)
		return fail(err, "it has too many fields");
	return spec->kernel || spec->user || fail(err, "it excludes both kernel and user code");
}

bool spec_parse(const char *text, enum event_use use, struct spec *spec, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);
	struct error cause = { 0 };

	*spec = (struct spec){ .kernel = true, .user = true };
	if (strlen(text) > LONGEST_SPEC)
		return fail(err, "the event \"%.40s...\" is too long", text);
	if (strchr(text, ','))
		return fail(err, "invalid event \"%s\": give each event its own option", text);
	return parse_fields(copy, use, spec, &cause) ||
	       fail(err,
		    "invalid event \"%s\": %s. The form is name[%s:unitmask[:kernel[:user]]]%s",
		    text, cause.message, use == EVENT_SAMPLE ? ":count[" : "",
		    use == EVENT_SAMPLE ? "]" : "");
}

void spec_free(struct spec *spec)
{
	free(spec->name);
	free(spec->mask);
	*spec = (struct spec){ 0 };
}

bool spec_mask_number(const struct spec *spec, uint64_t *number)
{
	return spec->mask && parse_number(spec->mask, 0, UINT32_MAX, number, NULL);
}

bool spec_is_unmasked(const struct spec *spec)
{
	uint64_t number;

	return !spec->mask || (spec_mask_number(spec, &number) && !number);
}

bool spec_reject_mask(const struct spec *spec, const char *name, const char *choices,
		      struct error *err)
{
	const char *advice = *choices ? "Its unit masks are " : "It has no unit masks";

	if (!spec->mask)
		return fail(err, "Event %s needs a unit mask. %s%s.", name, advice, choices);
	if (spec->mask_for_count)
		return fail(err, "\"%s\" is neither a count nor a unit mask of event %s. %s%s.",
			    spec->mask, name, advice, choices);
	return fail(err, "Invalid unit mask \"%s\" for event %s. %s%s.", spec->mask, name, advice,
		    choices);
}

static int fold(char character)
{
	return character == '-' ? '_' : toupper((uint8_t)character);
}

bool event_names_match(const char *a, const char *b)
{
	while (*a && fold(*a) == fold(*b)) {
		a++;
		b++;
	}
	return !*a && !*b;
}

char *event_name_canonical(const char *name)
{
	char *canonical = xstrdup(name);

	for (char *at = canonical; *at; at++)
		*at = (char)fold(*at);
	return canonical;
}
