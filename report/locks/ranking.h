/* A profile's locks and their callers, added up and ranked. Every format renders this. */
#pragma once

#include "report/locks/kind.h"
#include "report/report.h"

/* One function's waits for one lock, or for every lock of one kind. */
struct lock_caller {
	const char *name;
	uint32_t image;
	const struct lock_kind *kind;
	struct lock_figures figures;
};

typedef VECTOR(struct lock_caller) lock_callers;

struct lock_wait {
	struct tally_frame site;
	const struct tally_lock *stored;
};

struct lock_row {
	struct lock_row_key {
		const struct lock_kind *kind;
		const char *symbol; /* "" if it has none */
		uint32_t id;
		uint32_t application; /* of an application's lock; else TALLY_NONE */
	} key;
	const char *name; /* its symbol, or else its id and main caller */
	struct lock_figures figures;
	lock_callers callers; /* hottest first */
	VECTOR(struct lock_wait) waits;
};

struct lock_ranking {
	/* What the runs say about their collection. */
	text_list samplings; /* each "THRESHOLD,ACQUIRE_RATE,CONTENTION_RATE" */
	uint32_t cpus;       /* the most in any run */
	uint64_t duration_ns, acquisitions_ns, lost;
	double cpu_ns; /* the CPU time there was to spend */

	struct table locks; /* of struct lock_row */
	/* Those that -t and --top keep, hottest first: contended locks, then idle waits. */
	VECTOR(const struct lock_row *) rows;
	lock_callers callers; /* of every contended lock, hottest first */
};

/* Fails if no selected run collected locks. `ranking` is for lock_ranking_free either way. */
bool lock_ranking_build(struct lock_ranking *ranking, const struct report *report,
			struct error *err);
void lock_ranking_free(struct lock_ranking *ranking);

/* What follows from the figures. Each is NAN where it was not measured, or means nothing. */
struct lock_rates {
	double per_second, mean_wait_ns, spin_percent;
	double acquisitions, collision_percent, mean_hold_ns, max_hold_ns;
};

struct lock_rates lock_rates_of(const struct lock_ranking *ranking, const struct lock_kind *kind,
				const struct lock_figures *figures);
