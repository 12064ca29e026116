#include "daemon/unwind/isa.h"

#define PC REGISTER_PC
#define NO REGISTER_NONE
#define ORDER(numbers)                                                                             \
	{                                                                                          \
		numbers, COUNT_OF(numbers)                                                         \
	}

/* ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8-r15, as in asm/perf_regs.h */
static const uint8_t x86_64_sampled[] = { 0,  3,  2,  1,  4, 5, 6,  7,  PC, NO, NO, NO,
					  NO, NO, NO, NO, 8, 9, 10, 11, 12, 13, 14, 15 };
static const uint8_t i386_sampled[] = { 0, 3, 1, 2, 6, 7, 5, 4, PC };
/* r8-r15 di si bp bx dx ax cx sp ip, as in struct sigcontext */
static const uint8_t x86_64_context[] = {
	8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, PC
};
/* gs fs es ds di si bp sp bx dx cx ax trapno err ip */
static const uint8_t i386_context[] = { NO, NO, NO, NO, 7, 6, 5, 4, 3, 2, 1, 0, NO, NO, PC };
/* x0-x30 sp pc, in samples and signal contexts alike */
static const uint8_t arm64_order[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				       11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				       22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC };

static const struct isa isa_x86_64 = {
	.word = 8,
	.stack_pointer = 7,
	.frame_pointer = 6,
	.base_pointer = 3,
	.first_saved = 12,
	.saved_count = 4,
	.address_mask = UINT64_MAX,
	.sampled = ORDER(x86_64_sampled),
	.signal_context = ORDER(x86_64_context),
};

static const struct isa isa_i386 = {
	.word = 4,
	.stack_pointer = 4,
	.frame_pointer = 5,
	.base_pointer = 3,
	.address_mask = UINT32_MAX,
	.sampled = ORDER(i386_sampled),
	.signal_context = ORDER(i386_context),
};

static const struct isa isa_arm64 = {
	.word = 8,
	.stack_pointer = 31,
	.frame_pointer = 29,
	.base_pointer = 19,
	.first_saved = 20,
	.saved_count = 9,
	.link_register = true,
	.address_mask = (UINT64_C(1) << 48) - 1,
	.sampled = ORDER(arm64_order),
	.signal_context = ORDER(arm64_order),
};

const struct isa *isa_find(enum unwind_machine kind, uint64_t abi)
{
	const bool narrow = abi == PERF_SAMPLE_REGS_ABI_32;

	if (kind == UNWIND_X86_64)
		return narrow ? &isa_i386 : &isa_x86_64;
	return kind == UNWIND_ARM64 && !narrow ? &isa_arm64 : NULL;
}

uint64_t unwind_register_mask(enum unwind_machine machine)
{
	const struct isa *found = isa_find(machine, PERF_SAMPLE_REGS_ABI_64);
	uint64_t mask = 0;

	for (size_t i = 0; found && i < found->sampled.count; i++)
		if (found->sampled.numbers[i] != REGISTER_NONE)
			mask |= UINT64_C(1) << i;
	return mask;
}

void isa_read_sample(const struct isa *isa, const struct record_sample *sample,
		     struct registers *registers)
{
	struct cursor values = sample->registers;

	registers->known = 0;
	for (size_t i = 0; i < isa->sampled.count && values.left >= sizeof(uint64_t); i++) {
		if (!(sample->register_mask >> i & 1))
			continue;
		const uint64_t value = cursor_u64(&values);

		registers_set(registers, isa->sampled.numbers[i],
			      isa->word == 4 ? (uint32_t)value : value);
	}
}

bool isa_read_signal(const struct isa *isa, struct cursor context, struct registers *registers)
{
	for (size_t i = 0; i < isa->signal_context.count; i++)
		registers_set(registers, isa->signal_context.numbers[i],
			      isa->word == 4 ? cursor_u32(&context) : cursor_u64(&context));
	return !context.overrun;
}
