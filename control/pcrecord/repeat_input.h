/*
 * The standard input of a command that is repeated. Every run must see the same input, or the runs
 * would differ for a reason that the profile does not show. A file is rewound for each run, and a
 * terminal is left alone. A pipe can be read only once, so the runs get an empty input instead, and
 * it is an error if the pipe turns out to hold anything.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

struct repeat_input {
	off_t start; /* in a file, or -1 */
	int pipe;    /* the pipe that was set aside, or -1 */
};

#define REPEAT_INPUT_UNUSED                                                                        \
	{                                                                                          \
		.start = -1, .pipe = -1                                                            \
	}

bool repeat_input_open(struct repeat_input *input, struct error *err);
/* Call it before the first run and after each. */
bool repeat_input_reset(const struct repeat_input *input, struct error *err);
void repeat_input_close(struct repeat_input *input);
