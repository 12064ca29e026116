/* Command lines: one table gives a command its parsing, --help, --usage and --version. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "lib/base/text.h"

/* Options with no letter take ids from here up. */
enum {
	OPTION_FIRST_LONG = 256
};

struct option_spec {
	int id;               /* the option's letter, or OPTION_FIRST_LONG and up */
	const char *name;     /* without the dashes; NULL makes `help` a heading */
	const char *argument; /* NULL for none; "FILE" if required; "[SECONDS]" if optional */
	const char *help;
};

/* `value` is NULL where the option has none. The option's name is added to any error. */
typedef bool option_handler(void *context, int id, const char *value, struct error *err);

/* Tables that several commands share are separate groups, each with its own ids and context. */
struct option_group {
	const struct option_spec *options;
	size_t count;
	option_handler *handle;
	void *context;
};

/* Options of perf's that a command does not have, and what to do instead. */
struct option_habit {
	const char *spellings; /* "-C --cpu"; NULL ends the list */
	const char *advice;
};

struct command_spec {
	const char *name;
	const char *synopsis; /* what follows the name in the usage line */
	const char *summary;
	const char *examples; /* lines, each ending in a newline */
	const struct option_group *groups;
	size_t group_count;
	const struct option_habit *habits; /* optional */
	/* Optional, for each group: gets the options that were given, as "--name=value". */
	text_list *const *records;
	bool options_first; /* the first operand ends the options: it starts another command */
};

/*
 * Hands each option to its group and returns the index in argv of the first operand, or -1 after
 * an error. Answers --help (-?, -h), --usage (-u) and --version (-v) itself and exits; a command
 * may claim those letters for other options.
 */
int options_parse(const struct command_spec *command, int argc, char **argv, struct error *err);
void options_print_help(const struct command_spec *command, FILE *out);
