/*
 * Names and unwinds Java code, without pausing the JVM or loading anything into it.
 *
 * The native frames are the interpreter, compiled methods and stubs. They are stored by name, since
 * their addresses mean nothing after the run. In a stack, the methods that each of them runs are
 * its source frames. A sample with no stack is counted in the innermost of those methods instead.
 * Whatever is not found here is left to a perf map, if the JVM writes one.
 */
#include "daemon/runtimes/java/java.h"

#include "daemon/runtimes/java/frames.h"
#include "lib/store/digest.h"

#if defined(__x86_64__)
#include <asm/perf_regs.h>
#define KNOWS_FRAMES true
#define SAMPLED_METHOD PERF_REG_X86_BX
#define SAMPLED_BYTECODE PERF_REG_X86_R13
#else
#define KNOWS_FRAMES false
#define SAMPLED_METHOD 0
#define SAMPLED_BYTECODE 0
#endif

#define INTERPRETER "Interpreter"
#define UNKNOWN_METHOD "[unknown Java method]"

enum {
	/* Samples in inlined methods, after which their attribution is worth a warning. */
	MANY_INLINED = 100
};

struct java_runtime {
	struct runtime runtime;
	struct jit_budget budget;
	uint64_t jvms_opened;
	struct binary *image; /* of all native frames; NULL until there is one */
};

struct program {
	struct java_runtime *runtime;
	struct map_source *library; /* until the JVM is opened */
	bool is_open;
	struct jvm jvm;
	uint64_t inlined_samples;
};

static bool note_map(struct runtime *runtime, void **state, struct map_source *source)
{
	if (source->kind != IMAGE_FILE || strcmp(text_base_name(source->path), "libjvm.so") != 0 ||
	    !runtime->host->finder->processes->live)
		return false;
	struct program *program = *state ?: xcalloc(1, sizeof *program);

	program->runtime = (struct java_runtime *)runtime;
	program->jvm.host = runtime->host;
	program->jvm.budget = &program->runtime->budget;
	map_source_release(program->library);
	program->library = program->is_open ? NULL : map_source_hold(source);
	*state = program;
	return false;
}

static void end_program(void *state)
{
	struct program *program = state;

	jvm_close(&program->jvm);
	map_source_release(program->library);
	free(program);
}

static void finish(struct runtime *runtime)
{
	binary_end_use(((struct java_runtime *)runtime)->image);
}

/* Call it only for generated code: until some has run, the JVM has not filled its tables. */
static bool is_java(struct program *program, const struct process *process, uint64_t address,
		    int64_t time)
{
	if (program->library) {
		jvm_close(&program->jvm);
		program->jvm.request.serial = ++program->runtime->jvms_opened;
		program->is_open = jvm_open(&program->jvm, process, program->library);
		map_source_release(TAKE(program->library));
		if (program->is_open && !KNOWS_FRAMES)
			warnings_add(
				program->jvm.host->warnings,
				"interpreted Java methods have no names, and Java stacks need "
				"-XX:+PreserveFramePointer: pcprof knows HotSpot's frames only on "
				"x86-64");
	}
	if (program->is_open)
		jvm_look(&program->jvm, time);
	return program->is_open && jvm_holds(&program->jvm, address);
}

/* The offset comes from the name's stable digest, and so is the same in every run. */
static struct place hashed_place(struct java_runtime *runtime, const char *name, uint64_t hash)
{
	if (!runtime->image)
		runtime->image = binaries_use(runtime->runtime.host->finder->binaries, IMAGE_JIT,
					      "[anon]", "hotspot");
	hash = (hash ^ hash >> JIT_ADDRESS_BITS) & JIT_ADDRESS_MASK;
	return (struct place){ runtime->image, hash, { hash, 1, name } };
}

static struct place named_place(struct java_runtime *runtime, const char *name)
{
	return hashed_place(runtime, name, stable_digest(STABLE_DIGEST_START, name, strlen(name)));
}

static bool find_place(struct runtime *runtime, void **state, const struct process *process,
		       uint64_t address, int64_t time, struct place *place)
{
	struct program *program = *state;

	(void)runtime;
	if (!program || !is_java(program, process, address, time))
		return false;
	if (jvm_interprets_at(&program->jvm, address)) {
		*place = named_place(program->runtime, INTERPRETER);
		return true;
	}
	const struct known_code *known = jvm_find(&program->jvm, JVM_MACHINE_CODE, address);

	if (!known && !program->jvm.memory && !program->jvm.history.machine_code.freed)
		return false;
	*place = known && time >= known->trusted_from
			 ? hashed_place(program->runtime, known->code.text.items, known->name_hash)
			 : named_place(program->runtime, UNKNOWN_METHOD);
	return true;
}

static bool runs_source(struct runtime *runtime, void **state, const struct process *process)
{
	const struct program *program = *state;

	(void)runtime;
	(void)process;
	return program && (program->is_open || program->library);
}

static bool find_caller(void *state, const struct process *process, int64_t time,
			const struct generated_frame *frame, struct generated_caller *caller)
{
	struct program *program = state;

	if (!KNOWS_FRAMES || !is_java(program, process, frame->address, time))
		return false;
	*caller = java_frame_caller(&program->jvm, frame);
	return true;
}

static void note_inlined_sample(struct program *program)
{
	if (++program->inlined_samples == MANY_INLINED &&
	    !program->jvm.request.layout.has_exact_scopes)
		warnings_add(
			program->jvm.host->warnings,
			"inlined Java methods and their lines are approximate: for exact ones, "
			"start java with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
}

/* Its scope is JAVA_NO_SCOPE unless a method is known to have been there at the time. */
static struct java_position position_at(struct program *program,
					const struct generated_frame *frame, int64_t time)
{
	struct java_position position = { .scope = JAVA_NO_SCOPE };

	if (KNOWS_FRAMES || !jvm_interprets_at(&program->jvm, frame->address))
		position = java_frame_position(&program->jvm, frame);
	if (position.code && time < position.code->trusted_from) {
		position.scope = JAVA_NO_SCOPE;
		program->jvm.has_withheld_name = true;
	}
	if (frame->interrupted && position.scope != JAVA_NO_SCOPE &&
	    position.code->code.methods.count > 1)
		note_inlined_sample(program);
	return position;
}

static struct stack_timing add_source_calls(void *state, const struct process *process,
					    const struct native_stack *stack, source_calls *calls)
{
	struct program *program = state;
	struct jvm *jvm = &program->jvm;
	const int64_t time = stack->record->time;

	jvm_tidy(jvm);
	jvm->has_withheld_name = false;
	for (uint32_t i = 0; i < stack->depth && calls->count < jvm->host->run->stack_depth; i++) {
		const struct generated_frame frame = { stack->addresses[i], !i, &stack->frames[i],
						       stack->record->sample.stack,
						       stack->frames[0].stack_pointer };

		if (!program->is_open || !is_java(program, process, frame.address, time))
			continue;
		const struct java_position position = position_at(program, &frame, time);

		for (uint32_t scope = position.scope, depth = 0;
		     scope != JAVA_NO_SCOPE && depth++ < JAVA_DEEPEST_INLINING;
		     scope = position.code->code.scopes.items[scope].caller)
			VECTOR_PUSH(calls, { jvm_source_place(jvm, position.code, scope), i });
	}
	return (struct stack_timing){ .is_early = jvm->has_withheld_name };
}

static void find_source_leaf(void *state, const struct process *process,
			     const struct record *record, struct place *place)
{
	struct program *program = state;
	struct native_frame native = { 0 };
	const struct generated_frame frame = { .address = record->sample.address,
					       .interrupted = true,
					       .native = &native };
	struct jvm *jvm = &program->jvm;

	if (record->mode != RECORD_USER || place->binary != program->runtime->image)
		return;
	/* jvm_tidy may free the name in `place`, so the place is looked up again afterwards. */
	jvm_tidy(jvm);
	if (!find_place(&program->runtime->runtime, &state, process, frame.address, record->time,
			place))
		*place = named_place(program->runtime, UNKNOWN_METHOD);
	native.registers[JAVA_METHOD_REGISTER] =
		record_register(&record->sample, UINT64_C(1) << SAMPLED_METHOD);
	native.registers[JAVA_BYTECODE_REGISTER] =
		record_register(&record->sample, UINT64_C(1) << SAMPLED_BYTECODE);
	const struct java_position position = position_at(program, &frame, record->time);

	if (position.scope != JAVA_NO_SCOPE)
		*place = jvm_source_place(jvm, position.code, position.scope);
}

const struct runtime_type java_runtime = {
	.size = sizeof(struct java_runtime),
	.note_map = note_map,
	.find_place = find_place,
	.runs_source = runs_source,
	.find_caller = find_caller,
	.add_source_calls = add_source_calls,
	.find_source_leaf = find_source_leaf,
	.end_program = end_program,
	.finish = finish,
};
