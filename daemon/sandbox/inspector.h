/*
 * An inspector parses other people's files for the collector, in a process without privileges.
 *
 * The process is started at the first question, and again after a file has crashed or stalled it.
 * Its answers are checked like any outside bytes. Keep an inspector to one thread at a time.
 */
#pragma once

#include <stdint.h>

#include "daemon/sandbox/channel.h"
#include "daemon/sandbox/question.h"
#include "lib/base/memory.h"
#include "lib/base/warnings.h"

struct inspector;

/* `patience` is how long one answer may take. `warnings` may be NULL. */
struct inspector *inspector_new(int64_t patience, struct warnings *warnings);
void inspector_free(struct inspector *inspector);
DEFINE_AUTO(inspector, inspector_free)

/* An empty question, to fill in before inspector_ask. */
struct buffer *inspector_question(struct inspector *inspector);
/*
 * Asks about the file `fd`; `path` is for messages. The answer lasts until the next question.
 * False if the file is not what the question takes it for, or broke the sandbox.
 */
bool inspector_ask(struct inspector *inspector, const struct question *question, int fd,
		   const char *path, struct cursor *answer);

/* An ELF file, but no core dump: all that a sandbox may be handed by name. */
bool inspector_may_see(int fd);
