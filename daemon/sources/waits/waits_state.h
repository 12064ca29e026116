/* Inside the source of waits: what waits.c and streams.c share. */
#pragma once

#include "daemon/collector/observer.h"
#include "daemon/sources/waits/account.h"
#include "daemon/sources/waits/causes.h"
#include "daemon/sources/waits/poller.h"
#include "daemon/sources/waits/replay.h"
#include "daemon/sources/waits/scheduler.h"
#include "lib/base/clock.h"

/* The poller stops watching a thread that has not needed it for this long. */
#define POLL_LIFE (2 * SECOND)
/* If the kernel passes over a wait this long, the poller looks harder for the next ones. */
#define NOTABLE_WAIT (2 * MILLISECOND)
/* A thread that seems to wait longer than this for a CPU is looked at. */
#define LONGEST_PREEMPTION (500 * MILLISECOND)
/* The perf source hands over a record within this time of being asked to read. */
#define RECORD_DELAY (100 * MILLISECOND)
/* At the end of a slice, the records of this last stretch may not have been read. */
#define RECENT (20 * MILLISECOND)

enum {
	/* Without privilege, this many are watched for good, so that no first wait is missed. */
	FEW_THREADS = 16,
	/* Among this many, a thread that has long been blocked is counted only in some slices. */
	MANY_THREADS = 1000,
	SLICES_PER_LONG_WAIT = 8,
};

/* A picked wait comes in two halves, in either order, just after its switch. */
struct departure {
	uint32_t key; /* the CPU */
	struct picked_wait kernel;
	uint32_t tid;
	int64_t sampled_at;
	struct kept_stack *user;
	struct blocking_call call;
};

struct waits {
	struct source source;
	struct observer observer;
	struct source_host *host;
	struct collector *collector;
	struct scheduler *scheduler; /* NULL without privilege */
	struct error refusal;        /* of the scheduler */
	struct poller poller;
	struct bookkeeping books;
	struct kernel_functions kernel_functions;
	struct table accounts, departures;
	uint32_t harvests;
	uint32_t polled; /* how many of them the poller watches */
	bool active, missed_records;
	int64_t read_at, cut_at, stopped_at;

	/* The other two streams, which are complete up to `taken_at`. */
	int64_t taken_at;
	snapshot_list snapshots;
	struct buffer reports;
	size_t next_snapshot, next_report;

	/* While a stack is being replayed: the thread whose wait it is about. */
	struct account *replayed;
	const struct snapshot *snapshot;
};

/* These are in streams.c. */

/* Unless `eagerly`, only for waits that last from one of its looks to the next. */
void waits_need_poller(struct waits *waits, struct account *account, int64_t time, bool eagerly);
void waits_spare_poller(struct waits *waits, struct account *account);
void waits_close_account(struct waits *waits, struct account *account, int64_t time);
/* Makes the accounts those of the threads that exist. */
void waits_take_census(struct waits *waits, int64_t time);
void waits_take_streams(struct waits *waits);
/* Uses the snapshots and BPF's reports up to the given time. */
void waits_advance(struct waits *waits, int64_t time);
void waits_see_record(struct observer *observer, const struct record *record);
struct cursor waits_find_chain(struct observer *observer, const struct record *record);
bool waits_take_sample(struct observer *observer, const struct record *record,
		       const struct tally_count_key *key);
int64_t waits_next_report_time(const struct waits *waits);
