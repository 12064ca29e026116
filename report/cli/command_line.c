#include "report/cli/command_line.h"

#include <strings.h>

#include "lib/base/clock.h"
#include "report/cli/catalog.h"
#include "report/cli/combinations.h"
#include "report/cli/perf_words.h"
#include "report/views/tree.h"

enum {
	OPTION_INCLUSIVE = OPTION_FIRST_LONG,
	OPTION_ERROR_BARS,
	OPTION_RATIO,
	OPTION_NO_INLINE,
	OPTION_TOP,
	OPTION_BY,
	OPTION_SIGNIFICANT,
	OPTION_BASIS,
	OPTION_FAIL_ABOVE,
	OPTION_SESSIONS,
	OPTION_FORMAT,
	OPTION_WATCH,
	OPTION_TUI,
	OPTION_STDIO,
	OPTION_NO_CHILDREN,
	OPTION_CHILDREN,
	OPTION_SEARCH_DIRS,
	OPTION_BASE_DIRS,
	OPTION_FIRST_VIEW,
};

static const struct option_spec own_options[] = {
	{ 'd', "details", NULL, "list symbols and their sampled addresses" },
	{ OPTION_BY, "by", "LIST", "divide by thread, tid, command, process, cpu or state" },
	{ OPTION_SESSIONS, "sessions", NULL, "list the recordings that are kept" },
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
	{ OPTION_NO_INLINE, "no-inline", NULL, "leave inlined functions out of stacks" },
	{ 0, NULL, NULL, "Comparing { OLD } { NEW }" },
	{ OPTION_BASIS, "basis", "BASIS",
	  "total, rate or share; by default, as suits the recordings" },
	{ OPTION_SIGNIFICANT, "significant", NULL, "keep the changes that noise cannot explain" },
	{ OPTION_FAIL_ABOVE, "fail-above", "PERCENT",
	  "exit with 2 if the total or a row is that much slower" },
	{ 0, NULL, NULL, "Output" },
	{ OPTION_FORMAT, "format", "FORMAT", NULL }, /* its help lists the formats */
	{ 'X', "xml", NULL, "the same as --format=xml" },
	{ 'o', "output-file", "FILE", "write to FILE" },
	{ 'n', "no-header", NULL, "leave out the preamble and headings" },
	{ OPTION_SEARCH_DIRS, "search-dirs", "DIRS", "look here for source files" },
	{ OPTION_BASE_DIRS, "base-dirs", "DIRS",
	  "strip these prefixes from source paths before searching" },
	{ OPTION_WATCH, "watch", "[SECONDS]", "redraw every 2 seconds, or as given, until q" },
	{ OPTION_TUI, "tui", NULL, "browse the profile with the keyboard; with --watch, live" },
	{ 0, NULL, NULL, "As for perf report, whose keys --sort takes too (comm,dso,sym)" },
	{ OPTION_STDIO, "stdio", NULL, "list symbols, unless another view is chosen" },
	{ OPTION_NO_CHILDREN, "no-children", NULL, "likewise, each with its own samples" },
	{ OPTION_CHILDREN, "children", NULL, "the same as --inclusive" },
};

static const char *const sort_names[] = {
	[SORT_SAMPLE] = "sample", [SORT_IMAGE] = "image", [SORT_APPLICATION] = "app-name",
	[SORT_SYMBOL] = "symbol", [SORT_DEBUG] = "debug", [SORT_ADDRESS] = "vma",
};

char *view_name(const struct view *view)
{
	return view->option.name ? xasprintf("--%s", view->option.name) : xstrdup("the summary");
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

	line->options.sort_asked = true;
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

static bool parse_basis(const char *text, enum basis *basis, struct error *err)
{
	size_t choice;

	if (!choose_word(text, basis_names, COUNT_OF(basis_names), &choice, err))
		return false;
	*basis = (enum basis)choice;
	return true;
}

static bool parse_gate(const char *text, struct report_options *options, struct error *err)
{
	const size_t length = strspn(text, "0123456789.");
	char *end;

	options->has_gate = true;
	options->gate_percent = strtod(text, &end);
	return (length && end == text + length && (!*end || !strcmp(end, "%"))) ||
	       fail(err, "\"%s\" is not a percentage: write it like 5 or 2.5%%", text);
}

static bool set_view(struct command_line *line, const struct view *view, struct error *err)
{
	if (line->view != &summary_view && line->view != view)
		return fail(err, "a report has one view, and --%s was given too",
			    line->view->option.name);
	line->view = view;
	return true;
}

/* The names of all formats, with `last` before the final one. The caller frees the result. */
static char *list_formats(const char *last)
{
	struct buffer names = { 0 };

	for (size_t i = 0; all_formats[i]; i++)
		buffer_printf(&names, "%s%s",
			      !i                   ? ""
			      : all_formats[i + 1] ? ", "
						   : last,
			      all_formats[i]->name);
	return buffer_take_text(&names);
}

static const struct format *find_format(const char *name)
{
	size_t i = 0;

	while (all_formats[i] && strcasecmp(name, all_formats[i]->name) != 0)
		i++;
	return all_formats[i];
}

static bool set_format(struct command_line *line, const char *name, struct error *err)
{
	const struct format *format = find_format(name);
	AUTO_FREE char *known = list_formats(", ");

	if (!format)
		return fail(err, "\"%s\" is not one of %s", name, known);
	if (line->format != &text_format && line->format != format)
		return fail(err, "a report has one format, and %s was given too",
			    line->format->name);
	line->format = format;
	line->format_asked = true;
	return true;
}

static int option_id_of_view(size_t index)
{
	return all_views[index]->option.id ?: OPTION_FIRST_VIEW + (int)index;
}

static bool take_view(struct command_line *line, const struct view *view, const char *value,
		      struct error *err)
{
	/* -l may accompany a view that has symbols anyway, so it is settled once all are known. */
	line->symbols_asked |= view == &symbols_view;
	return view == &symbols_view ||
	       (set_view(line, view, err) &&
		(!view->take_value || view->take_value(&line->options, value, err)));
}

static bool *flag_of(struct command_line *line, int id)
{
	struct report_options *options = &line->options;
	const struct {
		int id;
		bool *flag;
	} flags[] = {
		{ 'd', &options->details },
		{ 'g', &options->debug_info },
		{ 'w', &options->show_address },
		{ 'a', &options->accumulated },
		{ '%', &options->global_percent },
		{ 'f', &options->long_filenames },
		{ 'r', &options->reverse },
		{ 'n', &options->no_header },
		{ OPTION_SESSIONS, &line->lists_sessions },
		{ OPTION_INCLUSIVE, &options->inclusive },
		{ OPTION_TUI, &line->browses },
		{ OPTION_STDIO, &line->speaks_perf },
		{ OPTION_NO_CHILDREN, &line->speaks_perf },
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

	for (size_t i = 0; all_views[i]; i++)
		if (id == option_id_of_view(i))
			return take_view(line, all_views[i], value, err);
	switch (id) {
	case OPTION_WATCH:
		options->watch_interval = 2 * SECOND;
		return report_parse_interval(value, &options->watch_interval, err);
	case OPTION_SEARCH_DIRS:
		text_split(&options->search_directories, value, ',');
		return true;
	case OPTION_BASE_DIRS:
		text_split(&options->base_directories, value, ',');
		return true;
	case OPTION_CHILDREN:
		line->has_children = options->inclusive = true;
		return true;
	case OPTION_BY:
		return settings_parse_by(&options->settings, value, err);
	case OPTION_TOP:
		return parse_number(value, 1, UINT32_MAX, &options->top, err);
	case OPTION_BASIS:
		return parse_basis(value, &options->basis, err);
	case OPTION_FAIL_ABOVE:
		return parse_gate(value, options, err);
	case OPTION_FORMAT:
		return set_format(line, value, err);
	case 'X':
		return set_format(line, "xml", err);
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

/*
 * The browser makes its pages from the options that the parser noted, where -g stands as
 * --debug-info. If it turned out to be perf's -g, that note has to be corrected.
 */
static void restate_perf_call_graph(text_list *recorded, const struct perf_call_graph *graph)
{
	for (size_t i = recorded->count; i--;) {
		if (strcmp(recorded->items[i], "--debug-info") != 0)
			continue;
		free(recorded->items[i]);
		VECTOR_SPLICE(recorded, i, 1, 0);
	}
	if (graph->shape == PERF_CALLS_FROM_LEAF)
		VECTOR_PUSH(recorded, xstrdup("--callgraph"));
}

/*
 * perf's -g takes a value and ours does not, so the value lands among the specification. It has
 * perf's meaning only where ours would be refused, or beside other options of perf's.
 */
static bool take_perf_call_graph(struct command_line *line, struct error *err)
{
	struct report_options *options = &line->options;
	const bool has_own_meaning = line->symbols_asked || options->details ||
				     (options->inclusive && !line->has_children) ||
				     line->view != &summary_view || !line->format->tabular;
	struct perf_call_graph graph;
	size_t at = 0;

	if (!options->debug_info || (has_own_meaning && !line->speaks_perf && !line->has_perf_sort))
		return true;
	while (at < line->words.count && !perf_call_graph_parse(line->words.items[at], &graph))
		at++;
	if (at == line->words.count)
		return true;
	free(line->words.items[at]);
	VECTOR_SPLICE(&line->words, at, 1, 0);
	restate_perf_call_graph(&line->own_options, &graph);
	options->debug_info = false;
	line->speaks_perf = true;
	if (graph.shape == PERF_CALLS_NONE)
		return true;
	if (graph.threshold >= 0 && options->settings.threshold == 0)
		options->settings.threshold = graph.threshold;
	if (graph.shape == PERF_CALLS_FROM_LEAF)
		return set_view(line, &call_graph_view, err);
	/* Both of these have each function's total anyway. */
	options->inclusive = false;
	return graph.shape == PERF_CALLS_FOLDED ? set_format(line, "folded", err)
						: set_view(line, &tree_view, err);
}

static bool settle_view(struct command_line *line, struct error *err)
{
	struct report_options *options = &line->options;
	const struct view *view = line->view;
	const bool implies_symbols = view->grouping && view->reads.symbols;

	options->show_address |= options->details;
	line->symbols_asked |= line->speaks_perf && !line->has_perf_sort && view == &summary_view &&
			       !options->settings.by;
	if (options->details && view != &summary_view)
		return fail(err, "--details cannot be combined with --%s", view->option.name);
	if ((line->symbols_asked && !implies_symbols) || options->details ||
	    (options->inclusive && view == &summary_view))
		return set_view(line, &symbols_view, err) || fail_context(err, "--symbols");
	if (options->settings.by && view == &summary_view)
		line->view = &owners_view;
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

/* Returns how many of the two words were a --sort of perf's, and have been replaced. */
static int replace_perf_sort(struct command_line *line, const char *word, const char *next)
{
	const bool is_apart = !strcmp(word, "--sort") || !strcmp(word, "-s");
	const char *list = is_apart                            ? next
			   : text_starts_with(word, "--sort=") ? word + strlen("--sort=")
							       : "";

	if (!perf_sort_translate(list, &line->arguments))
		return 0;
	line->has_perf_sort = true;
	return 1 + is_apart;
}

/* An optional value needs its "=", but people type --watch 1 as they do --top 1. */
static void attach_values(struct command_line *line, int argc, char **argv)
{
	text_list *arguments = &line->arguments;

	for (int i = 0; i < argc; i++) {
		const char *word = argv[i], *next = i + 1 < argc ? argv[i + 1] : "";
		const bool timed = !strcmp(word, "--watch") || !strcmp(word, "--timeline");
		const bool verbose = !strcmp(word, "--verbose") || !strcmp(word, "-V");
		const int replaced = replace_perf_sort(line, word, next);
		const char *file;
		const int input = perf_input_find(word, next, &file);
		int64_t duration;

		if (replaced) {
			i += replaced - 1;
		} else if (input) {
			VECTOR_PUSH(arguments, xstrdup(file));
			i += input - 1;
		} else if ((timed && parse_duration(next, &duration, NULL)) ||
			   (verbose && is_verbosity(next))) {
			VECTOR_PUSH(arguments, xasprintf("%s=%s", word, argv[++i]));
		} else {
			VECTOR_PUSH(arguments, xstrdup(word));
		}
	}
	VECTOR_PUSH(arguments, NULL);
}

typedef VECTOR(struct option_spec) option_list;

static option_list list_options(const char *format_help)
{
	option_list list = { 0 };

	VECTOR_PUSH(&list,
		    (struct option_spec){
			    .help = "Views (the default lists applications and their images)" });
	for (size_t i = 0; all_views[i]; i++) {
		VECTOR_PUSH(&list, all_views[i]->option);
		list.items[list.count - 1].id = option_id_of_view(i);
	}
	for (size_t i = 0; i < COUNT_OF(own_options); i++) {
		VECTOR_PUSH(&list, own_options[i]);
		if (own_options[i].id == OPTION_FORMAT)
			list.items[list.count - 1].help = format_help;
	}
	return list;
}

bool command_line_parse(struct command_line *line, int argc, char **argv, struct error *err)
{
	AUTO_FREE char *format_help = list_formats(" or ");
	AUTO_VECTOR option_list options = list_options(format_help);
	const struct option_group groups[] = {
		{ options.items, options.count, handle, line },
		settings_filter_options(&line->options.settings),
		settings_location_options(&line->options.settings),
	};
	const struct command_spec command = {
		.name = "pcreport",
		.synopsis = "[OPTION]... [SPECIFICATION]...",
		.summary = "Shows where a recorded session spent its time.\n\n"
			   "A specification selects samples. It is any of: a program or library;\n"
			   "a session file or directory; a perf.data;\n"
			   "  session:NAME  session-exclude:NAME  archive:DIR  host:GLOB\n"
			   "  image:GLOB  lib-image:GLOB  image-exclude:GLOB  mode:user|kernel\n"
			   "  event:NAME  count:N  unit-mask:N  cpu:N  tgid:N  tid:N\n"
			   "  thread:GLOB  command:GLOB  state:running|runnable|io|lock|sleeping\n"
			   "  since:TIME  until:TIME  (5m ago, +1.25s from the start, 03:10, ISO "
			   "8601)\n"
			   "and { OLD } { NEW } compares two.",
		.examples = "pcreport -t1\n"
			    "pcreport -l -t1 ./server\n"
			    "pcreport --tui\n"
			    "pcreport --tree -t2\n"
			    "pcreport --inclusive -t5\n"
			    "pcreport --by=thread\n"
			    "pcreport -l thread:'worker*' since:+1.25s until:+1.40s\n"
			    "pcreport --lines --top=20 mode:user since:5m\n"
			    "pcreport -l -t1 { session:previous } { session:current }\n"
			    "pcreport --format=html -o hot.html\n",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.habits = perf_report_habits,
		.records = (text_list *const[]){ &line->own_options, &line->shared_options,
						 &line->shared_options },
	};

	*line = (struct command_line){ .view = &summary_view,
				       .format = &text_format,
				       .options.basis = BASIS_DEFAULT };
	for (int i = 0; i < argc; i++)
		buffer_printf(&line->typed, "%s%s", i ? " " : "", i ? argv[i] : command.name);
	line->options.command_line = buffer_text(&line->typed);
	attach_values(line, argc, argv);
	const int count = (int)line->arguments.count - 1;
	const int first = options_parse(&command, count, line->arguments.items, err);

	if (first < 0)
		return false;
	for (int i = first; i < count; i++)
		VECTOR_PUSH(&line->words, xstrdup(line->arguments.items[i]));
	for (enum sort_key key = SORT_SAMPLE; key < SORT_KEY_COUNT; key++)
		add_sort_key(line, key);
	return take_perf_call_graph(line, err) && settle_view(line, err) &&
	       combinations_check(line, err);
}

const struct format *command_line_format_meant(const struct command_line *line)
{
	const struct report_options *options = &line->options;
	const char *dot = options->output ? strrchr(text_base_name(options->output), '.') : NULL;

	return (dot && !line->format_asked ? find_format(dot + 1) : NULL) ?: line->format;
}

void command_line_free(struct command_line *line)
{
	settings_free(&line->options.settings);
	text_list_free(&line->options.search_directories);
	text_list_free(&line->options.base_directories);
	text_list_free(&line->arguments);
	text_list_free(&line->words);
	text_list_free(&line->own_options);
	text_list_free(&line->shared_options);
	buffer_free(&line->typed);
}
