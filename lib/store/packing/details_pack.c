/* Packs a slice's details, which details.h describes. details_unpack.c is the reverse. */
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/sort.h"
#include "lib/store/limits.h"
#include "lib/store/packing/details.h"

struct entry {
	uint64_t key;         /* for sorting */
	int64_t tick, length; /* milliseconds */
	uint64_t samples, period;
	uint32_t task, stored; /* the tally's task, and the stored count */
};

typedef VECTOR(struct entry) entry_list;

static void put(struct details_packer *packer, enum detail_column column, uint64_t value)
{
	buffer_add_varint(&packer->columns[column], value);
}

static int64_t tick_of(const struct details_packer *packer, int64_t time)
{
	return MAX(session_clamp_time(time) - packer->phase, 0) / MILLISECOND;
}

void details_packer_init(struct details_packer *packer, const struct tally *tally,
			 const struct run *run)
{
	*packer = (struct details_packer){
		.tally = tally,
		.texts = TABLE_SET_OF(const char *),
		.threads = TABLE_SET_OF(struct tally_task),
		.phase = session_clamp_time(run->started) % MILLISECOND,
		.earliest = session_clamp_time(tally->start),
		.latest = session_clamp_time(tally->end),
	};
	packer->first_tick = tick_of(packer, tally->start);
	VECTOR_EACH(moment, &tally->moments)
		packer->first_tick = MIN(packer->first_tick, tick_of(packer, moment->time));
	put(packer, DETAIL_GROUPS, (uint64_t)packer->phase);
	put(packer, DETAIL_GROUPS, (uint64_t)packer->first_tick);
}

void details_packer_free(struct details_packer *packer)
{
	for (size_t i = 0; i < DETAIL_COLUMNS; i++)
		buffer_free(&packer->columns[i]);
	table_free(&packer->texts);
	table_free(&packer->threads);
}

/* 0 for none, 1 for the next new text, or else 2 plus the number of an earlier one. */
static uint64_t text_code(struct details_packer *packer, const char *text)
{
	bool added;

	if (!text)
		return 0;
	const uint64_t number = table_intern(&packer->texts, (const void *)&text, &added);

	if (added)
		buffer_add(&packer->columns[DETAIL_TEXTS], text, strlen(text) + 1);
	return added ? 1 : 2 + number;
}

static uint32_t thread_number(struct details_packer *packer, const struct tally_task *task)
{
	struct tally_task thread = *task;
	bool added;

	thread.run = thread.executable = thread.tgid = thread.cpu = thread.state = 0;
	const uint32_t number = table_intern(&packer->threads, &thread, &added);

	if (!added)
		return number;
	const struct tally_task *previous = number ? table_at(&packer->threads, number - 1) : NULL;
	const char *const texts[] = { thread.thread, thread.command, thread.command_line,
				      thread.waker };

	put(packer, DETAIL_THREADS, thread.tid - (previous ? previous->tid : 0));
	put(packer, DETAIL_THREADS, thread.process_birth);
	put(packer, DETAIL_THREADS, thread.thread_birth);
	put(packer, DETAIL_THREADS, thread.waker_tgid);
	put(packer, DETAIL_THREADS, thread.waker_tid);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		put(packer, DETAIL_THREADS, text_code(packer, texts[i]));
	return number;
}

void details_pack_owner(struct details_packer *packer, enum detail_column column, uint32_t number)
{
	const struct tally_task *task = tally_task(packer->tally, number);

	if (task->state >= TASK_STATES)
		packer->fault = "a task has no state";
	put(packer, column, thread_number(packer, task));
	put(packer, column, task->cpu + 1U);
	put(packer, column, task->state);
}

struct pass {
	bool timed;
	uint32_t first; /* the number of the first of `sums` */
	struct remainder *sums;
};

static void pack_group(struct details_packer *packer, const struct pass *pass,
		       const struct entry *entries, size_t size)
{
	uint32_t base = UINT32_MAX;
	int64_t tick = packer->first_tick;

	for (size_t i = 0; i < size; i++)
		base = MIN(base, entries[i].stored);
	details_pack_owner(packer, DETAIL_GROUPS, entries->task);
	put(packer, DETAIL_GROUPS, pass->timed);
	put(packer, DETAIL_GROUPS, pass->first + base);
	put(packer, DETAIL_GROUPS, size);
	for (const struct entry *entry = entries; entry < entries + size; entry++) {
		struct remainder *left = &pass->sums[entry->stored];

		buffer_add_byte(&packer->columns[DETAIL_COUNTS_LOW],
				(uint8_t)(entry->stored - base));
		put(packer, DETAIL_COUNTS_HIGH, (entry->stored - base) >> 8);
		put(packer, DETAIL_SAMPLES, entry->samples ^ guess_samples(left, pass->timed));
		put(packer, DETAIL_PERIODS, entry->period ^ guess_period(left, entry->samples));
		left->samples -= entry->samples;
		left->period -= entry->period;
		if (pass->timed) {
			put(packer, DETAIL_STEPS, (uint64_t)(entry->tick - tick));
			put(packer, DETAIL_LENGTHS, (uint64_t)entry->length);
			tick = entry->tick;
		} else {
			base = entry->stored;
		}
	}
}

/* The entries' keys give their order within a task. */
static void pack_entries(struct details_packer *packer, const struct pass *pass,
			 entry_list *entries)
{
	VECTOR_SORT_BY_KEY(entries);
	VECTOR_EACH(entry, entries)
		entry->key = entry->task;
	VECTOR_SORT_BY_KEY(entries);
	for (size_t start = 0, end = 0; start < entries->count; start = end) {
		while (end < entries->count &&
		       entries->items[end].task == entries->items[start].task)
			end++;
		pack_group(packer, pass, entries->items + start, end - start);
	}
	packer->entries += (int64_t)entries->count;
	entries->count = 0;
}

static struct entry timed_entry(struct details_packer *packer, const struct tally_moment *moment)
{
	const int64_t tick = tick_of(packer, moment->time);
	const int64_t last = tick_of(packer, session_clamp_time(moment->time) +
						     session_clamp_time(moment->length));

	packer->earliest = MIN(packer->earliest, packer->phase + tick * MILLISECOND);
	packer->latest = MAX(packer->latest, packer->phase + last * MILLISECOND + (last == tick));
	return (struct entry){ .key = (uint64_t)(tick - packer->first_tick),
			       .tick = tick,
			       .length = last - tick,
			       .samples = moment->samples,
			       .period = moment->period };
}

void details_pack_counts(struct details_packer *packer, const uint32_t *stored_as, uint32_t first,
			 struct remainder *sums)
{
	const struct tally *tally = packer->tally;
	AUTO_FREE struct remainder *timed = xcalloc(tally->counts.count, sizeof *timed);
	AUTO_VECTOR entry_list entries = { 0 };

	VECTOR_EACH(moment, &tally->moments) {
		if (moment->coarse)
			continue;
		const struct tally_count *count = moment->count < tally->counts.count
							  ? table_at(&tally->counts, moment->count)
							  : NULL;

		if (!count || moment->samples > count->samples - timed[moment->count].samples) {
			packer->fault = "a moment is not part of a count";
			return;
		}
		struct entry entry = timed_entry(packer, moment);

		entry.task = count->key.task;
		entry.stored = stored_as[moment->count];
		timed[moment->count].samples += moment->samples;
		timed[moment->count].period += moment->period;
		VECTOR_PUSH(&entries, entry);
	}
	pack_entries(packer, &(struct pass){ true, first, sums }, &entries);
	for (uint32_t i = 0; i < tally->counts.count; i++) {
		const struct tally_count *count = table_at(&tally->counts, i);
		const struct entry rest = { .key = stored_as[i],
					    .samples = count->samples - timed[i].samples,
					    .period = count->period - timed[i].period,
					    .task = count->key.task,
					    .stored = stored_as[i] };

		if (rest.samples || rest.period || (!count->samples && !count->period))
			VECTOR_PUSH(&entries, rest);
	}
	pack_entries(packer, &(struct pass){ false, first, sums }, &entries);
}

bool details_pack_end(struct details_packer *packer, struct codec *codec, struct buffer *out)
{
	struct buffer *columns = columns_begin(codec);

	for (size_t i = 0; i < DETAIL_COLUMNS; i++) {
		struct buffer *column = &packer->columns[i];

		while (i >= DETAIL_COUNTS_HIGH && column->size && !column->bytes[column->size - 1])
			column->size--;
		buffer_add(&columns[i], column->bytes, column->size);
	}
	const bool fits = columns_pack(codec, DETAIL_COLUMNS, out);

	packed_seal(out);
	return fits;
}
