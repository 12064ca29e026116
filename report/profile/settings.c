#include "report/profile/settings.h"

#include <strings.h>
#include <unistd.h>

enum {
	OPTION_SESSION_DIR = OPTION_FIRST_LONG,
	OPTION_DEBUGINFOD,
	OPTION_IDLE,
	OPTION_FRAMES,
};

static const struct option_spec location_options[] = {
	{ 0, NULL, NULL, "Where to look" },
	{ OPTION_SESSION_DIR, "session-dir", "DIR", "read the sessions in DIR/samples" },
	{ 'p', "image-path", "DIRS", "look here for moved binaries and debug builds" },
	{ 'R', "root", "DIR", "look for binaries under DIR as well as under /" },
	{ OPTION_DEBUGINFOD, "debuginfod", NULL,
	  "fetch missing debug files from the servers in $DEBUGINFOD_URLS" },
	{ 'V', "verbose", "[LIST]", "say which files are read, and every one that is missing" },
};

static const struct option_spec filter_options[] = {
	{ 0, NULL, NULL, "What to count" },
	{ 't', "threshold", "PERCENT", "leave out what has a smaller share" },
	{ 'i', "include-symbols", "LIST", "count only these symbols; globs will do" },
	{ 'e', "exclude-symbols", "LIST", "do not count these symbols" },
	{ 'x', "exclude-dependent", NULL, "count only each application's own binary" },
	{ OPTION_IDLE, "idle", NULL, "in elapsed time, also count threads that wait for work" },
	{ 'm', "merge", "LIST", "sum separated data: cpu, lib, tid, tgid, unitmask or all" },
	{ 'D', "demangle", "STYLE", "none, normal (the default) or smart" },
	{ OPTION_FRAMES, "frames", "KIND",
	  "for Python and the like: both (the default), source or native" },
};

static bool check_paths_exist(const text_list *paths, struct error *err)
{
	VECTOR_EACH(path, paths)
		if (access(*path, F_OK))
			return fail_errno(err, "cannot use %s", *path);
	return true;
}

static bool handle_location(void *context, int id, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (id) {
	case OPTION_SESSION_DIR:
		settings->session_directory = value;
		return *value || fail(err, "give a directory");
	case 'p':
		text_split(&settings->image_paths, value, ',');
		return check_paths_exist(&settings->image_paths, err);
	case 'R':
		settings->root = value;
		return !access(value, F_OK) || fail_errno(err, "cannot use %s", value);
	case OPTION_DEBUGINFOD:
		settings->debuginfod = true;
		return true;
	default:
		settings->verbose = true;
		return true;
	}
}

static bool parse_threshold(const char *text, double *threshold, struct error *err)
{
	const size_t length = strspn(text, "0123456789.eE-");
	char *end;

	*threshold = strtod(text, &end);
	if (!length || end != text + length || (*end && strcmp(end, "%") != 0) ||
	    !(*threshold >= 0 && *threshold <= 100))
		return fail(err,
			    "\"%s\" is not a percentage from 0 to 100: write it like 1 or 0.5%%",
			    text);
	return true;
}

static uint32_t merge_bits(const char *word)
{
	static const struct {
		const char *word;
		uint32_t bits;
	} kinds[] = {
		{ "cpu", MERGE_CPU },
		{ "lib", MERGE_LIBRARY },
		{ "library", MERGE_LIBRARY },
		{ "tid", MERGE_TID },
		{ "tgid", MERGE_TGID | MERGE_TID },
		{ "unitmask", MERGE_UNIT_MASK },
		{ "all", MERGE_CPU | MERGE_LIBRARY | MERGE_TID | MERGE_TGID | MERGE_UNIT_MASK },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (!strcasecmp(word, kinds[i].word))
			return kinds[i].bits;
	return 0;
}

static bool parse_merge(const char *text, uint32_t *merge, struct error *err)
{
	AUTO(text_list_free) text_list words = { 0 };

	text_split(&words, text, ',');
	VECTOR_EACH(word, &words) {
		if (!merge_bits(*word))
			return fail(err,
				    "cannot merge \"%s\": choose from cpu, lib, tid, tgid, "
				    "unitmask and all",
				    *word);
		*merge |= merge_bits(*word);
	}
	return true;
}

bool settings_parse_by(struct settings *settings, const char *text, struct error *err)
{
	/* In the order of their bits. */
	static const char *const divisions[] = { "thread",  "tid", "command",
						 "process", "cpu", "state" };
	static const char choices[] = "thread, tid, command, process, cpu and state";
	AUTO(text_list_free) text_list words = { 0 };

	text_split(&words, text, ',');
	VECTOR_EACH(word, &words) {
		size_t bit = 0;

		while (bit < COUNT_OF(divisions) && strcasecmp(*word, divisions[bit]) != 0)
			bit++;
		if (bit == COUNT_OF(divisions))
			return fail(err, "cannot divide by \"%s\": choose from %s", *word, choices);
		settings->by |= 1U << bit;
	}
	return words.count || fail(err, "choose from %s", choices);
}

static bool parse_frames(const char *word, enum frames_shown *shown, struct error *err)
{
	static const char *const words[] = {
		[FRAMES_BOTH] = "both", [FRAMES_SOURCE] = "source", [FRAMES_NATIVE] = "native"
	};

	for (*shown = 0; *shown < COUNT_OF(words); ++*shown)
		if (!strcasecmp(word, words[*shown]))
			return true;
	return fail(err, "\"%s\" is no kind of frame: choose both, source or native", word);
}

/* A demangled name may hold commas, but only inside brackets. */
static bool add_symbols(text_list *symbols, const char *text, struct error *err)
{
	const size_t known = symbols->count;
	int depth = 0;

	for (const char *at = text;; at++) {
		if (!*at || (*at == ',' && depth <= 0)) {
			if (at > text)
				VECTOR_PUSH(symbols, xstrndup(text, (size_t)(at - text)));
			if (!*at)
				return symbols->count > known || fail(err, "give a symbol's name");
			text = at + 1;
			depth = 0;
		}
		depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
	}
}

static bool apply_filter(struct settings *settings, int id, const char *value, struct error *err)
{
	switch (id) {
	case 't':
		return parse_threshold(value, &settings->threshold, err);
	case 'i':
		return add_symbols(&settings->included_symbols, value, err);
	case 'e':
		return add_symbols(&settings->excluded_symbols, value, err);
	case OPTION_IDLE:
		settings->idle = true;
		return true;
	case 'm':
		return parse_merge(value, &settings->merge, err);
	case OPTION_FRAMES:
		settings->frames_chosen = true;
		return parse_frames(value, &settings->frames, err);
	case 'D':
		return demangle_parse_style(value, &settings->demangle, err);
	default:
		settings->exclude_dependent = true;
		return true;
	}
}

static bool handle_filter(void *context, int id, const char *value, struct error *err)
{
	struct settings *settings = context;

	if (!apply_filter(settings, id, value, err))
		return false;
	if (settings->exclude_dependent && (settings->merge & MERGE_LIBRARY))
		return fail(err, "--exclude-dependent drops the libraries that --merge=lib would "
				 "show: give one or the other");
	return true;
}

struct option_group settings_location_options(struct settings *settings)
{
	return (struct option_group){ location_options, COUNT_OF(location_options), handle_location,
				      settings };
}

struct option_group settings_filter_options(struct settings *settings)
{
	return (struct option_group){ filter_options, COUNT_OF(filter_options), handle_filter,
				      settings };
}

void settings_free(struct settings *settings)
{
	text_list_free(&settings->image_paths);
	text_list_free(&settings->included_symbols);
	text_list_free(&settings->excluded_symbols);
}
