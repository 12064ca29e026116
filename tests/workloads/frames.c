/* Passes once through every kind of frame, in few enough instructions to be single-stepped. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

static DISTINCT int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static DISTINCT void through_library(void)
{
	int numbers[] = { 3, 1, 4, 1, 5 };
	struct timespec now;

	qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
	clock_gettime(CLOCK_MONOTONIC, &now);
	USE(&now);
}

/* Over-aligned locals with alloca make gcc compute the frame's address with an expression. */
static DISTINCT void realigned(size_t size)
{
	_Alignas(64) char aligned[64];
	char *variable = alloca(size);

	USE(aligned);
	USE(variable);
	through_library();
	USE(aligned);
}

static DISTINCT void large(void)
{
	char room[10000];

	memset(room, 0, sizeof room);
	USE(room);
	realigned(100);
	USE(room);
}

static DISTINCT void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		recurse(depth - 1);
	else
		large();
	USE(depth);
}

static void plain_handler(int number)
{
	through_library();
	USE(number);
}

static void nesting_handler(int number, siginfo_t *info, void *context)
{
	kill(getpid(), SIGUSR2);
	USE(number + !info + !context);
}

static DISTINCT void signalled(void)
{
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_sigaction = nesting_handler, .sa_flags = SA_SIGINFO },
		  NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = plain_handler }, NULL);
	kill(getpid(), SIGUSR1);
	USE(0);
}

static DISTINCT void forked(void)
{
	const pid_t child = vfork();

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

static DISTINCT __attribute__((noreturn)) void leave(void)
{
	exit(0);
}

static DISTINCT void ends_in_a_call(void)
{
	USE(0);
	leave();
}

int main(void)
{
	recurse(3);
	signalled();
	forked();
	ends_in_a_call();
}
