/*
 * What a process is called. A command is named at exec, after its script if it has one, and its
 * children share it until their own exec. Renaming a thread does not change it.
 *
 * Below, `comm` is the kernel's name for the process just after exec: the start of the name of the
 * file that was executed. `arguments` are NUL-terminated words, and may be empty.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"

enum {
	COMM_SIZE = 16,
	LONGEST_ARGUMENTS = 256 << 10 /* that are read; a class path can be very long */
};

struct command {
	uint32_t references;
	char *name;
	char *line; /* or NULL */
};

/* With one reference. Copies the text; `line` may be NULL. */
struct command *command_new(const char *name, const char *line);
/* Both accept NULL. */
struct command *command_hold(struct command *command);
void command_release(struct command *command);

/* Whether `comm` is what the kernel would make of the file name. */
bool comm_matches(const char *comm, const char *name);
/* Whether the arguments could give a better name than `comm`. */
bool command_needs_arguments(const char *comm);
/* Appends the arguments that a procfs cmdline file holds. Its process can make this block. */
void command_read_arguments(int fd, struct buffer *arguments);

struct command *command_from_exec(const char *comm, struct cursor arguments, bool with_line);
/* For a process whose exec was not seen, and whose main thread may have been renamed since. */
struct command *command_from_running(const char *thread_name, const char *executable,
				     struct cursor arguments, bool with_line);
