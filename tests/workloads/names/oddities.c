/* Symbols that compilers and assemblers make: no size, cold parts, IFUNC, probes. */
#include <stdlib.h>

#if __has_include(<sys/sdt.h>)
#include <sys/sdt.h>
#else
#define DTRACE_PROBE1(provider, name, value)
#endif

__asm__(".pushsection odd_text, \"ax\"\n"
	".type sized, %function\n"
	"sized: .fill 8\n"
	"inner_label: .fill 8\n"
	".size sized, 16\n"
	".fill 16\n"
	"unsized: .fill 24\n"
	"last_unsized: .fill 8\n"
	".popsection");

__attribute__((cold, noinline)) void rarely(int value)
{
	srand((unsigned)value);
}

int with_cold_part(int value)
{
	DTRACE_PROBE1(oddities, entered, value);
	if (value == 42) {
		rarely(value);
		abort();
	}
	return value;
}

static int implementation(void)
{
	return 0;
}

static int (*resolve(void))(void)
{
	return implementation;
}

int chosen(void) __attribute__((ifunc("resolve")));

int main(int argc, char **argv)
{
	return with_cold_part(argc) + chosen() + !getenv(argv[0]);
}
