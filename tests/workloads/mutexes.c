/*
 * mutexes ROUNDS: waits for locks in known ways, and prints "NAME WAITS NANOSECONDS" for each.
 *
 * A holder keeps a mutex until it sees that the waiter is asleep on it, so every round is exactly
 * one wait, however busy the machine is. Meanwhile a third thread idles on a condition variable.
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

pthread_mutex_t hot_mutex = PTHREAD_MUTEX_INITIALIZER, cold_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t idle_condition = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t idle_mutex = PTHREAD_MUTEX_INITIALIZER;
static int finished;

static struct {
	pthread_mutex_t *mutex;
	long hold_us;
	sem_t asked, held;
	int waiter_state; /* the main thread's /proc stat file */
} duel;

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static int waiter_is_blocked(void)
{
	char state[512] = "";

	return __atomic_load_n(&duel.mutex->__data.__lock, __ATOMIC_ACQUIRE) == 2 &&
	       pread(duel.waiter_state, state, sizeof state - 1, 0) > 0 && strstr(state, ") S ");
}

static void *hold(void *unused)
{
	while (!sem_wait(&duel.asked) && duel.mutex) {
		pthread_mutex_t *mutex = duel.mutex;

		pthread_mutex_lock(mutex);
		sem_post(&duel.held);
		while (!waiter_is_blocked())
			usleep(10);
		if (duel.hold_us)
			usleep(duel.hold_us);
		pthread_mutex_unlock(mutex);
	}
	return unused;
}

DISTINCT void *await_work(void *unused)
{
	pthread_mutex_lock(&idle_mutex);
	while (!finished)
		pthread_cond_wait(&idle_condition, &idle_mutex);
	pthread_mutex_unlock(&idle_mutex);
	return unused;
}

/* These have frames of one size, so only their return addresses tell them apart. */
#define TAKER(name)                                                                                \
	DISTINCT void name(pthread_mutex_t *mutex)                                                 \
	{                                                                                          \
		pthread_mutex_lock(mutex);                                                         \
		pthread_mutex_unlock(mutex);                                                       \
	}
TAKER(take_often)
TAKER(take_seldom)

static void contend(const char *name, pthread_mutex_t *mutex, void (*take)(pthread_mutex_t *),
		    long rounds, long hold_us)
{
	long long waited = 0;

	duel.mutex = mutex;
	duel.hold_us = hold_us;
	for (long i = 0; i < rounds; i++) {
		sem_post(&duel.asked);
		sem_wait(&duel.held);
		waited -= now_ns();
		take(mutex);
		waited += now_ns();
	}
	printf("%s %ld %lld\n", name, rounds, waited);
}

int main(int argc, char **argv)
{
	const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	static pthread_mutex_t *on_heap;
	pthread_t holder, idler;

	on_heap = calloc(1, sizeof(pthread_mutex_t));
	duel.waiter_state = open("/proc/thread-self/stat", O_RDONLY);
	sem_init(&duel.asked, 0, 0);
	sem_init(&duel.held, 0, 0);
	pthread_create(&idler, NULL, await_work, NULL);
	pthread_create(&holder, NULL, hold, NULL);
	contend("hot_often", &hot_mutex, take_often, rounds, 0);
	contend("hot_seldom", &hot_mutex, take_seldom, 3, 60000);
	contend("cold", &cold_mutex, take_seldom, 2, 0);
	contend("heap", on_heap, take_seldom, 1, 0);

	duel.mutex = NULL;
	sem_post(&duel.asked);
	pthread_join(holder, NULL);
	pthread_mutex_lock(&idle_mutex);
	finished = 1;
	pthread_mutex_unlock(&idle_mutex);
	pthread_cond_signal(&idle_condition);
	return pthread_join(idler, NULL);
}
