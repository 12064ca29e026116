/*
 * Packs a tally into the columns of a slice, which slice.h describes.
 *
 * Images, tasks and frames get new numbers as they are first used, so that only those in use are
 * stored. Counts that differ only in their details are added up, and are sorted so that
 * neighbouring values are alike and compress well. slice_unpack.c is the reverse.
 */
#include "lib/base/memory.h"
#include "lib/base/sort.h"
#include "lib/store/limits.h"
#include "lib/store/packing/count_order.h"
#include "lib/store/packing/details.h"

/* Only what the slice's entries use is stored, under new numbers. */
struct packer {
	const struct tally *tally;
	struct buffer *columns;
	const struct run *run;
	struct packed_slice *packed;
	struct details_packer details;
	bool has_details;   /* the sums leave something out */
	struct table tasks; /* as the sums know them */
	/* By the tally's number: the stored number plus one, or 0 while unused. */
	uint32_t *image_numbers, *frame_numbers;
	uint32_t frame_count;
	uint32_t previous_tgid;
	size_t flat_counts; /* those that came before the first with a caller */
	const char *fault;
};

struct site {
	struct site_key {
		uint64_t image, offset;
	} key;
	uint64_t number;
};

static void put(struct packer *packer, enum slice_column column, uint64_t value)
{
	buffer_add_varint(&packer->columns[column], value);
}

static void put_text(struct packer *packer, enum slice_column column, const char *text)
{
	buffer_add(&packer->columns[column], text, strlen(text) + 1);
}

static bool require(struct packer *packer, bool condition, const char *fault)
{
	if (!condition)
		packer->fault = fault;
	return condition;
}

static uint32_t image_number(struct packer *packer, uint32_t image)
{
	if (!require(packer, image < packer->tally->images.count, "a place has no image"))
		return 0;
	if (!packer->image_numbers[image]) {
		VECTOR_PUSH(&packer->packed->images, image);
		packer->image_numbers[image] = (uint32_t)packer->packed->images.count;
	}
	return packer->image_numbers[image] - 1;
}

/*
 * The stored number of a task. The stored task keeps its thread only if the run separates threads,
 * and its CPU only if the run separates CPUs or `with_cpu` is set. The rest goes to the details.
 */
static uint32_t task_number(struct packer *packer, uint32_t number, bool with_cpu)
{
	if (!require(packer, number < packer->tally->tasks.count, "an entry has no task"))
		return 0;
	const struct tally_task *whole = tally_task(packer->tally, number);
	const uint32_t separate = packer->run->separate;
	const struct tally_task task = {
		.run = whole->run,
		.executable = whole->executable,
		.tgid = whole->tgid,
		.tid = separate & SEPARATE_THREAD ? whole->tid : TALLY_NONE,
		.cpu = separate & SEPARATE_CPU || with_cpu ? whole->cpu : TALLY_NONE,
	};
	bool added;
	const uint32_t stored = table_intern(&packer->tasks, &task, &added);

	require(packer, whole->cpu == TALLY_NONE || whole->cpu < SESSION_MOST_CPUS,
		"a CPU's number is too high");
	packer->has_details |= memcmp(whole, &task, sizeof task) != 0;
	if (added) {
		put(packer, COLUMN_TASKS,
		    task.executable == TALLY_NONE ? 0 : image_number(packer, task.executable) + 1);
		/* All three wrap at 32 bits. */
		put(packer, COLUMN_TASKS, task.tgid - packer->previous_tgid);
		put(packer, COLUMN_TASKS, task.tid + 1U);
		put(packer, COLUMN_TASKS, task.cpu + 1U);
		packer->previous_tgid = task.tgid;
	}
	return stored;
}

static uint32_t event_number(struct packer *packer, uint32_t event)
{
	require(packer, event < packer->run->events.count, "an event is not in the stored run");
	return event;
}

static void mark_caller(struct packer *packer, uint32_t caller, uint32_t frames)
{
	if (tally_is_frame(caller) &&
	    require(packer, caller < frames, "a caller is not an earlier frame"))
		packer->frame_numbers[caller] = 1;
}

static void mark_frames(struct packer *packer, bool all)
{
	const struct tally *tally = packer->tally;

	TABLE_EACH(const struct tally_count, count, &tally->counts)
		mark_caller(packer, count->key.leaf.caller, tally->frames.count);
	TABLE_EACH(const struct tally_lock, lock, &tally->locks)
		mark_caller(packer, lock->key.site.caller, tally->frames.count);
	for (uint32_t i = tally->frames.count; i--;) {
		packer->frame_numbers[i] |= all;
		if (packer->frame_numbers[i])
			mark_caller(packer, tally_frame(tally, i)->caller, i);
	}
}

/* A caller is stored as its distance back from the newest frame, because that is most often 0. */
static uint64_t caller_code(const struct packer *packer, uint32_t caller)
{
	if (tally_is_frame(caller))
		return CALLER_FRAME +
		       (uint64_t)(packer->frame_count - packer->frame_numbers[caller]);
	return caller == TALLY_NONE ? CALLER_NONE : CALLER_TRUNCATED;
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return a->key.image != b->key.image ? COMPARE(a->key.image, b->key.image)
					    : COMPARE(a->key.offset, b->key.offset);
}

/* Writes the distinct places in order, and gives each its number. */
static void pack_sites(struct packer *packer, struct table *sites)
{
	AUTO_VECTOR VECTOR(struct site) sorted = { 0 };
	struct site_key previous = { 0 };

	TABLE_EACH(const struct site, site, sites)
		VECTOR_PUSH(&sorted, (struct site){ site->key, sorted.count });
	VECTOR_SORT(&sorted, compare_sites);
	VECTOR_EACH(site, &sorted) {
		if (site->key.image != previous.image)
			previous.offset = 0;
		put(packer, COLUMN_SITES, site->key.image - previous.image);
		put(packer, COLUMN_SITES, site->key.offset - previous.offset);
		previous = site->key;
		((struct site *)table_at(sites, (uint32_t)site->number))->number =
			(uint64_t)(site - sorted.items);
	}
}

static void pack_frames(struct packer *packer)
{
	const struct tally *tally = packer->tally;
	AUTO(table_free) struct table sites = TABLE_OF(struct site);
	AUTO_VECTOR number_list frame_sites = { 0 };
	AUTO_FREE uint16_t *depths = xcalloc(tally->frames.count, sizeof *depths);

	for (uint32_t i = 0; i < tally->frames.count; i++) {
		if (!packer->frame_numbers[i])
			continue;
		struct tally_frame frame = *tally_frame(tally, i);
		const struct site_key site = { image_number(packer, frame.image), frame.offset };

		if (tally_is_frame(frame.caller) && depths[frame.caller] == SESSION_MOST_DEPTH)
			frame.caller = TALLY_TRUNCATED;
		depths[i] = tally_is_frame(frame.caller) ? (uint16_t)(depths[frame.caller] + 1) : 1;
		put(packer, COLUMN_FRAME_CALLERS, caller_code(packer, frame.caller));
		VECTOR_PUSH(&frame_sites, table_intern(&sites, &site, NULL));
		packer->frame_numbers[i] = ++packer->frame_count;
	}
	pack_sites(packer, &sites);
	VECTOR_EACH(site, &frame_sites)
		put(packer, COLUMN_FRAME_SITES,
		    ((const struct site *)table_at(&sites, *site))->number);
}

static uint64_t rank_by_caller(const struct tally *tally, const struct tally_count_key *key)
{
	(void)tally;
	/* The subtraction wraps round, so that TALLY_TRUNCATED and TALLY_NONE become 0 and 1. */
	return key->leaf.caller - TALLY_TRUNCATED;
}

/* The period of every sample in the group plus one, or 0 if they differ. */
static uint64_t common_period(const struct tally_count *counts, size_t size)
{
	const uint64_t period = counts->samples ? counts->period / counts->samples : 0;

	for (size_t i = 0; i < size; i++)
		if (counts[i].period != counts[i].samples * period)
			return 0;
	return period + 1;
}

/*
 * Nothing is written until some count has a caller, so the column is empty in a slice without
 * stacks.
 */
static void put_count_caller(struct packer *packer, uint32_t caller)
{
	if (caller == TALLY_NONE && !packer->columns[COLUMN_CALLERS].size) {
		packer->flat_counts++;
		return;
	}
	for (; packer->flat_counts; packer->flat_counts--)
		put(packer, COLUMN_CALLERS, CALLER_NONE);
	put(packer, COLUMN_CALLERS, caller_code(packer, caller));
}

/* The counts' tasks are stored numbers already. */
static void pack_group(struct packer *packer, const struct tally_count *counts, size_t size)
{
	const struct tally_count_key *key = &counts->key;
	const uint64_t period = common_period(counts, size);
	uint64_t offset = 0;

	require(packer, key->mode <= MODE_KERNEL, "a count has no mode");
	put(packer, COLUMN_GROUPS, key->task);
	put(packer, COLUMN_GROUPS, event_number(packer, key->event));
	put(packer, COLUMN_GROUPS, key->mode);
	put(packer, COLUMN_GROUPS, image_number(packer, key->leaf.image));
	put(packer, COLUMN_GROUPS, period);
	put(packer, COLUMN_GROUPS, size);
	for (const struct tally_count *count = counts; count < counts + size; count++) {
		put(packer, COLUMN_OFFSETS, count->key.leaf.offset - offset);
		offset = count->key.leaf.offset;
		put(packer, COLUMN_SAMPLES, count->samples);
		if (!period)
			put(packer, COLUMN_PERIODS, count->period);
		put_count_caller(packer, count->key.leaf.caller);
	}
}

/*
 * For each of the tally's tasks that a count uses, its stored number. The caller frees the array.
 */
static uint32_t *number_tasks(struct packer *packer)
{
	const struct tally *tally = packer->tally;
	uint32_t *numbers = xcalloc(tally->tasks.count, sizeof *numbers);

	TABLE_EACH(const struct tally_count, count, &tally->counts)
		if (require(packer, count->key.task < tally->tasks.count, "an entry has no task"))
			numbers[count->key.task] = 1;
	for (uint32_t i = 0; i < tally->tasks.count; i++)
		if (numbers[i])
			numbers[i] = task_number(packer, i, false);
	return numbers;
}

typedef VECTOR(struct tally_count) count_list;

/* Adds up, in the stored order, the counts that differ only in their details. */
static void sum_counts(const struct tally *tally, const uint32_t *tasks, count_list *sums,
		       uint32_t *stored_as)
{
	static count_ranking *const rankings[] = { rank_by_caller, rank_by_offset, rank_by_image };
	const size_t count = tally->counts.count;
	AUTO_FREE struct ordered_count *sorted = order_counts(tally, rankings, COUNT_OF(rankings));

	for (size_t i = 0; i < count; i++) {
		const struct tally_count_key *key = &sorted[i].count->key;

		sorted[i].key =
			(uint64_t)tasks[key->task] << 32 | (uint64_t)key->event << 16 | key->mode;
	}
	sort_by_key(sorted, count, sizeof *sorted);
	for (size_t i = 0; i < count; i++) {
		struct tally_count_key key = sorted[i].count->key;

		key.task = tasks[key.task];
		if (!sums->count ||
		    memcmp(&sums->items[sums->count - 1].key, &key, sizeof key) != 0)
			VECTOR_PUSH(sums, (struct tally_count){ .key = key });
		sums->items[sums->count - 1].samples += sorted[i].count->samples;
		sums->items[sums->count - 1].period += sorted[i].count->period;
		stored_as[sorted[i].count - (const struct tally_count *)tally->counts.entries] =
			(uint32_t)sums->count - 1;
	}
}

static bool is_same_group(const struct tally_count_key *a, const struct tally_count_key *b)
{
	return a->task == b->task && a->event == b->event && a->mode == b->mode &&
	       a->leaf.image == b->leaf.image;
}

static void pack_counts(struct packer *packer)
{
	AUTO_FREE uint32_t *tasks = number_tasks(packer);
	AUTO_FREE uint32_t *stored_as = xcalloc(packer->tally->counts.count, sizeof *stored_as);
	AUTO_VECTOR count_list sums = { 0 };

	if (packer->fault)
		return;
	sum_counts(packer->tally, tasks, &sums, stored_as);
	AUTO_FREE struct remainder *remainders = xcalloc(sums.count, sizeof *remainders);

	for (size_t start = 0, end = 0; start < sums.count; start = end) {
		for (; end < sums.count &&
		       is_same_group(&sums.items[start].key, &sums.items[end].key);
		     end++)
			remainders[end] = (struct remainder){ sums.items[end].samples,
							      sums.items[end].period };
		pack_group(packer, sums.items + start, end - start);
	}
	details_pack_counts(&packer->details, stored_as, (uint32_t)packer->packed->counts,
			    remainders);
	task_totals_add(&packer->packed->task_totals, packer->tally);
	packer->packed->counts += (int64_t)sums.count;
}

void task_totals_add(struct table *totals, const struct tally *tally)
{
	TABLE_EACH(const struct tally_count, count, &tally->counts) {
		struct task_total *total = table_upsert(
			totals, &(struct task_total_key){ count->key.task, count->key.event },
			NULL);

		total->samples += count->samples;
		total->period += count->period;
	}
	TABLE_EACH(const struct tally_lock, lock, &tally->locks)
		table_intern(totals, &(struct task_total_key){ lock->key.task, TALLY_NONE }, NULL);
	TABLE_EACH(const struct tally_path, path, &tally->paths)
		table_intern(totals, &(struct task_total_key){ path->key.task, TALLY_NONE }, NULL);
}

static void pack_loss(struct packer *packer, const struct tally_loss *loss)
{
	put(packer, COLUMN_LOSSES, event_number(packer, loss->key.event));
	put(packer, COLUMN_LOSSES, loss->lost);
	put(packer, COLUMN_LOSSES, loss->throttles);
	put(packer, COLUMN_LOSSES, loss->enabled_ns);
	put(packer, COLUMN_LOSSES, loss->running_ns);
}

static void pack_lock(struct packer *packer, const struct tally_lock *lock)
{
	const uint64_t *const figures[] = { LOCK_FIGURE_FIELDS(&lock->figures) };

	require(packer, lock->key.type < LOCK_TYPE_COUNT, "a lock has no type");
	put(packer, COLUMN_LOCKS, task_number(packer, lock->key.task, false));
	if (!packer->fault)
		details_pack_owner(&packer->details, DETAIL_LOCK_OWNERS, lock->key.task);
	put(packer, COLUMN_LOCKS, lock->key.type);
	put(packer, COLUMN_LOCKS, lock->key.id);
	put_text(packer, COLUMN_LOCKS, lock->key.name);
	put(packer, COLUMN_LOCKS, image_number(packer, lock->key.site.image));
	put(packer, COLUMN_LOCKS, lock->key.site.offset);
	put(packer, COLUMN_LOCKS, caller_code(packer, lock->key.site.caller));
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		put(packer, COLUMN_LOCKS, *figures[i]);
}

static void pack_path(struct packer *packer, const struct tally_path *path)
{
	const uint64_t *const figures[] = { PATH_FIGURE_FIELDS(&path->figures) };
	size_t after = 0;

	put(packer, COLUMN_PATHS, task_number(packer, path->key.task, true));
	if (!packer->fault)
		details_pack_owner(&packer->details, DETAIL_PATH_OWNERS, path->key.task);
	put(packer, COLUMN_PATHS, path->key.source);
	put_text(packer, COLUMN_PATHS, path->key.name);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		put(packer, COLUMN_PATHS, *figures[i]);
	for (size_t bucket = 0; bucket < PATH_BUCKETS; bucket++) {
		if (!path->figures.histogram[bucket])
			continue;
		put(packer, COLUMN_PATHS, path->figures.histogram[bucket]);
		put(packer, COLUMN_PATHS, bucket - after);
		after = bucket + 1;
	}
	put(packer, COLUMN_PATHS, 0);
}

static void pack_entries(struct packer *packer, struct count_supply *more)
{
	pack_frames(packer);
	do
		pack_counts(packer);
	while (more && more->refill(more));
	TABLE_EACH(const struct tally_loss, loss, &packer->tally->losses)
		pack_loss(packer, loss);
	TABLE_EACH(const struct tally_lock, lock, &packer->tally->locks)
		pack_lock(packer, lock);
	TABLE_EACH(const struct tally_path, path, &packer->tally->paths)
		pack_path(packer, path);
}

void packed_slice_free(struct packed_slice *packed)
{
	VECTOR_FREE(&packed->images);
	buffer_free(&packed->data);
	buffer_free(&packed->details);
	table_free(&packed->task_totals);
}

static void finish(struct packer *packer, struct codec *codec)
{
	struct packed_slice *packed = packer->packed;
	const bool has_details = packer->has_details || packer->tally->timed;

	require(packer,
		columns_pack(codec, SLICE_COLUMNS, &packed->data) &&
			(!has_details ||
			 details_pack_end(&packer->details, codec, &packed->details)),
		"it is too large");
	packed->tasks = packer->tasks.count;
	packed->detail_entries = has_details ? packer->details.entries : 0;
	packed->earliest = packer->details.earliest;
	packed->latest = packer->details.latest;
}

bool slice_pack(struct codec *codec, const struct tally *tally, struct count_supply *more,
		const struct run *run, struct packed_slice *packed, struct error *err)
{
	AUTO_FREE uint32_t *image_numbers = xcalloc(tally->images.count, sizeof *image_numbers);
	AUTO_FREE uint32_t *frame_numbers = xcalloc(tally->frames.count, sizeof *frame_numbers);
	struct packer packer = {
		.tally = tally,
		.columns = columns_begin(codec),
		.run = run,
		.packed = packed,
		.tasks = TABLE_SET_OF(struct tally_task),
		.image_numbers = image_numbers,
		.frame_numbers = frame_numbers,
	};

	*packed = (struct packed_slice){ .task_totals = TABLE_OF(struct task_total) };
	details_packer_init(&packer.details, tally, run);
	mark_frames(&packer, more);
	if (!packer.fault)
		pack_entries(&packer, more);
	packer.fault = packer.fault ?: packer.details.fault;
	if (!packer.fault)
		finish(&packer, codec);
	details_packer_free(&packer.details);
	table_free(&packer.tasks);
	return !packer.fault || fail(err, "cannot store a slice: %s", packer.fault);
}
