/*
 * The vdso: getting it as a file, and naming the bodies of its functions.
 *
 * On x86-64 an export may be one jump into code that has no symbol. Where the jump leads to the
 * start of a function in .eh_frame, and no other export leads there, that function gets the
 * export's name.
 */
#include <sys/auxv.h>
#include <sys/mman.h>

#include "lib/base/file.h"
#include "lib/image/elf/image_state.h"

#define ENDBR64 UINT32_C(0xfa1e0ff3)

enum {
	JUMP = 0xe9,
	/* Version 1, with 4-byte numbers that count from the start of the index. */
	FRAME_INDEX_FORMAT = 0x3b031b01,
	VDSO_LIMIT = 1 << 20,
};

int vdso_open_own(void)
{
	const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	AUTO_CLOSE int fd = own ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	/* The section headers are the last part of the vdso, so their end gives its size. */
	return fd >= 0 && file_write_all(fd, own,
					 own->e_shoff + (size_t)own->e_shnum * own->e_shentsize,
					 NULL)
		       ? file_take(&fd)
		       : -1;
}

static struct cursor cursor_at(const struct buffer *vdso, uint64_t offset)
{
	struct cursor cursor = cursor_over(vdso->bytes, vdso->size);

	cursor_bytes(&cursor, offset);
	return cursor;
}

static uint64_t read_distance(struct cursor *cursor)
{
	return (uint64_t)(int32_t)cursor_u32(cursor);
}

/* Where the function leads, if it begins with a jump; else 0. */
static uint64_t jump_target(const struct buffer *vdso, const struct symbol_entry *function)
{
	struct cursor code = cursor_at(vdso, function->start), peek = code;

	if (cursor_u32(&peek) == ENDBR64)
		code = peek;
	if (cursor_u8(&code) != JUMP)
		return 0;
	const uint64_t distance = read_distance(&code);

	return code.overrun ? 0 : vdso->size - code.left + distance;
}

/* The size of the function that starts at the offset, or 0. The vdso is one segment. */
static uint32_t function_size(const struct buffer *vdso, uint64_t index, uint64_t offset)
{
	struct cursor table = cursor_at(vdso, index);

	if (cursor_u32(&table) != FRAME_INDEX_FORMAT)
		return 0;
	cursor_u32(&table); /* where .eh_frame is */
	for (uint32_t left = cursor_u32(&table); left && !table.overrun; left--) {
		const uint64_t start = index + read_distance(&table);
		struct cursor description = cursor_at(vdso, index + read_distance(&table));

		cursor_bytes(&description, 12); /* its length, CIE and start */
		if (start == offset)
			return cursor_u32(&description);
	}
	return 0;
}

static bool is_unclaimed(const struct elf_image *image, const struct buffer *vdso,
			 const struct symbol_entry *claimant, const struct symbol_entry *body)
{
	VECTOR_EACH(other, &image->functions.entries)
		if ((other != claimant && jump_target(vdso, other) == body->start) ||
		    (other->start < body->start + body->size &&
		     body->start < other->start + other->size))
			return false;
	return true;
}

void elf_image_name_vdso_bodies(struct elf_image *image)
{
	const struct elf_file *file = image->file;
	const struct elf_section *index = elf_file_section(file, ".eh_frame_hdr");
	AUTO(buffer_free) struct buffer vdso = { 0 };

	if (!index || file->header.e_machine != EM_X86_64 || file->status.st_size > VDSO_LIMIT ||
	    !elf_file_read(file, 0, (uint64_t)file->status.st_size, &vdso))
		return;
	VECTOR_EACH(function, &image->functions.entries) {
		struct symbol_entry body = { .start = jump_target(&vdso, function) };
		struct image_symbol export;

		if (!body.start)
			continue;
		body.size = function_size(&vdso, index->header.sh_offset, body.start) % VDSO_LIMIT;
		if (body.size && is_unclaimed(image, &vdso, function, &body) &&
		    symbol_table_find(&image->functions, function->start, &export))
			symbol_table_add(&image->stubs, body, export.name, "");
	}
}
