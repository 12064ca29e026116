/* Zydis decodes x86. arm64 has one length and few kinds of branch, so bit masks are enough. */
#include "config.h"

#include "lib/image/code/instruction.h"

#include <elf.h>

#include "lib/base/cursor.h"

#ifdef HAVE_ZYDIS
#include "lib/image/code/x86_flow.h"

enum control_flow x86_flow(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return FLOW_JUMP;
	case ZYDIS_MNEMONIC_RET:
		return decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? FLOW_STOP : FLOW_RETURN;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_STOP;
	default:
		if (decoded->meta.category == ZYDIS_CATEGORY_RET ||
		    decoded->meta.category == ZYDIS_CATEGORY_SYSRET)
			return FLOW_STOP;
		return decoded->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static uint64_t x86_reference(const ZydisDecodedInstruction *decoded, uint64_t next)
{
	const uint64_t displacement = (uint64_t)decoded->raw.disp.value;

	if (decoded->raw.disp.size >= 32)
		return decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE ? next + displacement
								      : displacement;
	return decoded->raw.imm[0].size >= 32 ? decoded->raw.imm[0].value.u : 0;
}

static bool decode_x86(bool wide, const uint8_t *bytes, size_t size, uint64_t address,
		       struct instruction *instruction)
{
	const ZydisMachineMode mode =
		wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32;
	ZydisDecoder decoder;
	ZydisDecodedInstruction decoded;

	ZydisDecoderInit(&decoder, mode, wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded)))
		return false;
	const uint64_t next = address + decoded.length;

	*instruction = (struct instruction){ .length = decoded.length,
					     .flow = x86_flow(&decoded),
					     .is_direct = decoded.raw.imm[0].is_relative };
	if (instruction->is_direct)
		instruction->target =
			(next + decoded.raw.imm[0].value.u) & (wide ? UINT64_MAX : UINT32_MAX);
	else
		instruction->reference = x86_reference(&decoded, next);
	return true;
}
#endif

/* A signed field of `width` bits that counts instructions, as a distance in bytes. */
static uint64_t arm64_distance(uint32_t word, uint32_t lowest_bit, uint32_t width)
{
	const uint64_t sign = UINT64_C(1) << (width - 1);

	return ((((word >> lowest_bit) & (2 * sign - 1)) ^ sign) - sign) * 4;
}

static struct instruction arm64_direct(enum control_flow flow, uint64_t target)
{
	return (struct instruction){
		.length = 4, .flow = flow, .is_direct = true, .target = target
	};
}

static struct instruction decode_arm64(uint32_t word, uint64_t address)
{
	static const enum control_flow by_register[8] = { FLOW_JUMP, FLOW_CALL, FLOW_RETURN,
							  FLOW_STOP, FLOW_STOP, FLOW_STOP,
							  FLOW_STOP, FLOW_STOP };
	const uint64_t nearby = address + arm64_distance(word, 5, 19);
	struct instruction other = { .length = 4, .flow = FLOW_NEXT };

	if ((word & 0x7c000000) == 0x14000000) /* b, bl */
		return arm64_direct(word >> 31 ? FLOW_CALL : FLOW_JUMP,
				    address + arm64_distance(word, 0, 26));
	if ((word & 0xff000000) == 0x54000000) /* b.cond; the last two conditions mean "always" */
		return arm64_direct((word & 0xe) == 0xe ? FLOW_JUMP : FLOW_BRANCH, nearby);
	if ((word & 0x7e000000) == 0x34000000) /* cbz, cbnz */
		return arm64_direct(FLOW_BRANCH, nearby);
	if ((word & 0x7e000000) == 0x36000000) /* tbz, tbnz */
		return arm64_direct(FLOW_BRANCH, address + arm64_distance(word, 5, 14));
	if ((word & 0xfe1f0000) == 0xd61f0000) { /* br, blr, ret, eret, and their signed forms */
		other.flow = by_register[(word >> 21) & 7];
		other.authenticates = word & 0x800;
	} else if (word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000) { /* udf, brk */
		other.flow = FLOW_STOP;
	} else if ((word & 0x3b000000) == 0x18000000) { /* a load of a literal */
		other.reference = nearby;
	} else if ((word & 0x9f000000) == 0x10000000) { /* adr */
		other.reference = nearby + ((word >> 29) & 3);
	}
	return other;
}

/*
 * Compilers dispatch a switch with `adr base, label`, then `add to, base, index << 2`, then
 * `br to`. Such an adr names code, not data. `following` holds the instructions after it.
 */
static bool is_arm64_switch(uint32_t adr, struct cursor following)
{
	uint32_t jump = 0;

	if ((adr & 0x9f000000) != 0x10000000)
		return false;
	for (uint32_t i = 0; i < 8 && following.left >= 4; i++) {
		const uint32_t word = cursor_u32(&following);

		if (jump && word == jump)
			return true;
		if (jump || ((word >> 5) & 31) != (adr & 31))
			continue;
		if ((word & 0xffe0fc00) != 0x8b000800 && (word & 0xffe01c00) != 0x8b200800)
			return false;
		jump = 0xd61f0000 | (word & 31) << 5;
	}
	return false;
}

enum instruction_set instruction_set_of(uint32_t elf_machine)
{
#ifdef HAVE_ZYDIS
	if (elf_machine == EM_X86_64 || elf_machine == EM_386)
		return elf_machine == EM_386 ? INSTRUCTIONS_X86_32 : INSTRUCTIONS_X86_64;
#endif
	return elf_machine == EM_AARCH64 ? INSTRUCTIONS_ARM64 : INSTRUCTIONS_UNKNOWN;
}

bool instruction_decode(enum instruction_set set, const uint8_t *bytes, size_t size,
			uint64_t address, struct instruction *instruction)
{
#ifdef HAVE_ZYDIS
	if (set == INSTRUCTIONS_X86_64 || set == INSTRUCTIONS_X86_32)
		return decode_x86(set == INSTRUCTIONS_X86_64, bytes, size, address, instruction);
#endif
	if (set != INSTRUCTIONS_ARM64 || size < 4 || address % 4)
		return false;
	struct cursor code = cursor_over(bytes, size);
	const uint32_t word = cursor_u32(&code);

	*instruction = decode_arm64(word, address);
	if (is_arm64_switch(word, code))
		instruction->reference = 0;
	return true;
}
