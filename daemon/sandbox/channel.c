#include "daemon/sandbox/channel.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/clock.h"

struct header {
	uint32_t type, size;
};

union fd_space {
	struct cmsghdr aligned;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static bool await(int socket, short events, int64_t deadline)
{
	struct pollfd waiting = { .fd = socket, .events = events };
	const struct timespec limit = clock_to_timespec(MAX(deadline - clock_monotonic(), 0));

	return TEMP_FAILURE_RETRY(ppoll(&waiting, 1,
					deadline == CHANNEL_NO_DEADLINE ? NULL : &limit, NULL)) > 0;
}

static void advance(struct msghdr *parts, size_t done)
{
	for (; parts->msg_iovlen && done >= parts->msg_iov->iov_len; parts->msg_iovlen--)
		done -= parts->msg_iov++->iov_len;
	if (parts->msg_iovlen) {
		parts->msg_iov->iov_base = (char *)parts->msg_iov->iov_base + done;
		parts->msg_iov->iov_len -= done;
	}
	parts->msg_control = NULL;
	parts->msg_controllen = 0;
}

bool channel_send(int socket, const struct message *message, int64_t deadline)
{
	struct header header = { message->type, (uint32_t)message->payload.size };
	struct iovec pieces[] = { { &header, sizeof header },
				  { message->payload.bytes, message->payload.size } };
	struct msghdr parts = { .msg_iov = pieces, .msg_iovlen = 2 };
	union fd_space space = { .aligned = { .cmsg_len = CMSG_LEN(sizeof(int)),
					      .cmsg_level = SOL_SOCKET,
					      .cmsg_type = SCM_RIGHTS } };

	if (message->fd >= 0) {
		memcpy(space.bytes + CMSG_LEN(0), &message->fd, sizeof(int));
		parts.msg_control = &space;
		parts.msg_controllen = sizeof space;
	}
	while (parts.msg_iovlen) {
		const ssize_t sent = sendmsg(socket, &parts, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent >= 0)
			advance(&parts, (size_t)sent);
		else if (errno != EAGAIN || !await(socket, POLLOUT, deadline))
			return false;
	}
	return true;
}

static bool receive(int socket, void *bytes, size_t size, int *fd, int64_t deadline)
{
	union fd_space space = { 0 };
	struct iovec piece = { bytes, size };
	struct msghdr parts = { .msg_iov = &piece,
				.msg_iovlen = size ? 1 : 0,
				.msg_control = fd ? &space : NULL,
				.msg_controllen = fd ? sizeof space : 0 };

	while (parts.msg_iovlen) {
		const ssize_t got = recvmsg(socket, &parts, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

		if (got > 0) {
			if (fd && parts.msg_controllen && space.aligned.cmsg_type == SCM_RIGHTS)
				memcpy(fd, space.bytes + CMSG_LEN(0), sizeof *fd);
			advance(&parts, (size_t)got);
		} else if (!got || errno != EAGAIN || !await(socket, POLLIN, deadline)) {
			return false;
		}
	}
	return true;
}

bool channel_receive(int socket, struct message *message, bool accept_fd, int64_t deadline)
{
	struct header header = { 0 };

	message->fd = -1;
	message->payload.size = 0;
	if (!await(socket, POLLIN, deadline) ||
	    !receive(socket, &header, sizeof header, accept_fd ? &message->fd : NULL, deadline) ||
	    header.size > LARGEST_MESSAGE)
		return false;
	message->type = header.type;
	return receive(socket, buffer_extend(&message->payload, header.size), header.size, NULL,
		       deadline);
}

void channel_add_string(struct buffer *payload, const char *text)
{
	buffer_add(payload, text, strlen(text) + 1);
}
