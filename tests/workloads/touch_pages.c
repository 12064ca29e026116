/* touch_pages PAGES THREADS [GATE]: each thread faults in PAGES pages, once the FIFO GATE opens. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	MOST_THREADS = 16
};

static size_t pages;
static pthread_barrier_t start;

static void *touch(void *unused)
{
	const size_t page = (size_t)getpagesize();
	volatile char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
	pthread_barrier_wait(&start);
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[MOST_THREADS];
	const unsigned count = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;

	if (!count || count > MOST_THREADS)
		return 2;
	pages = strtoul(argv[1], NULL, 10);
	pthread_barrier_init(&start, NULL, count + 1);
	for (unsigned i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, touch, NULL);
	if (argc > 3) {
		puts("ready");
		fflush(stdout);
		close(open(argv[3], O_RDONLY));
	}
	pthread_barrier_wait(&start);
	for (unsigned i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
