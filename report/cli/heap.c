/*
 * Left to itself, malloc takes memory a page at a time, and gives back each large array as it is
 * outgrown. Those page faults are a quarter of a large report's time. So the heap is reserved in
 * one piece, which is reused, and all but its start asks for huge pages. The start is as much as a
 * small report needs, and spares that the clearing of a whole huge page.
 */
#include "report/cli/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/memory.h"

enum {
	HUGE_PAGE = 2 << 20,
	SMALL_START = 512 << 10,
	RESERVED = 48 << 20,
	/* A larger block is mapped by itself, so that it grows without a copy and leaves no hole.
	 */
	LARGEST_IN_HEAP = 8 << 20,
};

void heap_prepare(void)
{
	sbrk((intptr_t)(-((uintptr_t)sbrk(0) + SMALL_START) % HUGE_PAGE));
	char *const huge = (char *)sbrk(0) + SMALL_START;

	mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
	mallopt(M_TOP_PAD, RESERVED);
	free(xcalloc(1, 1));
	if ((char *)sbrk(0) > huge)
		madvise(huge, (size_t)((char *)sbrk(0) - huge), MADV_HUGEPAGE);
}
