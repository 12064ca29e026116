/*
 *   named-threads split   "heavy" and "light" share 0.6 s of CPU; prints heavy's true share
 *   named-threads attach  the same, but both are named first, and then wait for the file `go`
 *   named-threads stall   "stalls" spins for 150 ms between sleeps; prints its Unix start and end
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

SPINNER(before_naming)
SPINNER(in_heavy)
SPINNER(in_light)
SPINNER(in_stall)

static pthread_barrier_t all_named;
static double heavy_seconds, light_seconds;

/* The main thread names this one. */
static void *heavy(void *unused)
{
	pthread_barrier_wait(&all_named);
	heavy_seconds = in_heavy(0.45);
	return unused;
}

static void *light(void *spins_first)
{
	if (spins_first)
		before_naming(0.05);
	pthread_setname_np(pthread_self(), "light");
	pthread_barrier_wait(&all_named);
	light_seconds = in_light(0.15);
	return NULL;
}

static long long unix_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void stall(void)
{
	pthread_setname_np(pthread_self(), "stalls");
	usleep(300000);
	const long long start = unix_nanoseconds();

	in_stall(0.15);
	printf("%lld %lld\n", start, unix_nanoseconds());
	usleep(200000);
}

int main(int argc, char **argv)
{
	const int waits = argc > 1 && !strcmp(argv[1], "attach");
	pthread_t threads[2];

	if (argc > 1 && !strcmp(argv[1], "stall")) {
		stall();
		return 0;
	}
	pthread_barrier_init(&all_named, NULL, 3);
	pthread_create(&threads[0], NULL, heavy, NULL);
	pthread_create(&threads[1], NULL, light, waits ? NULL : threads);
	pthread_setname_np(threads[0], "heavy");
	if (waits) {
		pthread_setname_np(pthread_self(), "main-loop");
		fclose(fopen("ready", "w"));
		while (access("go", F_OK))
			usleep(5000);
	}
	pthread_barrier_wait(&all_named);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	printf("%f\n", heavy_seconds / (heavy_seconds + light_seconds));
	return 0;
}
