/*
 * A comparison of two profiles: on what basis, in which runs, and with what verdict on the whole.
 * Every view and format takes its verdicts from here.
 *
 * To judge a row, keep comparison_width zeroed doubles for it (its "cells"), add each of its
 * samples to them with comparison_count, and call comparison_judge.
 */
#pragma once

#include "report/compare/noise.h"
#include "report/profile/profile.h"

enum basis {
	BASIS_TOTAL, /* what one run of the command costs */
	BASIS_RATE,  /* the cost of a second */
	BASIS_SHARE,
	BASIS_DEFAULT, /* whichever suits the recordings */
};

extern const char *const basis_names[BASIS_DEFAULT];

enum {
	/* More repeats than this are put together with their neighbours. */
	MOST_TRIALS = 32
};

/* The samples of one event that a side lacks. */
struct gap {
	double scale;   /* makes up for those that were counted as lost */
	double samples; /* the most that can be missing, those included */
};

/* A trial is one repeat of the command or, if the runs are not repeats, all of them together. */
struct comparison_side {
	struct profile *profile;
	number_list runs; /* the profile's, and repeats of them in which nothing was selected */
	bool is_repeated; /* each run is of the same command */
	uint32_t *trial_of_run;
	size_t trial_count;
	double weights[MOST_TRIALS]; /* each turns a trial's sum into a value on the basis */
	double seconds;              /* that all the runs cover */
	/* Nanoseconds for one repeat; NAN if unknown. `cpu` is by the kernel's accounts. */
	double elapsed, cpu;
	/* The part of the machine that other work used meanwhile; 0 if unknown. */
	double load;
	double crowding;  /* the same, as a part of what the command left free */
	struct gap *gaps; /* for each of its events */
	uint32_t *events; /* for each of its events, the new profile's; or TALLY_NONE */
};

struct comparison {
	enum basis basis;
	bool basis_was_asked;
	bool is_of_part; /* something narrower than whole commands was selected */
	struct comparison_side sides[SIDE_COUNT];
	uint32_t leading_event; /* the first of the new profile's that the old one has too */
	double *wholes;         /* the cells of all samples, for each event of the new profile */
	struct matching *matching;
	/* Why the sides did not measure the same work, so that no gate may pass them; or NULL. */
	const char *obstacle;
	/* What is missing from a side, so that a gate may fail it but not pass it; or NULL. */
	const char *blind_spot;
	/* The same for locks, which lack what whole recordings lack but not their lost samples. */
	const char *lock_blind_spot;
};

/* The profiles must outlive it. Fails if they cannot be compared, and warns of lesser trouble. */
struct comparison *comparison_new(struct profile *before, struct profile *after, enum basis basis,
				  struct error *err);
void comparison_free(struct comparison *comparison);
DEFINE_AUTO(comparison, comparison_free)

/*
 * The same comparison, as if a term had selected the part whose cells `wholes` holds, for each
 * event. It shares all that the original owns, and must not be freed.
 */
struct comparison comparison_of_part(const struct comparison *comparison, double *wholes);

/* A number among the run's properties; NAN if it has none. */
double comparison_run_figure(const struct run *run, const char *key);

static inline enum side_index comparison_side_of(const struct comparison *comparison,
						 const struct profile *profile)
{
	return profile == comparison->sides[NEW_SIDE].profile ? NEW_SIDE : OLD_SIDE;
}

size_t comparison_width(const struct comparison *comparison);
/* The events that a sample stands for, allowing for the time in which a counter was not running. */
double comparison_amount(const struct profile *profile, const struct profile_sample *sample);
void comparison_count(const struct comparison *comparison, const struct profile *profile,
		      const struct profile_sample *sample, double *cells);
/* For what is not a sample: an amount that one of the profile's tasks ran up. */
void comparison_add(const struct comparison *comparison, const struct profile *profile,
		    uint32_t task, double samples, double amount, double *cells);

/* `event` is the new profile's. */
struct change comparison_judge(const struct comparison *comparison, uint32_t event,
			       const double *cells);
struct change comparison_judge_total(const struct comparison *comparison, uint32_t event);
/* VERDICT_NONE unless whole commands, and no part of them, are compared by their totals. */
struct change comparison_judge_elapsed(const struct comparison *comparison);
/* How far other work on the machine may have moved CPU times; see struct evidence. */
double comparison_drift(const struct comparison *comparison);
/* For cells filled by comparison_add, which have a whole of their own. */
struct evidence comparison_evidence(const struct comparison *comparison, const double *cells,
				    const double *whole);

/* Turns a sum over all of the side's runs into a value on the basis. */
double comparison_weight(const struct comparison *comparison, enum side_index side);

/* Whether the event's amounts are nanoseconds. */
bool comparison_is_time(const struct comparison *comparison, uint32_t event);
