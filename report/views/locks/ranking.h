/* A profile's locks and their callers, added up and ranked. Every format renders this. */
#pragma once

#include "report/table/report.h"
#include "report/views/locks/rates.h"

/* For -i and -e: every kind of lock that is idle. */
#define IDLE_WAITS "[idle]"

/* One function's waits for one lock, or for every lock of one kind. */
struct lock_caller {
	const char *name;
	uint32_t image;
	const struct lock_kind *kind;
	struct lock_figures figures;
};

typedef VECTOR(struct lock_caller) lock_callers;

struct lock_wait {
	struct profile *profile; /* the side that it is from */
	struct tally_frame site;
	const struct tally_lock *stored;
};

struct lock_row {
	struct lock_row_key {
		const struct lock_kind *kind;
		const char *symbol;      /* "" if it has none */
		const char *application; /* the path, for an application's lock; else NULL */
		/*
		 * Ids do not carry over between runs, so a comparison goes by this and not by `id`.
		 */
		const char *caller;
		uint64_t id;
	} key;
	const char *name; /* its symbol, or else its id and main caller */
	struct lock_figures figures;
	lock_callers callers; /* hottest first; none if only the old profile has the lock */
	VECTOR(struct lock_wait) waits;
	/* In a comparison. The change is that of the time waited. */
	struct lock_figures before;
	double *cells;
	struct change change;
};

struct lock_ranking {
	struct lock_collection collection, collection_before;
	struct table locks; /* of struct lock_row */
	/* Those that -t and --top keep, hottest first: contended locks, then idle waits. */
	VECTOR(const struct lock_row *) rows;
	lock_callers callers; /* of every contended lock, hottest first */
};

/* Fails if no selected run collected locks. `ranking` is for lock_ranking_free either way. */
bool lock_ranking_build(struct lock_ranking *ranking, const struct report *report,
			struct error *err);
void lock_ranking_free(struct lock_ranking *ranking);

/* Both are for comparisons. The contentions that a side sampled, of all locks. */
double lock_ranking_sampled(const struct lock_ranking *ranking, enum side_index side);
/* What a side's waits are multiplied by, besides comparison_weight. */
double lock_ranking_scale(const struct lock_ranking *ranking, const struct comparison *comparison,
			  enum side_index index);
