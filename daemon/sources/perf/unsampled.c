#include "daemon/sources/perf/unsampled.h"

#include <sys/param.h>

#include "daemon/process/process.h"
#include "lib/base/sort.h"

struct birth {
	uint32_t key; /* the thread */
	int64_t time;
};

struct ended_thread {
	struct ended_key {
		uint32_t pid, tid, event;
	} key;
	uint32_t cpu;
	int64_t time;
	uint64_t remainder; /* of its last periods, in the event's units */
	bool measured;      /* the kernel reported it; otherwise it is an estimate */
	const char *program;
};

void unsampled_init(struct unsampled *unsampled, const struct counter_check *check)
{
	*unsampled = (struct unsampled){
		.check = check,
		.births = TABLE_OF(struct birth),
		.ended = TABLE_OF(struct ended_thread),
		.booked = xcalloc(check->sampler->totals.count, sizeof *unsampled->booked),
	};
}

void unsampled_free(struct unsampled *unsampled)
{
	table_free(&unsampled->births);
	table_free(&unsampled->ended);
	free(unsampled->booked);
}

static const event_list *events_of(const struct unsampled *unsampled)
{
	return unsampled->check->sampler->plan.options->events;
}

static struct ended_thread *find_ended(struct unsampled *unsampled, const struct record *record,
				       uint32_t event)
{
	const number_list *chosen = &unsampled->check->sampler->plan.options->setup->cpus;
	struct ended_thread *thread = table_upsert(
		&unsampled->ended, &(struct ended_key){ record->pid, record->tid, event }, NULL);

	/* A thread may end on a CPU that is left out, but its time was counted on one that is not.
	 */
	thread->cpu = !chosen->count || number_list_has(chosen, record->cpu) ? record->cpu
									     : chosen->items[0];
	thread->time = record->time;
	return thread;
}

static void note_exit(struct unsampled *unsampled, const struct record *record)
{
	const struct birth *birth = table_find(&unsampled->births, &record->tid);

	if (!birth)
		return;
	const uint64_t lifetime = (uint64_t)MAX(record->time - birth->time, 0);

	for (uint32_t event = 0; event < events_of(unsampled)->count; event++) {
		const struct event *asked = &events_of(unsampled)->items[event];
		struct ended_thread *thread = find_ended(unsampled, record, event);

		if (!thread->measured)
			thread->remainder = asked->timer ? MIN(lifetime, asked->about.count)
							 : asked->about.count;
	}
	table_remove(&unsampled->births, &record->tid);
}

/* A thread has a counter on each CPU, and each of them is reported when the thread ends. */
static void note_last_reading(struct unsampled *unsampled, const struct record *record,
			      struct cursor body)
{
	struct ended_thread *thread = find_ended(unsampled, record, record->event);

	if (!thread->measured)
		thread->remainder = 0;
	thread->measured = true;
	cursor_u64(&body); /* its pid and tid */
	thread->remainder +=
		cursor_u64(&body) % events_of(unsampled)->items[record->event].about.count;
}

void unsampled_note(struct unsampled *unsampled, const struct record *record, struct cursor bytes)
{
	struct perf_event_header header;

	if (record->type == RECORD_SAMPLE || !unsampled->check->sampler->plan.per_task)
		return;
	cursor_copy(&bytes, &header, sizeof header);
	if (record->type == RECORD_FORK)
		((struct birth *)table_upsert(&unsampled->births, &record->tid, NULL))->time =
			record->time;
	else if (record->type == RECORD_EXIT)
		note_exit(unsampled, record);
	else if (header.type == PERF_RECORD_READ)
		note_last_reading(unsampled, record, bytes);
}

static int compare_programs(const void *left, const void *right)
{
	const struct ended_thread *a = left, *b = right;

	return strcmp(a->program, b->program) ?: COMPARE(a->key.pid, b->key.pid);
}

/*
 * Only whole samples can be tallied, so each thread's fraction is carried to the next. The threads
 * are sorted by program to keep those fractions within the right application.
 */
static void book_event(struct unsampled *unsampled, struct collector *collector, uint32_t event)
{
	const struct counter_check_event *seen = &unsampled->check->events[event];
	const uint64_t period = events_of(unsampled)->items[event].about.count;
	AUTO_VECTOR VECTOR(struct ended_thread) threads = { 0 };
	double *booked = &unsampled->booked[event], remainders = 0;

	TABLE_EACH(struct ended_thread, thread, &unsampled->ended) {
		const struct process *process =
			collector_program(collector, thread->key.pid, AT_PRESENT);

		if (thread->key.event != event || !thread->remainder)
			continue;
		thread->program = process && process->executable ? process->executable->path : "";
		remainders += (double)thread->remainder;
		VECTOR_PUSH(&threads, *thread);
	}
	const double missing = (double)seen->booked.value / (double)period -
			       (double)(seen->samples + seen->lost) - *booked;

	if (!threads.count || missing <= 0)
		return;
	const double samples_per_unit = MIN(missing / remainders, 1 / (double)period);

	VECTOR_SORT(&threads, compare_programs);
	VECTOR_EACH(thread, &threads) {
		const uint64_t before = (uint64_t)*booked;

		*booked += (double)thread->remainder * samples_per_unit;
		if ((uint64_t)*booked > before)
			collector_add_unsampled(collector,
						&(struct record){ .event = event,
								  .pid = thread->key.pid,
								  .tid = thread->key.tid,
								  .cpu = thread->cpu,
								  .time = thread->time,
								  .sample.period = period },
						(uint64_t)*booked - before);
	}
}

void unsampled_book(struct unsampled *unsampled, struct collector *collector)
{
	for (uint32_t event = 0; event < events_of(unsampled)->count; event++)
		if (!live_is_wall_clock(unsampled->check->sampler->plan.options, event))
			book_event(unsampled, collector, event);
	table_clear(&unsampled->ended);
}
