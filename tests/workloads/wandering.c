/*
 * Spends half a second in deep stacks that never repeat, which fills a session quickly.
 * Build it with -O0.
 */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

/* Each call has its own return address. */
#define CALL(n)                                                                                    \
	case (n):                                                                                  \
		wander(depth - 1);                                                                 \
		sink += (n);                                                                       \
		break;
#define CALL_4(n) CALL(n) CALL((n) + 1) CALL((n) + 2) CALL((n) + 3)
#define CALL_16(n) CALL_4(n) CALL_4((n) + 4) CALL_4((n) + 8) CALL_4((n) + 12)

static void wander(int depth)
{
	if (!depth) {
		for (int i = 0; i < 50000; i++)
			sink++;
		return;
	}
	switch (random() % 64) {
		CALL_16(0) CALL_16(16) CALL_16(32) CALL_16(48)
	}
}

int main(void)
{
	srandom((unsigned)getpid());
	while (clock() < CLOCKS_PER_SEC / 2)
		wander(120);
	return 0;
}
