/*
 * A sandbox parses other people's files for the collector, in a process without privileges.
 *
 * The process is started at the first question, and again after a file has crashed or stalled it.
 * Its answers are checked like any outside bytes. Keep a sandbox to one thread at a time.
 */
#pragma once

#include <stdint.h>

#include "daemon/records/warnings.h"
#include "daemon/sandbox/channel.h"
#include "daemon/sandbox/question.h"
#include "lib/base/memory.h"

struct sandbox;

/* `timeout` is how long one answer may take. `warnings` may be NULL. */
struct sandbox *sandbox_new(int64_t timeout, struct warnings *warnings);
void sandbox_free(struct sandbox *sandbox);
DEFINE_AUTO(sandbox, sandbox_free)

/* Starts the process now, to spare the first question that work. */
void sandbox_prepare(struct sandbox *sandbox);

/* An empty question, to fill in before sandbox_ask. */
struct buffer *sandbox_question(struct sandbox *sandbox);
/*
 * Asks about the file `fd`; `path` is for messages. The answer lasts until the next question.
 * False if the file is not what the question takes it for, or broke the sandbox.
 */
bool sandbox_ask(struct sandbox *sandbox, const struct question *question, int fd, const char *path,
		 struct cursor *answer);

/* An ELF file, but no core dump: all that a sandbox may be handed by name. */
bool sandbox_may_see(int fd);
