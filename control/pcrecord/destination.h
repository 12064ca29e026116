/*
 * Where a recording goes, and what becomes of the sessions that were there.
 *
 * Samples are always written to the `current` session of a directory. The old `current` waits
 * aside until the new one is known to be worth keeping, so a command that fails to start or gives
 * no samples displaces nothing. --name then makes a lasting copy. For -o, the directory is a
 * temporary one beside the file, and the session is moved out of it at the end.
 */
#pragma once

#include "control/common/rotation.h"
#include "control/pcrecord/request.h"
#include "daemon/pcprofd/shared/directory_lock.h"

/* All zeroes may be freed. */
struct destination {
	const struct request *request;
	struct session_options store;
	char *directory;
	char *current;  /* the file that is being written */
	char *named;    /* for --name, or NULL */
	bool displaces; /* there is an older session in the place that this one will take */
	struct lock lock;
	struct rotation rotation;
};

/* `command_line` is NULL if there is no command. Fails before any session has moved. */
bool destination_open(struct destination *destination, const struct request *request,
		      const struct session_options *store, const char *command_line,
		      struct error *err);
/* Lets the old `current` become `previous`. It may be called early, and more than once. */
void destination_commit(struct destination *destination);
/* One of these two ends the recording, once its session is closed. Both give up the directory. */
bool destination_keep(struct destination *destination, struct error *err);
void destination_discard(struct destination *destination);
void destination_free(struct destination *destination);

/* The file that holds the recording once it has been kept. */
const char *destination_file(const struct destination *destination);
