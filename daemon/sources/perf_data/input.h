/* Reading a file or a pipe from front to back. */
#pragma once

#include <signal.h>

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"

#define INPUT_ENDLESS UINT64_MAX

struct input {
	int fd;
	uint64_t position;                      /* of the first byte that has not been consumed */
	uint64_t end;                           /* nothing is read from here on */
	const volatile sig_atomic_t *cancelled; /* optional: makes reading fail */
	struct buffer held;
	size_t consumed; /* of `held` */
};

/* Takes `fd` over. It must be at its start. */
struct input input_over(int fd, const volatile sig_atomic_t *cancelled);
void input_close(struct input *input);

/* Shows at least `size` bytes, or all that remain. They last until the next call that reads. */
bool input_peek(struct input *input, size_t size, struct cursor *bytes, struct error *err);
/* Only what the last peek showed. */
void input_consume(struct input *input, size_t size);
/* Stops early, without failing, if the input ends. */
bool input_skip(struct input *input, uint64_t size, struct error *err);

/* Gives the size of an input from which nothing was consumed. A pipe's contents move to memory. */
bool input_make_seekable(struct input *input, uint64_t *size, struct error *err);
/* Limits a seekable input to [start, end). */
bool input_select(struct input *input, uint64_t start, uint64_t end, struct error *err);
