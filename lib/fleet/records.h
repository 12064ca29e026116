/* Runs, batches and entries as rows of the fleet's tables, in both directions. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/fleet/batches.h"
#include "lib/fleet/tables.h"

#define PULLED_COLLECTOR "pcfleet"

/* A label is written KEY=VALUE, and kept among the run's properties. */
void label_add(struct run *run, const char *label);
bool label_is_on(const struct run *run, const char *label);

/* A row of `runs`, all but its version. */
void runs_encode(struct buffer *out, const struct run *run);
/* Appends every run on the server to the tally's. */
bool runs_fetch(struct server *server, struct tally *tally, struct error *err);
bool runs_decode(struct cursor reply, struct tally *tally, struct error *err);

/* Runs that a query is about. Replies name a run by its UUID. */
struct run_set {
	struct buffer rows; /* to attach, as RUN_SET_ATTACHMENT */
	struct table numbers;
};

#define RUN_SET_ATTACHMENT(set)                                                                    \
	{                                                                                          \
		"wanted_runs", "run String", &(set)->rows                                          \
	}

struct run_set run_set_empty(void);
void run_set_add(struct run_set *set, const struct run *run, uint32_t number);
/* Reads a UUID and returns the run's number. One that is not in the set fails the cursor. */
uint32_t run_set_read(const struct run_set *set, struct cursor *in);
void run_set_free(struct run_set *set);

/* Appends the valid batches of those runs that meet an SQL condition. */
bool batches_fetch(struct server *server, const struct run_set *runs, const char *condition,
		   batch_list *batches, struct error *err);

/*
 * An image's id on the server, which is the same on every host that has the same code. If the image
 * has no identity, its code is known to be the same only within one host, so `host` goes into the
 * id.
 */
uint64_t image_id(const struct tally_image *image, const char *host);

/* Turns the tally, which holds the batch's slices, into rows, and sends them as they pile up. */
bool entries_send(struct server *server, struct outbox *outbox, const struct tally *tally,
		  const struct session_slice *range, const char *host, struct error *err);

/* A sum over the entries that adding them up preserves, to tell whether any are missing. */
uint64_t entries_checksum(const struct tally *tally);

/* The entries of one run in one step of time. */
struct interval {
	struct interval_key {
		uint32_t run, step;
	} key;
	struct tally tally; /* each image's path is, for now, its id in hexadecimal */
	uint64_t checksum;  /* what its batches promise */
	bool timed;         /* all of its batches are */
	int64_t run_start;
};

struct entries_request {
	struct run_set runs;
	struct buffer batch_ids;
	uint32_t step_seconds;
	bool with_times;
	int64_t earliest, latest; /* of the batches' starts */
	struct table intervals;
};

/* Has the server add up the batches' entries by interval. */
bool entries_fetch(struct server *server, struct entries_request *request, struct error *err);
/* Adds one reply to the request's intervals. */
bool entries_decode(enum fleet_table table, struct cursor reply, struct entries_request *request,
		    struct error *err);

/* As a DateTime. */
uint32_t fleet_seconds(int64_t time);
