/*
 * A thread that only empties the rings when one reaches its watermark, so that they never wait for
 * unwinding or the store. At low rates it sleeps, because the worker empties them first.
 *
 * Its backlog is bounded. Past half the bound it keeps samples without their stack copies; past
 * the bound it leaves records to the rings, where the kernel counts what it loses.
 */
#pragma once

#include <pthread.h>

#include "daemon/records/order.h"
#include "daemon/sources/perf/sampler.h"

enum {
	URGENT_NICENESS = -10
};

typedef VECTOR(struct buffer) block_list;

struct drain {
	struct sampler *sampler;
	struct source_host *host; /* is woken when many records have gathered */
	pthread_t thread;
	int wake_fd;

	pthread_mutex_t lock; /* guards the rest, and changes to the sampler's CPUs */
	block_list blocks;
	size_t block_bytes, ordered_bytes;
	int64_t drained_at; /* every record from well before this time has been taken */
	bool ending, has_thread;
};

bool drain_start(struct drain *drain, struct sampler *sampler, struct source_host *host,
		 struct error *err);
void drain_free(struct drain *drain);

/* Empties the rings on the caller's thread. */
void drain_now(struct drain *drain);
/* Moves the records to the queue, raises `latest` to the newest, and returns `drained_at`. */
int64_t drain_take(struct drain *drain, struct order *order, int64_t *latest);
/* Tells how much the queue still holds. */
void drain_note_queue(struct drain *drain, const struct order *order);
bool drain_follow_cpus(struct drain *drain, struct error *err);
