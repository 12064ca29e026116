#include "report/cli/combinations.h"

#include "report/cli/catalog.h"

bool combinations_check(const struct command_line *line, struct error *err)
{
	const struct report_options *options = &line->options;
	const struct view *view = line->view;
	const struct format *format = line->format;
	const struct grouping *counts = view->grouping;
	const bool tabular = format->tabular;
	const bool symbols = view->lists_symbols || (counts && !tabular);
	const bool nests =
		options->details || (counts && (counts->nests_images || counts->nests_calls));
	const struct {
		bool broken;
		const char *rule;
	} rules[] = {
		{ options->debug_info && !symbols && !(counts && counts->by_line),
		  "--debug-info needs a list of symbols: add -l. For perf's -g, use --tree" },
		{ options->show_address && !symbols,
		  "--show-address needs a list of symbols: add -l" },
		{ line->sort_by_address && !symbols, "--sort=vma needs a list of symbols: add -l" },
		{ options->inclusive && (!symbols || !tabular || options->details),
		  "--inclusive is for -l and -c, in text, json or csv" },
		{ options->inclusive && options->accumulated,
		  "--inclusive counts overlap, so they cannot be --accumulated" },
		{ options->accumulated && format != &text_format,
		  "--accumulated is for text reports only" },
		{ options->accumulated && (!counts || counts->nests_images),
		  "--accumulated needs a list: add -l, --files or --lines" },
		{ options->global_percent && !nests,
		  "--global-percent changes nested rows only: use it with the summary, -d or -c" },
		{ (options->error_bars || options->ratio) && (!counts || !tabular),
		  "--error-bars and --ratio are columns of the summary, -l, -c, --files and "
		  "--lines, "
		  "in text, json or csv" },
		{ options->settings.by && !counts && !view->has_lanes,
		  "--by divides samples: choose among locks and paths with thread: or command:" },
		{ options->settings.by && !tabular && !format->takes_by,
		  "--by is for text, json, csv, folded and pprof: elsewhere, select with thread: "
		  "or command:" },
		{ line->browses && (format != &text_format || options->output || options->has_gate),
		  "--tui draws on the terminal: leave out --format, -o and --fail-above" },
		{ options->base_directories.count && !options->search_directories.count,
		  "--base-dirs needs --search-dirs, to say where the sources are now" },
		{ options->watch_interval && options->has_gate,
		  "--watch never ends, so it has no status for --fail-above" },
		{ options->watch_interval && (format != &text_format || options->output),
		  "--watch draws text on the terminal: leave out --format and -o" },
	};

	if (format->check && !format->check(options, err))
		return false;
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (rules[i].broken)
			return fail(err, "%s", rules[i].rule);
	if (line->options.sort_asked && !counts)
		return fail(err, "--sort is not for --%s, which has one order", view->option.name);
	if (options->reverse && view->has_fixed_order)
		return fail(err, "--reverse-sort is not for --%s", view->option.name);
	return !view->check || view->check(options, tabular, err);
}
