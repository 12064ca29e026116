#include "daemon/runtimes/python/watching.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/process/procfs.h"
#include "daemon/runtimes/python/memory.h"
#include "lib/base/file.h"

#define PATIENCE (2 * SECOND)
#define BAN (60 * SECOND)
/*
 * Looks at a steady pace share samples out among callers that a sample cannot tell apart. The first
 * 2,000 do that to within three points, and then the pace slows down to this.
 */
#define STEADY_INTERVAL (20 * MILLISECOND)
#define FULL_PACE (2 * SECOND)
/* Before 3.11, looks only have to find new code. */
#define CODE_INTERVAL (5 * MILLISECOND)
/* While threads wait often, looks keep this pace, so that each longer wait has one of its own. */
#define WAIT_INTERVAL (2 * MILLISECOND)
/* The log is fetched again for a sample that is not at least this much older than its end. */
#define LOOK_AHEAD (2 * MILLISECOND)
/* A thread that has gone unsampled for this long is looked at before its sample is matched. */
#define THREAD_MEMORY (200 * MILLISECOND)
/* Questions about doubtful samples, on average and in a burst. */
#define QUESTION_INTERVAL (5 * MILLISECOND)
#define QUESTION_BURST (200 * QUESTION_INTERVAL)

enum {
	LOOKS_PER_SAMPLE = 20,
	MOST_WATCHERS = 32,
	/* The bytes of the loop that only set up its native frame, in every build that was tried.
	 */
	LOOP_PROLOGUE = 128,
	/* A build is given up if fewer than a tenth of a program's first stacks can be matched. */
	TRIAL_STACKS = 1000,
	/* A program that ended unread is worth a warning if it had this many stacks. */
	MANY_UNREAD = 20,
};

static struct watcher *watcher_of(struct python_runtime *runtime, uint32_t user)
{
	VECTOR_EACH(watcher, &runtime->watchers)
		if (watcher->user == user)
			return watcher;
	if (runtime->watchers.count == MOST_WATCHERS) {
		sandbox_free(runtime->watchers.items[0].sandbox);
		VECTOR_SPLICE(&runtime->watchers, 0, 1, 0);
	}
	VECTOR_PUSH(&runtime->watchers,
		    { user, sandbox_new(PATIENCE, runtime->runtime.host->warnings), 0 });
	return &runtime->watchers.items[runtime->watchers.count - 1];
}

static void give_up(struct program *program, const char *reason)
{
	warnings_add(program->runtime->runtime.host->warnings, "%s has only native frames: %s",
		     program->path, reason);
	program->is_given_up = true;
}

/* The descriptor stays with the memory that the process has now, even if it calls exec. */
static int open_memory(struct program *program)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/mem", procfs_live_thread(program->pid));
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	const bool refused = fd < 0 && (errno == EACCES || errno == EPERM);
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status)) {
		program->user = status.st_uid;
		return file_take(&fd);
	}
	/* The files of a process that has exited belong to root, and it has no program. */
	AUTO_FREE char *statm = xasprintf("/proc/%" PRIu32 "/statm", program->pid);
	AUTO_FREE char *sizes = refused ? file_read_line(statm) : NULL;

	if (sizes && *sizes != '0')
		give_up(program, "its memory may not be read: start it with pcrecord, profile as "
				 "root, or set kernel.yama.ptrace_scope to 0");
	return -1;
}

static enum watch_result ask_watcher(struct program *program, const struct watch_request *request,
				     int memory)
{
	struct watcher *watcher = watcher_of(program->runtime, program->user);
	struct cursor log;

	if (clock_monotonic() < watcher->banned_until)
		return WATCH_FAILED;
	const enum watch_result result =
		watcher_ask(watcher->sandbox, request, memory, PYTHON_MEMORY_NAME, &log);

	if (result == WATCH_FAILED)
		watcher->banned_until = clock_monotonic() + BAN;
	if (result != WATCH_ANSWERED)
		return result;
	if (memory >= 0)
		python_history_free(&program->history);
	program->history.lists_activations = program->records_waits;
	return python_history_read(&program->history, log) ? WATCH_ANSWERED : WATCH_FAILED;
}

static int64_t choose_interval(const struct program *program)
{
	if (!program->matcher.inlines_calls)
		return MAX(program->interval, CODE_INTERVAL);
	const int64_t slowed = program->sampled_time / (FULL_PACE / SHORTEST_INTERVAL);
	const bool has_waits = program->fetched - program->last_wait < SECOND;

	return MIN(MAX(program->interval, slowed), has_waits ? WAIT_INTERVAL : STEADY_INTERVAL);
}

/* Brings the history up to now. It may start afresh, so nothing from it may be in use. */
static void fetch(struct program *program, const uint64_t *words, size_t word_count)
{
	AUTO_VECTOR VECTOR(struct watched_thread) threads = { 0 };
	enum watch_result result = WATCH_NEEDS_MEMORY;

	program->fetched = clock_monotonic();
	for (uint32_t i = program->threads.count; i--;) {
		struct sampled_thread *thread = table_at(&program->threads, i);
		const uint32_t tid = thread->key;

		if (thread->request.tid)
			VECTOR_PUSH(&threads, thread->request);
		thread->request = (struct watched_thread){ 0 };
		if (program->fetched - MAX(thread->sampled, thread->watched_since) >
		    10 * THREAD_MEMORY)
			table_remove(&program->threads, &tid);
	}
	const struct watch_request request = {
		.program = program->name,
		.interpreter = &program->interpreter,
		.interval = choose_interval(program),
		.threads = threads.items,
		.thread_count = threads.count,
		.words = words,
		.word_count = word_count,
	};

	if (program->is_watched && !python_history_is_full(&program->history))
		result = ask_watcher(program, &request, -1);
	if (result == WATCH_NEEDS_MEMORY) {
		AUTO_CLOSE int memory = open_memory(program);

		program->is_lost = memory < 0;
		if (memory >= 0)
			result = ask_watcher(program, &request, memory);
	}
	program->is_watched = result == WATCH_ANSWERED;
}

void watching_note_sample(struct program *program, const struct native_stack *stack,
			  bool is_waiting)
{
	const struct record *record = stack->record;
	struct sampled_thread *thread = table_upsert(&program->threads, &record->tid, NULL);
	const int64_t gap = record->time - thread->sampled;

	thread->sampled = record->time;
	if (gap > THREAD_MEMORY)
		thread->watched_since = clock_monotonic();
	thread->request.tid = record->tid;
	thread->request.stack_pointer = stack->frames[0].stack_pointer;
	thread->request.has_waited |= is_waiting && program->matcher.inlines_calls;
	if (!is_waiting) {
		thread->request.looks += program->is_captured ? 1 : LOOKS_PER_SAMPLE;
		program->sampled_time += MIN(gap, program->interval);
		program->interval = MAX(MIN(program->interval, gap), SHORTEST_INTERVAL);
	}
	if (!program->is_lost &&
	    (record->time > program->fetched - LOOK_AHEAD || gap > THREAD_MEMORY))
		fetch(program, NULL, 0);
}

/* False if its native frame is not all in the copy of the stack. */
static bool read_activation(const struct native_stack *stack, uint32_t index,
			    struct activation *activation)
{
	const struct native_frame *frame = &stack->frames[index];
	struct cursor copy = stack->record->sample.stack;

	if (index + 1 == stack->depth || !frame->stack_pointer || !frame[1].stack_pointer)
		return false;
	activation->on_stack =
		(struct python_range){ frame->stack_pointer,
				       frame[1].stack_pointer - frame->stack_pointer };
	const size_t slots = MIN(activation->on_stack.size / sizeof(uint64_t), MOST_SLOTS);

	activation->word_count = NATIVE_REGISTERS + (uint32_t)slots;
	memcpy(activation->words, frame->registers, sizeof frame->registers);
	cursor_bytes(&copy, frame->stack_pointer - stack->frames[0].stack_pointer);
	cursor_copy(&copy, activation->words + NATIVE_REGISTERS, slots * sizeof(uint64_t));
	return !copy.overrun;
}

/* Asks what the activation's words lead to. False if there have been too many such questions. */
static bool ask_about(struct program *program, const struct activation *activation)
{
	uint64_t words[MOST_WORDS];
	size_t count = 0;

	if (!program->is_watched || activation->time < program->next_question ||
	    python_history_is_full(&program->history))
		return false;
	program->next_question =
		MAX(program->next_question, activation->time - QUESTION_BURST) + QUESTION_INTERVAL;
	for (uint32_t i = 0; i < activation->word_count; i++)
		if (activation->words[i] > UINT16_MAX &&
		    (!program->matcher.inlines_calls ||
		     match_may_be_instruction(&program->matcher, activation, i)))
			words[count++] = activation->words[i];
	fetch(program, words, count);
	return true;
}

static void add_calls(const struct program *program, const struct match *match, uint32_t runner,
		      source_calls *calls)
{
	const struct python_history *history = &program->history;
	const size_t most = program->runtime->runtime.host->run->stack_depth;
	const struct python_call *call = match->call.code == NO_CODE ? NULL : &match->call;

	for (; call && calls->count < most;
	     call = call->caller == NO_CALL ? NULL : python_history_call(history, call->caller)) {
		const struct python_code *code = &history->codes.items[call->code];

		VECTOR_PUSH(calls, { python_function_place(&code->function, call->line), runner });
	}
	if (call || !match->has_callers)
		VECTOR_PUSH(calls, { .runner = runner });
}

/* Samples that queued up before their thread was first looked at have only later looks to go by. */
static bool predates_watch(const struct program *program, const struct record *record)
{
	const struct sampled_thread *thread = table_find(&program->threads, &record->tid);

	return thread && record->time < thread->watched_since;
}

/* False if it asked the watcher about an activation, and must start again. */
static bool match_stack(struct program *program, const struct native_stack *stack, bool is_waiting,
			bool may_ask, source_calls *calls, struct stack_timing *timing)
{
	struct activation activation = {
		.time = stack->record->time,
		.is_waiting = is_waiting,
		.is_snapshot = is_waiting &&
			       __builtin_popcountll(stack->record->sample.register_mask) <= 3,
	};
	uint64_t sampled_instruction = 0;

	calls->count = 0;
	timing->seen_at = 0;
	python_history_advance(&program->history, activation.time);
	for (uint32_t i = 0; i < stack->depth; i++) {
		struct match match = { .call.code = NO_CODE };

		if (!python_is_loop(program, stack->addresses[i]))
			continue;
		activation.address = stack->addresses[i];
		activation.is_interrupted = !i;
		activation.is_calling = calls->count;
		if (!i && activation.address - program->interpreter.loop.start < LOOP_PROLOGUE)
			continue;
		if (read_activation(stack, i, &activation))
			match = match_activation(&program->matcher, &activation);
		match.is_doubtful |= match.call.code != NO_CODE && !match.has_callers &&
				     predates_watch(program, stack->record);
		if (match.is_doubtful && may_ask && ask_about(program, &activation))
			return false;
		/*
		 * As the loop begins and ends, its registers hold nothing, or its caller's values.
		 * Before 3.11 that hides no other call, so it can simply stay a native frame.
		 */
		if (match.is_empty ||
		    (!i && match.call.code == NO_CODE && !program->matcher.inlines_calls))
			continue;
		if (sampled_instruction && match.instruction == sampled_instruction)
			calls->count = 0;
		sampled_instruction = i ? 0 : match.instruction;
		timing->seen_at = MAX(timing->seen_at, match.seen_at);
		add_calls(program, &match, i, calls);
		if (!calls->items[calls->count - 1].place.binary)
			break;
	}
	return true;
}

static void note_unread(struct program *program)
{
	if (program->is_lost && !program->stacks_matched && !program->last_capture &&
	    ++program->stacks_unread == MANY_UNREAD)
		warnings_add(
			program->runtime->runtime.host->warnings,
			"a run of %s has no Python frames: it ended before they could be read. "
			"Let it run longer, or on a less busy machine",
			program->path);
}

struct stack_timing watching_add_calls(struct program *program, const struct native_stack *stack,
				       bool is_waiting, source_calls *calls)
{
	const struct record_sample *sample = &stack->record->sample;
	struct stack_timing timing = { 0 };

	if (!sample->stack_limit && !sample->stack.left) {
		give_up(program, "Python frames need copies of the stack, which --unwind=fp omits");
		return timing;
	}
	watching_note_sample(program, stack, is_waiting);
	if (program->is_given_up)
		return timing;
	if (!match_stack(program, stack, is_waiting, true, calls, &timing))
		match_stack(program, stack, is_waiting, false, calls, &timing);
	program->stacks_matched += calls->count && calls->items[0].place.binary != NULL;
	note_unread(program);
	if (program->is_watched && !program->is_captured &&
	    ++program->stacks_tried == TRIAL_STACKS && program->stacks_matched < TRIAL_STACKS / 10)
		give_up(program, "pcprof cannot follow this build of Python's interpreter loop");
	return timing;
}
