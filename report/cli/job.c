#include "report/cli/job.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "report/cli/catalog.h"
#include "report/profile/load/stack_coverage.h"
#include "report/profile/nearest_names.h"

static bool accepts(const struct format *format, const struct job *job)
{
	return !format->accepts || format->accepts(job->line->view, job->specs.differential);
}

/* Always false. */
static bool refuse_format(const struct job *job, struct error *err)
{
	AUTO(buffer_free) struct buffer formats = { 0 };
	AUTO_FREE char *view = view_name(job->line->view);

	for (size_t i = 0; all_formats[i]; i++)
		if (accepts(all_formats[i], job))
			buffer_printf(&formats, "%s%s", formats.size ? ", " : ": choose from ",
				      all_formats[i]->name);
	return fail(err, "%s%s cannot be written as %s%s",
		    job->specs.differential ? "a comparison of " : "", view,
		    job->line->format->name, buffer_text(&formats));
}

bool job_plan(struct job *job, const struct command_line *line, struct error *err)
{
	*job = (struct job){ .report = { .options = &line->options,
					 .grouping = line->view->grouping },
			     .line = line };
	if (!spec_pair_parse(&job->specs, line->words.items, line->words.count, clock_wall(), err))
		return false;
	if (!accepts(line->format, job))
		return refuse_format(job, err);
	const char *option = line->options.significant_only         ? "--significant"
			     : line->options.has_gate               ? "--fail-above"
			     : line->options.basis != BASIS_DEFAULT ? "--basis"
								    : NULL;

	return !option || job->specs.differential ||
	       fail(err,
		    "%s needs two profiles to compare, such as { session:previous } { "
		    "session:current }",
		    option);
}

/* Whether functions have rows for what they call, and not only for their own samples. */
static bool lists_callers(const struct command_line *line)
{
	return line->options.inclusive || (line->view->grouping && line->view->reads.stacks);
}

/* Whatever the view, the format or an option needs. */
static struct profile_reads reads_for(const struct job *job)
{
	const struct command_line *line = job->line;
	const struct profile_reads *view = &line->view->reads, *format = &line->format->reads;
	const struct report_options *options = &line->options;

	return (struct profile_reads){
		.samples = view->samples || format->samples,
		.timeline = view->timeline || format->timeline,
		.locks = view->locks || format->locks,
		.paths = view->paths || format->paths,
		.symbols = view->symbols || format->symbols,
		.addresses = view->addresses || format->addresses || options->details,
		.stacks = view->stacks || format->stacks || options->inclusive,
		.lines = view->lines || format->lines || options->debug_info ||
			 options->sort_by_source,
		.builds_apart = view->builds_apart || format->builds_apart || options->show_address,
		/* A format that writes whole stacks has no rows for -i and -e to choose among. */
		.every_symbol = lists_callers(line) && !format->stacks,
		.stacked_events_only = options->inclusive,
		.callers = view->callers || format->callers ||
			   (job->specs.differential && view->samples && view->symbols),
		.wakers = view->wakers,
		.native_frames = format->native_frames,
		.times = view->times || format->times,
		.filtered_later = format->filtered_later,
		.every_path = format->paths && !view->paths,
		.many_columns = format->many_columns,
		.tasks = view->tasks | format->tasks,
	};
}

static struct profile *load_side(const struct job *job, const struct spec *spec, bool may_be_empty,
				 struct error *err)
{
	const struct profile_request request = {
		.settings = &job->line->options.settings,
		.spec = spec,
		.reads = reads_for(job),
		.is_compared = job->specs.differential,
		.may_be_empty = may_be_empty,
		.timeline_step = job->line->options.timeline_step,
		.timeline_intervals = job->line->format->timeline_intervals,
	};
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
	const bool lenient = spec_pair_names_same_images(&job->specs);
	struct report *report = &job->report;

	report->before = load_side(job, &job->specs.before, lenient, err);
	if (!report->before)
		return false;
	report->profile = load_side(job, &job->specs.after,
				    lenient && !profile_is_empty(report->before), err);
	if (report->profile)
		report->comparison = comparison_new(report->before, report->profile,
						    report->options->basis, err);
	return report->comparison;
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
		    : !(report->profile = load_side(job, &job->specs.after, false, err)))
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
	if (lists_callers(job->line) && lacks_stacks(report->profile) &&
	    !stack_coverage_was_asked(report->profile))
		profile_warn(report->profile, "these samples have no call stacks: record with "
					      "pcrecord -g or pcontrol --callgraph=N");
	return true;
}

bool job_write(const struct job *job, FILE *out, struct error *err)
{
	return job->line->format->write(job->line->view, &job->report, out, err);
}

bool job_check_gate(const struct job *job, struct gate *gate, struct error *err)
{
	const struct report *report = &job->report;
	const struct view *view = job->line->view;
	struct profile_reads reads = view->reads;

	gate->percent = report->options->gate_percent;
	if (!report->options->has_gate)
		return true;
	reads.stacks |= report->options->inclusive;
	if (!gate_open(gate, report->comparison, &reads, err))
		return false;
	if (view->check_gate ? !view->check_gate(report, gate, err)
			     : view->grouping && !listing_check_gate(report, gate, err))
		return false;
	return gate_close(gate, err);
}

/* Output with no heading cannot say which data it holds, so that is said beside it. */
static void list_side(const struct job *job, const struct profile *profile, const char *side,
		      text_list *lines)
{
	AUTO(text_list_free) text_list scope = { 0 };

	if (!job->line->format->has_heading || job->line->options.no_header)
		profile_list_scope(profile, &scope);
	VECTOR_EACH(line, &scope)
		VECTOR_PUSH(lines, xasprintf("%s%s", side, *line));
	VECTOR_EACH(note, &profile->notes)
		VECTOR_PUSH(lines, xasprintf("%s%s", side, *note));
	VECTOR_EACH(warning, &profile->warnings)
		VECTOR_PUSH(lines, xasprintf("%s: warning: %s%s", program_invocation_short_name,
					     side, *warning));
}

void job_list_messages(const struct job *job, text_list *lines)
{
	const struct report *report = &job->report;

	nearest_names_note_unmatched(report->profile, report->before);
	if (report->before)
		list_side(job, report->before, "old profile: ", lines);
	list_side(job, report->profile, "", lines);
}

void job_free(struct job *job)
{
	comparison_free(job->report.comparison);
	profile_free(job->report.before);
	profile_free(job->report.profile);
	spec_pair_free(&job->specs);
}
