/*
 * crew: threads named "big" and "small" burn CPU time in the ratio 3:1. Then "steady" runs, sleeps
 * for 150 ms and runs again. Prints the Unix times at which that stall began and ended.
 *
 * crew COUNT: that many short threads of five names, a hundred at a time.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "tests/workloads/spin.h"

enum {
	BATCH = 100
};

SPINNER(big_work)
SPINNER(small_work)
SPINNER(before_stall)
SPINNER(after_stall)

static void print_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	printf("%lld.%06ld\n", (long long)now.tv_sec, now.tv_nsec / 1000);
}

static void *big(void *unused)
{
	prctl(PR_SET_NAME, "big");
	big_work(0.45);
	return unused;
}

static void *small(void *unused)
{
	prctl(PR_SET_NAME, "small");
	small_work(0.15);
	return unused;
}

static void *steady(void *unused)
{
	prctl(PR_SET_NAME, "steady");
	before_stall(0.1);
	print_time();
	nanosleep(&(struct timespec){ .tv_nsec = 150000000 }, NULL);
	print_time();
	after_stall(0.1);
	return unused;
}

static void *brief(void *name)
{
	prctl(PR_SET_NAME, name);
	small_work(0.0002);
	return NULL;
}

static pthread_t start(void *(*work)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work, argument))
		exit(1);
	return thread;
}

static void run_batch(long count)
{
	static char names[][8] = { "pool-a", "pool-b", "pool-c", "pool-d", "pool-e" };
	pthread_t threads[BATCH];

	for (long i = 0; i < count; i++)
		threads[i] = start(brief, names[i % 5]);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		for (long left = strtol(argv[1], NULL, 10); left > 0; left -= BATCH)
			run_batch(left < BATCH ? left : BATCH);
		return 0;
	}
	const pthread_t first = start(big, NULL), second = start(small, NULL);

	pthread_join(first, NULL);
	pthread_join(second, NULL);
	pthread_join(start(steady, NULL), NULL);
	return 0;
}
