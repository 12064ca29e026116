#include <unistd.h>

#include "lib/base/message.h"
#include "report/cli/command_line.h"
#include "report/cli/dispatch.h"
#include "report/cli/heap.h"
#include "report/cli/truncation.h"
#include "report/cli/watch.h"
#include "report/profile/sessions.h"

/* Opened only once there is a report to write, so that a mistake leaves an old one alone. */
static FILE *open_output(const struct report *report, struct error *err)
{
	const char *path = report->options->output;

	if (!path)
		return stdout;
	if (sessions_include(report->profile, path) ||
	    (report->before && sessions_include(report->before, path))) {
		fail(err, "%s is the session itself: give -o another file", path);
		return NULL;
	}
	FILE *out = fopen(path, "we");

	if (!out)
		fail_errno(err, "cannot write %s", path);
	return out;
}

static bool write_report(const struct job *job, struct error *err)
{
	/* Folded stacks run to megabytes, and stdio would write them a page at a time. */
	static char block[256 * 1024];
	FILE *out = open_output(&job->report, err);

	if (!out)
		return false;
	setvbuf(out, block, _IOFBF, sizeof block);
	const bool rendered = job->render(&job->report, out, err);
	bool written = !fflush(out) && !ferror(out);

	if (out != stdout && fclose(out))
		written = false;
	return rendered && (written || fail_errno(err, "cannot write %s",
						  job->report.options->output ?: "the report"));
}

static bool run(const struct command_line *line, struct error *err)
{
	const struct report_options *options = &line->options;
	AUTO(text_list_free) text_list messages = { 0 };
	AUTO(job_free) struct job job = { 0 };

	if (!job_plan(&job, options, &line->words, err))
		return false;
	if (options->watch_interval)
		return watch(options, &line->words, err);
	if (options->format == FORMAT_PPROF && !options->output && isatty(STDOUT_FILENO))
		return fail(err, "pprof output is binary: write it to a file with -o FILE");
	if (report_follows_stacks(options) || options->format >= FORMAT_FOLDED)
		heap_prefer_huge_pages();
	if (!job_load(&job, err) || !write_report(&job, err))
		return false;
	job_list_messages(&job, &messages);
	VECTOR_EACH(message, &messages)
		message_plain("%s", *message);
	const enum format meant = command_line_format_meant(line);

	if (meant != options->format)
		message_warning("%s holds text: for %s, add --format=%s", options->output,
				format_name(meant), format_name(meant));
	return true;
}

int main(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	struct error err;

	truncation_explain_faults();
	if (!command_line_parse(&line, argc, argv, &err) || !run(&line, &err))
		return message_error("%s", err.message);
	return 0;
}
