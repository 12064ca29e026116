#include "daemon/process/vdso.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/image/elf/elf_image.h"

enum {
	LARGEST_VDSO = 1 << 20
};

static int file_holding(const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);

	return fd >= 0 && file_write_all(fd, bytes, size, NULL) ? file_take(&fd) : -1;
}

int vdso_copy(uint32_t thread, uint64_t start, uint64_t end)
{
	if (end > UINT32_MAX)
		return vdso_open_own();
	const size_t size = end - start;

	if (!thread || size > LARGEST_VDSO)
		return -1;
	AUTO_FREE void *bytes = xcalloc(size, 1);
	const struct iovec here = { bytes, size }, there = { (void *)start, size };

	return process_vm_readv((pid_t)thread, &here, 1, &there, 1, 0) == (ssize_t)size
		       ? file_holding(bytes, size)
		       : -1;
}
