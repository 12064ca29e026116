/*
 * A library that replaces the code of a loaded file with anonymous memory at the same addresses.
 * MOVE holds a part of that file's name, or nothing for the program. With MOVE_WITH=memfd the
 * memory is a memory file's.
 */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void move_pages(char *start, size_t size)
{
	const int fd = getenv("MOVE_WITH") ? memfd_create("code", 0) : -1;
	char *copy = memcpy(malloc(size), start, size);

	if ((fd >= 0 && ftruncate(fd, (off_t)size)) ||
	    mmap(start, size, PROT_READ | PROT_WRITE,
		 MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd, 0) != start)
		abort();
	memcpy(start, copy, size);
	__builtin___clear_cache(start, start + size);
	mprotect(start, size, PROT_READ | PROT_EXEC);
}

static int move_file(struct dl_phdr_info *file, size_t size, void *name)
{
	const size_t page = (size_t)getpagesize();

	(void)size;
	if (!strstr(file->dlpi_name, name))
		return 0;
	for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
	     part++) {
		const size_t start = file->dlpi_addr + part->p_vaddr, first = start - start % page;

		if (part->p_type == PT_LOAD && part->p_flags & PF_X)
			move_pages((char *)first,
				   (start + part->p_memsz - first + page - 1) / page * page);
	}
	return 1;
}

__attribute__((constructor)) static void move(void)
{
	if (getenv("MOVE"))
		dl_iterate_phdr(move_file, getenv("MOVE"));
}
