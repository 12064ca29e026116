/* A collector's warnings. Any thread may add one; each is passed on once and kept for the run. */
#pragma once

#include <pthread.h>

#include "lib/store/run.h"

struct warnings {
	pthread_mutex_t lock;
	struct run seen, standing; /* only their warnings are used */
	bool setting_up;           /* new ones describe the set-up, and so stand for later runs */
	void (*listener)(void *context, const char *text);
	void *context;
};

/* `listener` may be NULL. */
void warnings_init(struct warnings *warnings, void (*listener)(void *context, const char *text),
		   void *context);
void warnings_free(struct warnings *warnings);
/* Does nothing if `warnings` is NULL. */
void warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2, 3);
void warnings_set_up(struct warnings *warnings, bool setting_up);
/* Leaves the run with the standing ones alone. The rest are new again if they recur. */
void warnings_renew(struct warnings *warnings, struct run *run);
/* Returns whether the run gained any. */
bool warnings_copy_to(struct warnings *warnings, struct run *run);
