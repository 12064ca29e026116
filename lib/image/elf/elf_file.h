/* One open ELF file: its headers, sections and DWARF handle. Private to lib/image. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/stat.h>

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"
#include "lib/base/memory.h"
#include "lib/base/vector.h"
#include "lib/image/elf/image_layout.h"

/*
 * A module's sections whose place in memory cannot be known are given addresses from here up, where
 * no sample falls.
 */
#define ELF_UNPLACED (UINT64_C(1) << 30)

struct elf_section {
	const char *name;
	GElf_Shdr header; /* as in the file, but a module's sections are given addresses */
	Elf_Scn *handle;
	bool is_plt; /* its stubs are named from relocations, whatever symbols they have */
};

struct elf_file {
	int fd; /* -1 if the contents are in `memory` */
	struct buffer memory;
	char *path;
	struct stat status; /* when it was opened */
	Elf *elf;
	GElf_Ehdr header;
	VECTOR(struct elf_section) sections; /* by index */
	char *build_id;                      /* in hex, or NULL */
	enum dwarf_use use;
	bool sections_made_up; /* from the program headers; they have no `handle` */
	bool was_compressed;   /* `fd` is an inflated copy */

	Dwarf *dwarf; /* read it through elf_file_dwarf */
	bool dwarf_tried;
	bool caches_dwarf; /* its inflated sections and its units go through the user's cache */
	VECTOR(void *) inflated; /* section contents that libelf only borrows */
};

/* Takes `fd` over, even on failure. */
struct elf_file *elf_file_open(int fd, const char *path, enum dwarf_use use, struct error *err);
/* The same for a kernel module, which may be compressed with xz, zstd or gzip. */
struct elf_file *elf_file_open_module(int fd, const char *path, enum dwarf_use use,
				      struct error *err);
/* Takes the contents of `memory` over, even on failure. */
struct elf_file *elf_file_open_memory(struct buffer *memory, const char *path, struct error *err);
void elf_file_close(struct elf_file *file);
DEFINE_AUTO(elf_file, elf_file_close)

/* Begins a key of lib/base/cache.h, for `what` as it is made from this file. */
void elf_file_cache_key(const struct elf_file *file, const char *what, struct buffer *key);
/* False once the file has been written to: what is read from it then is another file's. */
bool elf_file_unchanged(const struct elf_file *file);
/* Both give NULL for a section that is missing or has no contents in this file. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);
/* The first loaded section that has contents at a link-time address, or NULL. */
const struct elf_section *elf_file_section_at(const struct elf_file *file, uint64_t address);
/*
 * Replaces the sections with what the loader would see; with none, if it could not load the file.
 */
void elf_file_make_up_sections(struct elf_file *file);
/* False for a debug file, whose code sections are empty. */
bool elf_file_has_code(const struct elf_file *file);
bool elf_file_has_lines(const struct elf_file *file);

static inline bool elf_section_is_code(const struct elf_section *section)
{
	return (section->header.sh_flags & SHF_EXECINSTR) && (section->header.sh_flags & SHF_ALLOC);
}

static inline bool elf_file_is_64_bit(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

/* Reads an integer as wide as the file's addresses. */
static inline uint64_t elf_file_word(const struct elf_file *file, struct cursor *cursor)
{
	return elf_file_is_64_bit(file) ? cursor_u64(cursor) : cursor_u32(cursor);
}

struct elf_relocation {
	uint64_t place, addend; /* the addend is 0 in a section of type SHT_REL */
	uint32_t type, symbol;
};

/* Reads the next entry of `section`, whose contents are under the cursor. */
bool elf_file_next_relocation(const struct elf_file *file, const struct elf_section *section,
			      struct cursor *cursor, struct elf_relocation *relocation);

/* Both append to `out`, and leave it as it was on failure. libelf keeps no copy. */
bool elf_file_read(const struct elf_file *file, uint64_t offset, uint64_t size, struct buffer *out);
bool elf_file_read_section(const struct elf_file *file, const struct elf_section *section,
			   struct buffer *out);

/*
 * The file's DWARF, or NULL; `err` is filled in by the first call only. It holds only the
 * sections that the file's `use` needs, so that no other is read or inflated.
 */
Dwarf *elf_file_dwarf(struct elf_file *file, struct error *err);
/* The inflated contents of a debug section, which may be NULL. Empty if they cannot be read. */
struct cursor elf_file_dwarf_section(struct elf_file *file, const struct elf_section *section);
/* A file, with its `dwarf` open, that has only these sections and borrows their bytes; or NULL. */
struct elf_file *elf_file_of_dwarf_sections(const char *const *names, const struct cursor *contents,
					    size_t count);
