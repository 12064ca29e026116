/* The options that pcreport, pcannotate and pcarchive share. */
#pragma once

#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/image/demangle.h"

enum merge {
	MERGE_CPU = 1,
	MERGE_LIBRARY = 2,
	MERGE_TID = 4,
	MERGE_TGID = 8,
	MERGE_UNIT_MASK = 16,
};

/* What --by divides a profile by. */
enum division {
	BY_THREAD = 1,
	BY_TID = 2,
	BY_COMMAND = 4,
	BY_PROCESS = 8,
	BY_CPU = 16,
	BY_STATE = 32,
};

enum frames_shown {
	FRAMES_BOTH,
	FRAMES_SOURCE,
	FRAMES_NATIVE,
};

/* All zeroes are the defaults. */
struct settings {
	/* Where things are. */
	const char *session_directory, *root; /* or NULL */
	text_list image_paths;
	bool debuginfod, verbose;

	/* What to keep, and how to name it. */
	text_list included_symbols, excluded_symbols;
	bool exclude_dependent;
	bool idle; /* idle threads are not set aside */
	uint32_t merge;
	uint32_t by; /* enum division */
	enum demangle_style demangle;
	double threshold; /* a percentage; views apply it to their rows, the profile does not */
	bool no_inline;
	enum frames_shown frames;
	bool frames_chosen;
};

/* --session-dir, -p, -R, -V and --debuginfod. */
struct option_group settings_location_options(struct settings *settings);
/* -i, -e, -x, -m, -D, -t and --frames. */
struct option_group settings_filter_options(struct settings *settings);
/* Adds the words of --by. */
bool settings_parse_by(struct settings *settings, const char *text, struct error *err);
void settings_free(struct settings *settings);
