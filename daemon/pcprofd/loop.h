/* The daemon's main loop: it sleeps until a request, a signal or the next check on the store. */
#pragma once

#include "daemon/pcprofd/service.h"

/* Blocks the signals that end the daemon and returns a descriptor for them. Call it first. */
int loop_catch_signals(struct error *err);
/* Returns once the service has been shut down; false if samples were lost in that. */
bool loop_run(struct service *service, int signals, struct error *err);
