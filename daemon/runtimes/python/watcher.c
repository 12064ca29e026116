#include "daemon/runtimes/python/watcher.h"

#include <sys/param.h>
#include <unistd.h>

#include "daemon/runtimes/python/look.h"
#include "lib/base/clock.h"

#define THREAD_LIST_TRUST (500 * MILLISECOND)
/* Among hundreds of threads, rounds are so rare that a waiting one needs a look at each request. */
#define OVERDUE (20 * MILLISECOND)
#define IDLE_LIMIT (60 * SECOND)
/* Follow-up looks: for how long at a time, and for how long after a thread last showed news. */
#define LONGEST_FOLLOW_UP (2 * MILLISECOND)
#define CURIOSITY (100 * MILLISECOND)
/* The rest that they call for may be put off this long, so that a program is learnt early. */
#define FOLLOW_UP_CREDIT (12 * SECOND)

enum {
	MOST_PROGRAMS = 256,
	MOST_LOOKS_OWED = 1000,
	LOOKS_PER_WAIT = 250, /* they are for the waits that follow it */
	/* A thread that stands still, as most do while one has the GIL, is looked at less often. */
	MOST_UNCHANGED = 7,
	/* However many threads are watched, the pause is this many times the work. */
	REST_PER_WORK = 40,
	REST_PER_FOLLOW_UP = 100,
	MOST_DULL_LOOKS = 24, /* in a row, that see nothing new */
};

struct thread {
	uint64_t key; /* its tid */
	uint64_t id, looks_owed;
	struct frame_stack frames;
	uint64_t digest;
	uint32_t unchanged; /* looks in a row */
	int64_t due, last_news;
	uint64_t steady_looks; /* those of the looks owed that are not put off if it stands still */
};

struct program {
	uint64_t name;
	struct python_reader reader;
	struct table threads;
	int64_t interval, asked, listed;
};

/* The most recently asked about comes last. */
static VECTOR(struct program *) programs;
static int64_t next_round;
static int64_t follow_ups_paid; /* when the rest that they have called for will be over */
static int64_t following_up;    /* how long they have taken in this round */

static void forget_program(size_t index)
{
	struct program *program = programs.items[index];

	reader_free(&program->reader);
	table_free(&program->threads);
	free(program);
	VECTOR_SPLICE(&programs, index, 1, 0);
}

static struct program *find_program(uint64_t name, int memory,
				    const struct python_interpreter *interpreter, int64_t now)
{
	struct program *program = NULL;

	for (size_t i = programs.count; i--;) {
		if (programs.items[i]->name == name && memory < 0) {
			program = programs.items[i];
			VECTOR_SPLICE(&programs, i, 1, 0);
		} else if (programs.items[i]->name == name ||
			   now - programs.items[i]->asked > IDLE_LIMIT ||
			   programs.count - i > MOST_PROGRAMS) {
			forget_program(i);
		}
	}
	if (memory >= 0) {
		program = xcalloc(1, sizeof *program);
		program->name = name;
		program->threads = TABLE_OF(struct thread);
		reader_init(&program->reader, dup(memory), interpreter);
	}
	if (program)
		VECTOR_PUSH(&programs, program);
	return program;
}

/*
 * Waking costs several times as much as a look, and a few microseconds take varied code somewhere
 * else. So more looks follow at once, for as long as they see new things.
 */
static void follow_up(struct program *program, struct thread *thread, int64_t now, uint64_t calls,
		      int32_t patience)
{
	const int64_t began = clock_monotonic();
	int64_t spent = 0;

	follow_ups_paid = MAX(follow_ups_paid, began - FOLLOW_UP_CREDIT);
	while (patience > 0 && spent < LONGEST_FOLLOW_UP && follow_ups_paid < began) {
		const struct look_result result =
			look_from_base(&program->reader, &thread->frames, now);

		patience -= result.calls == calls ? MOST_DULL_LOOKS / 2 : 1;
		calls = result.calls;
		if (result.has_news) {
			patience = MOST_DULL_LOOKS;
			thread->last_news = now;
		}
		spent = clock_monotonic() - began;
	}
	follow_ups_paid += MIN(spent, 2 * LONGEST_FOLLOW_UP) * REST_PER_FOLLOW_UP;
	following_up += spent;
}

static void look_at(struct program *program, struct thread *thread, int64_t now)
{
	const struct look_result result =
		look_from_top(&program->reader, thread->id, now, &thread->frames);
	const uint64_t digest = result.calls ^ result.offsets;
	const bool is_curious = result.has_news || now - thread->last_news < CURIOSITY;

	/* A look that found no frames was mostly outrun by brief calls. */
	if (thread->frames.base && (!result.calls || (is_curious && digest != thread->digest)))
		follow_up(program, thread, now, result.calls, is_curious ? MOST_DULL_LOOKS : 1);
	/* Generated code may be replaced at any moment, by code that a sample cannot tell from it.
	 */
	const bool may_rest = !thread->steady_looks && now - program->reader.generated > SECOND;

	thread->unchanged = digest == thread->digest && may_rest
				    ? MIN(thread->unchanged + 1, MOST_UNCHANGED)
				    : 0;
	thread->steady_looks -= thread->steady_looks != 0;
	thread->due = now + program->interval * MAX(thread->unchanged, 1);
	thread->digest = digest;
}

static void watch_threads(struct program *program, struct cursor listed, bool is_urgent,
			  int64_t now)
{
	while (listed.left) {
		struct watched_thread wanted;
		bool added;

		cursor_copy(&listed, &wanted, sizeof wanted);
		struct thread *thread = table_upsert(&program->threads, &wanted.tid, &added);

		if (now - program->listed > (added && wanted.looks ? 0 : THREAD_LIST_TRUST)) {
			reader_list_threads(&program->reader);
			program->listed = now;
		}
		thread->id = reader_find_thread(&program->reader, wanted.stack_pointer);
		if (wanted.has_waited)
			thread->steady_looks = LOOKS_PER_WAIT;
		if (!thread->looks_owed || is_urgent ||
		    (wanted.has_waited && now > thread->due + OVERDUE))
			look_at(program, thread, now);
		thread->looks_owed = MAX(MIN(thread->looks_owed + wanted.looks, MOST_LOOKS_OWED),
					 thread->steady_looks);
	}
}

static bool answer_watch(int fd, struct cursor question, struct buffer *answer)
{
	const int64_t now = clock_monotonic();
	const uint64_t name = cursor_varint(&question);
	struct python_interpreter interpreter;

	cursor_copy(&question, &interpreter, sizeof interpreter);
	struct program *program = find_program(name, fd, &interpreter, now);

	buffer_add_byte(answer, program != NULL);
	if (!program)
		return true;
	program->asked = now;
	program->interval = (int64_t)cursor_varint(&question);
	const struct cursor threads = cursor_part(&question, cursor_varint(&question));

	watch_threads(program, threads, question.left, now);
	while (question.left)
		reader_identify(&program->reader, cursor_u64(&question), now);
	buffer_add(answer, program->reader.log.bytes, program->reader.log.size);
	program->reader.log.size = 0;
	return true;
}

/* Returns how long until one of its threads is due another look, or INT64_MAX. */
static int64_t look_at_program(struct program *program, int64_t now)
{
	int64_t soonest = INT64_MAX;

	for (uint32_t i = program->threads.count; i--;) {
		struct thread *thread = table_at(&program->threads, i);
		const uint64_t tid = thread->key;

		if (!thread->looks_owed) {
			table_remove(&program->threads, &tid);
			continue;
		}
		if (now >= thread->due - program->interval / 2) {
			look_at(program, thread, clock_monotonic());
			thread->looks_owed -= MIN(thread->looks_owed, thread->unchanged + 1);
		}
		soonest = MIN(soonest, MAX(thread->due - now, program->interval));
	}
	return soonest;
}

static int64_t look_when_due(void)
{
	static int64_t usual_work;
	const int64_t began = clock_monotonic();
	int64_t interval = INT64_MAX;

	if (!programs.count)
		return -1;
	if (began < next_round)
		return next_round - began;
	following_up = 0;
	VECTOR_EACH(program, &programs) {
		const int64_t due = look_at_program(*program, began);

		interval = MIN(interval, due);
	}
	if (interval == INT64_MAX)
		return -1;
	const int64_t ended = clock_monotonic();

	/* A round that was preempted, or that met new code, says little about the next. */
	usual_work += (MIN(ended - began - following_up, 2 * usual_work + MILLISECOND / 10) -
		       usual_work) /
		      8;
	/* The clock's low digits vary the pause, so that looks keep in step with no loop. */
	next_round = ended + MAX(interval * 3 / 4 + interval / 2 * (ended % 61) / 61,
				 usual_work * REST_PER_WORK);
	return next_round - ended;
}

SANDBOX_QUESTION(watch_question, .about_file = answer_watch, .meanwhile = look_when_due)

enum watch_result watcher_ask(struct sandbox *sandbox, const struct watch_request *request,
			      int memory, const char *description, struct cursor *log)
{
	struct buffer *question = sandbox_question(sandbox);
	const size_t threads_size = request->thread_count * sizeof *request->threads;

	buffer_add_varint(question, request->program);
	buffer_add(question, request->interpreter, sizeof *request->interpreter);
	buffer_add_varint(question, (uint64_t)request->interval);
	buffer_add_varint(question, threads_size);
	buffer_add(question, request->threads, threads_size);
	buffer_add(question, request->words, request->word_count * sizeof *request->words);
	if (!sandbox_ask(sandbox, &watch_question, memory, description, log))
		return WATCH_FAILED;
	return cursor_u8(log) ? WATCH_ANSWERED : WATCH_NEEDS_MEMORY;
}
