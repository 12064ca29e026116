#include "lib/image/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/image/elf/inflate.h"

enum {
	READ_LIMIT = 1 << 30,
	BUILD_ID_LIMIT = 64
};

static void read_sections(struct elf_file *file)
{
	size_t count, names;

	if (elf_getshdrnum(file->elf, &count) || elf_getshdrstrndx(file->elf, &names))
		return;
	for (size_t i = 0; i < count; i++) {
		struct elf_section section = { .handle = elf_getscn(file->elf, i) };

		if (!gelf_getshdr(section.handle, &section.header))
			return;
		section.name = elf_strptr(file->elf, names, section.header.sh_name) ?: "";
		section.is_plt =
			text_starts_with(section.name, ".plt") || !strcmp(section.name, ".iplt");
		VECTOR_PUSH(&file->sections, section);
	}
}

/*
 * A module is a relocatable file, so its sections have no addresses until it is loaded. This
 * repeats what the kernel does: code that stays after initialization is placed in the order of its
 * sections. The kernel resizes a PLT as it goes, so nothing after one can be placed.
 */
static void place_module_sections(struct elf_file *file)
{
	uint64_t placed = 0, unplaced = ELF_UNPLACED;
	bool certain = true;

	VECTOR_EACH(section, &file->sections) {
		GElf_Shdr *header = &section->header;
		const uint64_t alignment = header->sh_addralign ?: 1;

		header->sh_addr = 0;
		if (!(header->sh_flags & SHF_ALLOC))
			continue;
		certain = certain && strcmp(section->name, ".plt") != 0;
		const bool lasting =
			elf_section_is_code(section) && !text_starts_with(section->name, ".init");
		uint64_t *end = certain && lasting ? &placed : &unplaced;

		header->sh_addr = (*end + alignment - 1) / alignment * alignment;
		*end = header->sh_addr + header->sh_size;
	}
}

static void read_build_id(struct elf_file *file)
{
	const void *bytes;
	const ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
	struct buffer hex = { 0 };

	if (size < 2 || size > BUILD_ID_LIMIT)
		return;
	buffer_add_hex(&hex, bytes, (size_t)size);
	file->build_id = buffer_take_text(&hex);
}

static bool read_headers(struct elf_file *file, struct error *err)
{
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF ||
	    !gelf_getehdr(file->elf, &file->header))
		return fail(err, "%s is not an ELF file, or is damaged", file->path);
	if (file->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return fail(err, "%s is for a big-endian machine", file->path);
	read_sections(file);
	if (file->header.e_type == ET_REL)
		place_module_sections(file);
	else if (file->sections.count <= 1)
		elf_file_make_up_sections(file);
	read_build_id(file);
	return true;
}

static struct elf_file *new_file(int fd, const char *path, enum dwarf_use use)
{
	struct elf_file *file = xcalloc(1, sizeof *file);

	elf_version(EV_CURRENT);
	file->fd = fd;
	file->path = xstrdup(path);
	file->use = use;
	return file;
}

struct elf_file *elf_file_open(int fd, const char *path, enum dwarf_use use, struct error *err)
{
	AUTO_PTR(elf_file) struct elf_file *file = new_file(fd, path, use);

	if (fstat(fd, &file->status)) {
		fail_errno(err, "cannot read %s", path);
		return NULL;
	}
	file->elf = elf_begin(fd, use == DWARF_FOR_UNWINDING ? ELF_C_READ : ELF_C_READ_MMAP_PRIVATE,
			      NULL);
	return read_headers(file, err) ? TAKE(file) : NULL;
}

struct elf_file *elf_file_open_module(int fd, const char *path, enum dwarf_use use,
				      struct error *err)
{
	AUTO(buffer_free) struct buffer packed = { 0 }, contents = { 0 };
	struct elf_file raw = { .fd = fd };

	if (fstat(fd, &raw.status) || !elf_file_read(&raw, 0, sizeof(uint32_t), &packed) ||
	    !is_compressed_file(&packed))
		return elf_file_open(fd, path, use, err);
	AUTO_CLOSE int compressed = fd;

	packed.size = 0;
	if (!elf_file_read(&raw, 0, (uint64_t)raw.status.st_size, &packed) ||
	    !inflate_file(&packed, &contents)) {
		fail(err, "%s is damaged, or inflates to more than %d MB", path,
		     INFLATED_FILE_LIMIT >> 20);
		return NULL;
	}
	/* The copy is a file so that objdump can read it too. */
	AUTO_CLOSE int copy = memfd_create("module", MFD_CLOEXEC);

	if (copy < 0 || write(copy, contents.bytes, contents.size) != (ssize_t)contents.size ||
	    futimens(copy, (const struct timespec[]){ raw.status.st_atim, raw.status.st_mtim })) {
		fail_errno(err, "cannot hold the contents of %s", path);
		return NULL;
	}
	struct elf_file *file = elf_file_open(file_take(&copy), path, use, err);

	if (file) {
		file->was_compressed = true;
		file->status.st_uid = raw.status.st_uid;
	}
	return file;
}

struct elf_file *elf_file_open_memory(struct buffer *memory, const char *path, struct error *err)
{
	AUTO_PTR(elf_file) struct elf_file *file = new_file(-1, path, DWARF_FOR_UNWINDING);

	file->memory = *memory;
	*memory = (struct buffer){ 0 };
	file->status.st_size = (off_t)file->memory.size;
	file->elf = elf_memory((char *)file->memory.bytes, file->memory.size);
	return read_headers(file, err) ? TAKE(file) : NULL;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	VECTOR_EACH(contents, &file->inflated)
		free(*contents);
	VECTOR_FREE(&file->inflated);
	VECTOR_FREE(&file->sections);
	buffer_free(&file->memory);
	file_close(&file->fd);
	free(file->build_id);
	free(file->path);
	free(file);
}

bool elf_file_unchanged(const struct elf_file *file)
{
	struct stat now;

	return file->fd < 0 ||
	       (!fstat(file->fd, &now) && now.st_size == file->status.st_size &&
		clock_from_timespec(now.st_mtim) == clock_from_timespec(file->status.st_mtim));
}

static bool has_contents(const struct elf_section *section)
{
	return section->header.sh_type != SHT_NOBITS && section->header.sh_size;
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
	VECTOR_EACH(section, &file->sections)
		if (has_contents(section) && !strcmp(section->name, name))
			return section;
	return NULL;
}

const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
	VECTOR_EACH(section, &file->sections)
		if (has_contents(section) && section->header.sh_type == type)
			return section;
	return NULL;
}

const struct elf_section *elf_file_section_at(const struct elf_file *file, uint64_t address)
{
	VECTOR_EACH(section, &file->sections)
		if (has_contents(section) && (section->header.sh_flags & SHF_ALLOC) &&
		    address - section->header.sh_addr < section->header.sh_size)
			return section;
	return NULL;
}

bool elf_file_has_code(const struct elf_file *file)
{
	VECTOR_EACH(section, &file->sections)
		if (elf_section_is_code(section) && has_contents(section))
			return true;
	return !file->sections.count;
}

bool elf_file_has_lines(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_line") || elf_file_section(file, ".zdebug_line");
}

bool elf_file_next_relocation(const struct elf_file *file, const struct elf_section *section,
			      struct cursor *cursor, struct elf_relocation *relocation)
{
	const uint32_t type_bits = elf_file_is_64_bit(file) ? 32 : 8;

	relocation->place = elf_file_word(file, cursor);
	const uint64_t info = elf_file_word(file, cursor);

	relocation->type = (uint32_t)(info & ((UINT64_C(1) << type_bits) - 1));
	relocation->symbol = (uint32_t)(info >> type_bits);
	relocation->addend = section->header.sh_type == SHT_RELA ? elf_file_word(file, cursor) : 0;
	return !cursor->overrun;
}

bool elf_file_read(const struct elf_file *file, uint64_t offset, uint64_t size, struct buffer *out)
{
	const uint64_t file_size = (uint64_t)file->status.st_size;

	if (offset > file_size || size > file_size - offset || size > READ_LIMIT)
		return false;
	if (file->fd < 0) {
		buffer_add(out, file->memory.bytes + offset, size);
		return true;
	}
	if (pread(file->fd, buffer_extend(out, size), size, (off_t)offset) == (ssize_t)size)
		return true;
	out->size -= size;
	return false;
}

bool elf_file_read_section(const struct elf_file *file, const struct elf_section *section,
			   struct buffer *out)
{
	return section && has_contents(section) &&
	       elf_file_read(file, section->header.sh_offset, section->header.sh_size, out);
}
