/*
 * lock_successor WAITS [PROGRAM ARGUMENT...]: waits that often on the mutex LOCK, in the function
 * WAITER, and then becomes PROGRAM. Builds that differ only in those two names have one layout.
 * As a library, it waits once in each call of its entry.
 */
#include <err.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

int LOCK = 2;

DISTINCT void WAITER(long waits)
{
	while (waits--)
		syscall(SYS_futex, &LOCK, FUTEX_WAIT_PRIVATE, 2,
			&(struct timespec){ .tv_nsec = 1000000 });
}

static double wait_once(double unused)
{
	WAITER(1);
	return unused;
}

double (*const entry)(double) = wait_once;

int main(int argc, char **argv)
{
	WAITER(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	if (argc > 2 && execv(argv[2], argv + 2))
		err(1, "%s", argv[2]);
	return 0;
}
