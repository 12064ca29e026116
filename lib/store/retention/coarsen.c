/*
 * Neighbouring slices of a run merge when they start within one step of the wall clock and the
 * newest of them is old enough for that step. Each step divides the next, so merged slices nest.
 *
 * A slice's age is the time that was recorded after it, and not a reading of the clock. A clock
 * that jumps a year ahead, or a daemon that rests for a month, therefore costs no detail.
 *
 * Merging changes no total, but it gives up detail: the milliseconds at once, and the ids of all
 * but the busiest threads and, later, processes. Their samples stay under their names.
 */
#include "lib/store/retention/coarsen.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/store/reader.h"
#include "lib/store/rows/totals.h"

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

enum {
	MOST_MERGED_ENTRIES = 1 << 18, /* bounds memory */
	MOST_MERGED_DETAILS = 1 << 21, /* bounds memory too */
	MOST_DETAILS_BY_CPU =
		1 << 19, /* beyond this, CPUs are added up unless the run separates them */
	MOST_MERGED_SLICES = 1 << 10, /* bounds time */
	WORK_PER_SLICE = 1 << 10,
	REMEMBERED_PROCESSES = 256,
};

static const struct tier {
	int64_t age, step;
	uint32_t threads; /* how many of the busiest threads keep their ids */
	bool forgets;     /* whether all but the busiest ended processes lose their ids */
} tiers[] = {
	{ 30 * DAY, DAY, 256, true },
	{ 7 * DAY, HOUR, 256, true },
	{ DAY, 10 * MINUTE, 256, true },
	{ HOUR, MINUTE, 256, false },
	{ 10 * MINUTE, 10 * SECOND, 1024, false },
};

/* Or a thread. */
struct process {
	uint32_t key; /* its id */
	uint64_t samples;
};

static int compare_busiest_first(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->key, b->key);
}

static bool is_dead(uint32_t process)
{
	return process > 0 && process <= INT32_MAX && kill((pid_t)process, 0) && errno == ESRCH;
}

struct merger {
	struct database *db;
	struct codec *codec;   /* packs the merged slice */
	struct codec unpacker; /* reads the old slices while that is being done */
	int64_t work;
	bool totals_updated;
};

/* The sum of some slices of one run, whose counts are in memory a share at a time. */
struct sum {
	struct count_supply supply;
	const struct slice_row *slices;
	size_t count;
	struct tally tally;
	struct slice_loader loader;
};

static void sum_load(struct sum *sum)
{
	for (size_t i = 0; i < sum->count; i++)
		slice_loader_add(&sum->loader, &sum->slices[i], 0);
}

static bool sum_refill(struct count_supply *supply)
{
	struct sum *sum = (struct sum *)supply;

	if (++sum->loader.filter.share >= sum->loader.filter.shares || sum->loader.db->failed)
		return false;
	table_clear(&sum->tally.counts);
	sum_load(sum);
	return !sum->loader.db->failed;
}

/* Loads the first share. */
static void sum_begin(struct sum *sum, struct merger *merger, const struct slice_row *slices,
		      size_t count, struct slice_filter filter)
{
	*sum = (struct sum){ .supply.refill = sum_refill, .slices = slices, .count = count };
	slice_tally_init(&sum->tally, merger->db, slices->run);
	sum->loader = slice_loader_start(merger->db, &merger->unpacker, &sum->tally, 0);
	sum->loader.filter = filter;
	sum_load(sum);
}

static void sum_free(struct sum *sum)
{
	slice_loader_free(&sum->loader);
	tally_free(&sum->tally);
}

/* The processes that are dead and not among the busiest. */
static void choose_forgotten(struct merger *merger, const struct slice_row *slices, size_t count,
			     uint32_t shares, struct table *forgotten)
{
	AUTO(table_free) struct table processes = TABLE_OF(struct process);
	AUTO(sum_free) struct sum sum;

	sum_begin(&sum, merger, slices, count,
		  (struct slice_filter){ .parts = READ_COUNTS | READ_FOLDED, .shares = shares });
	TABLE_EACH(const struct tally_task, task, &sum.tally.tasks)
		table_intern(&processes, &task->tgid, NULL);
	if (processes.count <= REMEMBERED_PROCESSES)
		return;
	do {
		TABLE_EACH(const struct tally_count, entry, &sum.tally.counts) {
			const struct tally_task *task = tally_task(&sum.tally, entry->key.task);

			((struct process *)table_upsert(&processes, &task->tgid, NULL))->samples +=
				entry->samples;
		}
	} while (sum_refill(&sum.supply));
	struct process *ranked = processes.entries;

	qsort(ranked, processes.count, sizeof *ranked, compare_busiest_first);
	for (uint32_t i = REMEMBERED_PROCESSES; i < processes.count; i++)
		if (is_dead(ranked[i].key))
			table_intern(forgotten, &ranked[i].key, NULL);
}

/* Fills `kept` with the busiest threads' ids, and returns whether there are others. */
static bool choose_kept_threads(struct database *db, const struct slice_row *slices, size_t count,
				uint32_t most, struct table *kept)
{
	AUTO(table_free) struct table threads = TABLE_OF(struct process);

	for (size_t i = 0; i < count; i++) {
		AUTO_VECTOR thread_sample_list listed = { 0 };

		task_rows_list_threads(db, slices[i].id, &listed);
		VECTOR_EACH(thread, &listed) {
			struct process *sum = table_upsert(&threads, &thread->tid, NULL);

			sum->samples += thread->samples;
		}
	}
	if (threads.count <= most)
		return false;
	struct process *ranked = threads.entries;

	qsort(ranked, threads.count, sizeof *ranked, compare_busiest_first);
	for (uint32_t i = 0; i < most; i++)
		table_intern(kept, &ranked[i].key, NULL);
	return true;
}

static bool fit_together(const struct slice_row *a, const struct slice_row *b)
{
	return a->entries + b->entries <= MOST_MERGED_ENTRIES &&
	       a->details + b->details <= MOST_MERGED_DETAILS;
}

/* Makes `merged` cover as many of the slices as fit, and returns how many. */
static size_t choose_merged(const struct slice_row *slices, size_t count, struct slice_row *merged)
{
	size_t taken = 1;

	*merged = *slices;
	for (; taken < MIN(count, MOST_MERGED_SLICES); taken++) {
		const struct slice_row *slice = &slices[taken];

		if (!fit_together(merged, slice))
			break;
		merged->last = slice->last;
		merged->start = MIN(merged->start, slice->start);
		merged->end = MAX(merged->end, slice->end);
		merged->recorded = session_clamp_time(merged->recorded + slice->recorded);
		merged->entries += slice->entries;
		merged->details += slice->details;
		for (size_t i = 0; i < RUN_SUMS; i++)
			merged->sums[i] = session_clamp_time(merged->sums[i] + slice->sums[i]);
		merged->in_totals &= slice->in_totals;
	}
	return taken;
}

/*
 * Records that damaged data was left out of a merge. The merged slice has a good checksum, so
 * without a notice nothing would show the loss.
 */
static void note_damage(struct database *db, const struct slice_row *merged,
			const struct damage *damage)
{
	if (!damage->slices && !damage->undivided)
		return;
	AUTO_FREE char *topic = xasprintf("damage %" PRId64 " %" PRId64 " %" PRId64, merged->run,
					  merged->first, merged->last);
	AUTO_FREE char *text = damage_describe(damage, "the session");

	notice_put(db, topic, text);
}

/* Merges the first two slices and as many more as fit, and returns how many. */
static size_t merge(struct merger *merger, const struct slice_row *slices, size_t count,
		    const struct tier *tier)
{
	AUTO(table_free) struct table threads = TABLE_SET_OF(uint32_t);
	AUTO(table_free) struct table forgotten = TABLE_SET_OF(uint32_t);
	struct slice_row merged;
	const size_t taken = choose_merged(slices, count, &merged);
	const struct slice_filter filter = {
		.parts = READ_COUNTS | READ_STACKS | READ_LOCKS | READ_PATHS |
			 (merged.details > MOST_DETAILS_BY_CPU ? READ_WHOLE_TASKS & ~READ_CPUS
							       : READ_WHOLE_TASKS),
		.shares = slice_shares(MAX(merged.entries, merged.details)),
		.kept_threads =
			choose_kept_threads(merger->db, slices, taken, tier->threads, &threads)
				? &threads
				: NULL,
		.forgotten = &forgotten,
	};

	if (!merged.in_totals && !merger->totals_updated) {
		totals_update(merger->db, merger->codec);
		merger->totals_updated = true;
	}
	merged.in_totals = true;
	if (tier->forgets)
		choose_forgotten(merger, slices, taken, filter.shares, &forgotten);
	AUTO(sum_free) struct sum sum;

	sum_begin(&sum, merger, slices, taken, filter);
	slice_rows_put(merger->db, merger->codec, &merged, sum.tally.runs.items, &sum.tally,
		       &sum.supply);
	note_damage(merger->db, &merged, &sum.loader.damage);
	for (size_t i = 1; i < taken; i++)
		slice_rows_delete(merger->db, slices[i].id);
	merger->work += MAX(merged.entries, merged.details) + (int64_t)taken * WORK_PER_SLICE;
	return taken;
}

/* How many slices, from the first on, follow each other within one step. */
static size_t count_in_step(const struct slice_row *slices, size_t count, int64_t step)
{
	size_t size = 1;

	while (size < count && slices[size].run == slices->run &&
	       slices[size].first == slices[size - 1].last + 1 &&
	       slices[size].start / step == slices->start / step)
		size++;
	return size;
}

/* Merges at the first slice if that is due, and returns how many slices it has dealt with. */
static size_t advance(struct merger *merger, const struct slice_row *slices, const int64_t *ages,
		      size_t count, int64_t speedup)
{
	if (count < 2 || !fit_together(&slices[0], &slices[1]))
		return 1;
	for (const struct tier *tier = tiers; tier < tiers + COUNT_OF(tiers); tier++) {
		if (ages[1] < tier->age / speedup)
			continue;
		const size_t size = count_in_step(slices, count, tier->step);

		if (size > 1 && ages[size - 1] >= tier->age / speedup)
			return merge(merger, slices, size, tier);
	}
	return 1;
}

int64_t coarsen(struct database *db, struct codec *codec, int64_t speedup)
{
	struct merger merger = { .db = db, .codec = codec };
	AUTO_VECTOR slice_row_list slices = { 0 };

	slice_rows_list(db, &slices);
	AUTO_FREE int64_t *ages = xcalloc(slices.count, sizeof *ages);

	for (size_t i = slices.count; i > 1; i--)
		ages[i - 2] = session_clamp_time(ages[i - 1] + slices.items[i - 1].recorded);
	for (size_t i = 0; i < slices.count && merger.work < COARSEN_WORK && !db->failed;)
		i += advance(&merger, slices.items + i, ages + i, slices.count - i, speedup);
	codec_free(&merger.unpacker);
	return db->failed ? 0 : merger.work;
}
