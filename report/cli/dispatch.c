#include "report/cli/dispatch.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "report/cli/command_line.h"
#include "report/compare/comparable.h"
#include "report/formats/export.h"
#include "report/formats/html/html.h"
#include "report/profile/stack_coverage.h"
#include "report/views/locks/locks.h"
#include "report/views/paths/paths.h"
#include "report/views/views.h"

#define BIT(number) (1U << (number))
#define LIST_VIEWS (BIT(VIEW_SYMBOLS) | BIT(VIEW_CALL_GRAPH) | BIT(VIEW_FILES) | BIT(VIEW_LINES))
#define SAMPLE_VIEWS (BIT(VIEW_SUMMARY) | LIST_VIEWS)
#define TABLE_FORMATS (BIT(FORMAT_JSON) | BIT(FORMAT_CSV))

/* The first entry that has both the view and the format serves. */
static const struct route {
	uint32_t views, formats;
	renderer *render;
	uint32_t needs; /* besides those of the view */
	bool compares;
} routes[] = {
	{ BIT(VIEW_SUMMARY), BIT(FORMAT_TEXT), render_summary, 0, true },
	{ LIST_VIEWS, BIT(FORMAT_TEXT), render_list, 0, true },
	{ SAMPLE_VIEWS, TABLE_FORMATS, render_rows, 0, true },
	{ BIT(VIEW_TIMELINE), BIT(FORMAT_TEXT), render_timeline, 0, true },
	{ BIT(VIEW_TIMELINE), TABLE_FORMATS, render_timeline_rows, 0, true },
	{ BIT(VIEW_SUMMARY) | BIT(VIEW_SYMBOLS), BIT(FORMAT_XML), export_xml, NEED_SYMBOLS, false },
	{ BIT(VIEW_CALL_GRAPH), BIT(FORMAT_XML), export_xml, NEED_EVERY_SYMBOL, false },
	{ SAMPLE_VIEWS, BIT(FORMAT_FOLDED), export_folded, NEED_STACKS, true },
	{ SAMPLE_VIEWS, BIT(FORMAT_PPROF), export_pprof, NEED_STACKS | NEED_VERSIONS, false },
	{ SAMPLE_VIEWS, BIT(FORMAT_CALLGRIND), export_callgrind, NEED_STACKS, false },
	{ UINT32_MAX, BIT(FORMAT_HTML), html_write, HTML_NEEDS, true },
	{ BIT(VIEW_LOCKS), BIT(FORMAT_TEXT), locks_text, 0, true },
	{ BIT(VIEW_LOCKS), TABLE_FORMATS, locks_data, 0, true },
	{ BIT(VIEW_LOCKS), BIT(FORMAT_FOLDED), locks_folded, 0, false },
	{ BIT(VIEW_LOCKS), BIT(FORMAT_PPROF), locks_pprof, NEED_VERSIONS, false },
	{ BIT(VIEW_PATHS), BIT(FORMAT_TEXT), paths_text, 0, true },
	{ BIT(VIEW_PATHS), TABLE_FORMATS, paths_data, 0, true },
};

static const uint32_t view_needs[] = {
	[VIEW_SUMMARY] = NEED_SAMPLES,
	[VIEW_SYMBOLS] = NEED_SAMPLES | NEED_SYMBOLS,
	[VIEW_CALL_GRAPH] = NEED_SAMPLES | NEED_SYMBOLS | NEED_STACKS,
	[VIEW_FILES] = NEED_SAMPLES,
	[VIEW_LINES] = NEED_SAMPLES | NEED_SYMBOLS,
	[VIEW_TIMELINE] = NEED_SAMPLES | NEED_TIMELINE,
	[VIEW_LOCKS] = NEED_LOCKS | NEED_SYMBOLS | NEED_STACKS,
	[VIEW_PATHS] = NEED_PATHS,
};

static const struct route *find_route(enum view view, enum format format)
{
	for (size_t i = 0; i < COUNT_OF(routes); i++)
		if ((routes[i].views & BIT(view)) && (routes[i].formats & BIT(format)))
			return &routes[i];
	return NULL;
}

/* Always false. */
static bool refuse_format(const struct report_options *options, bool compares, struct error *err)
{
	AUTO(buffer_free) struct buffer formats = { 0 };

	for (enum format format = FORMAT_TEXT; format <= FORMAT_HTML; format++) {
		const struct route *route = find_route(options->view, format);

		if (route && (route->compares || !compares))
			buffer_printf(&formats, "%s%s", formats.size ? ", " : ": choose from ",
				      format_name(format));
	}
	return fail(err, "%s%s cannot be written as %s%s", compares ? "a comparison of " : "",
		    view_name(options->view), format_name(options->format), buffer_text(&formats));
}

bool job_plan(struct job *job, const struct report_options *options, const text_list *words,
	      struct error *err)
{
	const struct route *route = find_route(options->view, options->format);

	*job = (struct job){ .report.options = options };
	if (!spec_pair_parse(&job->specs, words->items, words->count, clock_wall(), err))
		return false;
	if (!route || (job->specs.differential && !route->compares))
		return refuse_format(options, job->specs.differential, err);
	if (options->significant_only && !job->specs.differential)
		return fail(err, "--significant needs two profiles to compare, such as "
				 "{ session:previous } { session:current }");
	job->render = route->render;
	return true;
}

static bool shows_stacks_by_name(const struct report_options *options)
{
	return options->format == FORMAT_FOLDED ||
	       (report_follows_stacks(options) && options->format <= FORMAT_CSV);
}

static struct profile *load_side(const struct job *job, const struct spec *spec, uint32_t needs,
				 struct error *err)
{
	enum {
		SCREEN_INTERVALS = 60,
		PAGE_INTERVALS = 300
	};
	const struct report_options *options = job->report.options;
	const bool tabular = options->format <= FORMAT_CSV;
	struct profile_request request = {
		.settings = &options->settings,
		.spec = spec,
		.needs = needs | view_needs[options->view] |
			 find_route(options->view, options->format)->needs,
		.timeline_step = options->timeline_step,
	};

	if (options->format == FORMAT_TEXT || !tabular)
		request.timeline_intervals = tabular ? SCREEN_INTERVALS : PAGE_INTERVALS;
	if (BIT(options->format) & (BIT(FORMAT_PPROF) | BIT(FORMAT_CALLGRIND) | BIT(FORMAT_HTML)))
		request.needs |= NEED_FRAME_LINES;
	else if (!options->debug_info && !options->sort_by_source && shows_stacks_by_name(options))
		request.needs |= NEED_NO_LINES;
	if (options->show_address)
		request.needs |= NEED_VERSIONS;
	if (report_follows_stacks(options) && tabular)
		request.needs |= NEED_STACKS | NEED_EVERY_SYMBOL;
	else if (tabular && !options->details &&
		 (BIT(options->view) &
		  (BIT(VIEW_SUMMARY) | BIT(VIEW_SYMBOLS) | BIT(VIEW_TIMELINE))))
		request.needs |= NEED_NO_ADDRESSES;
	if (options->inclusive)
		request.needs |= NEED_STACKED_EVENTS;
	if (job->specs.differential)
		request.needs |= NEED_UNSPLIT;
	struct profile *profile = profile_load(&request, err);

	if (!profile && job->specs.differential)
		fail_context(err, "the %s profile", spec == &job->specs.before ? "old" : "new");
	return profile;
}

/*
 * A name that both sides ask for may be new, or gone. One that a single side asks for, or that
 * neither has, is a mistake.
 */
static bool load_both_sides(struct job *job, struct error *err)
{
	const uint32_t lenient = spec_pair_names_same_images(&job->specs) ? NEED_EVEN_UNMATCHED : 0;
	struct report *report = &job->report;

	report->before = load_side(job, &job->specs.before, lenient, err);
	if (!report->before)
		return false;
	report->profile = load_side(job, &job->specs.after,
				    profile_is_empty(report->before) ? 0 : lenient, err);
	return report->profile && comparable_check(report, err);
}

static bool lacks_stacks(const struct profile *profile)
{
	return profile->samples.count && !profile->whole_stacks && !profile->truncated_stacks;
}

bool job_load(struct job *job, struct error *err)
{
	struct report *report = &job->report;

	if (job->specs.differential
		    ? !load_both_sides(job, err)
		    : !(report->profile = load_side(job, &job->specs.after, 0, err)))
		return false;
	if (report->options->ratio && report->options->inclusive &&
	    report->profile->events.count < 2)
		return fail(
			err,
			"--inclusive --ratio needs two events with call stacks, and pcprof takes "
			"them for the first event only: leave out one of the options");
	if (report->options->ratio && report->profile->events.count < 2)
		return fail(err,
			    "--ratio needs two events, such as cycles and instructions, and this "
			    "profile has one. 'pchelp' lists those that this machine can count");
	if (report_follows_stacks(report->options) && lacks_stacks(report->profile) &&
	    !stack_coverage_was_asked(report->profile))
		profile_warn(report->profile, "these samples have no call stacks: record with "
					      "pcrecord -g or pcontrol --callgraph=N");
	return true;
}

static void list_side(const struct profile *profile, const char *side, bool in_preamble,
		      text_list *lines)
{
	AUTO_FREE char *range = in_preamble ? NULL : profile_describe_range(profile);

	if (range)
		VECTOR_PUSH(lines, xasprintf("%s%s", side, range));
	VECTOR_EACH(note, &profile->notes)
		VECTOR_PUSH(lines, xasprintf("%s%s", side, *note));
	VECTOR_EACH(warning, &profile->warnings)
		VECTOR_PUSH(lines, xasprintf("%s: warning: %s%s", program_invocation_short_name,
					     side, *warning));
}

void job_list_messages(const struct job *job, text_list *lines)
{
	const struct report *report = &job->report;

	if (report->before)
		list_side(report->before, "old profile: ", false, lines);
	list_side(report->profile, "",
		  report->options->format == FORMAT_TEXT && !report->options->no_header, lines);
}

void job_free(struct job *job)
{
	profile_free(job->report.before);
	profile_free(job->report.profile);
	spec_pair_free(&job->specs);
}
