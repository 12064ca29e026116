/* The memory behind the counters: shared with collectors if possible, else private. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/pc/private.h"

static size_t size_of(const struct region *region)
{
	return region_cells_offset(region->capacity, libpc_setup.cpus, region->capacity);
}

/* Growing a file past the limit would raise SIGXFSZ. */
static bool may_make_file(size_t size)
{
	struct rlimit limit;

	return !secure_getenv("PCPROF_PC_PRIVATE") && !getrlimit(RLIMIT_FSIZE, &limit) &&
	       size <= limit.rlim_cur;
}

/*
 * The file must not get descriptor 0, 1 or 2. A program that was started with a standard stream
 * closed would otherwise print into its counters.
 */
static int make_file(void)
{
	const int fd = memfd_create(REGION_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	close(fd);
	return moved;
}

static char *map_shared(struct region *region)
{
	const size_t size = size_of(region);
	const int fd = may_make_file(size) ? make_file() : -1;
	struct flock lock = region_lane_lock(REGION_OWN_LANE);
	char *base = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return MAP_FAILED;
	if (!ftruncate(fd, (off_t)size) && !fcntl(fd, F_ADD_SEALS, REGION_SEALS) &&
	    !fcntl(fd, F_OFD_SETLK, &lock) && !fstat(fd, &status))
		base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED) {
		close(fd);
		return MAP_FAILED;
	}
	region->fd = fd;
	region->device = status.st_dev;
	region->inode = status.st_ino;
	return base;
}

static char *map_memory(struct region *region)
{
	char *base = map_shared(region);

	if (base == MAP_FAILED)
		base = mmap(NULL, size_of(region), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (base == MAP_FAILED)
		return NULL;
	if (region->count)
		memcpy(base + region_name_offset(0), region_name(region, 0),
		       (size_t)region->count * REGION_NAME_SIZE);
	*(struct region_header *)base = (struct region_header){
		.hello = { REGION_MAGIC, REGION_VERSION },
		.cpus = libpc_setup.cpus,
		.capacity = region->capacity,
		.count = region->count,
		.floor_ns = libpc_setup.floor_ns,
		.cost_ns = libpc_setup.cost_ns,
	};
	if (region->fd >= 0)
		libpc_offer(region->fd);
	return base;
}

bool libpc_region_open(struct region *region, uint32_t capacity)
{
	*region = (struct region){ .capacity = capacity,
				   .at_reset = calloc(capacity, sizeof *region->at_reset),
				   .fd = -1 };
	region->base = region->at_reset ? map_memory(region) : NULL;
	if (!region->base)
		free(region->at_reset);
	return region->base;
}

/* The program may have closed the descriptor, and have opened a file of its own as that number. */
void libpc_region_close_file(struct region *region)
{
	struct stat status;

	if (region->fd >= 0 && !fstat(region->fd, &status) && status.st_dev == region->device &&
	    status.st_ino == region->inode)
		close(region->fd);
	region->fd = -1;
}

/* With no memory to be had, the child goes on counting in its parent's region, which is safe. */
void libpc_region_renew(struct region *region)
{
	const size_t size = size_of(region);

	libpc_region_close_file(region);
	char *fresh = map_memory(region);

	if (!fresh)
		return;
	if (mremap(fresh, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, region->base) == MAP_FAILED)
		munmap(fresh, size);
	else
		memset(region->at_reset, 0, region->count * sizeof *region->at_reset);
}
