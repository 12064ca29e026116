/*
 * A thread that takes snapshots of blocked threads: at once of those that it is asked about, and at
 * random moments of those that it watches. The latter takes a bounded share of one CPU.
 */
#pragma once

#include <pthread.h>

#include "daemon/sources/source.h"
#include "daemon/sources/waits/snapshot.h"

typedef VECTOR(struct snapshot) snapshot_list;

struct polled_thread {
	uint32_t key, pid;
	bool only_if_still;
	uint64_t seen, taken; /* its activity at the last look, and at the last snapshot */
};

struct poller {
	struct source_host *host; /* is woken when many snapshots are waiting */
	bool privileged;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t wake_up;
	bool ending;
	VECTOR(struct polled_thread) asked;
	struct table watched;
	uint32_t next; /* of the watched */
	snapshot_list taken;
	size_t taken_bytes;
};

bool poller_start(struct poller *poller, struct source_host *host, bool privileged,
		  struct error *err);
/* Accepts all zeroes. */
void poller_free(struct poller *poller);

void poller_ask(struct poller *poller, uint32_t pid, uint32_t tid);
/*
 * With `only_if_still`, a snapshot is taken only once the thread has not run between two looks.
 * That costs far less, but misses waits of a few milliseconds.
 */
void poller_watch(struct poller *poller, uint32_t pid, uint32_t tid, bool only_if_still);
void poller_forget(struct poller *poller, uint32_t tid);
/* Appends the snapshots so far, oldest first. */
void poller_take(struct poller *poller, snapshot_list *snapshots);
