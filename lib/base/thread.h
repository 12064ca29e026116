/*
 * Helpers for threads. Those that are started here block all signals, leaving them to the program.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "lib/base/error.h"

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, struct error *err);
/* False once the monotonic deadline has passed. */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

static inline void thread_unlock(pthread_mutex_t *const *lock)
{
	pthread_mutex_unlock(*lock);
}

/* Holds the mutex until the end of the scope. */
#define HOLD(mutex)                                                                                \
	__attribute__((cleanup(thread_unlock), unused)) pthread_mutex_t *const held_lock =         \
		(pthread_mutex_lock(mutex), (mutex))
