/* The daemon's log, DIR/samples/pcprofd.log, which drops its older half when it is full. */
#pragma once

#include <pthread.h>

#include "lib/store/writer.h"

struct log {
	pthread_mutex_t mutex;
	int fd;
	bool echo; /* lines also go to stderr; otherwise stderr goes to the log */
};

#define LOG_CLOSED(echoing)                                                                        \
	{                                                                                          \
		.mutex = PTHREAD_MUTEX_INITIALIZER, .fd = -1, .echo = (echoing)                    \
	}

/* For the caller to free. */
char *log_path(const char *directory);
/* May be called again, to replace a file that has been removed. */
bool log_open(struct log *log, const char *directory, const struct session_options *store,
	      struct error *err);
void log_close(struct log *log);

/* From any thread. A line that cannot be written, as on a full disk, is dropped. */
void log_line(struct log *log, const char *format, ...) PRINTF_LIKE(2, 3);
/* Enforces the bound on what was written to stderr. */
void log_trim(struct log *log);
