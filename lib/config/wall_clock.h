/* The events that --wall adds to a run. Sessions store their names. */
#pragma once

#include "lib/base/clock.h"

/* All of each thread's time, on a CPU or not. It is the run's first event. */
#define WALL_CLOCK "WALL_CLOCK"
/*
 * The time of the waits that have ended, once more. Its tasks are those that waited and name their
 * wakers, and its stacks are the wakers'. It is the run's last event, and needs privilege.
 */
#define WAKER_CLOCK "WAKER_CLOCK"
/* The waker of a wait that a timer or a device ended. */
#define WAKER_INTERRUPT "[interrupt]"
/* The time that one sample of either stands for. */
#define WALL_TICK MILLISECOND
