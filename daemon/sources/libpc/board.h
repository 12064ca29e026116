/*
 * Where every source of path figures delivers them: to the collector's slice, and to running
 * totals that any thread may print or zero.
 */
#pragma once

#include "daemon/sources/source.h"
#include "lib/store/path_figures.h"

struct board;

struct path_delivery {
	const char *name;
	enum path_source source;
	uint32_t pid, cpu; /* `pid` may be TALLY_NONE */
	const struct path_figures *figures;
};

struct board *board_new(void);
void board_free(struct board *board);

/* Call it before each harvest: the totals end with the run, as at pcontrol --reset. */
void board_follow_run(struct board *board, struct collector *collector);
void board_add(struct board *board, struct collector *collector, struct path_delivery delivery);
/* Stores it in this run, and in each later one. */
void board_note_cost(struct board *board, struct collector *collector, enum path_source source,
		     struct path_cost cost);

/* With TALLY_NONE, the sum of all CPUs. */
void board_print(struct board *board, uint32_t cpu, FILE *out);
void board_zero(struct board *board);
