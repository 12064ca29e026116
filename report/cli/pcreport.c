#include <unistd.h>

#include "lib/base/message.h"
#include "lib/base/output_file.h"
#include "lib/base/scratch.h"
#include "report/cli/heap.h"
#include "report/cli/job.h"
#include "report/cli/session_list.h"
#include "report/cli/truncated_binary.h"
#include "report/cli/watch.h"
#include "report/profile/load/sessions.h"
#include "report/terminal/pager.h"

enum {
	EXIT_SLOWER = 2
};

static bool write_to_terminal(const struct job *job, struct error *err)
{
	AUTO(pager_close) struct pager pager;

	pager_open(&pager, &job->report.options->style);
	return job_write(job, pager.stream, err) && pager_show(&pager, err);
}

static bool write_report(const struct job *job, struct error *err)
{
	/* Folded stacks run to megabytes, and stdio would write them a page at a time. */
	static char block[256 * 1024];
	const struct report *report = &job->report;
	const char *path = report->options->output;
	AUTO(output_file_close) struct output_file output = { 0 };

	if (report->options->style.height)
		return write_to_terminal(job, err);
	if (path && (sessions_include(report->profile, path) ||
		     (report->before && sessions_include(report->before, path))))
		return fail(err, "%s is the session itself: give -o another file", path);
	if (!output_file_open(&output, path, err))
		return false;
	setvbuf(output.stream, block, _IOFBF, sizeof block);
	return job_write(job, output.stream, err) && output_file_commit(&output, err);
}

/* Returns only if it fails. */
static bool become_browser(char **argv, struct error *err)
{
	AUTO_FREE char *program = scratch_sibling_program("pcreport-tui");

	execvp(program, argv);
	return fail_errno(err, "cannot run %s, which is installed beside pcreport", program);
}

static bool run(const struct command_line *line, char **argv, struct gate *gate, struct error *err)
{
	const struct report_options *options = &line->options;
	AUTO(text_list_free) text_list messages = { 0 };
	AUTO(job_free) struct job job = { 0 };

	if (line->lists_sessions)
		return session_list_write(line, err);
	if (!job_plan(&job, line, err))
		return false;
	if (line->browses)
		return become_browser(argv, err);
	if (options->watch_interval)
		return watch(line, err);
	if (line->format->binary && !options->output && isatty(STDOUT_FILENO))
		return fail(err, "%s output is binary: write it to a file with -o FILE",
			    line->format->name);
	if (!job_load(&job, err) || !job_check_gate(&job, gate, err) || !write_report(&job, err))
		return false;
	job_list_messages(&job, &messages);
	VECTOR_EACH(message, &messages)
		message_plain("%s", *message);
	const struct format *meant = command_line_format_meant(line);

	if (meant != line->format)
		message_warning("%s holds text: for %s, add --format=%s", options->output,
				meant->name, meant->name);
	return true;
}

int main(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(gate_free) struct gate gate = { 0 };
	struct error err;

	heap_prepare();
	truncated_binary_explain_faults();
	if (!command_line_parse(&line, argc, argv, &err))
		return message_error("%s", err.message);
	if (line.format == &text_format && !line.options.output && !line.options.watch_interval)
		line.options.style = terminal_style_detect();
	if (!run(&line, argv, &gate, &err))
		return message_error("%s", err.message);
	VECTOR_EACH(failure, &gate.failures)
		message_plain("pcreport: %s", *failure);
	return gate.failures.count ? EXIT_SLOWER : 0;
}
