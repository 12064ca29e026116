// Leaves functions in every way that there is. Each argument names a scenario to run.
#include <execinfo.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PROBED extern "C" __attribute__((noipa))

static volatile long sink;
static jmp_buf landing;

static long now()
{
	timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

PROBED long throws_if_odd(long n)
{
	if (n % 2)
		throw n;
	return n;
}

PROBED long thrown_through(long n)
{
	return throws_if_odd(n) + 1;
}

PROBED long catches(long n)
{
	try {
		return throws_if_odd(n) + 1;
	} catch (long) {
		return 0;
	}
}

PROBED long jumps_if_odd(long n)
{
	if (n % 2)
		longjmp(landing, 1); // NOLINT(cert-err52-cpp)
	return n;
}

PROBED void *ends_its_thread(void *really)
{
	if (really)
		pthread_exit(nullptr);
	return nullptr;
}

PROBED __attribute__((cold)) void rarely()
{
	sink = 1;
}

PROBED long has_cold_part(long n)
{
	if (n % 2) {
		rarely();
		return sink;
	}
	return 1;
}

PROBED long has_jump_table(long n)
{
	switch (n) {
	case 0:
		return sink + 3;
	case 1:
		return sink * 5;
	case 2:
		return sink ^ 9;
	case 3:
		return sink / 7;
	case 4:
		return sink << 4;
	case 5:
		return sink - 11;
	default:
		return 0;
	}
}

static long spun;

PROBED long spins(long nanoseconds)
{
	const long start = now();
	long taken;

	if (nanoseconds < 0)
		throw nanoseconds;
	while ((taken = now() - start) < nanoseconds)
		;
	spun += taken;
	return 7;
}

PROBED long tail_calls(long nanoseconds)
{
	return spins(nanoseconds);
}

static long (*volatile pointer)(long) = labs;

PROBED long tail_calls_a_pointer(long n)
{
	return n % 2 ? pointer(n) : 0;
}

// GCC makes neither a conditional tail call nor, reliably, a loop that begins at the entry.
#ifdef __x86_64__
#define BRANCHES "test %rdi, %rdi; jnz spins; xor %eax, %eax; ret"
#define LOOPS "dec %rdi; jnz loops; ret"
#else
#define BRANCHES "cbnz x0, spins; ret"
#define LOOPS "subs x0, x0, #1; b.ne loops; ret"
#endif
#define ASSEMBLE(name, code)                                                                       \
	extern "C" long name(long);                                                                \
	asm(".pushsection .text; .balign 16; .globl " #name "; .type " #name ", %function; " #name \
	    ": " code "; .size " #name ", . - " #name "; .popsection")
ASSEMBLE(branches, BRANCHES);
ASSEMBLE(loops, LOOPS);

PROBED long counts_frames()
{
	void *frames[64];

	return backtrace(frames, 64);
}

// Every function that this calls has the same stack pointer and the same return address.
PROBED void attempt(long (*function)(long), long n)
{
	try {
		if (!setjmp(landing)) // NOLINT(cert-err52-cpp)
			sink = function(n);
	} catch (long) {
		sink = 0;
	}
}

static void leave_in_every_way()
{
	for (long n = 0; n < 10; n++) {
		pthread_t thread;

		attempt(thrown_through, n);
		attempt(catches, n);
		attempt(jumps_if_odd, n);
		attempt(has_cold_part, n);
		attempt(has_jump_table, n);
		attempt(tail_calls_a_pointer, n);
		attempt(branches, n % 2);
		attempt(loops, 5);
		// The second call's return must not end the pass that the first abandoned.
		attempt(tail_calls, n % 2 ? -1 : 1);
		attempt(spins, 1);
		pthread_create(&thread, nullptr, ends_its_thread, n % 2 ? &thread : nullptr);
		pthread_join(thread, nullptr);
	}
}

// Prints the time spent inside the passes, and the time around them.
static void use_a_stopwatch()
{
	const long start = now();

	for (int i = 0; i < 20; i++)
		sink = tail_calls(10000000);
	printf("%ld %ld\n", spun, now() - start);
}

static void run_under_seccomp()
{
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
		abort();
	syscall(SYS_exit, has_cold_part(0) - 1);
}

// NOLINTNEXTLINE(bugprone-exception-escape): every exception is caught by its caller
int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "leave"))
			leave_in_every_way();
		else if (!strcmp(argv[i], "stopwatch"))
			use_a_stopwatch();
		else if (!strcmp(argv[i], "seccomp"))
			run_under_seccomp();
		else if (!strcmp(argv[i], "frames"))
			printf("%ld\n", counts_frames());
		else
			return 2;
	}
	return 0;
}
