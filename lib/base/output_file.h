/*
 * Writing a command's output so that a failure never leaves a broken file in place of a good one.
 */
#pragma once

#include <stdio.h>

#include "lib/base/error.h"

/* All zeroes is a closed one. */
struct output_file {
	FILE *stream; /* write here */
	const char *name;
	bool held_back; /* the stream is in memory, and the file has not been touched yet */
};

/*
 * `path` must outlast the output; NULL means standard output. Pipes, devices and names such as
 * /dev/stdout are written directly. An ordinary file is left alone until output_file_commit.
 */
bool output_file_open(struct output_file *output, const char *path, struct error *err);
/*
 * Puts what has been written in place, keeping the file's links, owner and permissions. What is
 * written afterwards is appended, and needs another commit.
 */
bool output_file_commit(struct output_file *output, struct error *err);
/* Discards output that was never committed. */
void output_file_close(struct output_file *output);

typedef bool file_filler(int fd, const void *context, struct error *err);

/* Has `fill` write a new file beside `path`, and renames it over that name once it is whole. */
bool file_replace(const char *path, file_filler *fill, const void *context, struct error *err);
