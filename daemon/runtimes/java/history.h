/* Works out, from one status after another, when a JVM may have given an address to other code. */
#pragma once

#include "daemon/runtimes/java/status.h"

/* The times by which it was last seen to have changed its code, and perhaps freed some. */
struct jvm_changes {
	int64_t changed; /* what was read before this must be checked again */
	int64_t freed;   /* what is read after this does not name earlier samples */
};

/* All zeroes before the first status. */
struct jvm_history {
	struct jvm_changes machine_code, bytecode;
	int64_t collected; /* when a garbage collection or an unloading was last noticed */
	int64_t loaded;    /* when a new loader was, or a class that had been replaced */
};

/* `before` is all zeroes for the first status. */
void jvm_history_note(struct jvm_history *history, const struct jvm_status *before,
		      const struct jvm_status *status, int64_t now);
/* For code that was last seen at `seen`, and turns out to be gone. */
void jvm_history_note_loss(struct jvm_history *history, struct jvm_changes *changes, int64_t seen,
			   int64_t now);
/* Whether classes have lately been coming or going. */
bool jvm_history_is_loading(const struct jvm_history *history, int64_t now);
