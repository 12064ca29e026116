#include "daemon/pcprofd/shared/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"

#define SOCKET_NAME "control"

enum {
	CONNECT_PATIENCE_SECONDS = 10
};

struct address {
	struct sockaddr_un un;
	socklen_t size;
};

/* A path through procfs fits in sun_path however long the real one is. */
static struct address address_through(int fd, const char *rest)
{
	struct address address = { .un.sun_family = AF_UNIX, .size = sizeof address.un };

	snprintf(address.un.sun_path, sizeof address.un.sun_path, "/proc/self/fd/%d%s", fd, rest);
	return address;
}

/*
 * Abstract names are shared by a whole network namespace. The name includes the identity of the
 * root directory, so that daemons with the same path in different chroots do not collide.
 */
static struct address abstract_address(const char *directory)
{
	struct address address = { .un.sun_family = AF_UNIX };
	const uint8_t *bytes = (const uint8_t *)directory;
	struct stat root = { 0 };

	stat("/", &root);
	const int length =
		snprintf(address.un.sun_path + 1, sizeof address.un.sun_path - 1,
			 "pcprofd/%jx.%jx/%08x%08x", (uintmax_t)root.st_dev, (uintmax_t)root.st_ino,
			 libdeflate_crc32(0, bytes, strlen(directory)),
			 libdeflate_adler32(1, bytes, strlen(directory)));

	address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
	return address;
}

static int listen_at(struct address address, const char *directory, struct error *err)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	/* The umask decides the file's mode. Anyone may connect, and each request is checked. */
	const mode_t mask = umask(0111);
	const bool bound = fd >= 0 && !bind(fd, (struct sockaddr *)&address.un, address.size);

	umask(mask);
	if (bound && !listen(fd, SOMAXCONN))
		return file_take(&fd);
	fail_errno(err, "cannot make the control socket for %s", directory);
	return -1;
}

void socket_remove(const char *directory)
{
	AUTO_FREE char *path = xasprintf("%s/" SOCKET_NAME, directory);

	unlink(path);
}

int socket_listen(const char *directory, struct error *err)
{
	AUTO_CLOSE int handle = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	if (handle < 0) {
		fail_errno(err, "cannot open %s", directory);
		return -1;
	}
	if (!fstatat(handle, SOCKET_NAME, &status, AT_SYMLINK_NOFOLLOW) &&
	    !S_ISSOCK(status.st_mode)) {
		fail(err, "%s/" SOCKET_NAME " is in the way of the control socket: remove it",
		     directory);
		return -1;
	}
	unlinkat(handle, SOCKET_NAME, 0);
	return listen_at(address_through(handle, "/" SOCKET_NAME), directory, err);
}

int socket_listen_abstract(const char *directory, struct error *err)
{
	return listen_at(abstract_address(directory), directory, err);
}

bool socket_peer(int fd, struct ucred *peer)
{
	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){ sizeof *peer });
}

bool socket_trusts(const struct ucred *peer)
{
	return peer->uid == 0 || peer->uid == geteuid();
}

static int connect_to(struct address address, int flags, struct ucred *peer)
{
	const struct timeval patience = { .tv_sec = CONNECT_PATIENCE_SECONDS };
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) ||
	    connect(fd, (struct sockaddr *)&address.un, address.size) || !socket_peer(fd, peer))
		return -1;
	return file_take(&fd);
}

static int connect_by_file(const char *directory, struct ucred *daemon)
{
	AUTO_FREE char *path = xasprintf("%s/" SOCKET_NAME, directory);
	AUTO_CLOSE int handle = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (handle < 0 || fstat(handle, &status))
		return -1;
	errno = ECONNREFUSED;
	if (!S_ISSOCK(status.st_mode) || status.st_nlink > 1)
		return -1;
	return connect_to(address_through(handle, ""), 0, daemon);
}

/* Anyone can take an abstract name, and a directory's owner may run a daemon of their own in it. */
static bool may_serve(const char *directory, const struct ucred *daemon)
{
	struct stat status;

	return socket_trusts(daemon) || (!stat(directory, &status) && status.st_uid == daemon->uid);
}

int socket_connect(const char *directory, struct ucred *daemon, struct error *err)
{
	AUTO_CLOSE int fd = connect_by_file(directory, daemon);

	if (fd < 0 && errno != ENOENT && errno != ECONNREFUSED && errno != ENOTDIR) {
		fail_errno(err, "cannot reach a daemon in %s", directory);
		return -1;
	}
	if (fd < 0)
		fd = connect_to(abstract_address(directory), SOCK_NONBLOCK, daemon);
	if (fd >= 0 && may_serve(directory, daemon))
		return file_take(&fd);
	fail(err, "no daemon runs in %s", directory);
	return -1;
}

bool socket_send(int fd, const struct daemonrc *message)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	daemonrc_format(message, &text);
	/* An empty packet could not be told from the end of the connection. */
	buffer_add_byte(&text, '\n');
	return send(fd, text.bytes, text.size, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)text.size;
}

bool socket_receive(int fd, struct daemonrc *message)
{
	const ssize_t size = TEMP_FAILURE_RETRY(recv(fd, NULL, 0, MSG_PEEK | MSG_TRUNC));

	if (size <= 0)
		return false;
	AUTO_FREE char *text = xcalloc((size_t)size, 1);

	return recv(fd, text, (size_t)size, MSG_DONTWAIT) == size &&
	       daemonrc_parse(text, (size_t)size, message, NULL);
}

bool socket_unpack_reply(const struct daemonrc *reply, struct error *err)
{
	const char *error = daemonrc_get(reply, REPLY_ERROR);

	VECTOR_EACH(entry, &reply->entries)
		if (!strcmp(entry->key, REPLY_WARNING))
			message_warning("%s", entry->value);
	return !error || fail(err, "%s", error);
}
