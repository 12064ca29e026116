/* threads ROUNDS: 64 threads sort numbers, allocate, and meet at a barrier after each round. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum {
	THREADS = 64,
	NUMBERS = 8000
};

static pthread_barrier_t barrier;
static long rounds;

static int compare(const void *left, const void *right)
{
	const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static void *work(void *argument)
{
	uint32_t state = (uint32_t)(uintptr_t)argument;

	for (long round = 0; round < rounds; round++) {
		uint32_t *numbers = malloc(NUMBERS * sizeof *numbers);

		if (!numbers)
			abort();
		for (uint32_t i = 0; i < NUMBERS; i++)
			numbers[i] = state = state * 1664525 + 1013904223;
		qsort(numbers, NUMBERS, sizeof *numbers, compare);
		free(numbers);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	pthread_barrier_init(&barrier, NULL, THREADS);
	for (uint32_t i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, &threads[i]))
			return 1;
	for (uint32_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
