/* Opening an image: its identity and segments. */
#include "lib/image/elf/elf_image.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/image/elf/archive_member.h"
#include "lib/image/elf/elf_symbols.h"
#include "lib/image/elf/image_state.h"

enum {
	HASH_BLOCK = 16 * 1024,
	HASH_BLOCKS = 256,
	PROBLEM_LIMIT = 4,
	LIBELF_BYTES_PER_SECTION = 300,
};

static uint64_t kernel_text_address(const struct elf_file *file)
{
	AUTO(elf_symbols_free) struct elf_symbols symbols;

	elf_symbols_read(&symbols, file, SHT_SYMTAB);
	/* Global symbols come last. */
	for (size_t i = symbols.count; i--;) {
		const struct elf_symbol symbol = elf_symbols_at(&symbols, i);

		if (!strcmp(elf_symbol_name(&symbols, &symbol), "_stext"))
			return symbol.address;
	}
	VECTOR_EACH(section, &file->sections)
		if (!strcmp(section->name, ".text"))
			return section->header.sh_addr;
	return UINT64_MAX;
}

static void add_kernel_segment(struct elf_image *image, const GElf_Phdr *header, uint64_t text)
{
	const uint64_t start = header->p_vaddr > text ? header->p_vaddr : text;

	if (start - header->p_vaddr < header->p_memsz)
		VECTOR_PUSH(&image->segments,
			    { start - text, header->p_memsz - (start - header->p_vaddr), start });
}

static void read_program_segments(struct elf_image *image)
{
	const bool kernel = image->options.kind == IMAGE_KERNEL;
	const uint64_t text = kernel ? kernel_text_address(image->file) : 0;
	const bool offsets_hold = elf_file_has_code(image->file);
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->file->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		VECTOR_PUSH(&image->load_segments,
			    { header.p_offset, header.p_memsz, header.p_vaddr });
		if (!(header.p_flags & PF_X))
			continue;
		if (kernel)
			add_kernel_segment(image, &header, text);
		else if (offsets_hold && header.p_filesz)
			VECTOR_PUSH(&image->segments,
				    { header.p_offset, header.p_filesz, header.p_vaddr });
	}
}

/*
 * A debug file keeps its binary's addresses, but not its offsets. Linkers place each segment at the
 * first free offset that is aligned like its address, so those can be worked out, up to the first
 * writable segment: how much of that was in the file is lost too.
 */
static void infer_segments(struct elf_image *image)
{
	uint64_t offset = 0;
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->file->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		if ((header.p_flags & PF_W) || !header.p_align)
			return;
		offset += (header.p_vaddr - offset) % header.p_align;
		if (header.p_flags & PF_X)
			VECTOR_PUSH(&image->segments, { offset, header.p_memsz, header.p_vaddr });
		offset += header.p_memsz;
	}
}

static void read_module_segment(struct elf_image *image)
{
	uint64_t end = 0;

	VECTOR_EACH(section, &image->file->sections)
		if (elf_section_is_code(section) && section->header.sh_addr < ELF_UNPLACED)
			end = section->header.sh_addr + section->header.sh_size;
	VECTOR_PUSH(&image->segments, { .size = end });
}

struct elf_image *elf_image_open(int fd, const char *path, const struct elf_image_options *options,
				 struct error *err)
{
	AUTO_PTR(elf_image) struct elf_image *image = xcalloc(1, sizeof *image);

	if (options)
		image->options = *options;
	const segment_list *recorded = TAKE(image->options.segments);

	image->file = image->options.kind == IMAGE_MODULE
			      ? elf_file_open_module(fd, path, image->options.dwarf_use, err)
			      : elf_file_open(fd, path, image->options.dwarf_use, err);
	if (!image->file)
		return NULL;
	if (image->file->sections_made_up && image->file->header.e_shoff)
		elf_image_note_problem(image,
				       "%s is truncated or damaged: its section headers are lost, "
				       "and with them any symbols and lines",
				       path);
	if (image->file->header.e_type == ET_REL)
		read_module_segment(image);
	else
		read_program_segments(image);
	if (recorded && !image->segments.count)
		VECTOR_EACH(segment, recorded)
			VECTOR_PUSH(&image->segments, *segment);
	if (!image->segments.count && image->options.kind == IMAGE_FILE)
		infer_segments(image);
	return TAKE(image);
}

struct elf_image *elf_image_open_path(const char *path, const struct elf_image_options *options,
				      struct error *err)
{
	const int fd = file_open_regular(AT_FDCWD, path, err);

	if (fd >= 0)
		return elf_image_open(fd, path, options, err);
	const int member = archive_member_open(path);
	struct elf_image *image = member < 0 ? NULL : elf_image_open(member, path, options, err);

	if (image)
		image->file->was_compressed = true; /* so it too has no file of its own */
	return image;
}

void elf_image_close(struct elf_image *image)
{
	if (!image)
		return;
	if (image->unwind)
		image->free_unwind(image->unwind);
	if (image->lines)
		image->free_lines(image->lines);
	symbol_table_free(&image->functions);
	symbol_table_free(&image->variables);
	symbol_table_free(&image->stubs);
	symbol_table_free(&image->unsized_exports);
	text_list_free(&image->problems);
	VECTOR_FREE(&image->segments);
	VECTOR_FREE(&image->load_segments);
	elf_file_close(image->debug);
	elf_file_close(image->file);
	free(image->content_identity);
	free(image);
}

/* Sessions store the result, so this must never change. */
static uint64_t hash_block(uint64_t hash, const struct buffer *block)
{
	for (size_t at = 0; at < block->size; at += sizeof hash) {
		uint64_t word = 0;

		if (block->size - at >= sizeof word)
			memcpy(&word, block->bytes + at, sizeof word);
		else
			memcpy(&word, block->bytes + at, block->size - at);
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 29;
	}
	return hash;
}

/*
 * A file of up to 4 MB is hashed whole. A larger one is hashed by evenly spread blocks, which
 * include the first and the last.
 */
static uint64_t hash_contents(const struct elf_file *file)
{
	const uint64_t size = (uint64_t)file->status.st_size;
	const uint64_t blocks = (size + HASH_BLOCK - 1) / HASH_BLOCK;
	const uint64_t taken = blocks < HASH_BLOCKS ? blocks : HASH_BLOCKS;
	AUTO(buffer_free) struct buffer block = { 0 };
	uint64_t hash = size;

	for (uint64_t i = 0; i < taken; i++) {
		const uint64_t at = (i ? i * (blocks - 1) / (taken - 1) : 0) * HASH_BLOCK;

		block.size = 0;
		elf_file_read(file, at, size - at < HASH_BLOCK ? size - at : HASH_BLOCK, &block);
		hash = hash_block(hash, &block);
	}
	return hash;
}

const char *elf_image_identity(struct elf_image *image)
{
	if (image->file->build_id)
		return image->file->build_id;
	if (!image->content_identity)
		image->content_identity =
			xasprintf(CONTENT_IDENTITY "%016" PRIx64, hash_contents(image->file));
	return image->content_identity;
}

bool identity_is_build_id(const char *identity)
{
	return strlen(identity) > 2 && !identity[strspn(identity, "0123456789abcdef")];
}

const segment_list *elf_image_segments(struct elf_image *image)
{
	return &image->segments;
}

bool elf_image_offset_of(const struct elf_image *image, uint64_t address, uint64_t *offset)
{
	return segment_list_offset(&image->segments, address, offset);
}

const char *elf_image_section_at(struct elf_image *image, uint64_t address, uint64_t *start)
{
	VECTOR_EACH(section, &image->file->sections) {
		*start = section->header.sh_addr;
		if (elf_section_is_code(section) && address - *start < section->header.sh_size)
			return section->name;
	}
	return NULL;
}

const char *elf_image_path(const struct elf_image *image)
{
	return image->file->path;
}

const char *elf_image_code_path(struct elf_image *image)
{
	return elf_file_has_code(image->file) ? image->file->path : NULL;
}

char *elf_image_plain_path(const struct elf_image *image)
{
	return image->file->was_compressed ? xasprintf("/proc/%d/fd/%d", getpid(), image->file->fd)
					   : xstrdup(image->file->path);
}

const char *elf_image_bare_machine(const struct elf_image *image)
{
	if (!image->file->sections_made_up)
		return NULL;
	switch (image->file->header.e_machine) {
	case EM_X86_64:
		return "i386:x86-64";
	case EM_386:
		return "i386";
	case EM_AARCH64:
		return "aarch64";
	default:
		return NULL;
	}
}

int64_t elf_image_modified(const struct elf_image *image)
{
	return clock_from_timespec(image->file->status.st_mtim);
}

static size_t file_footprint(const struct elf_file *file)
{
	if (!file)
		return 0;
	return sizeof *file +
	       file->sections.count * (sizeof(struct elf_section) + LIBELF_BYTES_PER_SECTION);
}

size_t elf_image_footprint(const struct elf_image *image)
{
	return sizeof *image + file_footprint(image->file) + file_footprint(image->debug) +
	       symbol_table_footprint(&image->functions) + symbol_table_footprint(&image->stubs) +
	       symbol_table_footprint(&image->unsized_exports) +
	       symbol_table_footprint(&image->variables) + image->unwind_footprint;
}

void elf_image_note_problem(struct elf_image *image, const char *format, ...)
{
	char text[sizeof(struct error)];
	va_list args;

	if (image->problems.count >= PROBLEM_LIMIT)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	if (text_list_has(&image->problems, text))
		return;
	VECTOR_PUSH(&image->problems, xstrdup(text));
}

const text_list *elf_image_problems(const struct elf_image *image)
{
	return &image->problems;
}

uint64_t elf_image_end(const struct elf_image *image)
{
	uint64_t end = 0;

	VECTOR_EACH(segment, &image->load_segments)
		if (segment->address + segment->size > end)
			end = segment->address + segment->size;
	return end;
}
