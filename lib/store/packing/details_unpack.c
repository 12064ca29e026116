/*
 * Unpacks a slice's details, which details.h describes. Each stored count is divided among the
 * threads, CPUs and times that the reader asked for. The data is not trusted.
 */
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/store/limits.h"
#include "lib/store/packing/details.h"
#include "lib/store/reader.h"

#define LAST_TICK (SESSION_LATEST_TIME / MILLISECOND)

typedef VECTOR(const char *) name_list;

bool tally_is_too_large(const struct tally *tally)
{
	return (uint64_t)tally->counts.count + tally->moments.count + tally->frames.count +
			       tally->tasks.count + tally->locks.count >
		       SESSION_MOST_ENTRIES ||
	       tally->paths.count > SESSION_MOST_PATHS;
}

struct tally_moment slice_target_moment(const struct slice_target *target, uint64_t samples,
					uint64_t period)
{
	return (struct tally_moment){
		target->start, target->end - target->start, samples, period, 0, true
	};
}

void slice_target_add(const struct slice_target *target, struct tally_count_key key,
		      struct tally_moment moment)
{
	const struct slice_filter *filter = &target->filter;

	if (filter->cut) {
		moment = tally_moment_within(moment, filter->since, filter->until);
		if (!moment.samples && !moment.period)
			return;
	}
	if (filter->parts & READ_TIMES)
		tally_add_wait(target->tally, key, moment);
	else
		tally_add_count(target->tally, key, moment.samples, moment.period);
}

static uint64_t get_up_to(struct details_unpacker *unpacker, enum detail_column column,
			  uint64_t most)
{
	struct cursor *cursor = &unpacker->columns[column];

	if (column >= DETAIL_COUNTS_HIGH && !cursor->left)
		return 0;
	const uint64_t value = cursor_varint(cursor);

	unpacker->damaged |= cursor->overrun || value > most;
	return value <= most ? value : 0;
}

static uint32_t get_u32(struct details_unpacker *unpacker, enum detail_column column)
{
	return (uint32_t)get_up_to(unpacker, column, UINT32_MAX);
}

/* Text is copied into the tally only if the filter has that part. */
static const char *get_text(struct details_unpacker *unpacker, name_list *texts,
			    enum session_part part)
{
	const uint64_t code = get_up_to(unpacker, DETAIL_THREADS, texts->count + 1);

	if (code == 1) {
		VECTOR_PUSH(texts, cursor_string(&unpacker->columns[DETAIL_TEXTS]));
		unpacker->damaged |= unpacker->columns[DETAIL_TEXTS].overrun;
	}
	if (!code || !(unpacker->target->filter.parts & part))
		return NULL;
	const char *text = texts->items[code == 1 ? texts->count - 1 : code - 2];

	return *text ? pool_intern_bytes(&unpacker->target->tally->strings, text,
					 SESSION_LONGEST_TEXT)
		     : NULL;
}

static bool keeps_id(const struct slice_filter *filter, enum session_part part, uint32_t tid)
{
	return filter->parts & part &&
	       (!filter->kept_threads || table_find(filter->kept_threads, &tid));
}

/* Leaves out of each thread what the filter does not ask for. */
static void unpack_threads(struct details_unpacker *unpacker)
{
	const struct slice_filter *filter = &unpacker->target->filter;
	AUTO_VECTOR name_list texts = { 0 };

	for (uint32_t tid = 0; unpacker->columns[DETAIL_THREADS].left && !unpacker->damaged;) {
		struct tally_task thread = { 0 };

		thread.tid = tid += get_u32(unpacker, DETAIL_THREADS);
		thread.process_birth = get_u32(unpacker, DETAIL_THREADS);
		thread.thread_birth = get_u32(unpacker, DETAIL_THREADS);
		thread.waker_tgid = get_u32(unpacker, DETAIL_THREADS);
		thread.waker_tid = get_u32(unpacker, DETAIL_THREADS);
		thread.thread = get_text(unpacker, &texts, READ_THREAD_NAMES);
		thread.command = get_text(unpacker, &texts, READ_COMMANDS);
		thread.command_line = get_text(unpacker, &texts, READ_COMMAND_LINES);
		thread.waker = get_text(unpacker, &texts, READ_WAKERS);
		if (!(filter->parts & READ_WHOLE_TASKS))
			thread.process_birth = 0;
		if (!keeps_id(filter, READ_TIDS, tid)) {
			thread.tid = TALLY_NONE;
			thread.thread_birth = 0;
		}
		if (!keeps_id(filter, READ_WAKERS, thread.waker_tid))
			thread.waker_tgid = thread.waker_tid = 0;
		VECTOR_PUSH(&unpacker->threads, thread);
	}
}

void details_unpacker_init(struct details_unpacker *unpacker, const struct slice_target *target)
{
	*unpacker = (struct details_unpacker){ .target = target };
	if (!target->details.left)
		return;
	unpacker->damaged =
		!columns_unpack(&unpacker->codec, target->details, UINT32_MAX, unpacker->columns);
	unpacker->phase = (int64_t)get_up_to(unpacker, DETAIL_GROUPS, MILLISECOND - 1);
	unpacker->first_tick = (int64_t)get_up_to(unpacker, DETAIL_GROUPS, LAST_TICK);
	unpack_threads(unpacker);
}

void details_unpacker_free(struct details_unpacker *unpacker)
{
	codec_free(&unpacker->codec);
	VECTOR_FREE(&unpacker->threads);
	VECTOR_FREE(&unpacker->counts);
}

static struct tally_task get_owner(struct details_unpacker *unpacker, enum detail_column column)
{
	const uint32_t parts = unpacker->target->filter.parts;
	const uint32_t number = get_u32(unpacker, column);
	const uint32_t cpu = (uint32_t)get_up_to(unpacker, column, SESSION_MOST_CPUS) - 1;
	const uint32_t state = (uint32_t)get_up_to(unpacker, column, TASK_STATES - 1);

	unpacker->damaged |= number >= unpacker->threads.count;
	struct tally_task owner =
		unpacker->damaged ? (struct tally_task){ 0 } : unpacker->threads.items[number];

	owner.cpu = parts & READ_CPUS ? cpu : TALLY_NONE;
	owner.state = parts & READ_STATES ? state : STATE_RUNNING;
	return owner;
}

/*
 * Joins the task that a count was stored with, `number`, and what the details add to it. The text
 * in `task` is in the pool already.
 */
static uint32_t refine(struct tally *tally, uint32_t number, struct tally_task task)
{
	const struct tally_task *plain = tally_task(tally, number);

	task.run = plain->run;
	task.executable = plain->executable;
	task.tgid = plain->tgid;
	if (task.cpu == TALLY_NONE)
		task.cpu = plain->cpu;
	if (task.tid == TALLY_NONE || task.tgid == TALLY_NONE)
		task.tid = plain->tid;
	if (task.tgid == TALLY_NONE) {
		task.process_birth = task.thread_birth = 0;
		task.command_line = NULL;
	}
	return table_intern(&tally->tasks, &task, NULL);
}

uint32_t details_unpack_owner(struct details_unpacker *unpacker, enum detail_column column,
			      uint32_t task)
{
	if (!unpacker->target->details.left)
		return task;
	const struct tally_task owner = get_owner(unpacker, column);

	return unpacker->damaged ? task : refine(unpacker->target->tally, task, owner);
}

/* Takes the next entry out of a stored count. `tick` is NULL in a group without times. */
static struct tally_moment get_moment(struct details_unpacker *unpacker, struct remainder *left,
				      int64_t *tick)
{
	const uint64_t samples =
		get_up_to(unpacker, DETAIL_SAMPLES, UINT64_MAX) ^ guess_samples(left, tick);
	const uint64_t period =
		get_up_to(unpacker, DETAIL_PERIODS, UINT64_MAX) ^ guess_period(left, samples);

	unpacker->damaged |= samples > left->samples;
	left->samples -= samples;
	left->period -= period;
	if (!tick)
		return slice_target_moment(unpacker->target, samples, period);
	*tick += (int64_t)get_up_to(unpacker, DETAIL_STEPS, (uint64_t)(LAST_TICK - *tick));
	const int64_t length =
		(int64_t)get_up_to(unpacker, DETAIL_LENGTHS, (uint64_t)(LAST_TICK - *tick));

	return (struct tally_moment){ unpacker->phase + *tick * MILLISECOND,
				      length * MILLISECOND,
				      samples,
				      period,
				      0,
				      false };
}

static void unpack_group(struct details_unpacker *unpacker)
{
	const struct tally_task owner = get_owner(unpacker, DETAIL_GROUPS);
	const bool timed = get_up_to(unpacker, DETAIL_GROUPS, 1);
	uint64_t base = get_u32(unpacker, DETAIL_GROUPS);
	uint32_t plain = TALLY_NONE, refined = TALLY_NONE;
	int64_t tick = unpacker->first_tick;

	for (uint64_t left =
		     get_up_to(unpacker, DETAIL_GROUPS, unpacker->columns[DETAIL_COUNTS_LOW].left);
	     left; left--) {
		const uint64_t number = base + cursor_u8(&unpacker->columns[DETAIL_COUNTS_LOW]) +
					((uint64_t)get_u32(unpacker, DETAIL_COUNTS_HIGH) << 8);

		unpacker->damaged |= number >= unpacker->counts.count;
		if (unpacker->damaged)
			return;
		struct stored_count *count = &unpacker->counts.items[number];
		const struct tally_moment moment =
			get_moment(unpacker, &count->left, timed ? &tick : NULL);
		struct tally_count_key key = count->key;

		base = timed ? base : number;
		if (!count->wanted || unpacker->damaged)
			continue;
		if (key.task != plain)
			refined = refine(unpacker->target->tally, plain = key.task, owner);
		key.task = refined;
		slice_target_add(unpacker->target, key, moment);
	}
}

void details_unpack_counts(struct details_unpacker *unpacker)
{
	while (unpacker->counts.count && unpacker->columns[DETAIL_GROUPS].left &&
	       !unpacker->damaged) {
		unpack_group(unpacker);
		if (tally_is_too_large(unpacker->target->tally))
			return;
	}
	VECTOR_EACH(count, &unpacker->counts)
		unpacker->damaged |= count->left.samples || count->left.period;
}
