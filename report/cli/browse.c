#include "report/cli/browse.h"

#include "report/cli/job.h"
#include "report/terminal/browser.h"
#include "report/views/tree.h"

static bool load_pane(struct pane *pane, const text_list *arguments, struct error *err)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(job_free) struct job job = { 0 };

	return command_line_parse(&line, (int)arguments->count, arguments->items, err) &&
	       job_plan(&job, &line, err) && job_load(&job, err) &&
	       pane_fill_from_report(pane, &job.report, line.view->write_text, err);
}

/* A view that has no pane of its own, or has columns that the pane lacks, is shown as text. */
static struct subject first_subject(const struct command_line *line, const char *view_options)
{
	const struct report_options *options = &line->options;
	const struct view *view = line->view;

	if (view == &summary_view)
		return (struct subject){ .kind = PANE_FUNCTIONS };
	if (view == &tree_view)
		return (struct subject){ .kind = PANE_TREE };
	if (view == &symbols_view && !options->settings.by && !options->show_address &&
	    !options->debug_info && !options->accumulated)
		return (struct subject){ .kind = options->inclusive ? PANE_INCLUSIVE
								    : PANE_FUNCTIONS };
	return (struct subject){ .kind = view == &owners_view ? PANE_OWNERS
					 : view->reads.timeline && !options->settings.by
						 ? PANE_TIMELINE
						 : PANE_TEXT,
				 .option = view_options };
}

/*
 * Whether an option holds on every pane. The others choose the first pane, or the browser itself.
 */
static bool is_lasting(const struct command_line *line, const char *option)
{
	static const char *const lasting[] = {
		"--error-bars", "--ratio",     "--long-filenames", "--reverse-sort", "--top=",
		"--basis=",     "--no-inline", "--significant",    "--search-dirs=", "--base-dirs=",
	};

	for (size_t i = 0; i < COUNT_OF(lasting); i++)
		if (text_starts_with(option, lasting[i]))
			return true;
	return text_starts_with(option, "--sort=") && line->options.sort_asked &&
	       !line->sort_by_address;
}

bool browse_command_line(const struct command_line *line, struct error *err)
{
	AUTO(buffer_free) struct buffer view_options = { 0 };
	AUTO_VECTOR text_list lasting = { 0 };

	VECTOR_EACH(option, &line->own_options) {
		if (is_lasting(line, *option))
			VECTOR_PUSH(&lasting, *option);
		else if (strcmp(*option, "--tui") != 0 && !text_starts_with(*option, "--watch"))
			buffer_printf(&view_options, "%s%s", view_options.size ? " " : "", *option);
	}
	const struct browser_request request = {
		.first = first_subject(line, buffer_text(&view_options)),
		.shared_options = &line->shared_options,
		.report_options = &lasting,
		.words = &line->words,
		.interval = line->options.watch_interval,
		.load = load_pane,
	};

	return browse(&request, err);
}
