#include "report/cli/command_line.h"

#include <strings.h>

#include "lib/base/clock.h"

enum {
	OPTION_FILES = OPTION_FIRST_LONG,
	OPTION_LINES,
	OPTION_TIMELINE,
	OPTION_LOCKS,
	OPTION_PATHS,
	OPTION_INCLUSIVE,
	OPTION_ERROR_BARS,
	OPTION_RATIO,
	OPTION_NO_INLINE,
	OPTION_TOP,
	OPTION_SIGNIFICANT,
	OPTION_FORMAT,
	OPTION_WATCH,
};

static const struct option_spec own_options[] = {
	{ 0, NULL, NULL, "Views (the default lists applications and their images)" },
	{ 'l', "symbols", NULL, "list symbols" },
	{ 'd', "details", NULL, "list symbols and their sampled addresses" },
	{ 'c', "callgraph", NULL, "list symbols with their callers and callees" },
	{ OPTION_FILES, "files", NULL, "list source files" },
	{ OPTION_LINES, "lines", NULL, "list source lines" },
	{ OPTION_TIMELINE, "timeline", "[STEP]", "draw load over time" },
	{ OPTION_LOCKS, "locks", NULL, "list contended locks and their callers" },
	{ OPTION_PATHS, "paths", NULL, "list code-path counters" },
	{ 0, NULL, NULL, "Columns" },
	{ OPTION_INCLUSIVE, "inclusive", NULL, "count a symbol with all that it calls" },
	{ 'g', "debug-info", NULL, "add the source file and line" },
	{ 'w', "show-address", NULL, "add the address" },
	{ 'a', "accumulated", NULL, "add running sums" },
	{ OPTION_ERROR_BARS, "error-bars", NULL, "add the 95% confidence interval of each share" },
	{ OPTION_RATIO, "ratio", NULL, "add the second event per first: by default, IPC" },
	{ '%', "global-percent", NULL, "give nested rows as shares of everything" },
	{ 'f', "long-filenames", NULL, "show full paths" },
	{ 0, NULL, NULL, "Rows" },
	{ 's', "sort", "LIST", "by sample, image, app-name, symbol, debug or vma" },
	{ 'r', "reverse-sort", NULL, "reverse the order" },
	{ OPTION_TOP, "top", "N", "keep the N hottest rows" },
	{ OPTION_SIGNIFICANT, "significant", NULL,
	  "in a comparison, keep the changes that noise cannot explain" },
	{ OPTION_NO_INLINE, "no-inline", NULL, "leave inlined functions out of stacks" },
	{ 0, NULL, NULL, "Output" },
	{ OPTION_FORMAT, "format", "FORMAT",
	  "text, json, csv, xml, folded, pprof, callgrind or html" },
	{ 'X', "xml", NULL, "the same as --format=xml" },
	{ 'o', "output-file", "FILE", "write to FILE" },
	{ 'n', "no-header", NULL, "leave out the preamble and headings" },
	{ OPTION_WATCH, "watch", "[SECONDS]", "redraw every 2 seconds, or as given, until q" },
};

static const char *const format_names[] = {
	[FORMAT_TEXT] = "text",
	[FORMAT_JSON] = "json",
	[FORMAT_CSV] = "csv",
	[FORMAT_XML] = "xml",
	[FORMAT_FOLDED] = "folded",
	[FORMAT_PPROF] = "pprof",
	[FORMAT_CALLGRIND] = "callgrind",
	[FORMAT_HTML] = "html",
};

static const char *const sort_names[] = {
	[SORT_SAMPLE] = "sample", [SORT_IMAGE] = "image", [SORT_APPLICATION] = "app-name",
	[SORT_SYMBOL] = "symbol", [SORT_DEBUG] = "debug", [SORT_ADDRESS] = "vma",
};

const char *view_name(enum view view)
{
	static const char *const names[] = {
		[VIEW_SUMMARY] = "the summary",    [VIEW_SYMBOLS] = "--symbols",
		[VIEW_CALL_GRAPH] = "--callgraph", [VIEW_FILES] = "--files",
		[VIEW_LINES] = "--lines",          [VIEW_TIMELINE] = "--timeline",
		[VIEW_LOCKS] = "--locks",          [VIEW_PATHS] = "--paths",
	};

	return names[view];
}

const char *format_name(enum format format)
{
	return format_names[format];
}

static bool choose_word(const char *word, const char *const *names, size_t count, size_t *choice,
			struct error *err)
{
	AUTO(buffer_free) struct buffer known = { 0 };

	for (*choice = 0; *choice < count; ++*choice) {
		if (!strcasecmp(word, names[*choice]))
			return true;
		buffer_printf(&known, "%s%s", *choice ? ", " : "", names[*choice]);
	}
	return fail(err, "\"%s\" is not one of %s", word, buffer_text(&known));
}

static void add_sort_key(struct command_line *line, enum sort_key key)
{
	for (size_t i = 0; i < line->sort_count; i++)
		if (line->options.sort[i] == key)
			return;
	line->options.sort[line->sort_count++] = key;
}

static bool parse_sort(struct command_line *line, const char *text, struct error *err)
{
	AUTO(text_list_free) text_list words = { 0 };
	size_t key;

	line->sort_asked = true;
	text_split(&words, text, ',');
	VECTOR_EACH(word, &words) {
		if (!choose_word(*word, sort_names, COUNT_OF(sort_names), &key, err))
			return false;
		add_sort_key(line, (enum sort_key)key);
		line->options.sort_by_source |= key == SORT_DEBUG;
		line->sort_by_address |= key == SORT_ADDRESS;
	}
	return true;
}

static bool set_view(struct report_options *options, enum view view, struct error *err)
{
	if (options->view != VIEW_SUMMARY && options->view != view)
		return fail(err, "a report has one view, and %s was given too",
			    view_name(options->view));
	options->view = view;
	return true;
}

static bool set_format(struct report_options *options, const char *name, struct error *err)
{
	size_t format;

	if (!choose_word(name, format_names, COUNT_OF(format_names), &format, err))
		return false;
	if (options->format != FORMAT_TEXT && options->format != format)
		return fail(err, "a report has one format, and %s was given too",
			    format_name(options->format));
	options->format = (enum format)format;
	return true;
}

static bool parse_interval(const char *text, int64_t *interval, struct error *err)
{
	return !text || (parse_duration(text, interval, err) &&
			 (*interval >= 10 * MILLISECOND || fail(err, "give at least 10ms")));
}

static bool *flag_of(struct command_line *line, int id)
{
	struct report_options *options = &line->options;
	const struct {
		int id;
		bool *flag;
	} flags[] = {
		{ 'l', &line->symbols_asked },
		{ 'd', &options->details },
		{ 'g', &options->debug_info },
		{ 'w', &options->show_address },
		{ 'a', &options->accumulated },
		{ '%', &options->global_percent },
		{ 'f', &options->long_filenames },
		{ 'r', &options->reverse },
		{ 'n', &options->no_header },
		{ OPTION_INCLUSIVE, &options->inclusive },
		{ OPTION_ERROR_BARS, &options->error_bars },
		{ OPTION_RATIO, &options->ratio },
		{ OPTION_SIGNIFICANT, &options->significant_only },
		{ OPTION_NO_INLINE, &options->settings.no_inline },
	};
	size_t i = 0;

	while (i + 1 < COUNT_OF(flags) && flags[i].id != id)
		i++;
	return flags[i].flag;
}

static bool handle(void *context, int id, const char *value, struct error *err)
{
	struct command_line *line = context;
	struct report_options *options = &line->options;

	switch (id) {
	case 'c':
		return set_view(options, VIEW_CALL_GRAPH, err);
	case OPTION_FILES:
		return set_view(options, VIEW_FILES, err);
	case OPTION_LINES:
		return set_view(options, VIEW_LINES, err);
	case OPTION_LOCKS:
		return set_view(options, VIEW_LOCKS, err);
	case OPTION_PATHS:
		return set_view(options, VIEW_PATHS, err);
	case OPTION_TIMELINE:
		return set_view(options, VIEW_TIMELINE, err) &&
		       parse_interval(value, &options->timeline_step, err);
	case OPTION_WATCH:
		options->watch_interval = 2 * SECOND;
		return parse_interval(value, &options->watch_interval, err);
	case OPTION_TOP:
		return parse_number(value, 1, UINT32_MAX, &options->top, err);
	case OPTION_FORMAT:
		line->format_asked = true;
		return set_format(options, value, err);
	case 'X':
		return set_format(options, "xml", err);
	case 's':
		return parse_sort(line, value, err);
	case 'o':
		options->output = strcmp(value, "-") ? value : NULL;
		return true;
	default:
		*flag_of(line, id) = true;
		return true;
	}
}

static bool settle_view(struct command_line *line, struct error *err)
{
	struct report_options *options = &line->options;
	const bool implies_symbols =
		options->view == VIEW_CALL_GRAPH || options->view == VIEW_LINES;

	options->show_address |= options->details;
	if (options->details && options->view != VIEW_SUMMARY)
		return fail(err, "--details cannot be combined with %s", view_name(options->view));
	if ((line->symbols_asked && !implies_symbols) || options->details ||
	    (options->inclusive && options->view == VIEW_SUMMARY))
		return set_view(options, VIEW_SYMBOLS, err) || fail_context(err, "--symbols");
	return true;
}

static bool check_combinations(const struct command_line *line, struct error *err)
{
	const struct report_options *options = &line->options;
	const enum view view = options->view;
	const bool tabular = options->format <= FORMAT_CSV, counts = view <= VIEW_LINES;
	const bool symbols =
		view == VIEW_SYMBOLS || view == VIEW_CALL_GRAPH || (counts && !tabular);
	const bool nests = view == VIEW_SUMMARY || view == VIEW_CALL_GRAPH || options->details;
	const bool xml = options->format == FORMAT_XML;
	const struct {
		bool broken;
		const char *rule;
	} rules[] = {
		{ options->debug_info && !symbols && view != VIEW_LINES,
		  "--debug-info needs a list of symbols: add -l" },
		{ options->show_address && !symbols,
		  "--show-address needs a list of symbols: add -l" },
		{ line->sort_by_address && !symbols, "--sort=vma needs a list of symbols: add -l" },
		{ options->inclusive && (!symbols || !tabular || options->details),
		  "--inclusive is for -l and -c, in text, json or csv" },
		{ options->inclusive && options->accumulated,
		  "--inclusive counts overlap, so they cannot be --accumulated" },
		{ options->accumulated && options->format != FORMAT_TEXT,
		  "--accumulated is for text reports only" },
		{ options->accumulated && (view == VIEW_SUMMARY || !counts),
		  "--accumulated needs a list: add -l, --files or --lines" },
		{ options->global_percent && xml,
		  "--global-percent is not for XML, which has counts only" },
		{ options->global_percent && !nests,
		  "--global-percent changes nested rows only: use it with the summary, -d or -c" },
		{ (options->error_bars || options->ratio) && (!counts || !tabular),
		  "--error-bars and --ratio are columns of the summary, -l, -c, --files and "
		  "--lines, "
		  "in text, json or csv" },
		{ line->sort_asked && !counts,
		  "--sort is not for --timeline, --locks or --paths, which have one order each" },
		{ options->reverse && (view == VIEW_TIMELINE || view == VIEW_LOCKS),
		  "--reverse-sort is not for --timeline or --locks" },
		{ view == VIEW_TIMELINE && (options->top || options->significant_only ||
					    (tabular && options->settings.threshold > 0)),
		  "--timeline shows every interval: narrow it with since: and until:" },
		{ options->watch_interval && (options->format != FORMAT_TEXT || options->output),
		  "--watch draws text on the terminal: leave out --format and -o" },
	};

	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (rules[i].broken)
			return fail(err, "%s", rules[i].rule);
	return true;
}

static bool is_verbosity(const char *word)
{
	static const char *const levels[] = { "all",   "debug", "bfd", "level1",
					      "sfile", "stats", "xml" };
	AUTO_FREE char *first = xstrndup(word, strcspn(word, ","));
	size_t level;

	return choose_word(first, levels, COUNT_OF(levels), &level, NULL);
}

/* An optional value needs its "=", but people type --watch 1 as they do --top 1. */
static void attach_values(text_list *arguments, int argc, char **argv)
{
	for (int i = 0; i < argc; i++) {
		const char *word = argv[i], *next = i + 1 < argc ? argv[i + 1] : "";
		const bool timed = !strcmp(word, "--watch") || !strcmp(word, "--timeline");
		const bool verbose = !strcmp(word, "--verbose") || !strcmp(word, "-V");
		int64_t duration;

		if ((timed && parse_duration(next, &duration, NULL)) ||
		    (verbose && is_verbosity(next)))
			VECTOR_PUSH(arguments, xasprintf("%s=%s", word, argv[++i]));
		else
			VECTOR_PUSH(arguments, xstrdup(word));
	}
	VECTOR_PUSH(arguments, NULL);
}

bool command_line_parse(struct command_line *line, int argc, char **argv, struct error *err)
{
	const struct option_group groups[] = {
		{ own_options, COUNT_OF(own_options), handle, line },
		settings_filter_options(&line->options.settings),
		settings_location_options(&line->options.settings),
	};
	const struct command_spec command = {
		.name = "pcreport",
		.synopsis = "[OPTION]... [SPECIFICATION]...",
		.summary =
			"Shows where a recorded session spent its time.\n\n"
			"A specification selects samples. It is any of: a program or library;\n"
			"  session:NAME  session-exclude:NAME  archive:DIR  host:GLOB\n"
			"  image:GLOB  lib-image:GLOB  image-exclude:GLOB  mode:user|kernel\n"
			"  event:NAME  count:N  unit-mask:N  cpu:N  tgid:N  tid:N\n"
			"  since:TIME  until:TIME  (5m ago, +30s from the start, 03:10, ISO 8601)\n"
			"and { OLD } { NEW } compares two.",
		.examples = "pcreport -t1\n"
			    "pcreport -l -t1 ./server\n"
			    "pcreport --inclusive -t5\n"
			    "pcreport --lines --top=20 mode:user since:5m\n"
			    "pcreport -l --significant { session:previous } { session:current }\n"
			    "pcreport --format=html -o hot.html\n",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};

	*line = (struct command_line){ 0 };
	for (int i = 0; i < argc; i++)
		buffer_printf(&line->typed, "%s%s", i ? " " : "", i ? argv[i] : command.name);
	line->options.command_line = buffer_text(&line->typed);
	attach_values(&line->arguments, argc, argv);
	const int count = (int)line->arguments.count - 1;
	const int first = options_parse(&command, count, line->arguments.items, err);

	if (first < 0)
		return false;
	for (int i = first; i < count; i++)
		VECTOR_PUSH(&line->words, xstrdup(line->arguments.items[i]));
	for (enum sort_key key = SORT_SAMPLE; key < SORT_KEY_COUNT; key++)
		add_sort_key(line, key);
	return settle_view(line, err) && check_combinations(line, err);
}

enum format command_line_format_meant(const struct command_line *line)
{
	const struct report_options *options = &line->options;
	const char *dot = options->output ? strrchr(text_base_name(options->output), '.') : NULL;
	size_t format;

	if (!dot || line->format_asked || options->format != FORMAT_TEXT ||
	    !choose_word(dot + 1, format_names, COUNT_OF(format_names), &format, NULL))
		return options->format;
	return (enum format)format;
}

void command_line_free(struct command_line *line)
{
	settings_free(&line->options.settings);
	text_list_free(&line->arguments);
	text_list_free(&line->words);
	buffer_free(&line->typed);
}
