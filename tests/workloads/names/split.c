/* Three quarters of the time is in heavy() and the rest in light(), and neither is exported. */
static volatile unsigned long sink;

#define WORK(name, factor)                                                                         \
	static __attribute__((noinline, noclone)) void name(long turns)                            \
	{                                                                                          \
		unsigned long x = 1;                                                               \
		while (turns--)                                                                    \
			x = x * x + (factor);                                                      \
		sink = x;                                                                          \
	}

WORK(heavy, 3)
WORK(light, 5)

int main(void)
{
	for (int round = 0; round < 100; round++) {
		heavy(900000);
		light(300000);
	}
	return 0;
}
