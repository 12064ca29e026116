/*
 * Naming PLT stubs.
 *
 * Linkers differ in the size and order of stubs, so neither is assumed. Each stub is decoded to
 * find the GOT slot that it jumps through, and the relocation of that slot gives the name.
 */
#include "lib/base/table.h"
#include "lib/image/elf/elf_symbols.h"
#include "lib/image/elf/image_state.h"

enum {
	X86_STUB_ALIGNMENT = 8,
	X86_STUB_SIZE = 16,
	ARM64_STUB_SIZE = 24,
	/* A whole number of entries of every class and type. */
	RELOCATION_STEP = 24 * 2048,
};

struct stub {
	uint64_t key; /* the slot's address */
	uint64_t address;
	uint32_t size;
};

struct stub_search {
	struct elf_image *image;
	const struct elf_file *file;
	struct table stubs;
	uint64_t lowest_slot, highest_slot;
	struct elf_symbols dynamic;
};

static void add_stub(struct stub_search *search, const struct elf_section *section, uint64_t inset,
		     uint64_t size, uint64_t slot)
{
	struct stub *stub = table_upsert(&search->stubs, &slot, NULL);
	const uint64_t room = section->header.sh_size - inset;

	stub->address = section->header.sh_addr + inset;
	stub->size = (uint32_t)(size < room ? size : room);
	if (slot < search->lowest_slot)
		search->lowest_slot = slot;
	if (slot > search->highest_slot)
		search->highest_slot = slot;
}

/* Steps over an instruction that starts with `opcode`, if that is next. */
static bool skip(struct cursor *code, const char *opcode, size_t length)
{
	return code->left >= length && !memcmp(code->at, opcode, strlen(opcode)) &&
	       cursor_bytes(code, length);
}

/* What %ebx holds in position-independent i386 code. mold has a convention of its own. */
static uint64_t i386_got_address(const struct elf_file *file)
{
	AUTO(buffer_free) struct buffer comment = { 0 };
	const struct elf_section *got = elf_file_section(file, ".got.plt");

	if (!got || (elf_file_read_section(file, elf_file_section(file, ".comment"), &comment) &&
		     memmem(comment.bytes, comment.size, "mold ", strlen("mold "))))
		got = elf_file_section(file, ".got");
	return got ? got->header.sh_addr : 0;
}

static void find_x86_stubs(struct stub_search *search, const struct elf_section *section,
			   const struct buffer *bytes)
{
	const bool is_i386 = search->file->header.e_machine == EM_386;
	const uint64_t got = is_i386 ? i386_got_address(search->file) : 0;

	for (size_t at = 0; at < bytes->size; at += X86_STUB_ALIGNMENT) {
		struct cursor code = cursor_over(bytes->bytes + at, bytes->size - at);

		skip(&code, "\xf3\x0f\x1e", 4);                          /* endbr */
		skip(&code, is_i386 ? "\xb9" : "\x41\xbb", 6 - is_i386); /* mov $index, in mold's */
		skip(&code, "\xf2", 1);                                  /* bnd */
		const bool from_got = is_i386 && skip(&code, "\xff\xa3", 2);

		if (!from_got && !skip(&code, "\xff\x25", 2))
			continue;
		const uint32_t operand = cursor_u32(&code);
		const size_t end = bytes->size - code.left;

		add_stub(search, section, at, X86_STUB_SIZE,
			 is_i386 ? (uint32_t)((from_got ? got : 0) + operand)
				 : section->header.sh_addr + end + (uint64_t)(int32_t)operand);
		at = (end - 1) / X86_STUB_ALIGNMENT * X86_STUB_ALIGNMENT;
	}
}

/* A stub is: [bti c;] adrp x16, PAGE; ldr x17, [x16, OFFSET]; ... */
static void find_arm64_stubs(struct stub_search *search, const struct elf_section *section,
			     const struct buffer *bytes)
{
	const uint32_t *words = (const uint32_t *)bytes->bytes;

	for (size_t i = 0; i + 1 < bytes->size / 4; i++) {
		const uint32_t adrp = words[i], ldr = words[i + 1];

		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		const uint64_t pages = (adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3);
		const uint64_t page =
			(section->header.sh_addr + i * 4) / 4096 + ((pages ^ 0x100000) - 0x100000);
		const bool has_bti = i && words[i - 1] == 0xd503245f;

		add_stub(search, section, (i - has_bti) * 4, ARM64_STUB_SIZE,
			 page * 4096 + (uint64_t)(ldr >> 10 & 0xfff) * 8);
	}
}

static void find_stubs(struct stub_search *search, const struct elf_section *section)
{
	const uint32_t machine = search->file->header.e_machine;
	AUTO(buffer_free) struct buffer bytes = { 0 };

	if (!elf_file_read_section(search->file, section, &bytes))
		return;
	if (machine == EM_AARCH64)
		find_arm64_stubs(search, section, &bytes);
	else if (machine == EM_X86_64 || machine == EM_386)
		find_x86_stubs(search, section, &bytes);
}

/* An i386 relocation keeps its addend in the slot. */
static uint64_t read_slot(const struct elf_file *file, uint64_t address)
{
	AUTO(buffer_free) struct buffer slot = { 0 };

	VECTOR_EACH(section, &file->sections) {
		const uint64_t inset = address - section->header.sh_addr;

		if (section->header.sh_type == SHT_PROGBITS && inset < section->header.sh_size &&
		    elf_file_read(file, section->header.sh_offset + inset, 4, &slot))
			break;
	}
	struct cursor cursor = cursor_over(slot.bytes, slot.size);

	return cursor_u32(&cursor);
}

/* An IRELATIVE relocation has no symbol, but points at the resolver, which has the name. */
static const char *target_name(struct stub_search *search, const struct elf_relocation *relocation)
{
	struct image_symbol resolver;
	uint64_t offset;

	if (relocation->symbol) {
		const struct elf_symbol symbol =
			elf_symbols_at(&search->dynamic, relocation->symbol);

		return symbol.name ? elf_symbol_name(&search->dynamic, &symbol) : NULL;
	}
	const uint64_t address = relocation->addend ?: read_slot(search->file, relocation->place);

	return elf_image_offset_of(search->image, address, &offset) &&
			       symbol_table_find(&search->image->functions, offset, &resolver) &&
			       resolver.offset == offset
		       ? resolver.name
		       : NULL;
}

static void name_stub(struct stub_search *search, const struct elf_relocation *relocation)
{
	const struct stub *stub = table_find(&search->stubs, &relocation->place);
	const char *name = stub ? target_name(search, relocation) : NULL;
	struct symbol_entry entry = { 0 };

	if (!name || !elf_image_offset_of(search->image, stub->address, &entry.start))
		return;
	entry.size = stub->size;
	symbol_table_add(&search->image->stubs, entry, name, "@plt");
}

/*
 * Relocations are read a block at a time, because a large library has megabytes of them and few are
 * for stubs.
 */
static void apply_relocations(struct stub_search *search, const struct elf_section *list)
{
	AUTO(buffer_free) struct buffer step = { 0 };
	struct elf_relocation relocation;

	for (uint64_t at = 0; at < list->header.sh_size; at += RELOCATION_STEP) {
		const uint64_t left = list->header.sh_size - at;

		step.size = 0;
		if (!elf_file_read(search->file, list->header.sh_offset + at,
				   left < RELOCATION_STEP ? left : RELOCATION_STEP, &step))
			return;
		for (struct cursor cursor = cursor_over(step.bytes, step.size);
		     elf_file_next_relocation(search->file, list, &cursor, &relocation);)
			if (relocation.place >= search->lowest_slot &&
			    relocation.place <= search->highest_slot)
				name_stub(search, &relocation);
	}
}

/* Stubs were given the greatest size that any linker uses. Each ends where the next begins. */
static void bound_stubs(struct stub_search *search)
{
	struct stub *last = NULL;

	TABLE_EACH(struct stub, stub, &search->stubs) {
		if (last && stub->address - last->address < last->size)
			last->size = (uint32_t)(stub->address - last->address);
		last = stub;
	}
}

void elf_image_name_plt_stubs(struct elf_image *image)
{
	struct stub_search search = { .image = image,
				      .file = image->file,
				      .stubs = TABLE_OF(struct stub),
				      .lowest_slot = UINT64_MAX };

	VECTOR_EACH(section, &image->file->sections)
		if (section->is_plt)
			find_stubs(&search, section);
	if (search.stubs.count) {
		bound_stubs(&search);
		elf_symbols_read(&search.dynamic, image->file, SHT_DYNSYM);
		VECTOR_EACH(list, &image->file->sections)
			if ((list->header.sh_type == SHT_RELA || list->header.sh_type == SHT_REL) &&
			    (list->header.sh_flags & SHF_ALLOC))
				apply_relocations(&search, list);
	}
	elf_symbols_free(&search.dynamic);
	table_free(&search.stubs);
}
