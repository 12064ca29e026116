#include "daemon/sources/libpc/intake.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/base/thread.h"
#include "lib/pc/protocol.h"

#define PATIENCE (2 * SECOND)

enum {
	MOST_REGIONS = 16384,
	MOST_CALLERS = 64, /* that have connected and not yet spoken */
	BACKLOG = 4096,
};

struct user_share {
	uint32_t key; /* a uid */
	uint32_t regions;
};

struct intake {
	int listener, wake;
	uint32_t most_regions;
	pthread_t thread;
	VECTOR(int) callers; /* the thread's own */

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	uint64_t rounds_asked, rounds_done;
	bool ending, ended, overflowed;
	offer_list queue;
	struct table shares;
	uint32_t regions;
};

/* A user other than ours gets at most half of what is left, so that none can shut the rest out. */
static bool enqueue(struct intake *intake, struct offer offer)
{
	HOLD(&intake->lock);
	struct user_share *share = table_upsert(&intake->shares, &offer.uid, NULL);
	const uint32_t left = intake->most_regions - intake->regions;

	if (!left || (offer.uid != geteuid() && share->regions >= left)) {
		intake->overflowed = true;
		return false;
	}
	share->regions++;
	intake->regions++;
	VECTOR_PUSH(&intake->queue, offer);
	return true;
}

/* It is opened anew for its locks' sake, and with no more access than its sender had. */
void intake_admit(struct intake *intake, struct offer offer)
{
	const int seals = fcntl(offer.fd, F_GET_SEALS);
	struct stat status;

	if (seals < 0 || (seals & REGION_SEALS) != REGION_SEALS ||
	    (geteuid() && offer.uid != geteuid()) ||
	    (fcntl(offer.fd, F_GETFL) & O_ACCMODE) != O_RDWR || fstat(offer.fd, &status))
		return;
	offer.fd = open(file_route(offer.fd).text, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	offer.inode = status.st_ino;
	if (offer.fd >= 0 && !enqueue(intake, offer))
		close(offer.fd);
}

void intake_release(struct intake *intake, struct offer *offer)
{
	file_close(&offer->fd);
	HOLD(&intake->lock);
	struct user_share *share = table_find(&intake->shares, &offer->uid);

	intake->regions--;
	if (!--share->regions)
		table_remove(&intake->shares, &offer->uid);
}

/* False if the caller has not spoken yet. */
static bool hear(struct intake *intake, int caller)
{
	struct region_hello hello = { 0 };
	struct iovec piece = { &hello, sizeof hello };
	union {
		char bytes[CMSG_SPACE(sizeof(int))];
		struct cmsghdr header;
	} control = { { 0 } };
	struct msghdr message = { .msg_iov = &piece,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = CMSG_LEN(sizeof(int)) };
	struct ucred peer;
	socklen_t size = sizeof peer;
	AUTO_CLOSE int fd = -1;

	if (recvmsg(caller, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
		return errno != EAGAIN;
	if (control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == CMSG_LEN(sizeof fd))
		memcpy(&fd, control.bytes + CMSG_LEN(0), sizeof fd);
	if (hello.magic == REGION_MAGIC &&
	    !getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.pid > 0)
		intake_admit(
			intake,
			(struct offer){ .fd = fd, .pid = (uint32_t)peer.pid, .uid = peer.uid });
	return true;
}

static void drop_caller(struct intake *intake, size_t index)
{
	close(intake->callers.items[index]);
	VECTOR_SPLICE(&intake->callers, index, 1, 0);
}

/* False if the listener cannot be served for now, as when descriptors have run out. */
static bool hear_all(struct intake *intake)
{
	for (size_t i = intake->callers.count; i--;)
		if (hear(intake, intake->callers.items[i]))
			drop_caller(intake, i);
	for (uint32_t i = 0; i <= BACKLOG; i++) {
		AUTO_CLOSE int caller = accept4(intake->listener, NULL, NULL, SOCK_CLOEXEC);

		if (caller < 0)
			return errno == EAGAIN;
		if (hear(intake, caller))
			continue;
		if (intake->callers.count == MOST_CALLERS)
			drop_caller(intake, 0);
		VECTOR_PUSH(&intake->callers, file_take(&caller));
	}
	return true;
}

static void await_news(const struct intake *intake, bool from_listener)
{
	struct pollfd watched[MOST_CALLERS + 2] = {
		{ .fd = intake->wake, .events = POLLIN },
		{ .fd = from_listener ? intake->listener : -1, .events = POLLIN },
	};
	nfds_t count = 2;
	eventfd_t wakes;

	VECTOR_EACH(caller, &intake->callers)
		watched[count++] = (struct pollfd){ .fd = *caller, .events = POLLIN };
	if (poll(watched, count, -1) > 0 && watched[0].revents)
		eventfd_read(intake->wake, &wakes);
}

/* Reports the round that has been done, and gives the next; false to end. */
static bool next_round(struct intake *intake, uint64_t *round)
{
	HOLD(&intake->lock);

	intake->rounds_done = *round;
	*round = intake->rounds_asked;
	pthread_cond_broadcast(&intake->changed);
	return !intake->ending;
}

static void *receive(void *argument)
{
	struct intake *intake = argument;
	bool listening = true;

	for (uint64_t round = 0, done = 0; next_round(intake, &round); done = round) {
		if (round == done)
			await_news(intake, listening);
		listening = hear_all(intake);
	}
	while (intake->callers.count)
		drop_caller(intake, 0);
	file_close(&intake->listener);
	HOLD(&intake->lock);

	intake->ended = true;
	pthread_cond_broadcast(&intake->changed);
	return NULL;
}

static int listen_in_free_slot(void)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	for (uint32_t slot = 0; fd >= 0 && slot < LISTENER_SLOTS; slot++) {
		struct sockaddr_un address;
		const socklen_t length = listener_address(&address, geteuid(), slot);

		if (!bind(fd, (const struct sockaddr *)&address, length))
			return listen(fd, BACKLOG) ? -1 : file_take(&fd);
	}
	return -1;
}

static void intake_free(struct intake *intake)
{
	VECTOR_EACH(offer, &intake->queue)
		close(offer->fd);
	file_close(&intake->listener);
	file_close(&intake->wake);
	VECTOR_FREE(&intake->queue);
	VECTOR_FREE(&intake->callers);
	table_free(&intake->shares);
	free(intake);
}

struct intake *intake_open(struct error *err)
{
	struct intake *intake = xcalloc(1, sizeof *intake);
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	intake->most_regions = (uint32_t)MIN(limit.rlim_cur / 4, MOST_REGIONS);
	intake->shares = TABLE_OF(struct user_share);
	intake->listener = listen_in_free_slot();
	intake->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	pthread_mutex_init(&intake->lock, NULL);
	pthread_cond_init(&intake->changed, NULL);
	if (intake->wake >= 0 ? thread_start(&intake->thread, receive, intake, err)
			      : fail_errno(err, "cannot wait for path counters"))
		return intake;
	intake_free(intake);
	return NULL;
}

static bool end_thread(struct intake *intake)
{
	const int64_t deadline = clock_monotonic() + PATIENCE;
	HOLD(&intake->lock);

	intake->ending = true;
	eventfd_write(intake->wake, 1);
	while (!intake->ended && thread_wait_until(&intake->changed, &intake->lock, deadline))
		continue;
	return intake->ended;
}

/* A thread that a stranger has stalled is left behind, with what it uses. */
void intake_close(struct intake *intake)
{
	if (!intake)
		return;
	if (!end_thread(intake)) {
		pthread_detach(intake->thread);
		return;
	}
	pthread_join(intake->thread, NULL);
	intake_free(intake);
}

bool intake_is_listening(const struct intake *intake)
{
	return intake->listener >= 0;
}

bool intake_take(struct intake *intake, offer_list *offers)
{
	const int64_t deadline = clock_monotonic() + PATIENCE;
	HOLD(&intake->lock);

	/* A thread that is still behind from last time is not waited for again. */
	if (intake->rounds_done == intake->rounds_asked) {
		intake->rounds_asked++;
		eventfd_write(intake->wake, 1);
		while (intake->rounds_done != intake->rounds_asked &&
		       thread_wait_until(&intake->changed, &intake->lock, deadline))
			continue;
	}
	VECTOR_EACH(offer, &intake->queue)
		VECTOR_PUSH(offers, *offer);
	intake->queue.count = 0;
	return !intake->overflowed;
}
