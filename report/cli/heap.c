#include "report/cli/heap.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
	HUGE_PAGE = 2 << 20,
	LARGEST_IN_HEAP = 32 << 20, /* the most that glibc allows */
	BLOCK = LARGEST_IN_HEAP - 2 * HUGE_PAGE,
};

/* The blocks are never touched, and the advice outlasts them as long as the heap is not trimmed. */
void heap_prefer_huge_pages(void)
{
#ifdef __GLIBC__
	void *blocks[2];

	mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
	mallopt(M_TRIM_THRESHOLD, 4 * LARGEST_IN_HEAP);
	for (size_t i = 0; i < 2; i++)
		if ((blocks[i] = aligned_alloc(HUGE_PAGE, BLOCK)))
			madvise(blocks[i], BLOCK, MADV_HUGEPAGE);
	free(blocks[0]);
	free(blocks[1]);
#endif
}
