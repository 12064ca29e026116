#include "report/cli/browse.h"

#include "report/cli/job.h"
#include "report/terminal/browser.h"
#include "report/views/tree.h"

/* A profile with its stacks, and the order that it was read for. */
struct kept_profile {
	struct command_line line;
	struct job job;
	uint64_t reading;
	size_t note_count;
};

/*
 * Reading stacks is most of the cost of the panes that show calls, so their profile is kept. -i and
 * -t choose among their rows and not among samples, and a browser's other options never change.
 */
struct kept_profiles {
	struct kept_profile every_event;
	struct kept_profile stacked_events; /* for --inclusive, where that makes a difference */
};

static void kept_profile_free(struct kept_profile *kept)
{
	job_free(&kept->job);
	command_line_free(&kept->line);
	*kept = (struct kept_profile){ 0 };
}

static void kept_profiles_free(struct kept_profiles *kept)
{
	kept_profile_free(&kept->every_event);
	kept_profile_free(&kept->stacked_events);
}

static bool parse_order(const struct pane_order *order, struct command_line *line,
			struct error *err)
{
	return command_line_parse(line, (int)order->arguments.count, order->arguments.items, err);
}

static bool holds(const struct kept_profile *kept, const struct command_line *line,
		  uint64_t reading)
{
	bool same = kept->job.report.profile && kept->reading == reading &&
		    kept->line.words.count == line->words.count &&
		    kept->line.options.sort_by_source == line->options.sort_by_source;

	for (size_t i = 0; same && i < line->words.count; i++)
		same = !strcmp(kept->line.words.items[i], line->words.items[i]);
	return same;
}

static bool has_one_event(const struct report *report)
{
	return report->profile->events.count == 1 &&
	       (!report->before || report->before->events.count == 1);
}

static struct kept_profile *find_profile(struct kept_profiles *all, const struct pane_order *order,
					 const struct command_line *line, struct error *err)
{
	struct kept_profile *kept = &all->every_event;

	if (line->options.inclusive &&
	    !(holds(kept, line, order->reading) && has_one_event(&kept->job.report)))
		kept = &all->stacked_events;
	if (holds(kept, line, order->reading))
		return kept;
	kept_profile_free(kept);
	if (!parse_order(order, &kept->line, err) || !job_plan(&kept->job, &kept->line, err) ||
	    !job_load(&kept->job, err)) {
		kept_profile_free(kept);
		return NULL;
	}
	kept->reading = order->reading;
	kept->note_count = kept->job.report.profile->notes.count;
	return kept;
}

static void use_settings(const struct report *report, const struct settings *settings)
{
	report->profile->request.settings = settings;
	if (report->before)
		report->before->request.settings = settings;
}

static bool fill_from_kept(const struct kept_profile *kept, const struct command_line *line,
			   struct pane *pane, struct error *err)
{
	struct report report = kept->job.report;
	text_list *notes = &report.profile->notes;

	report.options = &line->options;
	report.grouping = line->view->grouping;
	use_settings(&report, &line->options.settings);
	const bool filled = pane_fill_from_report(pane, &report, line->view->write_text, err);

	use_settings(&report, &kept->line.options.settings);
	/* What was noted since the loading is about this pane alone. */
	while (notes->count > kept->note_count)
		free(notes->items[--notes->count]);
	return filled;
}

static bool fill_pane(void *context, const struct pane_order *order, struct pane *pane,
		      struct error *err)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(job_free) struct job job = { 0 };

	if (!parse_order(order, &line, err))
		return false;
	if (subject_needs_stacks(&order->subject)) {
		const struct kept_profile *kept = find_profile(context, order, &line, err);

		return kept && fill_from_kept(kept, &line, pane, err);
	}
	return job_plan(&job, &line, err) && job_load(&job, err) &&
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
	AUTO(kept_profiles_free) struct kept_profiles kept = { 0 };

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
		.fill = fill_pane,
		.context = &kept,
	};

	return browse(&request, err);
}
