#include "report/profile/spec.h"

#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/store/directory.h"
#include "report/profile/perf_files.h"
#include "report/profile/time_text.h"

enum term_kind {
	TERM_NAMES,
	TERM_IDS,
	TERM_VALUES,
	TERM_TIME,
	TERM_MODE,
	TERM_STATE,
	TERM_PATH,
};

static const struct term {
	const char *tag;
	enum term_kind kind;
	size_t field;
} terms[] = {
	{ "session", TERM_NAMES, offsetof(struct spec, sessions) },
	{ "session-exclude", TERM_NAMES, offsetof(struct spec, excluded_sessions) },
	{ "archive", TERM_PATH, offsetof(struct spec, archive) },
	{ "image", TERM_NAMES, offsetof(struct spec, applications) },
	{ "lib-image", TERM_NAMES, offsetof(struct spec, libraries) },
	{ "image-exclude", TERM_NAMES, offsetof(struct spec, excluded_images) },
	{ "event", TERM_NAMES, offsetof(struct spec, events) },
	{ "count", TERM_VALUES, offsetof(struct spec, counts) },
	{ "unit-mask", TERM_VALUES, offsetof(struct spec, unit_masks) },
	{ "cpu", TERM_IDS, offsetof(struct spec, cpus) },
	{ "tgid", TERM_IDS, offsetof(struct spec, tgids) },
	{ "tid", TERM_IDS, offsetof(struct spec, tids) },
	{ "thread", TERM_NAMES, offsetof(struct spec, threads) },
	{ "command", TERM_NAMES, offsetof(struct spec, commands) },
	{ "state", TERM_STATE, offsetof(struct spec, states) },
	{ "mode", TERM_MODE, offsetof(struct spec, modes) },
	{ "host", TERM_NAMES, offsetof(struct spec, hosts) },
	{ "since", TERM_TIME, offsetof(struct spec, since) },
	{ "until", TERM_TIME, offsetof(struct spec, until) },
};

/* Commas separate names, but for one after a backslash or in the name of an existing file. */
static bool add_names(text_list *names, const char *text, struct error *err)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	const bool whole = strchr(text, ',') && !access(text, F_OK);
	const size_t known = names->count;

	for (;; text++) {
		if (text[0] == '\\' && text[1] == ',')
			buffer_add_byte(&name, (uint8_t) * ++text);
		else if (*text && (*text != ',' || whole))
			buffer_add_byte(&name, (uint8_t)*text);
		else if (name.size)
			VECTOR_PUSH(names, buffer_take_text(&name));
		if (!*text)
			return names->count > known || fail(err, "a name is missing");
	}
}

static bool add_values(value_list *values, const char *text, struct error *err)
{
	AUTO(text_list_free) text_list items = { 0 };

	text_split(&items, text, ',');
	VECTOR_EACH(item, &items) {
		uint64_t value;

		if (!parse_number(*item, 0, UINT64_MAX, &value, err))
			return false;
		VECTOR_PUSH(values, value);
	}
	return items.count || fail(err, "a number is missing");
}

static bool add_modes(uint32_t *modes, const char *text, struct error *err)
{
	AUTO(text_list_free) text_list items = { 0 };
	bool valid = add_names(&items, text, NULL);

	VECTOR_EACH(item, &items) {
		if (!strcasecmp(*item, "user"))
			*modes |= 1U << MODE_USER;
		else if (!strcasecmp(*item, "kernel"))
			*modes |= 1U << MODE_KERNEL;
		else
			valid = false;
	}
	return valid || fail(err, "write mode:user or mode:kernel");
}

static bool add_states(uint32_t *states, const char *text, struct error *err)
{
	AUTO(text_list_free) text_list items = { 0 };
	bool valid = add_names(&items, text, NULL);

	VECTOR_EACH(item, &items) {
		enum task_state state = STATE_RUNNING;

		while (state < TASK_STATES && strcasecmp(*item, task_state_name(state)) != 0)
			state++;
		valid &= state < TASK_STATES;
		*states |= 1U << state;
	}
	return valid || fail(err, "the states are running, runnable, io, lock and sleeping");
}

static bool set_path(char **path, const char *text, struct error *err)
{
	free(*path);
	*path = xstrdup(text);
	return *text || fail(err, "a directory is missing");
}

static bool apply_term(struct spec *spec, const struct term *term, const char *value, int64_t now,
		       struct error *err)
{
	void *field = (char *)spec + term->field;

	switch (term->kind) {
	case TERM_NAMES:
		return add_names(field, value, err);
	case TERM_IDS:
		return !strcmp(value, "all") || parse_number_list(value, field, err);
	case TERM_VALUES:
		return !strcmp(value, "all") || add_values(field, value, err);
	case TERM_TIME:
		return time_parse(value, now, field, err);
	case TERM_MODE:
		return add_modes(field, value, err);
	case TERM_STATE:
		return add_states(field, value, err);
	default:
		return set_path(field, value, err);
	}
}

static bool reject_tag(const char *tag, struct error *err)
{
	AUTO(buffer_free) struct buffer known = { 0 };
	const char *meant = !strcmp(tag, "pid") ? "tgid" : !strcmp(tag, "comm") ? "thread" : NULL;
	size_t least = meant ? 0 : 3;

	for (size_t i = 0; i < COUNT_OF(terms); i++) {
		const size_t distance = text_distance(tag, terms[i].tag);

		buffer_printf(&known, " %s:", terms[i].tag);
		if (distance < least) {
			least = distance;
			meant = terms[i].tag;
		}
	}
	if (meant)
		return fail(err, "unknown term %s: did you mean %s:?", tag, meant);
	return fail(err, "unknown term %s: the terms are%s", tag, buffer_text(&known));
}

/* A session file, or a directory of sessions, as opposed to a program or library. */
static bool is_session(const char *word)
{
	AUTO_FREE char *current = session_path(word, SESSION_CURRENT);

	return text_ends_with(word, SESSION_SUFFIX) || (*word && !access(current, F_OK));
}

static bool add_word(struct spec *spec, const char *word, int64_t now, struct error *err)
{
	const size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz-_");

	VECTOR_PUSH(&spec->words, xstrdup(word));
	/* Two colons are part of a function's name, which pcannotate takes. */
	if (length && word[length] == ':' && word[length + 1] != ':') {
		AUTO_FREE char *tag = xstrndup(word, length);

		for (size_t i = 0; i < COUNT_OF(terms); i++)
			if (!strcmp(tag, terms[i].tag))
				return apply_term(spec, &terms[i], word + length + 1, now, err) ||
				       fail_context(err, "%s", word);
		if (access(word, F_OK))
			return reject_tag(tag, err);
	}
	if (perf_file_is(word)) {
		VECTOR_PUSH(&spec->sessions,
			    xasprintf("%s%s", strchr(word, '/') ? "" : "./", word));
		return true;
	}
	if (!is_session(word))
		return add_names(&spec->images, word, err);
	/* With a slash, a directory is not taken for the name of a session. */
	AUTO_FREE char *path =
		xasprintf("%s%s", word, text_ends_with(word, SESSION_SUFFIX) ? "" : "/");

	return add_names(&spec->sessions, path, err);
}

enum side {
	SIDE_BOTH,
	SIDE_BEFORE,
	SIDE_AFTER,
	SIDE_NEITHER, /* a brace */
};

static bool assign_sides(char *const *words, size_t count, enum side *sides, bool *differential,
			 struct error *err)
{
	static const enum side after_braces[] = { SIDE_BOTH, SIDE_BEFORE, SIDE_BOTH, SIDE_AFTER,
						  SIDE_BOTH };
	static const char advice[] = "write a comparison as { OLD } { NEW }, with spaces around "
				     "each brace";
	size_t braces = 0;

	for (size_t i = 0; i < count; i++) {
		sides[i] = after_braces[braces];
		if (*words[i] != '{' && !text_ends_with(words[i], "}"))
			continue;
		if (braces == 4 || strcmp(words[i], braces % 2 ? "}" : "{") != 0)
			return fail(err, "misplaced \"%s\": %s", words[i], advice);
		sides[i] = SIDE_NEITHER;
		braces++;
	}
	*differential = braces;
	return !braces || braces == 4 || fail(err, "a brace is missing: %s", advice);
}

bool spec_pair_parse(struct spec_pair *pair, char *const *words, size_t count, int64_t now,
		     struct error *err)
{
	AUTO_FREE enum side *sides = xcalloc(count + 1, sizeof *sides);

	*pair = (struct spec_pair){ 0 };
	if (!assign_sides(words, count, sides, &pair->differential, err))
		return false;
	/* Shared words go first, so that a side's own times replace them. */
	for (enum side side = SIDE_BOTH; side <= SIDE_AFTER; side++) {
		for (size_t i = 0; i < count; i++) {
			if (sides[i] != side)
				continue;
			if (side != SIDE_BEFORE && !add_word(&pair->after, words[i], now, err))
				return false;
			if (side != SIDE_AFTER && pair->differential &&
			    !add_word(&pair->before, words[i], now, err))
				return false;
		}
	}
	return time_order_range(pair->before.since, &pair->before.until, err) &&
	       time_order_range(pair->after.since, &pair->after.until, err);
}

static void spec_free(struct spec *spec)
{
	for (size_t i = 0; i < COUNT_OF(terms); i++) {
		void *field = (char *)spec + terms[i].field;

		if (terms[i].kind == TERM_NAMES)
			text_list_free(field);
		else if (terms[i].kind == TERM_IDS || terms[i].kind == TERM_VALUES)
			VECTOR_FREE(field);
	}
	text_list_free(&spec->images);
	text_list_free(&spec->words);
	free(TAKE(spec->archive));
}

void spec_pair_free(struct spec_pair *pair)
{
	spec_free(&pair->before);
	spec_free(&pair->after);
}

static bool are_equal(const text_list *a, const text_list *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++)
		if (strcmp(a->items[i], b->items[i]) != 0)
			return false;
	return a->count == b->count;
}

bool spec_pair_names_same_images(const struct spec_pair *pair)
{
	const struct spec *a = &pair->before, *b = &pair->after;

	return are_equal(&a->images, &b->images) && are_equal(&a->applications, &b->applications) &&
	       are_equal(&a->libraries, &b->libraries) &&
	       are_equal(&a->excluded_images, &b->excluded_images);
}

bool spec_wants_host(const struct spec *spec, const char *host)
{
	VECTOR_EACH(pattern, &spec->hosts)
		if (!fnmatch(*pattern, host, FNM_CASEFOLD))
			return true;
	return !spec->hosts.count;
}
