#include "report/cli/session_list.h"

#include <inttypes.h>

#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/base/output_file.h"
#include "lib/config/recording.h"

#include "report/profile/escape.h"
#include "report/profile/load/sessions.h"
#include "report/profile/time_text.h"

/* Of several runs, the command and the status are the last one's, and the figures are sums. */
struct entry {
	const char *path;
	char *name, *command;
	int64_t started;
	uint64_t length_ns, samples, runs;
	uint64_t exit_status, signal;
	bool has_exited, was_signalled, is_live;
};

typedef VECTOR(struct entry) entry_list;

static void describe_runs(struct entry *entry, const struct tally *tally)
{
	VECTOR_EACH(run, &tally->runs) {
		uint64_t length = (uint64_t)run->covered_ns;

		run_property_number(run, RECORDING_ELAPSED_NS, INT64_MAX, &length);
		entry->length_ns += length;
		if (!entry->runs++)
			entry->started = run->started;
		free(entry->command);
		entry->command = xstrdup(run_property(run, RECORDING_COMMAND) ?: run->target);
		entry->has_exited = run_property_number(run, RECORDING_EXIT_STATUS, INT64_MAX,
							&entry->exit_status);
		entry->was_signalled =
			run_property_number(run, RECORDING_SIGNAL, INT64_MAX, &entry->signal);
		entry->is_live = run->live;
	}
}

/* One session that cannot be read is no reason to hide the others. */
static void add_entry(entry_list *entries, const char *path)
{
	const struct session_query query = { .parts = READ_COUNTS | READ_FOLDED |
						      READ_NO_PROCESSES };
	struct entry entry = { .path = path };
	AUTO(tally_free) struct tally tally;
	struct error err;

	tally_init(&tally);
	if (!session_read(&path, 1, &query, &tally, &err)) {
		message_warning("%s", err.message);
		return;
	}
	entry.name = sessions_name_of(path);
	describe_runs(&entry, &tally);
	TABLE_EACH(const struct tally_count, count, &tally.counts)
		entry.samples += count->samples;
	VECTOR_PUSH(entries, entry);
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(b->started, a->started) ?: strcmp(a->path, b->path);
}

static void entry_list_free(entry_list *entries)
{
	VECTOR_EACH(entry, entries) {
		free(entry->name);
		free(entry->command);
	}
	VECTOR_FREE(entries);
}

static char *describe_status(const struct entry *entry)
{
	if (entry->was_signalled)
		return xasprintf("sig%" PRIu64, entry->signal);
	if (entry->has_exited)
		return xasprintf("%" PRIu64, entry->exit_status);
	return xstrdup(entry->is_live ? "live" : "-");
}

static bool share_directory(const char *a, const char *b)
{
	const size_t length = (size_t)(text_base_name(a) - a);

	return length == (size_t)(text_base_name(b) - b) && !strncmp(a, b, length);
}

/*
 * Sessions in the directory of `first` are shown by name. Any other is shown by its path, because
 * its name would select a different session.
 */
static void write_text(const entry_list *entries, const char *first,
		       const struct report_options *options, FILE *out)
{
	enum {
		NAME_WIDTH = 14
	};
	AUTO(buffer_free) struct buffer page = { 0 };

	if (!options->no_header)
		buffer_printf(&page, "%-*s%-19s %4s %6s %8s %9s  command\n", NAME_WIDTH, "name",
			      "when", "runs", "status", "length", "samples");
	VECTOR_EACH(entry, entries) {
		const bool by_name =
			!options->long_filenames && share_directory(entry->path, first);
		AUTO_FREE char *status = describe_status(entry);

		escape_field(&page, by_name ? entry->name : entry->path, NAME_WIDTH);
		buffer_printf(&page, "%s %4" PRIu64 " %6s %8s %9" PRIu64 "  ",
			      time_text(entry->started, "%Y-%m-%d %H:%M:%S").text, entry->runs,
			      status, duration_text((int64_t)entry->length_ns).text,
			      entry->samples);
		text_add_printable(&page, entry->command ?: "");
		buffer_add_byte(&page, '\n');
	}
	flush_buffer(&page, out);
}

static void write_records(const entry_list *entries, const struct report_options *options,
			  bool is_json, FILE *out)
{
	const struct report report = { .options = options };
	struct record_writer writer = {
		.report = &report, .out = out, .is_json = is_json, .json.spaced = is_json
	};

	fputs(is_json ? "{\"rows\": [" : "", out);
	VECTOR_EACH(entry, entries) {
		record_begin_row(&writer);
		record_text(&writer, "name", entry->name);
		record_text(&writer, "path", entry->path);
		record_date(&writer, "start", entry->started);
		record_text(&writer, "command", entry->command);
		record_number_if_known(&writer, "exit_status", entry->has_exited,
				       entry->exit_status);
		record_number_if_known(&writer, "signal", entry->was_signalled, entry->signal);
		record_flag(&writer, "live", entry->is_live);
		record_number(&writer, "runs", entry->runs);
		record_number(&writer, "length_ns", entry->length_ns);
		record_number(&writer, "total_samples", entry->samples);
		record_end_row(&writer);
	}
	fputs(is_json ? "\n]}\n" : "", out);
	buffer_free(&writer.json.text);
	buffer_free(&writer.headings);
}

static bool check_request(const struct command_line *line, struct error *err)
{
	const struct report_options *options = &line->options;

	if (line->view != &summary_view || line->words.count || options->watch_interval ||
	    options->has_gate)
		return fail(err, "--sessions lists every session, and takes no view or "
				 "specification: choose a directory with --session-dir");
	return line->format->tabular || fail(err, "--sessions is written as text, json or csv");
}

bool session_list_write(const struct command_line *line, struct error *err)
{
	const struct report_options *options = &line->options;
	AUTO(output_file_close) struct output_file output = { 0 };
	AUTO(text_list_free) text_list paths = { 0 };
	AUTO(entry_list_free) entry_list entries = { 0 };

	if (!check_request(line, err))
		return false;
	sessions_list_all(&options->settings, &paths);
	if (!paths.count)
		return fail(err, "no session was found: record with 'pcrecord COMMAND', or choose "
				 "a directory with --session-dir");
	VECTOR_EACH(path, &paths) {
		if (options->output && file_is_same(*path, options->output))
			return fail(err, "%s is a session: give -o another file", *path);
		add_entry(&entries, *path);
	}
	VECTOR_SORT(&entries, compare_newest_first);
	if (!output_file_open(&output, options->output, err))
		return false;
	if (line->format == &text_format)
		write_text(&entries, paths.items[0], options, output.stream);
	else
		write_records(&entries, options, !strcmp(line->format->name, "json"),
			      output.stream);
	return output_file_commit(&output, err);
}
