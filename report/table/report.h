/* What pcreport was asked for, and what it hands to a renderer. */
#pragma once

#include <stdio.h>

#include "report/profile/profile.h"

enum view {
	VIEW_SUMMARY,
	VIEW_SYMBOLS,
	VIEW_CALL_GRAPH,
	VIEW_FILES,
	VIEW_LINES,
	VIEW_TIMELINE,
	VIEW_LOCKS,
	VIEW_PATHS,
};

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_XML,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_CALLGRIND,
	FORMAT_HTML,
};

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
	enum view view;
	enum format format;
	bool details, debug_info, show_address, accumulated; /* -d, -g, -w, -a */
	bool global_percent, long_filenames, no_header;      /* -%, -f, -n */
	bool error_bars, ratio, significant_only;
	bool inclusive; /* a symbol has the samples of every stack that holds it */
	enum sort_key sort[SORT_KEY_COUNT]; /* every key once, those of -s first */
	bool sort_by_source;                /* -s names debug */
	bool reverse;
	size_t top;                            /* 0 for every row */
	int64_t timeline_step, watch_interval; /* nanoseconds, or 0 */
	const char *output;                    /* NULL for stdout */
	const char *command_line;              /* for titles */
};

struct report {
	const struct report_options *options;
	struct profile *profile;
	struct profile *before; /* the old side of a differential report; else NULL */
};

/*
 * Writes the whole report. The caller checks `out` for write errors, and afterwards prints the
 * profiles' notes and warnings on stderr.
 */
typedef bool renderer(const struct report *report, FILE *out, struct error *err);

/* Whether a listing has rows for callers too, and -i and -e choose among rows, not samples. */
static inline bool report_follows_stacks(const struct report_options *options)
{
	return options->view == VIEW_CALL_GRAPH || options->inclusive;
}

/* The path of an image or source file as text shows it: its last part, unless -f. May be NULL. */
static inline const char *report_path(const struct report *report, const char *path)
{
	return !path || report->options->long_filenames ? path : text_base_name(path);
}
