/*
 * Compiled code uses %rbp for values, but each of its frames has a fixed size, with the return
 * address and the caller's %rbp at the top. The interpreter and most stubs keep frame records.
 *
 * A sample can also land where a frame is half built, or in a stub that has none. There the few
 * possible shapes are tried, and one counts only if it gives an address to which the JVM's own
 * records say that a call returns.
 */
#include "daemon/runtimes/java/frames.h"

#define WORD sizeof(uint64_t)

/* An interpreted frame's words, counted down from its frame record (frame_x86.hpp). */
enum {
	CALLER_STACK_SLOT = 1,
	METHOD_SLOT = 3,
	BYTECODE_SLOT = 8,
	FIXED_SLOTS = 9,
};

enum {
	RETURN_REGISTER = 0, /* holds the return address while the interpreter adds the locals */
	LARGEST_LOCALS = 1 << 19,
	LARGEST_STUB_FRAME = 4096,
	MOST_STUB_PUSHES = 8,
};

/* 0 if it is not in the copy. */
static uint64_t word_at(const struct generated_frame *frame, uint64_t address)
{
	struct cursor stack = frame->stack;

	cursor_bytes(&stack, address - frame->stack_start);
	return cursor_u64(&stack);
}

static uint64_t slot_of(const struct generated_frame *frame, uint64_t slot)
{
	return word_at(frame, frame->native->frame_pointer - slot * WORD);
}

/* As the interpreter enters a method, %r13 still holds the caller's stack pointer. */
static bool is_entering(const struct generated_frame *frame)
{
	const struct native_frame *native = frame->native;

	return frame->interrupted && native->stack_pointer &&
	       native->registers[JAVA_BYTECODE_REGISTER] - native->stack_pointer < LARGEST_LOCALS;
}

/* As it leaves one, %r13 holds the return address, and %rbx the caller's stack pointer. */
static bool is_leaving(const struct jvm *jvm, const struct generated_frame *frame)
{
	return frame->interrupted &&
	       jvm_holds(jvm, frame->native->registers[JAVA_BYTECODE_REGISTER]);
}

static bool holds(const struct known_code *known, uint64_t address)
{
	return address >= known->code.header.start && address < known->code.header.end;
}

static struct java_position position_in(struct known_code *known, uint64_t address)
{
	if (!known)
		return (struct java_position){ .scope = JAVA_NO_SCOPE };
	if (!address || address != known->last_address) {
		known->last_address = address;
		known->last_scope = java_code_scope_at(&known->code, address);
	}
	return (struct java_position){ known, known->last_scope };
}

static struct java_position interpreted_position(struct jvm *jvm,
						 const struct generated_frame *frame)
{
	const uint64_t *registers = frame->native->registers;
	const uint64_t running = frame->interrupted ? registers[JAVA_BYTECODE_REGISTER] : 0;
	struct known_code *known = NULL;

	if (is_leaving(jvm, frame))
		return position_in(NULL, 0);
	if (!is_entering(frame)) {
		known = jvm_find(jvm, JVM_METHOD, slot_of(frame, METHOD_SLOT));
		if (known && !holds(known, running) && !holds(known, slot_of(frame, BYTECODE_SLOT)))
			return (struct java_position){ known, 0 };
		if (known)
			return position_in(known, holds(known, running)
							  ? running
							  : slot_of(frame, BYTECODE_SLOT));
		known = jvm_find(jvm, JVM_BYTECODE, running);
	}
	if (known || !frame->interrupted)
		return position_in(known, running);
	known = jvm_find(jvm, JVM_METHOD, registers[JAVA_METHOD_REGISTER]);
	return position_in(known, known ? known->code.header.start : 0);
}

struct java_position java_frame_position(struct jvm *jvm, const struct generated_frame *frame)
{
	if (jvm_interprets_at(jvm, frame->address))
		return interpreted_position(jvm, frame);
	return position_in(jvm_find(jvm, JVM_MACHINE_CODE, frame->address), frame->address);
}

static bool is_return_address(struct jvm *jvm, uint64_t address)
{
	if (!jvm_holds(jvm, address))
		return false;
	if (address == jvm->status.call_stub_return || jvm_interprets_at(jvm, address))
		return true;
	const struct known_code *known = jvm_find(jvm, JVM_MACHINE_CODE, address - 1);

	return known && java_code_returns_to(&known->code, address);
}

/*
 * The JVM keeps no record of calls to most stubs. Such a return address is accepted if the next one
 * up the stack is known to the JVM.
 */
static bool is_caller_of_stub(struct jvm *jvm, const struct generated_frame *frame,
			      struct generated_caller caller)
{
	if (is_return_address(jvm, caller.return_address))
		return true;
	const struct known_code *known =
		jvm_holds(jvm, caller.return_address)
			? jvm_find(jvm, JVM_MACHINE_CODE, caller.return_address - 1)
			: NULL;
	const uint64_t words = known ? known->code.header.frame_words : 0;

	return words &&
	       is_return_address(jvm, word_at(frame, caller.stack_pointer + (words - 1) * WORD));
}

/* The caller of a frame that has this many words, and saved %rbp or left it alone. */
static struct generated_caller caller_above(const struct generated_frame *frame, uint64_t words,
					    bool saved)
{
	const uint64_t top = frame->native->stack_pointer + words * WORD;

	return (struct generated_caller){ word_at(frame, top - WORD), top,
					  saved ? word_at(frame, top - 2 * WORD)
						: frame->native->frame_pointer };
}

static struct generated_caller caller_by_record(const struct generated_frame *frame)
{
	const uint64_t record = frame->native->frame_pointer;

	if (record < frame->native->stack_pointer || record % WORD)
		return (struct generated_caller){ 0 };
	/* The stub for a method's entry barrier pushes -1 before it makes its record. */
	const uint64_t top = record + (word_at(frame, record + WORD) == UINT64_MAX ? 3 : 2) * WORD;

	return (struct generated_caller){ word_at(frame, top - WORD), top, word_at(frame, record) };
}

static struct generated_caller caller_on_entry(struct jvm *jvm, const struct generated_frame *frame)
{
	const struct native_frame *native = frame->native;
	struct generated_caller shapes[] = {
		native->frame_pointer - native->stack_pointer <= 2 * WORD
			? caller_by_record(frame)
			: caller_above(frame, 1, false),
		{ native->registers[RETURN_REGISTER], 0, native->frame_pointer },
		caller_above(frame, 2, true),
	};

	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		shapes[i].stack_pointer = native->registers[JAVA_BYTECODE_REGISTER];
		if (is_return_address(jvm, shapes[i].return_address))
			return shapes[i];
	}
	return (struct generated_caller){ 0 };
}

static struct generated_caller interpreted_caller(struct jvm *jvm,
						  const struct generated_frame *frame)
{
	const struct native_frame *native = frame->native;
	struct generated_caller caller = caller_by_record(frame);

	if (is_entering(frame))
		return caller_on_entry(jvm, frame);
	if (is_leaving(jvm, frame))
		return (struct generated_caller){ native->registers[JAVA_BYTECODE_REGISTER],
						  native->registers[JAVA_METHOD_REGISTER],
						  native->frame_pointer };
	/* The interpreter adds its locals to the caller's frame, and notes where that ended. */
	caller.stack_pointer = slot_of(frame, CALLER_STACK_SLOT);
	return jvm_holds(jvm, caller.return_address) ? caller : (struct generated_caller){ 0 };
}

/*
 * Whether a record that leads back into Java code is the stub's own. If not, it is an interpreted
 * caller's, which has many slots beneath it and was reached by a call that the JVM knows.
 */
static bool owns_record(struct jvm *jvm, const struct generated_frame *frame,
			struct generated_caller recorded)
{
	const uint64_t words = (frame->native->frame_pointer - frame->native->stack_pointer) / WORD;

	return (words <= FIXED_SLOTS && !jvm->request.layout.keeps_frame_pointers) ||
	       !is_return_address(jvm, recorded.return_address);
}

static bool is_interpreted_record(struct jvm *jvm, const struct generated_frame *frame)
{
	const struct known_code *known = jvm_find(jvm, JVM_METHOD, slot_of(frame, METHOD_SLOT));

	return known && holds(known, slot_of(frame, BYTECODE_SLOT));
}

static struct generated_caller guess_caller(struct jvm *jvm, const struct generated_frame *frame)
{
	const struct native_frame *native = frame->native;
	const struct generated_caller recorded = caller_by_record(frame);
	const bool has_record =
		native->frame_pointer - native->stack_pointer < LARGEST_STUB_FRAME &&
		is_caller_of_stub(jvm, frame, recorded);

	/* The unused words of its frame may hold the return addresses of earlier calls. */
	if (has_record && owns_record(jvm, frame, recorded))
		return recorded;
	/* Some stubs push a few registers and keep no record, so %rbp is still their caller's. */
	for (uint64_t words = 1; words <= MOST_STUB_PUSHES; words++) {
		const struct generated_caller caller = caller_above(frame, words, false);

		if (has_record && caller.stack_pointer >= recorded.stack_pointer)
			break;
		if (is_caller_of_stub(jvm, frame, caller))
			return caller;
	}
	return has_record && !is_interpreted_record(jvm, frame) ? recorded
								: (struct generated_caller){ 0 };
}

struct generated_caller java_frame_caller(struct jvm *jvm, const struct generated_frame *frame)
{
	if (jvm_interprets_at(jvm, frame->address))
		return interpreted_caller(jvm, frame);
	if (frame->address + 1 == jvm->status.call_stub_return)
		return caller_by_record(frame);
	const struct known_code *known = jvm_find(jvm, JVM_MACHINE_CODE, frame->address);

	if (!known)
		return (struct generated_caller){ 0 };
	const struct java_code *code = &known->code;
	const struct java_span *span =
		frame->interrupted ? java_code_span_at(code, frame->address) : NULL;
	const uint32_t words = span ? span->words : code->header.frame_words;
	const struct generated_caller caller =
		words ? caller_above(frame, words, words > 1) : caller_by_record(frame);

	/* A resumed virtual thread returns into this stub to fetch its next frames from the heap.
	 */
	if (!words && text_starts_with(code->text.items, "StubRoutines (continuation"))
		return (struct generated_caller){ 0 };
	if (!frame->interrupted)
		return caller;
	/* The JVM's own C++ calls this stub, which has no frame. */
	if (!words && !strcmp(code->text.items, "flush_icache_stub"))
		return caller_above(frame, 1, false);
	if (words && is_return_address(jvm, caller.return_address))
		return caller;
	/* A caller that awaits deoptimisation has no usual return address. */
	if (code->scopes.count && code->points.count && jvm_holds(jvm, caller.return_address))
		return caller;
	return guess_caller(jvm, frame);
}
