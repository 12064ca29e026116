/*
 * lock_kinds pairs: waits eight times for each of two rwlocks, and four times for each of two
 * condition variables. One of each is a global.
 * lock_kinds many COUNT: waits once in each of COUNT futexes.
 * lock_kinds maps: waits for the kernel's lock on its address space, for milliseconds at a time.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int waiter_call; /* its /proc syscall file */

static void announce(void)
{
	waiter_call = open("/proc/thread-self/syscall", O_RDONLY);
}

DISTINCT void *await_reading(void *lock)
{
	announce();
	pthread_rwlock_rdlock(lock);
	pthread_rwlock_unlock(lock);
	return NULL;
}

DISTINCT void *await_writing(void *lock)
{
	announce();
	pthread_rwlock_wrlock(lock);
	pthread_rwlock_unlock(lock);
	return NULL;
}

DISTINCT void *await_signal(void *variable)
{
	announce();
	pthread_mutex_lock(&mutex);
	pthread_cond_wait(variable, &mutex);
	pthread_mutex_unlock(&mutex);
	return NULL;
}

/* Returns once the new thread is asleep in a futex. */
static pthread_t start_waiter(void *(*await)(void *), void *object)
{
	char call[32] = "";
	pthread_t thread;

	waiter_call = -1;
	pthread_create(&thread, NULL, await, object);
	while (pread(waiter_call, call, sizeof call - 1, 0) <= 0 ||
	       strtol(call, NULL, 10) != SYS_futex)
		usleep(100);
	close(waiter_call);
	return thread;
}

static void contend(pthread_rwlock_t *lock, pthread_cond_t *variable)
{
	for (int i = 0; i < 8; i++) {
		pthread_rwlock_wrlock(lock);
		const pthread_t thread = start_waiter(i % 2 ? await_reading : await_writing, lock);

		pthread_rwlock_unlock(lock);
		pthread_join(thread, NULL);
	}
	for (int i = 0; i < 4; i++) {
		const pthread_t thread = start_waiter(await_signal, variable);

		pthread_cond_signal(variable);
		pthread_join(thread, NULL);
	}
}

/* Each looks like a wait for a mutex that was released just in time. */
DISTINCT void wait_in_many(size_t count)
{
	uint64_t *words = calloc(count, sizeof *words);

	for (size_t i = 0; i < count; i++)
		syscall(SYS_futex, &words[i], FUTEX_WAIT_PRIVATE, 2, NULL);
	free(words);
}

static void map_and_unmap(size_t size)
{
	munmap(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		    -1, 0),
	       size);
}

static void *map_much(void *unused)
{
	for (int i = 0; i < 8; i++)
		map_and_unmap(32 << 20);
	return unused;
}

static void contend_for_maps(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, map_much, NULL);
	while (pthread_tryjoin_np(thread, NULL)) {
		map_and_unmap(1);
		usleep(500);
	}
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "maps")) {
		contend_for_maps();
		return 0;
	}
	if (argc > 2 && !strcmp(argv[1], "many")) {
		wait_in_many(strtoul(argv[2], NULL, 10));
		return 0;
	}
	struct {
		pthread_rwlock_t lock;
		pthread_cond_t variable;
	} unnamed = { PTHREAD_RWLOCK_INITIALIZER, PTHREAD_COND_INITIALIZER };

	contend(&rwlock, &condition);
	contend(&unnamed.lock, &unnamed.variable);
	return 0;
}
