/*
 * A thread that only empties the rings, so that they never wait for unwinding or the store.
 *
 * Its backlog is bounded. Past half the bound it keeps samples without their stack copies; past
 * the bound it leaves records to the rings, where the kernel counts what it loses.
 */
#pragma once

#include <pthread.h>

#include "daemon/records/order.h"
#include "daemon/sources/perf/sampler.h"

typedef VECTOR(struct buffer) block_list;

struct drain {
	struct sampler *sampler;
	pthread_t thread;
	int wake_fd;

	pthread_mutex_t lock; /* guards the rest, and changes to the sampler's CPUs */
	pthread_cond_t changed;
	block_list blocks;
	size_t block_bytes, ordered_bytes;
	int64_t drained_at; /* every record from well before this time has been taken */
	bool news;          /* drain_wait has something to return for */
	bool active, ending, has_thread;
};

bool drain_start(struct drain *drain, struct sampler *sampler, struct error *err);
/* Ends the thread, and makes drain_wait return false. */
void drain_stop(struct drain *drain);
void drain_free(struct drain *drain);
/* An inactive drain sleeps until it is made active again. */
void drain_set_active(struct drain *drain, bool active);

/* Empties the rings on the caller's thread. */
void drain_now(struct drain *drain);
/* Waits for records or, while active, for the monotonic deadline. */
bool drain_wait(struct drain *drain, int64_t deadline);
/* Moves the records to the queue, raises `latest` to the newest, and returns `drained_at`. */
int64_t drain_take(struct drain *drain, struct order *order, int64_t *latest);
/* Tells how much the queue still holds. */
void drain_note_queue(struct drain *drain, const struct order *order);
bool drain_follow_cpus(struct drain *drain, struct error *err);
