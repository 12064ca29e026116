/*
 * Adds Python calls to the stacks of CPython, without pausing it or loading anything into it.
 *
 * With privilege, from 3.11, a BPF program copies the frames with each sample (capture.h).
 * Otherwise the frames are watched from outside (watching.h).
 */
#include "daemon/runtimes/python/python.h"

#include <sys/param.h>

#include "daemon/runtimes/python/log.h"
#include "daemon/runtimes/python/watching.h"
#include "lib/config/wall_clock.h"

enum {
	MOST_BUILDS = 64
};

/* The state of every program that has been found to hold no interpreter. */
static char not_python;

static void end_program(void *state)
{
	struct program *program = state;

	if (state == &not_python)
		return;
	captured_codes_free(&program->captured);
	matcher_free(&program->matcher);
	python_history_free(&program->history);
	table_free(&program->threads);
	free(program->path);
	free(program);
}

static void finish(struct runtime *base)
{
	struct python_runtime *runtime = (struct python_runtime *)base;

	VECTOR_EACH(watcher, &runtime->watchers)
		sandbox_free(watcher->sandbox);
	VECTOR_EACH(build, &runtime->builds)
		binary_release(build->binary);
	VECTOR_FREE(&runtime->watchers);
	VECTOR_FREE(&runtime->builds);
}

static bool may_be_interpreter(const struct map_source *source)
{
	const char *name = text_base_name(source->path);

	return source->kind == IMAGE_FILE &&
	       (text_starts_with(name, "python") || text_starts_with(name, "libpython") ||
		text_starts_with(name, "platform-python"));
}

static bool note_map(struct runtime *runtime, void **state, struct map_source *source)
{
	(void)runtime;
	if (*state == &not_python && may_be_interpreter(source))
		*state = NULL;
	return false;
}

static struct python_interpreter examine(struct python_runtime *runtime, struct binary *binary)
{
	VECTOR_EACH(build, &runtime->builds)
		if (build->binary == binary)
			return build->interpreter;
	if (!binary->file)
		return (struct python_interpreter){ .build = PYTHON_ABSENT };
	const struct python_interpreter interpreter =
		python_interpreter_ask(runtime->runtime.host->finder->sandbox, binary);

	if (runtime->builds.count == MOST_BUILDS) {
		binary_release(runtime->builds.items[0].binary);
		VECTOR_SPLICE(&runtime->builds, 0, 1, 0);
	}
	VECTOR_PUSH(&runtime->builds, { binary_hold(binary), interpreter });
	return interpreter;
}

static struct program *new_program(struct python_runtime *runtime, const struct process *process,
				   const struct mapping *mapping,
				   const struct python_interpreter *interpreter)
{
	struct program *program = xcalloc(1, sizeof *program);

	*program = (struct program){
		.runtime = runtime,
		.name = runtime->programs_met++,
		.pid = process->pid,
		.interpreter = *interpreter,
		.path = xstrdup(mapping->source->path),
		.threads = TABLE_OF(struct sampled_thread),
		.interval = LONGEST_INTERVAL,
	};
	python_interpreter_move(&program->interpreter, mapping->start - mapping->offset);
	matcher_init(&program->matcher, &program->history, interpreter->minor);
	captured_codes_init(&program->captured, runtime->runtime.host->finder->binaries);
	program->records_waits =
		!strcmp(runtime->runtime.host->run->events.items[0].name, WALL_CLOCK);
	python_history_init(&program->history, runtime->runtime.host->finder->binaries);
	return program;
}

static void *find_interpreter(struct python_runtime *runtime, const struct process *process)
{
	const struct runtime_host *host = runtime->runtime.host;

	VECTOR_EACH(mapping, &process->maps) {
		if (!may_be_interpreter(mapping->source))
			continue;
		const struct python_interpreter interpreter =
			examine(runtime, finder_binary(host->finder, process, mapping->source));
		const struct python_range mapped = { mapping->offset,
						     mapping->end - mapping->start };

		if (interpreter.build == PYTHON_KNOWN &&
		    python_range_holds(mapped, interpreter.loop.start))
			return new_program(runtime, process, mapping, &interpreter);
		if (interpreter.build > PYTHON_KNOWN)
			python_interpreter_warn(&interpreter, mapping->source->path,
						host->warnings);
	}
	return &not_python;
}

/* The request is renewed when captures stop coming, since the kernel keeps only so many. */
static void ask_for_captures(struct program *program)
{
	const struct runtime_host *host = program->runtime->runtime.host;

	if (!host->captures || program->interpreter.minor < PYTHON_INLINES_CALLS)
		return;
	const int64_t now = clock_monotonic();

	host->captures->wanted = now;
	if (now - MAX(program->capture_asked, program->last_capture) < SECOND)
		return;
	program->capture_asked = now;
	/* Each call from C adds a frame that is no call. */
	program->is_captured = capture_ask_for(host->captures, program->pid, &program->interpreter,
					       2 * MIN(host->run->stack_depth, DEEPEST_LOOK) + 2);
}

static bool runs_source(struct runtime *runtime, void **state, const struct process *process)
{
	if (!*state)
		*state = runtime->host->finder->processes->live
				 ? find_interpreter((struct python_runtime *)runtime, process)
				 : &not_python;
	if (*state == &not_python || ((const struct program *)*state)->is_given_up)
		return false;
	ask_for_captures(*state);
	return true;
}

static void note_capture(void *state, const struct record *record)
{
	struct program *program = state;

	if (program->interpreter.minor < PYTHON_INLINES_CALLS)
		return;
	program->last_capture = record->time;
	captured_codes_learn(&program->captured, record, &program->interpreter,
			     program->runtime->runtime.host->finder->sandbox);
}

/*
 * False if a native frame of the loop runs none of the captured frames, as when the thread has
 * entered a second interpreter. Only the innermost may, since it can be starting or ending.
 */
static bool covers_loops(const struct program *program, const struct native_stack *stack,
			 uint32_t first, const source_calls *calls)
{
	const struct source_call *call = calls->items, *end = call + calls->count;

	for (uint32_t i = first + 1; i < stack->depth; i++) {
		if (!python_is_loop(program, stack->addresses[i]))
			continue;
		while (call < end && call->runner < i && call->place.binary)
			call++;
		if (call == end || (call->place.binary && call->runner != i))
			return false;
	}
	return true;
}

/* False if the sample has no capture, or one that does not fit it. */
static bool add_captured_calls(struct program *program, const struct native_stack *stack,
			       uint32_t first, source_calls *calls)
{
	const size_t most = program->runtime->runtime.host->run->stack_depth;

	if (stack->record->sample.capture.left &&
	    captured_codes_add_calls(&program->captured, stack, most, calls) && calls->count &&
	    covers_loops(program, stack, first, calls))
		return true;
	calls->count = 0;
	return false;
}

static struct stack_timing add_source_calls(void *state, const struct process *process,
					    const struct native_stack *stack, source_calls *calls)
{
	struct program *program = state;
	const bool is_waiting = program->records_waits && !stack->record->event;
	uint32_t first = 0;

	(void)process;
	while (first < stack->depth && !python_is_loop(program, stack->addresses[first]))
		first++;
	if (is_waiting)
		program->last_wait = stack->record->time;
	if (add_captured_calls(program, stack, first, calls)) {
		/* Waits have no captures, so the watcher must keep up with a program that waits. */
		if (program->last_wait && stack->record->time - program->last_wait < SECOND)
			watching_note_sample(program, stack, false);
	} else if (first < stack->depth) {
		return watching_add_calls(program, stack, is_waiting, calls);
	}
	return (struct stack_timing){ 0 };
}

const struct runtime_type python_runtime = {
	.size = sizeof(struct python_runtime),
	.note_map = note_map,
	.runs_source = runs_source,
	.note_capture = note_capture,
	.add_source_calls = add_source_calls,
	.end_program = end_program,
	.finish = finish,
};
