/*
 * outer() spends three quarters of its time in heavy() and the rest in light(). It calls nothing
 * else.
 */
#include "tests/workloads/spin.h"

static inline __attribute__((always_inline)) void count_down(long rounds)
{
	while (rounds--)
		__asm__ volatile("");
}

DISTINCT static void heavy(long rounds)
{
	count_down(rounds);
}

DISTINCT static void light(long rounds)
{
	count_down(rounds);
}

DISTINCT void outer(long rounds)
{
	heavy(3 * rounds);
	light(rounds);
	__asm__ volatile("");
}
