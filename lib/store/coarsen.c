/*
 * Neighbouring slices of a run merge when they start within one step of the wall clock and the
 * newest of them is old enough for that step. Each step divides the next, so merged slices nest.
 *
 * A slice's age is the time that was recorded after it, and not a reading of the clock. A clock
 * that jumps a year ahead, or a daemon that rests for a month, therefore costs no detail.
 */
#include "lib/store/coarsen.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/store/reader.h"
#include "lib/store/totals.h"

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

enum {
	MOST_MERGED_ENTRIES = 1 << 18, /* bounds memory */
	WORK_PER_CALL = 1 << 20,       /* in entries; bounds time */
	WORK_PER_SLICE = 1 << 10,
	REMEMBERED_PROCESSES = 256,
};

static const struct tier {
	int64_t age, step;
	bool forgets;
} tiers[] = {
	{ 30 * DAY, DAY, true },
	{ 7 * DAY, HOUR, true },
	{ DAY, 10 * MINUTE, true },
	{ HOUR, MINUTE, false },
	{ 10 * MINUTE, 10 * SECOND, false },
};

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

/* The processes that are dead and not among the busiest. */
static void choose_forgotten(const struct tally *tally, struct table *forgotten)
{
	AUTO(table_free) struct table processes = TABLE_OF(struct process);

	TABLE_EACH(const struct tally_task, task, &tally->tasks)
		table_intern(&processes, &task->tgid, NULL);
	if (processes.count <= REMEMBERED_PROCESSES)
		return;
	TABLE_EACH(const struct tally_count, count, &tally->counts) {
		struct process *process =
			table_upsert(&processes, &tally_task(tally, count->key.task)->tgid, NULL);

		process->samples += count->samples;
	}
	struct process *ranked = processes.entries;

	qsort(ranked, processes.count, sizeof *ranked, compare_busiest_first);
	for (uint32_t i = REMEMBERED_PROCESSES; i < processes.count; i++)
		if (is_dead(ranked[i].key))
			table_intern(forgotten, &ranked[i].key, NULL);
}

/* Leaves `table` empty and returns what it held. */
static struct table take_table(struct table *table)
{
	const struct table taken = *table;

	*table = (struct table){ .entry_size = taken.entry_size, .key_size = taken.key_size };
	return taken;
}

static void forget_processes(struct tally *tally)
{
	AUTO(table_free) struct table forgotten = TABLE_SET_OF(uint32_t);

	choose_forgotten(tally, &forgotten);
	if (!forgotten.count)
		return;
	AUTO(table_free) struct table tasks = take_table(&tally->tasks);
	AUTO(table_free) struct table counts = take_table(&tally->counts);
	AUTO(table_free) struct table locks = take_table(&tally->locks);
	AUTO(table_free) struct table paths = take_table(&tally->paths);
	AUTO_FREE uint32_t *renumbered = xcalloc(tasks.count, sizeof *renumbered);

	for (uint32_t i = 0; i < tasks.count; i++) {
		struct tally_task *task = table_at(&tasks, i);

		if (table_find(&forgotten, &task->tgid))
			task->tgid = task->tid = TALLY_NONE;
		renumbered[i] = tally_add_task(tally, *task);
	}
	TABLE_EACH(struct tally_count, count, &counts) {
		count->key.task = renumbered[count->key.task];
		tally_add_count(tally, count->key, count->samples, count->period);
	}
	TABLE_EACH(struct tally_lock, lock, &locks) {
		lock->key.task = renumbered[lock->key.task];
		tally_add_lock(tally, lock->key, &lock->figures);
	}
	TABLE_EACH(struct tally_path, path, &paths) {
		path->key.task = renumbered[path->key.task];
		tally_add_path(tally, path->key, &path->figures);
	}
}

struct merger {
	struct database *db;
	struct codec *codec;
	int64_t work;
	bool settled;
};

/* Merges the first two slices and as many more as fit, and returns how many. */
static size_t merge(struct merger *merger, const struct slice_row *slices, size_t count,
		    bool forgets)
{
	AUTO(tally_free) struct tally tally;
	struct slice_row merged = *slices;
	size_t taken = 0;

	slice_tally_init(&tally, merger->db, slices->run);
	AUTO(slice_loader_free)
	struct slice_loader loader =
		slice_loader_start(merger->db, merger->codec, &tally,
				   READ_COUNTS | READ_STACKS | READ_LOCKS | READ_PATHS);

	merged.recorded = 0;
	merged.settled = true;
	for (; taken < count; taken++) {
		const struct slice_row *slice = &slices[taken];

		if (taken >= 2 && (merger->work >= 2 * (int64_t)WORK_PER_CALL ||
				   slice_entries(&tally) + slice->entries > MOST_MERGED_ENTRIES))
			break;
		if (!slice->settled && !merger->settled) {
			totals_settle(merger->db, merger->codec);
			merger->settled = true;
		}
		slice_loader_add(&loader, slice->id, 0);
		slice_rows_delete(merger->db, slice->id);
		merged.last = slice->last;
		merged.start = MIN(merged.start, slice->start);
		merged.end = MAX(merged.end, slice->end);
		merged.recorded = session_clamp_time(merged.recorded + slice->recorded);
		merger->work += slice->entries + WORK_PER_SLICE;
	}
	if (forgets)
		forget_processes(&tally);
	slice_rows_put(merger->db, merger->codec, &merged, &tally);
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
		      size_t count, int64_t haste)
{
	if (count < 2 || slices[0].entries + slices[1].entries > MOST_MERGED_ENTRIES)
		return 1;
	for (const struct tier *tier = tiers; tier < tiers + COUNT_OF(tiers); tier++) {
		if (ages[1] < tier->age / haste)
			continue;
		const size_t size = count_in_step(slices, count, tier->step);

		if (size > 1 && ages[size - 1] >= tier->age / haste)
			return merge(merger, slices, size, tier->forgets);
	}
	return 1;
}

bool coarsen(struct database *db, struct codec *codec, int64_t haste)
{
	struct merger merger = { .db = db, .codec = codec };
	AUTO_VECTOR slice_row_list slices = { 0 };

	slice_rows_list(db, &slices);
	AUTO_FREE int64_t *ages = xcalloc(slices.count, sizeof *ages);

	for (size_t i = slices.count; i > 1; i--)
		ages[i - 2] = session_clamp_time(ages[i - 1] + slices.items[i - 1].recorded);
	for (size_t i = 0; i < slices.count && merger.work < WORK_PER_CALL && !db->failed;)
		i += advance(&merger, slices.items + i, ages + i, slices.count - i, haste);
	return merger.work && !db->failed;
}
