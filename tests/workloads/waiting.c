/*
 * Waits in known ways.
 *
 *   waiting phases SECONDS   five functions in turn; prints each one's name and elapsed seconds
 *   waiting socket SECONDS   only the one that reads, and from a TCP connection to itself
 *   waiting crowd SECONDS    two threads compute
 *   waiting turns SECONDS    the same for a short and a long sleep that alternate
 *   waiting deadlock         two threads take two mutexes in opposite orders
 *   waiting pool N SECONDS   N threads wait for work, while one slow request is served
 *   waiting rally ROUNDS NS  two threads wake each other, with that much work for each turn
 */
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

/* Keeps a function on the stack during its last call. */
#define NO_TAIL_CALL() __asm__ volatile("")

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static int there[2], back[2];
static double length;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static pthread_t start(void *(*body)(void *), const char *name)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 18);
	if (pthread_create(&thread, &attributes, body, NULL))
		exit(2);
	pthread_setname_np(thread, name);
	return thread;
}

static void put(int fd)
{
	if (write(fd, "", 1) != 1)
		exit(2);
}

static void get(int fd)
{
	char byte;

	if (read(fd, &byte, 1) != 1)
		exit(2);
}

DISTINCT void long_sleep(void)
{
	usleep((useconds_t)(length * 1e6));
	NO_TAIL_CALL();
}

DISTINCT void short_sleeps(void)
{
	for (const double end = now() + length; now() < end;)
		usleep(100);
}

DISTINCT void *feed_pipe(void *unused)
{
	for (int i = 0; i < 50; i++) {
		usleep((useconds_t)(length * 1e6 / 50));
		put(there[1]);
	}
	return unused;
}

DISTINCT void read_pipe(void)
{
	start(feed_pipe, "feeder");
	for (int i = 0; i < 50; i++)
		get(there[0]);
}

static void connect_to_self(int *ends)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof address;
	const int listener = socket(AF_INET, SOCK_STREAM, 0);

	ends[1] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (struct sockaddr *)&address, &size) ||
	    connect(ends[1], (struct sockaddr *)&address, size))
		exit(2);
	ends[0] = accept(listener, NULL, NULL);
}

DISTINCT void *hold_mutex(void *unused)
{
	pthread_mutex_lock(&first);
	pthread_barrier_wait(&barrier);
	usleep((useconds_t)(length * 1e6));
	pthread_mutex_unlock(&first);
	return unused;
}

DISTINCT void take_mutex(void)
{
	start(hold_mutex, "holder");
	pthread_barrier_wait(&barrier);
	pthread_mutex_lock(&first);
	pthread_mutex_unlock(&first);
	NO_TAIL_CALL();
}

DISTINCT void compute(void)
{
	for (const double end = now() + length; now() < end;)
		spin(0.001);
}

static void *compute_too(void *unused)
{
	compute();
	return unused;
}

#define TIMED(function)                                                                            \
	do {                                                                                       \
		const double began = now();                                                        \
		function();                                                                        \
		printf("%s %f\n", #function, now() - began);                                       \
	} while (0)

DISTINCT void doze(void)
{
	usleep(200);
	NO_TAIL_CALL();
}

DISTINCT void nap(void)
{
	usleep(3000);
	NO_TAIL_CALL();
}

static void take_turns(void)
{
	double dozed = 0, napped = 0;

	while (dozed + napped < length) {
		const double began = now();

		doze();
		const double between = now();

		nap();
		dozed += between - began;
		napped += now() - between;
	}
	printf("doze %f\nnap %f\n", dozed, napped);
}

DISTINCT void *lock_forwards(void *unused)
{
	pthread_mutex_lock(&first);
	pthread_barrier_wait(&barrier);
	pthread_mutex_lock(&second);
	return unused;
}

DISTINCT void *lock_backwards(void *unused)
{
	pthread_mutex_lock(&second);
	pthread_barrier_wait(&barrier);
	pthread_mutex_lock(&first);
	return unused;
}

DISTINCT void *await_work(void *unused)
{
	pthread_mutex_lock(&first);
	while (length > 0)
		pthread_cond_wait(&has_work, &first);
	return unused;
}

DISTINCT void slow_request(void)
{
	long_sleep();
	NO_TAIL_CALL();
}

static long rounds;

static void work(void)
{
	for (const double end = now() + length; now() < end;)
		continue;
}

DISTINCT void *answer(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		get(there[0]);
		work();
		put(back[1]);
	}
	return unused;
}

DISTINCT void rally(void)
{
	start(answer, "partner");
	for (long i = 0; i < rounds; i++) {
		work();
		put(there[1]);
		get(back[0]);
	}
}

int main(int argc, char **argv)
{
	if (argc < 2 || pipe(there) || pipe(back) || pthread_barrier_init(&barrier, NULL, 2))
		return 2;
	length = strtod(argv[argc - 1], NULL);
	if (!strcmp(argv[1], "phases")) {
		TIMED(long_sleep);
		TIMED(short_sleeps);
		TIMED(read_pipe);
		TIMED(take_mutex);
		TIMED(compute);
	} else if (!strcmp(argv[1], "socket")) {
		connect_to_self(there);
		TIMED(read_pipe);
	} else if (!strcmp(argv[1], "crowd")) {
		const pthread_t other = start(compute_too, "rival");

		TIMED(compute);
		pthread_join(other, NULL);
	} else if (!strcmp(argv[1], "turns")) {
		take_turns();
	} else if (!strcmp(argv[1], "deadlock")) {
		start(lock_backwards, "backwards");
		pthread_join(start(lock_forwards, "forwards"), NULL);
	} else if (!strcmp(argv[1], "pool") && argc == 4) {
		for (long i = strtol(argv[2], NULL, 10); i; i--)
			start(await_work, "pool");
		puts("ready");
		fflush(stdout);
		slow_request();
	} else if (!strcmp(argv[1], "rally") && argc == 4) {
		rounds = strtol(argv[2], NULL, 10);
		length /= 1e9;
		TIMED(rally);
	}
	return 0;
}
