/*
 * A view is one way of looking at a profile. It says what it reads and offers its content in up to
 * three shapes, from which the formats take theirs. cli/catalog.c lists the views.
 */
#pragma once

#include "lib/base/options.h"
#include "report/stacks/stack_set.h"
#include "report/table/listing.h"

/* Adds the measures and stacks of one side of the report to a set that has been initialised. */
typedef bool stack_source(const struct report *report, struct stack_set *set, struct error *err);

struct view {
	/* The option that chooses it. The id is its letter, or 0. The default view has no name. */
	struct option_spec option;
	/* Optional: takes the option's value, which is NULL if none was given. */
	bool (*take_value)(struct report_options *options, const char *value, struct error *err);
	/* Optional: refuses options that mean nothing here. `tabular` is as in struct format. */
	bool (*check)(const struct report_options *options, bool tabular, struct error *err);

	struct profile_reads reads;
	const struct grouping *grouping; /* set if the view is a listing of samples */
	bool lists_symbols;   /* each row is a function, which has an address and a line */
	bool has_lanes;       /* it is no listing, and yet takes --by */
	bool has_fixed_order; /* -r cannot reverse it */

	renderer *write_text;
	record_source *write_records; /* for JSON and CSV */
	stack_source *add_stacks;     /* optional: for flame graphs and the like */
	/* Optional: puts its rows to --fail-above. A listing needs none. */
	bool (*check_gate)(const struct report *report, struct gate *gate, struct error *err);
};

/* A listing's stacks: a measure for each event, and the samples that -t and --top keep. */
stack_source sample_stacks_add;

/* The views that others build on. */
extern const struct view summary_view, symbols_view, owners_view, call_graph_view;
