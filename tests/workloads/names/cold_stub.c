/* Calls strlen 100 times, and each time takes a page fault in its PLT stub. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern char _init[]; /* the section before the stubs */

/* The alignment keeps this code off the stubs' page. */
__attribute__((aligned(65536), noinline)) static size_t call_cold(const char *text)
{
	const uintptr_t page = (uintptr_t)getpagesize();
	size_t length = 0;

	for (int i = 0; i < 100; i++) {
		madvise((void *)((uintptr_t)_init & -page), page, MADV_DONTNEED);
		length += strlen(text);
	}
	return length;
}

int main(int argc, char **argv)
{
	return argc < 1 || !call_cold(argv[0]);
}
