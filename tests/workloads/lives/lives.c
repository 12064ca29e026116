/* Processes that load, fork, exec and end in awkward ways. Each mode prints what it measured. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

SPINNER(in_child)
SPINNER(renamed)
SPINNER(in_worker)
SPINNER(in_newcomer)

static _Atomic long microseconds[2];

static void signal_and_await(const char *ready, const char *go)
{
	close(creat(ready, 0644));
	while (access(go, F_OK))
		usleep(2000);
}

static void change_cpu(void)
{
	cpu_set_t before, others;

	sched_getaffinity(0, sizeof before, &before);
	others = before;
	CPU_CLR(sched_getcpu(), &others);
	sched_setaffinity(0, sizeof others, &others);
	sched_setaffinity(0, sizeof before, &before);
}

/* plugins A B: takes turns between two libraries, which land on one address. */
static void plugins(char **arguments)
{
	double seconds[2] = { 0 };
	int shared = 0;
	void *last = NULL;

	for (int turn = 0; turn < 60; turn++) {
		void *library = dlopen(arguments[turn % 2], RTLD_NOW);

		if (!library)
			errx(1, "%s", dlerror());
		double (**entry)(double) = dlsym(library, "entry");

		change_cpu();
		seconds[turn % 2] += (*entry)(turn % 2 ? 0.004 : 0.012);
		shared += last == (void *)entry;
		last = entry;
		dlclose(library);
	}
	printf("%f %d\n", seconds[0] / (seconds[0] + seconds[1]), shared);
}

/* family PROGRAM: spins in a forked child, in PROGRAM after a vfork, and after a rename. */
static void family(char **arguments)
{
	pid_t child;

	if (!fork())
		_exit(in_child(0.2) < 0);
	wait(NULL);
	if (posix_spawn(&child, arguments[0], NULL, NULL, (char *[]){ "x", "0.2", NULL }, environ))
		err(1, "spawn");
	wait(NULL);
	prctl(PR_SET_NAME, "other) name\n");
	renamed(0.2);
}

/* reuse A B: runs two programs under one pid. Needs a PID namespace of its own. */
static void reuse(char **arguments)
{
	for (int turn = 0; turn < 2; turn++) {
		pid_t wanted = 777;
		struct clone_args options = { .exit_signal = SIGCHLD,
					      .set_tid = (uintptr_t)&wanted,
					      .set_tid_size = 1 };
		long child = syscall(SYS_clone3, &options, sizeof options);

		if (!child)
			_exit(execl(arguments[turn], "x", "0.2", NULL));
		if (child != wanted)
			err(1, "clone3");
		wait(NULL);
	}
}

/* brief COUNT SECONDS: children that each spin for a moment. */
static void brief(char **arguments)
{
	double *total = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	for (long left = strtol(arguments[0], NULL, 10); left; left--) {
		if (!fork()) {
			*total += in_child(strtod(arguments[1], NULL));
			_exit(0);
		}
		wait(NULL);
	}
	printf("%f\n", *total);
}

static pthread_barrier_t barrier;
static atomic_bool started;

static void *worker(void *newcomer)
{
	pthread_barrier_wait(&barrier);
	microseconds[!!newcomer] += (long)(1e6 * (newcomer ? in_newcomer : in_worker)(0.0025));
	return NULL;
}

static void *spawner(void *threads)
{
	for (int i = 0; i < 200; i++) {
		pthread_create((pthread_t *)threads + i, NULL, worker, threads);
		usleep(started ? 0 : 1000);
	}
	return NULL;
}

/* crowd READY GO: 200 threads wait, and 200 more keep starting while the profiler attaches. */
static void crowd(char **arguments)
{
	pthread_t threads[401];

	pthread_barrier_init(&barrier, NULL, 401);
	for (int i = 0; i < 200; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	pthread_create(&threads[400], NULL, spawner, threads + 200);
	signal_and_await(arguments[0], arguments[1]);
	started = 1;
	pthread_barrier_wait(&barrier);
	for (int i = 400; i >= 0; i--)
		pthread_join(threads[i], NULL);
	printf("%f %f\n", (double)microseconds[0] / 1e6, (double)microseconds[1] / 1e6);
}

static pthread_t leader;

static void *survivor(void *arguments)
{
	pthread_join(leader, NULL);
	signal_and_await(((char **)arguments)[0], ((char **)arguments)[1]);
	in_worker(0.3);
	return NULL;
}

/* leaderless READY GO */
static void leaderless(char **arguments)
{
	pthread_t thread;

	leader = pthread_self();
	pthread_create(&thread, NULL, survivor, arguments);
	pthread_exit(NULL);
}

/* memfd PROGRAM */
static void from_memory(char **arguments)
{
	int copy = memfd_create("payload", MFD_CLOEXEC);

	if (sendfile(copy, open(arguments[0], O_RDONLY), NULL, 1 << 30) > 0)
		fexecve(copy, (char *[]){ "x", "0.4", NULL }, environ);
	err(1, "memfd");
}

DISTINCT static void count_down(long rounds)
{
	while (rounds--)
		__asm__ volatile("");
}

/* moved PROGRAM ARGUMENT...: runs code that it has moved, which no record reports, then PROGRAM. */
static void moved(char **arguments)
{
	const int access = PROT_READ | PROT_WRITE | PROT_EXEC, kind = MAP_PRIVATE | MAP_ANONYMOUS;
	char *code = mmap(NULL, 4096, access, kind, -1, 0);

	memcpy(code, (void *)count_down, 128);
	code = mremap(code, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED,
		      mmap(NULL, 4096, PROT_NONE, kind, -1, 0));
	__builtin___clear_cache(code, code + 128);
	((void (*)(long))code)(50000000);
	in_child(0.2);
	execv(arguments[0], arguments);
	err(1, "%s", arguments[0]);
}

static const struct {
	const char *name;
	void (*run)(char **arguments);
} modes[] = {
	{ "plugins", plugins },   { "family", family }, { "reuse", reuse },
	{ "brief", brief },       { "crowd", crowd },   { "leaderless", leaderless },
	{ "memfd", from_memory }, { "moved", moved },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run(argv + 2);
			return 0;
		}
	}
	errx(2, "unknown mode");
}
