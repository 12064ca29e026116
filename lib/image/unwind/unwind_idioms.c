/*
 * Makes rows for code that has no unwind table, by recognising its instructions.
 *
 * Linkers and C libraries write a few pieces by hand, always in the same way: PLT stubs, .init and
 * .fini, signal trampolines, and the code around clone. The frame pointer gives a wrong caller in
 * them, so each known sequence of bytes is matched and given the rows that its table would have
 * had.
 */
#include "lib/image/unwind/unwind_idioms.h"

#include <elf.h>

#define CODE(text) (text), sizeof(text) - 1
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define ENDBR32 "\xf3\x0f\x1e\xfb"

enum {
	ARM64_LINK_REGISTER = 30,
	PLT_ENTRY = 16,
	LONGEST_IDIOM = 16,
	SMALLEST_PAGE = 4096, /* addresses and offsets agree modulo this */
};

enum meaning {
	TRAMPOLINE, /* returns from a signal */
	NO_FRAME,   /* has pushed nothing */
	PROLOGUE,   /* pushes the frame pointer and sets it */
};

static const struct idiom {
	const char *bytes;
	uint16_t size, elf_machine;
	enum meaning meaning;
	uint16_t length;  /* of the code that the meaning holds for */
	uint16_t context; /* how far up the stack a trampoline has the signal's context */
} idioms[] = {
	{ CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), EM_X86_64, TRAMPOLINE, 9, 40 },
	{ CODE("\xb8\x0f\0\0\0\x0f\x05"), EM_X86_64, TRAMPOLINE, 7, 40 },
	{ CODE("\x58\xb8\x77\0\0\0\xcd\x80"), EM_386, TRAMPOLINE, 1, 4 },
	{ CODE("\xb8\x77\0\0\0\xcd\x80"), EM_386, TRAMPOLINE, 7, 0 },
	{ CODE("\xb8\xad\0\0\0\xcd\x80"), EM_386, TRAMPOLINE, 7, 160 },
	{ CODE("\x68\x11\x80\xd2\x01\0\0\xd4"), EM_AARCH64, TRAMPOLINE, 8, 312 },
	/* glibc's clone and clone3 end their table before the system call. */
	{ CODE("\x0f\x05\x48\x85\xc0\x7c"), EM_X86_64, NO_FRAME, 10, 0 },
	{ CODE("\x0f\x05\x85\xc0\x7c"), EM_X86_64, NO_FRAME, 9, 0 },
	/* The thunks that fetch the program counter. */
	{ CODE("\x8b\x1c\x24\xc3"), EM_386, NO_FRAME, 4, 0 },
	{ CODE("\x8b\x14\x24\xc3"), EM_386, NO_FRAME, 4, 0 },
	{ CODE(ENDBR64), EM_X86_64, NO_FRAME, 4, 0 },
	{ CODE(ENDBR32), EM_386, NO_FRAME, 4, 0 },
	{ CODE("\x55\x48\x89\xe5"), EM_X86_64, PROLOGUE, 2, 0 },
	{ CODE("\x55\x89\xe5"), EM_386, PROLOGUE, 2, 0 },
};

static bool holds(struct cfi_bytes code, uint64_t address, const char *bytes, size_t size)
{
	struct cursor cursor = cursor_over(code.bytes, code.size);

	cursor_bytes(&cursor, address - code.address);
	const uint8_t *found = cursor_bytes(&cursor, size);

	return found && found[0] == (uint8_t)bytes[0] && memcmp(found, bytes, size) == 0;
}

/* A function that has moved the stack pointer by `pushed` bytes and changed nothing else. */
static struct unwind_row plain_row(const struct cfi_machine *machine, int32_t pushed,
				   uint16_t flags)
{
	struct unwind_row row = {
		.kind = UNWIND_RULES,
		.flags = flags,
		.cfa_register = machine->stack_pointer,
		.cfa_offset = pushed,
		.rules[UNWIND_RETURN_ADDRESS] = { UNWIND_IN_REGISTER, ARM64_LINK_REGISTER },
	};

	if (machine->elf_machine != EM_AARCH64) {
		row.cfa_offset += machine->word;
		row.rules[UNWIND_RETURN_ADDRESS] =
			(struct unwind_rule){ UNWIND_AT_CFA, -machine->word };
	}
	return row;
}

static void add_plain(const struct cfi_machine *machine, struct cfi_output *output, uint64_t end,
		      int32_t pushed, uint16_t flags)
{
	const struct unwind_row row = plain_row(machine, pushed, flags);

	cfi_output_add(output, end, &row);
}

static void add_unknown(struct cfi_output *output, uint64_t end)
{
	cfi_output_add(output, end, &(struct unwind_row){ .kind = UNWIND_NO_TABLE });
}

/* The same output, ending no later than `end`. Its `from` must be copied back. */
static struct cfi_output narrowed(const struct cfi_output *output, uint64_t end)
{
	return (struct cfi_output){ output->rows, output->from,
				    end < output->to ? end : output->to };
}

static void add_idiom(const struct cfi_machine *machine, const struct idiom *idiom, uint64_t at,
		      struct cfi_output *output)
{
	/* A trampoline is looked up like any return address, one byte early. */
	add_unknown(output, idiom->meaning == TRAMPOLINE ? at - 1 : at);
	switch (idiom->meaning) {
	case TRAMPOLINE:
		cfi_output_add(output, at + idiom->length,
			       &(struct unwind_row){ .kind = UNWIND_SIGNAL,
						     .cfa_offset = idiom->context });
		break;
	case NO_FRAME:
		add_plain(machine, output, at + idiom->length, 0, UNWIND_INTERRUPTED_ONLY);
		break;
	case PROLOGUE:
		add_plain(machine, output, at + 1, 0, UNWIND_INTERRUPTED_ONLY);
		add_plain(machine, output, at + idiom->length, machine->word,
			  UNWIND_INTERRUPTED_ONLY);
		break;
	}
}

void idioms_cover_code(const struct cfi_machine *machine, struct cfi_bytes code, uint64_t end,
		       struct cfi_output *output)
{
	struct cfi_output part = narrowed(output, end);
	/*
	 * An idiom can cross the start of a page, so the search then begins a little earlier. It
	 * cannot cross the start of a function.
	 */
	const uint64_t back = part.from % SMALLEST_PAGE ? 0 : LONGEST_IDIOM;
	const uint64_t first = part.from > back ? part.from - back : 0;
	bool begins_idiom[UINT8_MAX + 1] = { 0 };

	for (size_t i = 0; i < COUNT_OF(idioms); i++)
		begins_idiom[(uint8_t)idioms[i].bytes[0]] = true;
	for (uint64_t at = first; part.from < part.to && at - first <= part.to - first; at++) {
		const uint64_t position = at - code.address;

		if (position >= code.size || !begins_idiom[code.bytes[position]])
			continue;
		for (const struct idiom *idiom = idioms; idiom < idioms + COUNT_OF(idioms); idiom++)
			if (code.bytes[position] == (uint8_t)idiom->bytes[0] &&
			    idiom->elf_machine == machine->elf_machine &&
			    holds(code, at, idiom->bytes, idiom->size))
				add_idiom(machine, idiom, at, &part);
	}
	add_unknown(&part, end);
	output->from = part.from;
}

static uint64_t after_landing_pad(struct cfi_bytes code, uint64_t at)
{
	const bool padded = holds(code, at, CODE(ENDBR64)) || holds(code, at, CODE(ENDBR32)) ||
			    holds(code, at, CODE("\x5f\x24\x03\xd5"));

	return padded ? at + 4 : at;
}

/* The length of the push at `at`, or 0. */
static uint64_t x86_push_size(struct cfi_bytes code, uint64_t at)
{
	if (holds(code, at, CODE("\xff\x35")) || holds(code, at, CODE("\xff\xb3")))
		return 6;
	if (holds(code, at, CODE("\x41\x53")))
		return 2;
	return holds(code, at, CODE("\x68")) ? 5 : 0;
}

static void cover_x86_plt_entry(const struct cfi_machine *machine, struct cfi_bytes section,
				uint64_t entry, struct cfi_output *output)
{
	uint64_t at = after_landing_pad(section, entry);
	/* The first entry, which pushes from the GOT, is reached with an index already pushed. */
	int32_t pushed = x86_push_size(section, at) == 6 ? machine->word : 0;

	if (holds(section, at, CODE("\xff\x25")) || holds(section, at, CODE("\xff\xa3")))
		at += 6;
	for (uint64_t size; at < entry + PLT_ENTRY && (size = x86_push_size(section, at));
	     pushed += machine->word) {
		at += size;
		add_plain(machine, output, at, pushed, 0);
	}
	add_plain(machine, output, entry + PLT_ENTRY, pushed, 0);
}

void idioms_cover_plt(const struct cfi_machine *machine, struct cfi_bytes section, uint64_t end,
		      struct cfi_output *output)
{
	struct cfi_output part = narrowed(output, end);

	if (machine->elf_machine == EM_AARCH64) {
		const uint64_t at = after_landing_pad(section, section.address);

		if (holds(section, at, CODE("\xf0\x7b\xbf\xa9"))) { /* stp x16, x30, [sp, #-16]! */
			add_plain(machine, &part, at + 4, 0, 0);
			add_plain(machine, &part, section.address + UINT64_C(2) * PLT_ENTRY, 16, 0);
		}
	} else {
		for (uint64_t entry = part.from - (part.from - section.address) % PLT_ENTRY;
		     entry < part.to && entry + PLT_ENTRY > entry; entry += PLT_ENTRY)
			cover_x86_plt_entry(machine, section, entry, &part);
	}
	add_plain(machine, &part, end, 0, 0);
	output->from = part.from;
}

void idioms_cover_init(const struct cfi_machine *machine, struct cfi_bytes section, uint64_t end,
		       struct cfi_output *output)
{
	struct cfi_output part = narrowed(output, end);
	const uint64_t at = after_landing_pad(section, section.address);

	add_plain(machine, &part, at + 1, 0, UNWIND_INTERRUPTED_ONLY);
	if (holds(section, at, CODE("\x48\x83\xec\x08"))) { /* sub $8, %rsp */
		add_plain(machine, &part, section.address + section.size - 1, 8, 0);
		add_plain(machine, &part, end, 0, 0);
	}
	add_unknown(&part, end);
	output->from = part.from;
}
