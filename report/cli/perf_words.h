/* What users of `perf report` type. */
#pragma once

#include "lib/base/options.h"
#include "lib/base/text.h"

extern const struct option_habit perf_report_habits[], perf_annotate_habits[];

/* The options that say what a --sort list of perf's says. False if it is no such list. */
bool perf_sort_translate(const char *list, text_list *options);

/* If the words are perf's -i FILE or --input=FILE, returns how many they are and sets `file`. */
int perf_input_find(const char *word, const char *next, const char **file);

/* What perf report's -g TYPE[,THRESHOLD][,ORDER] asks for. */
struct perf_call_graph {
	enum {
		PERF_CALLS_NONE,
		PERF_CALLS_FROM_TOP,
		PERF_CALLS_FROM_LEAF,
		PERF_CALLS_FOLDED,
	} shape;
	double threshold; /* a percentage; negative if none is given */
};

/* False if the word is no such value. */
bool perf_call_graph_parse(const char *word, struct perf_call_graph *graph);
