#include "lib/image/unwind/call_sites.h"

#include <sys/param.h>

#include "lib/base/hash.h"
#include "lib/image/elf/image_state.h"
#include "lib/image/unwind/unwind_tables.h"

enum {
	LONGEST_CALL = 7, /* without its prefixes */
	X86_DIRECT_CALL = 0xe8,
	X86_DIRECT_CALL_SIZE = 5,
	X86_INDIRECT = 0xff,
};

static struct cursor last_bytes(struct cursor code, size_t size)
{
	cursor_bytes(&code, code.left - size);
	return code;
}

/* The length of the indirect call that `code` begins with, or 0. */
static size_t x86_indirect_call_size(struct cursor code)
{
	const uint8_t opcode = cursor_u8(&code), operand = cursor_u8(&code);
	const uint32_t mode = operand >> 6, base = operand & 7;
	const bool indexed = mode != 3 && base == 4;
	const bool absolute = !mode && (indexed ? cursor_u8(&code) & 7 : base) == 5;

	if (opcode != X86_INDIRECT || (operand >> 3 & 7) != 2)
		return 0;
	return 2U + indexed + (mode == 1) + (mode == 2 || absolute ? 4 : 0);
}

static bool ends_in_x86_call(struct cursor code, bool *direct, int64_t *distance)
{
	struct cursor call = last_bytes(code, X86_DIRECT_CALL_SIZE);

	*direct = cursor_u8(&call) == X86_DIRECT_CALL;
	*distance = (int32_t)cursor_u32(&call);
	for (size_t size = 2; size <= LONGEST_CALL; size++)
		if (x86_indirect_call_size(last_bytes(code, size)) == size)
			return true;
	return *direct;
}

/* BL, and BLR with or without pointer authentication. */
static bool ends_in_arm64_call(struct cursor code, bool *direct, int64_t *distance)
{
	struct cursor last = last_bytes(code, sizeof(uint32_t));
	const uint32_t instruction = cursor_u32(&last);

	*direct = instruction >> 26 == 0x25;
	*distance = (int64_t)((int32_t)(instruction << 6) / 16) - 4;
	return *direct || (instruction & 0xfefff000) == 0xd63f0000;
}

bool code_ends_in_call(uint16_t elf_machine, struct cursor code, bool *direct, int64_t *distance)
{
	return elf_machine == EM_AARCH64 ? ends_in_arm64_call(code, direct, distance)
					 : ends_in_x86_call(code, direct, distance);
}

static uint64_t hash_of_name(const char *name)
{
	return hash_bytes(name, strcspn(name, "@")) | UINT64_C(1) << 63;
}

static uint64_t hash_of_place(struct elf_image *image, uint64_t address)
{
	const char *identity = elf_image_identity(image);

	return ((uint64_t)hash_bytes(identity, strlen(identity)) << 31) + address;
}

static void describe_function(struct elf_image *image, uint64_t offset, uint64_t address,
			      struct call_site *site)
{
	const struct cfi_table *table = &image->unwind->eh_frame;
	const size_t entry = cfi_table_search(table, address);
	struct cfi_function function;
	struct image_symbol symbol;

	if (elf_image_find_symbol(image, offset, &symbol)) {
		site->function_name = hash_of_name(symbol.name);
		site->function_place = hash_of_place(image, address - (offset - symbol.offset));
	} else if (entry < table->index.count && cfi_table_function(table, entry, &function) &&
		   address - function.start < function.end - function.start) {
		site->function_place = hash_of_place(image, function.start);
	}
}

static uint64_t describe_callee(struct elf_image *image, uint64_t offset, uint64_t address)
{
	struct image_symbol symbol;

	return elf_image_find_symbol(image, offset, &symbol) && text_ends_with(symbol.name, "@plt")
		       ? hash_of_name(symbol.name)
		       : hash_of_place(image, address);
}

struct call_site elf_image_call_site(struct elf_image *image, uint64_t offset)
{
	AUTO(buffer_free) struct buffer code = { 0 };
	struct call_site site = { CALL_UNKNOWN, 0, 0, 0 };
	int64_t distance;
	bool direct;

	if (!image->unwind)
		unwind_tables_load(image);
	VECTOR_EACH(segment, elf_image_segments(image)) {
		const uint64_t inside = offset - segment->offset, size = MIN(inside, LONGEST_CALL);
		const uint64_t address = segment->address + inside;

		if (!image->unwind->machine || inside >= segment->size ||
		    !elf_file_unchanged(image->file) ||
		    !elf_file_read(image->file, offset - size, size, &code))
			continue;
		const bool called =
			code_ends_in_call(image->unwind->machine->elf_machine,
					  cursor_over(code.bytes, code.size), &direct, &distance);

		site.evidence = called ? CALL_PRESENT : CALL_ABSENT;
		if (direct)
			site.callee = describe_callee(image, offset + (uint64_t)distance,
						      address + (uint64_t)distance);
		describe_function(image, offset, address, &site);
		break;
	}
	return site;
}
