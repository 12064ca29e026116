/* Messages between the collector and its sandbox: a type, a payload and perhaps a descriptor. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

#define SANDBOX_NAME "pcprof-inspector"
#define CHANNEL_NO_DEADLINE INT64_MAX

enum {
	SANDBOX_SOCKET = 3,
	LARGEST_MESSAGE = 16 << 20
};

enum message_type {
	MESSAGE_OPEN, /* from the sandbox, for a debug file that it cannot reach */
	MESSAGE_ANSWER,
	MESSAGE_REFUSAL,
	MESSAGE_FIRST_QUESTION, /* the rest are numbered as they are registered */
};

struct message {
	uint32_t type;
	struct buffer payload;
	int fd; /* or -1 */
};

/* Deadlines are monotonic. Sending leaves the message with the caller. */
bool channel_send(int socket, const struct message *message, int64_t deadline);
/* Replaces the payload. Without `accept_fd`, a descriptor that was sent is discarded. */
bool channel_receive(int socket, struct message *message, bool accept_fd, int64_t deadline);

/* Appends the text with its NUL, as cursor_string reads it. */
void channel_add_string(struct buffer *payload, const char *text);
