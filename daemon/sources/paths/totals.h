/* The tables that all the path programs share, and emptying them. */
#pragma once

#include "daemon/sources/bpf/programs.h"
#include "daemon/sources/paths/tables.h"
#include "daemon/sources/source.h"

/* All zeroes is closed. */
struct path_tables {
	struct programs targets, owner;
	uint32_t side;
};

bool path_tables_open(struct path_tables *tables, const struct live_options *options,
		      uint32_t paths, struct error *err);
void path_tables_close(struct path_tables *tables);
/* A copy of the programs whose names begin with `prefix`, which uses the tables; not yet loaded. */
bool path_tables_open_programs(const struct path_tables *tables, struct programs *programs,
			       const char *prefix, const struct path_settings *settings,
			       struct error *err);

typedef void totals_visitor(void *context, const struct totals_key *key,
			    const struct path_figures *figures);

/* Visits, and removes, the totals of the passes that have ended. */
void path_tables_drain(struct path_tables *tables, totals_visitor *visit, void *context);
/* Discards the passes that have begun: all of them, or those whose process has ended. */
void path_tables_abandon(struct path_tables *tables, bool all, totals_visitor *visit,
			 void *context);
