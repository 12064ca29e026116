/* A file that may hold an ELF file at some page, and its last bytes as code before a return. */
#include "lib/image/elf/archive_member.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "lib/base/file.h"
#include "lib/image/unwind/call_sites.h"
#include "tests/fuzz/support/fuzz.h"

enum {
	PAGE = 4096,
	BEFORE = 64 /* this much of the input comes before the page at which a member may start */
};

void write_seeds(void)
{
	const struct {
		uint8_t zip[BEFORE];
		Elf64_Ehdr header;
		Elf64_Phdr code;
	} seed = { { 'P', 'K', 3, 4, [26] = 1, [28] = BEFORE - 31, [30] = 'a' },
		   { { ELFMAG0, 'E', 'L', 'F', ELFCLASS64 },
		     .e_type = ET_DYN,
		     .e_phoff = sizeof seed.header,
		     .e_phentsize = sizeof seed.code,
		     .e_phnum = 1 },
		   { PT_LOAD, PF_X, .p_filesz = sizeof seed.header + sizeof seed.code } };

	add_seed(&seed, sizeof seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t padding[PAGE - BEFORE];
	AUTO_CLOSE int fd = memfd_create("archive", MFD_CLOEXEC), copy = -1;
	struct archive_member member;
	int64_t distance;
	bool direct;

	code_ends_in_call(EM_X86_64, cursor_over(data, size), &direct, &distance);
	code_ends_in_call(EM_AARCH64, cursor_over(data, size), &direct, &distance);
	if (!file_write_all(fd, padding, sizeof padding, NULL) ||
	    !file_write_all(fd, data, size, NULL) || !archive_member_at(fd, PAGE, &member))
		return 0;
	copy = archive_member_copy(fd, &member);
	if (copy < 0 || member.start != PAGE || !*member.name || strstr(member.name, ".."))
		abort();
	return 0;
}
