/*
 * usage: stacks SHAPE SECONDS
 * Spins at the end of a stack of the named shape. Where two callers share the time, it prints the
 * share that the first of them really took.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

/* Also keeps the call before it from becoming a jump. */
#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

static double seconds, spent;

SPINNER(leaf)

static DISTINCT void direct(void)
{
	spent += leaf(seconds * 0.75);
	USE(0);
}

static DISTINCT int compare(const void *a, const void *b)
{
	spent += leaf(seconds * 0.25);
	return *(const int *)a - *(const int *)b;
}

static DISTINCT void sorting(void)
{
	int pair[] = { 2, 1 };

	qsort(pair, 2, sizeof *pair, compare);
	USE(pair);
}

static inline __attribute__((always_inline)) void print_share(void (*first)(void),
							      void (*second)(void))
{
	first();
	const double by_first = spent;

	second();
	printf("%.4f\n", by_first / spent);
}

static DISTINCT void split(void)
{
	print_share(direct, sorting);
	USE(0);
}

static char source[1 << 16], target[1 << 16];

static inline __attribute__((always_inline)) void copy_for(double time)
{
	static volatile size_t size = sizeof source;

	spent += time;
	FOR_SECONDS(time)
		for (int i = 0; i < 100; i++) {
			USE(source);
			memcpy(target, source, size);
			USE(target);
		}
}

static DISTINCT void copy_much(void)
{
	copy_for(seconds * 0.75);
}

static DISTINCT void copy_little(void)
{
	copy_for(seconds * 0.25);
}

static DISTINCT void copying(void)
{
	print_share(copy_much, copy_little);
	USE(0);
}

static DISTINCT void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		recurse(depth - 1);
	else
		leaf(seconds);
	USE(depth);
}

static DISTINCT void deep(void)
{
	recurse(499);
	USE(0);
}

static DISTINCT void bottomless(void)
{
	recurse(1500);
	USE(0);
}

#define FRAME_OF(name, size)                                                                       \
	static DISTINCT void name(void)                                                            \
	{                                                                                          \
		char room[size];                                                                   \
		memset(room, 1, sizeof room);                                                      \
		USE(room);                                                                         \
		leaf(seconds);                                                                     \
		USE(room);                                                                         \
	}
FRAME_OF(large, 40 << 10)
FRAME_OF(huge, 64 << 10)

static DISTINCT void handler(int number)
{
	leaf(seconds);
	USE(number);
}

static DISTINCT void signalled(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	kill(getpid(), SIGUSR1);
	USE(0);
}

static DISTINCT void alternate(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
	signalled();
	USE(0);
}

static DISTINCT void forking(void)
{
	FOR_SECONDS(seconds) {
		const pid_t child = vfork();

		if (!child)
			_exit(0);
		waitpid(child, NULL, 0);
	}
}

static DISTINCT __attribute__((noreturn)) void never_returns(void)
{
	leaf(seconds);
	exit(0);
}

static DISTINCT void ends_in_a_call(void)
{
	USE(0);
	never_returns();
}

static DISTINCT void *thread_main(void *unused)
{
	leaf(seconds);
	USE(0);
	return unused;
}

static DISTINCT void threaded(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, thread_main, NULL) == 0)
		pthread_join(thread, NULL);
}

static DISTINCT void clocking(void)
{
	struct timespec now;

	FOR_SECONDS(seconds)
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

static DISTINCT void calling_kernel(void)
{
	FOR_SECONDS(seconds)
		for (int i = 0; i < 1000; i++)
			USE(getppid());
}

/* The text is put together here, so that it exists on the stack and in no file. */
static DISTINCT void secret(void)
{
	char text[2048];

	for (size_t at = 0; at + 17 <= sizeof text; at += 16)
		snprintf(text + at, 17, "hunter%d-%s", 1234, "stack");
	USE(text);
	leaf(seconds);
	USE(text);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		{ "split", split },
		{ "copy", copying },
		{ "deep", deep },
		{ "bottomless", bottomless },
		{ "large", large },
		{ "huge", huge },
		{ "signal", signalled },
		{ "altstack", alternate },
		{ "vfork", forking },
		{ "noreturn", ends_in_a_call },
		{ "thread", threaded },
		{ "vdso", clocking },
		{ "kernel", calling_kernel },
		{ "secret", secret },
	};

	for (size_t i = 0; argc == 3 && i < sizeof shapes / sizeof *shapes; i++)
		if (strcmp(argv[1], shapes[i].name) == 0) {
			seconds = strtod(argv[2], NULL);
			shapes[i].run();
			return 0;
		}
	return 2;
}
