/*
 * usage: holes spin|sleep
 * For two seconds, a new thread spins or sleeps beneath two buffers that it has barely used. Build
 * it with -fno-stack-clash-protection, or all their pages are touched. It makes the system call
 * itself, because sleep() may use the frame pointer for data.
 */
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

SPINNER(leaf)

static DISTINCT void inner(const char *mode)
{
	volatile char buffer[16384];

	buffer[0] = 1;
	if (!strcmp(mode, "sleep"))
		syscall(SYS_nanosleep, &(struct timespec){ 2, 0 }, NULL);
	else
		leaf(2);
	buffer[1] = buffer[0];
}

static void *outer(void *mode)
{
	volatile char buffer[16384];

	buffer[0] = 1;
	inner(mode);
	buffer[1] = buffer[0];
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	return argc != 2 || pthread_create(&thread, NULL, outer, argv[1]) ||
	       pthread_join(thread, NULL);
}
