/* What pcreport was asked for, and what it hands to a renderer. */
#pragma once

#include <stdio.h>

#include "report/compare/comparison.h"
#include "report/style/terminal_style.h"

enum sort_key {
	SORT_SAMPLE,
	SORT_IMAGE,
	SORT_APPLICATION,
	SORT_SYMBOL,
	SORT_DEBUG,
	SORT_ADDRESS,
	SORT_KEY_COUNT
};

struct report_options {
	struct settings settings;
	bool details, debug_info, show_address, accumulated; /* -d, -g, -w, -a */
	bool global_percent, long_filenames, no_header;      /* -%, -f, -n */
	bool error_bars, ratio, significant_only;
	bool inclusive; /* a symbol has the samples of every stack that holds it */
	enum sort_key sort[SORT_KEY_COUNT]; /* every key once, those of -s first */
	bool sort_asked;                    /* -s was given */
	bool sort_by_source;                /* -s names debug */
	bool reverse;
	enum basis basis;
	bool has_gate; /* --fail-above */
	double gate_percent;
	size_t top;                                     /* 0 for every row */
	int64_t timeline_step, watch_interval;          /* nanoseconds, or 0 */
	text_list search_directories, base_directories; /* where source files are */
	const char *output;                             /* NULL for stdout */
	struct terminal_style style;
	const char *command_line; /* for titles */
};

struct report {
	const struct report_options *options;
	struct profile *profile;
	struct profile *before;          /* the old side of a differential report; else NULL */
	const struct grouping *grouping; /* how samples form rows; NULL if the view is no listing */
	struct comparison *comparison;   /* set if `before` is */
};

/*
 * Writes the whole report. The caller checks `out` for write errors, and afterwards prints the
 * profiles' notes and warnings on stderr.
 */
typedef bool renderer(const struct report *report, FILE *out, struct error *err);

/* The value of an option such as --watch. Leaves `interval` alone if `text` is NULL. */
bool report_parse_interval(const char *text, int64_t *interval, struct error *err);

/* Appends the lines with which the text of a comparison begins; nothing if this is none. */
void report_add_answer(const struct report *report, struct buffer *out);
/*
 * Appends what a text heading says after the preamble: both sides' facts, or the old side's alone.
 */
void report_add_facts(const struct report *report, struct buffer *out);
void report_add_old_facts(const struct report *report, struct buffer *out);

/* The path of an image or source file as text shows it: its last part, unless -f. May be NULL. */
static inline const char *report_path(const struct report *report, const char *path)
{
	return !path || report->options->long_filenames ? path : text_base_name(path);
}
