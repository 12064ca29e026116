#include "lib/base/thread.h"

#include <errno.h>
#include <signal.h>

#include "lib/base/clock.h"

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, struct error *err)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	const int code = pthread_create(thread, NULL, body, argument);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = code;
	return !code || fail_errno(err, "cannot start a thread (see ulimit -u)");
}

bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline)
{
	const struct timespec limit = clock_to_timespec(deadline + clock_namespace_offset);

	return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &limit) != ETIMEDOUT;
}
