/*
 * A kind of question that the sandbox can answer. Whoever needs a file parsed defines one with
 * SANDBOX_QUESTION, beside the code that asks it and checks the answer. The sandbox runs the same
 * executable as its client, so both register the same questions under the same numbers.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"
#include "lib/image/elf/elf_image.h"

/* It has one of the two functions, which runs in the sandbox and returns false to refuse. */
struct question {
	bool (*about_file)(int fd, struct cursor details, struct buffer *answer);
	/*
	 * The sandbox keeps the image open. The details must begin with its kind, path and
	 * identity.
	 */
	bool (*about_image)(struct elf_image *image, struct cursor details, struct buffer *answer);
	/*
	 * Optional: work that goes on between questions. It returns the nanoseconds until it is due
	 * again, or -1 if it needs another question first.
	 */
	int64_t (*meanwhile)(void);
	uint32_t message_type; /* given at registration */
};

void question_register(struct question *question);

#define SANDBOX_QUESTION(name, ...)                                                                \
	static struct question name = { __VA_ARGS__ };                                             \
	__attribute__((constructor)) static void register_##name(void)                             \
	{                                                                                          \
		question_register(&(name));                                                        \
	}
