#include "report/table/owner_columns.h"

#include <inttypes.h>

#include "report/profile/escape.h"

enum {
	ID_WIDTH = 8,
	CPU_WIDTH = 4,
	STATE_WIDTH = 9,
	NAME_WIDTH = 17,
	LONGEST_COMMAND_LINE = 100,
};

static void add_id_column(struct buffer *page, const char *heading, const uint32_t *id,
			  size_t width)
{
	char digits[16] = "-";

	if (id && *id != TALLY_NONE)
		snprintf(digits, sizeof digits, "%" PRIu32, *id);
	escape_field(page, id ? digits : heading, width);
}

static void add_command_line(const struct report *report, const char *line, struct buffer *page)
{
	size_t length = strlen(line);

	if (report->options->long_filenames || length <= LONGEST_COMMAND_LINE) {
		text_add_printable(page, line);
		return;
	}
	length = LONGEST_COMMAND_LINE;
	while (length && (line[length] & 0xc0) == 0x80)
		length--;
	AUTO_FREE char *start = xstrndup(line, length);

	text_add_printable(page, start);
	buffer_add_text(page, "...");
}

static void add_last_column(const struct report *report, const struct owner *owner,
			    struct buffer *page)
{
	const uint32_t by = report->options->settings.by;

	if (!owner && by & (BY_PROCESS | BY_THREAD | BY_TID))
		buffer_add_text(page, by & BY_PROCESS ? "command line" : "app name");
	else if (owner && by & BY_PROCESS && owner->names.command_line)
		add_command_line(report, owner->names.command_line, page);
	else if (owner && (owner->key.application || owner->key.tgid != TALLY_NONE))
		text_add_printable(page, report_path(report, owner->names.application));
}

void owner_add_columns(const struct report *report, const struct owner *owner, bool nothing_else,
		       struct buffer *page)
{
	const uint32_t by = report->options->settings.by;

	if (by & (BY_PROCESS | BY_TID))
		add_id_column(page, "tgid", owner ? &owner->key.tgid : NULL, ID_WIDTH);
	if (by & BY_TID)
		add_id_column(page, "tid", owner ? &owner->key.tid : NULL, ID_WIDTH);
	if (by & BY_CPU)
		add_id_column(page, "cpu", owner ? &owner->key.cpu : NULL, CPU_WIDTH);
	if (by & BY_STATE)
		escape_field(page,
			     owner ? task_state_name((enum task_state)owner->key.state) : "state",
			     STATE_WIDTH);
	if (by & (BY_PROCESS | BY_COMMAND))
		escape_field(page, owner ? owner->names.command ?: UNKNOWN_OWNER : "command",
			     NAME_WIDTH);
	if (by & (BY_THREAD | BY_TID))
		escape_field(page, owner ? owner->names.thread ?: UNKNOWN_OWNER : "thread",
			     NAME_WIDTH);
	if (nothing_else)
		add_last_column(report, owner, page);
}

static void add_id_value(struct record_writer *writer, const char *key, uint32_t id)
{
	record_number_if_known(writer, key, id != TALLY_NONE, id);
}

void owner_add_values(struct record_writer *writer, const struct owner *owner)
{
	const uint32_t by = writer->report->options->settings.by;

	if (by & (BY_THREAD | BY_TID))
		record_text(writer, "thread", owner->names.thread);
	if (by & BY_TID)
		add_id_value(writer, "tid", owner->key.tid);
	if (by & (BY_PROCESS | BY_TID))
		add_id_value(writer, "tgid", owner->key.tgid);
	if (by & (BY_PROCESS | BY_COMMAND))
		record_text(writer, "command", owner->names.command);
	if (by & BY_PROCESS)
		record_text(writer, "command_line", owner->names.command_line);
	if (by & BY_CPU)
		add_id_value(writer, "cpu", owner->key.cpu);
	if (by & BY_STATE)
		record_text(writer, "state", task_state_name((enum task_state)owner->key.state));
}
