/* The fleet's tables. docs/fleet.md describes them. */
#pragma once

#include "lib/fleet/server.h"

/*
 * A push fills the tables in this order. `batches` is last, so a row there proves that the batch's
 * other rows have all arrived.
 */
enum fleet_table {
	FLEET_IMAGES,
	FLEET_SYMBOLS,
	FLEET_RUNS,
	FLEET_COUNTS,
	FLEET_LOSSES,
	FLEET_LOCKS,
	FLEET_PATHS,
	FLEET_BATCHES,
	FLEET_TABLES
};

#define TASK_COLUMNS "app, tgid, tid, cpu"
#define THREAD_COLUMNS                                                                             \
	"state, process_birth, thread_birth, waker_tgid, waker_tid, thread, command, "             \
	"command_line, waker"
#define PLACE_COLUMNS "truncated, stack_offsets, stack_images, image, image_offset"

/*
 * Also upgrades tables that an earlier release made. `cluster` may be NULL. Both names are plain
 * identifiers.
 */
bool tables_create(struct server *server, const char *database, const char *cluster,
		   struct error *err);

/* Rows waiting to be sent, by table. All zeroes is empty. */
struct outbox {
	struct buffer rows[FLEET_TABLES];
};

/* Sends the tables in order and empties them. */
bool outbox_send(struct outbox *outbox, struct server *server, struct error *err);
/* The same, but only once enough has gathered. */
bool outbox_send_if_full(struct outbox *outbox, struct server *server, struct error *err);
void outbox_free(struct outbox *outbox);
