/*
 * Paths whose figures are known, measured by libpc and marked for uprobes and USDT too. Each
 * argument is a step; see main. It is also valid C++.
 */
#include <dlfcn.h>
#include <pcprof/pc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

#ifdef WITH_USDT
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
__attribute__((section(".probes"))) volatile unsigned short test_begin_semaphore,
	test_end_semaphore;
#define MARK(name, value)                                                                          \
	if (test_##name##_semaphore)                                                               \
	DTRACE_PROBE1(test, name, value)
#else
#define MARK(name, value) (void)(value)
#endif

PC_DEFINE(PC_WORK, "work");
PC_DEFINE(PC_WAIT, "wait");
PC_DEFINE(PC_MOVE, "move");

static long passes;

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof set, &set))
		exit(77);
}

/* Returns twice its argument. */
DISTINCT long work(long size)
{
	MARK(begin, size);
	INIT_PC(t);
	pc_bytes(&t, (uint64_t)size, PC_WORK);
	MARK(end, 2 * size);
	return 2 * size;
}

static void *work_often(void *unused)
{
	for (long i = 0; i < passes; i++)
		work(100);
	return unused;
}

static void run_threads(long each)
{
	pthread_t threads[8];

	passes = each;
	for (int i = 0; i < 8; i++)
		pthread_create(&threads[i], NULL, work_often, NULL);
	for (int i = 0; i < 8; i++)
		pthread_join(threads[i], NULL);
}

static void busy_wait(long nanoseconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC, &start);
	do
		clock_gettime(CLOCK_MONOTONIC, &now);
	while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec <
	       nanoseconds);
}

DISTINCT void wait_a_millisecond(void)
{
	struct pc t;

	pc_start(&t);
	busy_wait(1000000);
	pc_stop(&t, PC_WAIT);
}

/* Each level takes two milliseconds more than the one inside it. */
DISTINCT void recurse(int depth)
{
	MARK(begin, depth);
	busy_wait(1000000);
	if (depth > 1)
		recurse(depth - 1);
	busy_wait(1000000);
	MARK(end, depth);
}

static void migrate(void)
{
	pin(0);
	INIT_PC(t);
	pin(1);
	pc_stop(&t, PC_MOVE);
}

static void use_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);

	if (!plugin)
		exit(1);
	((void (*)(void))dlsym(plugin, "plugin_work"))();
	dlclose(plugin);
	/* The kernel looks at the last restartable sequence when it next switches to the thread. */
	usleep(1000);
}

/* Only the child returns, and the parent takes up the steps that follow "exit". */
static int fork_and_wait(char **steps)
{
	int skipped = 0;

	fflush(stdout);
	if (!fork())
		return 0;
	wait(NULL);
	while (strcmp(steps[skipped], "exit") != 0)
		skipped++;
	return skipped;
}

/* Says that it is ready, and waits for the file. */
static void pause_for(const char *file)
{
	printf("waiting for %s\n", file);
	fflush(stdout);
	while (access(file, F_OK))
		usleep(2000);
}

static void take_step(const char *step)
{
	const char *value = strchr(step, '=') ? strchr(step, '=') + 1 : "";
	const long number = strtol(value, NULL, 10);

#define IS(name) !strncmp(step, name, strlen(name))
	if (IS("pin="))
		pin((int)number);
	else if (IS("work=")) {
		for (long i = 1; i <= number; i++)
			work(i);
	} else if (IS("size="))
		work(number);
	else if (IS("threads="))
		run_threads(number);
	else if (IS("wait=")) {
		for (long i = 0; i < number; i++)
			wait_a_millisecond();
	} else if (IS("recurse="))
		recurse((int)number);
	else if (IS("migrate"))
		migrate();
	else if (IS("plugin="))
		use_plugin(value);
	else if (IS("pause="))
		pause_for(value);
	else if (IS("dump"))
		pc_dump(stdout);
	else if (IS("reset"))
		pc_reset();
	else if (IS("close"))
		closefrom(3);
	else if (IS("crash"))
		raise(SIGKILL);
	else
		exit(IS("exit") ? 0 : 2);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "fork"))
			i += fork_and_wait(argv + i);
		else
			take_step(argv[i]);
	}
	return 0;
}
