/* Sending a region to the collectors that are running. It is safe in the child of a fork. */
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "lib/pc/private.h"

enum {
	OVERFLOW_UID = 65534
};

/* Inside a user namespace, every user from outside it appears with the overflow uid. */
static bool may_be_anyone(uid_t uid)
{
	char map[64];

	return uid == OVERFLOW_UID && !(libpc_read_text("/proc/self/uid_map", map, sizeof map) &&
					strstr(map, " 4294967295"));
}

/* Anybody can bind an abstract address, so the kernel is asked who did. */
static bool is_run_by(int connection, uid_t uid)
{
	struct ucred peer;
	socklen_t size = sizeof peer;

	return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == uid;
}

static void send_region(int connection, int fd)
{
	struct region_hello hello = { REGION_MAGIC, REGION_VERSION };
	struct iovec piece = { &hello, sizeof hello };
	union {
		char bytes[CMSG_SPACE(sizeof fd)];
		struct cmsghdr header;
	} control = { { 0 } };
	const struct msghdr message = { .msg_iov = &piece,
					.msg_iovlen = 1,
					.msg_control = &control,
					.msg_controllen = sizeof control };

	control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof fd),
					   .cmsg_level = SOL_SOCKET,
					   .cmsg_type = SCM_RIGHTS };
	memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof fd);
	sendmsg(connection, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void offer_to(uid_t uid, int fd)
{
	int connection = -1;

	for (uint32_t slot = 0; slot < LISTENER_SLOTS; slot++) {
		struct sockaddr_un address;
		const socklen_t length = listener_address(&address, uid, slot);

		if (connection < 0)
			connection =
				socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
		if (connection < 0)
			return;
		if (connect(connection, (const struct sockaddr *)&address, length))
			continue;
		if (is_run_by(connection, uid))
			send_region(connection, fd);
		close(connection);
		connection = -1;
	}
	if (connection >= 0)
		close(connection);
}

/* A set-user-ID or otherwise privileged program offers its counters only to root's collectors. */
void libpc_offer(int fd)
{
	const uid_t own = geteuid();

	offer_to(0, fd);
	if (own && !getauxval(AT_SECURE) && !may_be_anyone(own))
		offer_to(own, fd);
}
