/*
 * Where every source of path figures delivers them: to the collector's slice, and to running
 * totals that any thread may print or zero.
 */
#pragma once

#include "daemon/sources/source.h"
#include "lib/store/path_figures.h"

struct running_totals;

struct path_delivery {
	const char *name;
	enum path_source source;
	uint32_t pid, cpu; /* `pid` may be TALLY_NONE */
	const struct path_figures *figures;
	const char *thread; /* its name, or NULL */
};

struct running_totals *running_totals_new(void);
void running_totals_free(struct running_totals *totals);

/* Call it before each harvest: the totals end with the run, as at pcontrol --reset. */
void running_totals_follow_run(struct running_totals *totals, struct collector *collector);
void running_totals_add(struct running_totals *totals, struct collector *collector,
			struct path_delivery delivery);
/* Stores it in this run, and in each later one. */
void running_totals_note_cost(struct running_totals *totals, struct collector *collector,
			      enum path_source source, struct path_cost cost);

/* With TALLY_NONE, the sum of all CPUs. */
void running_totals_print(struct running_totals *totals, uint32_t cpu, FILE *out);
void running_totals_zero(struct running_totals *totals);
