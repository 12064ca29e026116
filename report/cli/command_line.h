/* pcreport's command line. */
#pragma once

#include "report/formats/format.h"

struct command_line {
	const struct view *view;
	const struct format *format;
	struct report_options options;
	text_list arguments;
	text_list words; /* the specification */
	/* The options in their long form: pcreport's own, and those that pcannotate takes too. */
	text_list own_options, shared_options;
	struct buffer typed;
	bool symbols_asked, format_asked, sort_by_address;
	bool lists_sessions; /* instead of any report */
	bool browses;        /* --tui */
	bool speaks_perf;    /* --stdio or --no-children */
	bool has_perf_sort, has_children;
	size_t sort_count;
};

/* Free it after a failure too. */
bool command_line_parse(struct command_line *line, int argc, char **argv, struct error *err);
/* The format that the name given to -o suggests, if none was chosen; else the one in force. */
const struct format *command_line_format_meant(const struct command_line *line);
void command_line_free(struct command_line *line);

/* For messages: "--files", or "the summary". The caller frees it. */
char *view_name(const struct view *view);
