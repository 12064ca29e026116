/*
 * Rows for short arm64 code that compilers made but left without tables: the vdso, .init and .fini.
 *
 * A frame-pointer walk would skip the caller of a leaf there, and the vdso's clock functions are
 * leaves. Instructions have one size and few of them touch the stack pointer, so every path is
 * followed instead. Code that no path has reached starts a new function.
 */
#include "lib/image/unwind/unwind_idioms.h"

enum {
	INSTRUCTION = 4,
	FRAME_POINTER = 29,
	LINK_REGISTER = 30,
	STACK_POINTER = 31,
	LONGEST_SECTION = 32 << 10,
};

#define TRAMPOLINE_START UINT32_C(0xd2801168) /* mov x8, #__NR_rt_sigreturn */

/* Before an instruction. Slots are relative to the CFA, and 0 while nothing is saved. */
struct frame {
	bool reached;
	int32_t size, link_slot, frame_slot;
};

struct flow {
	struct cfi_bytes section;
	size_t count;
	struct frame *frames;
	VECTOR(size_t) pending;
};

static uint32_t instruction_at(const struct flow *flow, size_t index)
{
	struct cursor code = cursor_over(flow->section.bytes, flow->section.size);

	cursor_array(&code, index, INSTRUCTION);
	return cursor_u32(&code);
}

static int32_t signed_field(uint32_t code, uint32_t lowest, uint32_t bits)
{
	return (int32_t)(code << (32 - lowest - bits)) >> (32 - bits);
}

static void transfer(struct frame *frame, uint32_t code, uint32_t number, int32_t offset)
{
	const bool load = code >> 22 & 1;
	const int32_t slot = load ? 0 : offset - frame->size;

	if (number == LINK_REGISTER)
		frame->link_slot = slot;
	else if (number == FRAME_POINTER)
		frame->frame_slot = slot;
}

static void execute(struct frame *frame, uint32_t code)
{
	const int32_t immediate = (int32_t)(code >> 10 & 0xfff);

	if ((code & 0xfe0003e0) == 0xa80003e0) { /* stp and ldp at sp */
		const int32_t offset = 8 * signed_field(code, 15, 7);
		const int32_t used = code >> 24 & 1 ? offset : 0;

		transfer(frame, code, code % 32, used);
		transfer(frame, code, (code >> 10) % 32, used + 8);
		frame->size -= code >> 23 & 1 ? offset : 0;
	} else if ((code & 0xffa007e0) == 0xf80007e0) { /* str and ldr that move sp */
		transfer(frame, code, code % 32, code >> 11 & 1 ? signed_field(code, 12, 9) : 0);
		frame->size -= signed_field(code, 12, 9);
	} else if ((code & 0xff8003e0) == 0xf90003e0) { /* str and ldr at sp */
		transfer(frame, code, code % 32, 8 * immediate);
	} else if ((code & 0xbfc003ff) == 0x910003ff) { /* add and sub on sp */
		frame->size += code >> 30 & 1 ? immediate : -immediate;
	}
}

static void reach(struct flow *flow, size_t index, struct frame frame)
{
	if (index >= flow->count || flow->frames[index].reached)
		return;
	frame.reached = true;
	flow->frames[index] = frame;
	VECTOR_PUSH(&flow->pending, index);
}

static void follow(struct flow *flow, size_t index)
{
	const uint32_t code = instruction_at(flow, index);
	struct frame frame = flow->frames[index];

	execute(&frame, code);
	if ((code & 0xffbf0000) == 0xd61f0000) /* br and ret */
		return;
	if ((code & 0xfc000000) == 0x14000000) { /* b */
		reach(flow, index + (size_t)signed_field(code, 0, 26), frame);
		return;
	}
	if ((code & 0xff000000) == 0x54000000 ||
	    (code & 0x7e000000) == 0x34000000) /* b.cond, cbz */
		reach(flow, index + (size_t)signed_field(code, 5, 19), frame);
	else if ((code & 0x7e000000) == 0x36000000) /* tbz */
		reach(flow, index + (size_t)signed_field(code, 5, 14), frame);
	reach(flow, index + 1, frame);
}

static struct unwind_row row_of(struct frame frame)
{
	struct unwind_row row = {
		.kind = UNWIND_RULES,
		.cfa_register = STACK_POINTER,
		.cfa_offset = frame.size,
		.rules[UNWIND_RETURN_ADDRESS] = { UNWIND_IN_REGISTER, LINK_REGISTER },
	};

	if (frame.link_slot)
		row.rules[UNWIND_RETURN_ADDRESS] =
			(struct unwind_rule){ UNWIND_AT_CFA, frame.link_slot };
	if (frame.frame_slot)
		row.rules[UNWIND_FRAME_POINTER] =
			(struct unwind_rule){ UNWIND_AT_CFA, frame.frame_slot };
	return row;
}

void idioms_cover_arm64(const struct cfi_machine *machine, struct cfi_bytes section, uint64_t end,
			struct cfi_output *output)
{
	const size_t count = section.size <= LONGEST_SECTION ? section.size / INSTRUCTION : 0;
	struct flow flow = { section, count, xcalloc(count + 1, sizeof *flow.frames), { 0 } };

	for (size_t i = 0; i < count; i++) {
		const uint64_t next = section.address + (i + 1) * INSTRUCTION;
		const bool trampoline = instruction_at(&flow, i + 1) == TRAMPOLINE_START;
		const uint64_t last = trampoline ? next + UINT64_C(2) * INSTRUCTION : next;

		reach(&flow, i, (struct frame){ 0 });
		while (flow.pending.count)
			follow(&flow, flow.pending.items[--flow.pending.count]);
		const struct unwind_row row = row_of(flow.frames[i]);

		if (trampoline)
			idioms_cover_code(machine, section, last < end ? last : end, output);
		else
			cfi_output_add(output, last < end ? last : end, &row);
	}
	idioms_cover_code(machine, section, end, output);
	VECTOR_FREE(&flow.pending);
	free(flow.frames);
}
