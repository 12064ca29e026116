#include "daemon/sources/libpc/offer_queue.h"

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
	MOST_CALLERS = 64, /* connections that have not yet sent their offer */
	BACKLOG = 4096,
};

struct user_share {
	uint32_t key; /* a uid */
	uint32_t regions;
};

struct offer_queue {
	int listener, wake;
	uint32_t most_regions;
	pthread_t thread;
	VECTOR(int) callers; /* only the thread uses these, so they need no lock */

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	uint64_t rounds_asked, rounds_done;
	bool ending, ended, overflowed;
	offer_list queue;
	struct table shares;
	uint32_t regions;
};

/* A user other than ours gets at most half of what is left, so that none can shut the rest out. */
static bool enqueue(struct offer_queue *queue, struct offer offer)
{
	HOLD(&queue->lock);
	struct user_share *share = table_upsert(&queue->shares, &offer.uid, NULL);
	const uint32_t left = queue->most_regions - queue->regions;

	if (!left || (offer.uid != geteuid() && share->regions >= left)) {
		queue->overflowed = true;
		return false;
	}
	share->regions++;
	queue->regions++;
	VECTOR_PUSH(&queue->queue, offer);
	return true;
}

/*
 * The region is opened anew, because the locks on its lanes need an open file description of our
 * own. The checks ensure that this gives no more access than the sender had.
 */
void offer_queue_admit(struct offer_queue *queue, struct offer offer)
{
	const int seals = fcntl(offer.fd, F_GET_SEALS);
	struct stat status;

	if (seals < 0 || (seals & REGION_SEALS) != REGION_SEALS ||
	    (geteuid() && offer.uid != geteuid()) ||
	    (fcntl(offer.fd, F_GETFL) & O_ACCMODE) != O_RDWR || fstat(offer.fd, &status))
		return;
	offer.fd = open(file_route(offer.fd).text, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	offer.inode = status.st_ino;
	if (offer.fd >= 0 && !enqueue(queue, offer))
		close(offer.fd);
}

void offer_queue_release(struct offer_queue *queue, struct offer *offer)
{
	file_close(&offer->fd);
	HOLD(&queue->lock);
	struct user_share *share = table_find(&queue->shares, &offer->uid);

	queue->regions--;
	if (!--share->regions)
		table_remove(&queue->shares, &offer->uid);
}

/* False if the caller has not spoken yet. */
static bool hear(struct offer_queue *queue, int caller)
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
		offer_queue_admit(
			queue,
			(struct offer){ .fd = fd, .pid = (uint32_t)peer.pid, .uid = peer.uid });
	return true;
}

static void drop_caller(struct offer_queue *queue, size_t index)
{
	close(queue->callers.items[index]);
	VECTOR_SPLICE(&queue->callers, index, 1, 0);
}

/* False if the listener cannot be served for now, as when descriptors have run out. */
static bool hear_all(struct offer_queue *queue)
{
	for (size_t i = queue->callers.count; i--;)
		if (hear(queue, queue->callers.items[i]))
			drop_caller(queue, i);
	for (uint32_t i = 0; i <= BACKLOG; i++) {
		AUTO_CLOSE int caller = accept4(queue->listener, NULL, NULL, SOCK_CLOEXEC);

		if (caller < 0)
			return errno == EAGAIN;
		if (hear(queue, caller))
			continue;
		if (queue->callers.count == MOST_CALLERS)
			drop_caller(queue, 0);
		VECTOR_PUSH(&queue->callers, file_take(&caller));
	}
	return true;
}

static void await_news(const struct offer_queue *queue, bool from_listener)
{
	struct pollfd watched[MOST_CALLERS + 2] = {
		{ .fd = queue->wake, .events = POLLIN },
		{ .fd = from_listener ? queue->listener : -1, .events = POLLIN },
	};
	nfds_t count = 2;
	eventfd_t wakes;

	VECTOR_EACH(caller, &queue->callers)
		watched[count++] = (struct pollfd){ .fd = *caller, .events = POLLIN };
	if (poll(watched, count, -1) > 0 && watched[0].revents)
		eventfd_read(queue->wake, &wakes);
}

/* Reports the round that has been done, and gives the next; false to end. */
static bool next_round(struct offer_queue *queue, uint64_t *round)
{
	HOLD(&queue->lock);

	queue->rounds_done = *round;
	*round = queue->rounds_asked;
	pthread_cond_broadcast(&queue->changed);
	return !queue->ending;
}

static void *receive(void *argument)
{
	struct offer_queue *queue = argument;
	bool listening = true;

	for (uint64_t round = 0, done = 0; next_round(queue, &round); done = round) {
		if (round == done)
			await_news(queue, listening);
		listening = hear_all(queue);
	}
	while (queue->callers.count)
		drop_caller(queue, 0);
	file_close(&queue->listener);
	HOLD(&queue->lock);

	queue->ended = true;
	pthread_cond_broadcast(&queue->changed);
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

static void offer_queue_free(struct offer_queue *queue)
{
	VECTOR_EACH(offer, &queue->queue)
		close(offer->fd);
	file_close(&queue->listener);
	file_close(&queue->wake);
	VECTOR_FREE(&queue->queue);
	VECTOR_FREE(&queue->callers);
	table_free(&queue->shares);
	free(queue);
}

struct offer_queue *offer_queue_open(struct error *err)
{
	struct offer_queue *queue = xcalloc(1, sizeof *queue);
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	queue->most_regions = (uint32_t)MIN(limit.rlim_cur / 4, MOST_REGIONS);
	queue->shares = TABLE_OF(struct user_share);
	queue->listener = listen_in_free_slot();
	queue->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->changed, NULL);
	if (queue->wake >= 0 ? thread_start(&queue->thread, receive, queue, err)
			     : fail_errno(err, "cannot wait for path counters"))
		return queue;
	offer_queue_free(queue);
	return NULL;
}

static bool end_thread(struct offer_queue *queue)
{
	const int64_t deadline = clock_monotonic() + PATIENCE;
	HOLD(&queue->lock);

	queue->ending = true;
	eventfd_write(queue->wake, 1);
	while (!queue->ended && thread_wait_until(&queue->changed, &queue->lock, deadline))
		continue;
	return queue->ended;
}

/*
 * If another user's descriptor has blocked the thread, it is left running and its memory is not
 * freed.
 */
void offer_queue_close(struct offer_queue *queue)
{
	if (!queue)
		return;
	if (!end_thread(queue)) {
		pthread_detach(queue->thread);
		return;
	}
	pthread_join(queue->thread, NULL);
	offer_queue_free(queue);
}

bool offer_queue_is_listening(const struct offer_queue *queue)
{
	return queue->listener >= 0;
}

bool offer_queue_take(struct offer_queue *queue, offer_list *offers)
{
	const int64_t deadline = clock_monotonic() + PATIENCE;
	HOLD(&queue->lock);

	/* A thread that is still behind from last time is not waited for again. */
	if (queue->rounds_done == queue->rounds_asked) {
		queue->rounds_asked++;
		eventfd_write(queue->wake, 1);
		while (queue->rounds_done != queue->rounds_asked &&
		       thread_wait_until(&queue->changed, &queue->lock, deadline))
			continue;
	}
	VECTOR_EACH(offer, &queue->queue)
		VECTOR_PUSH(offers, *offer);
	queue->queue.count = 0;
	return !queue->overflowed;
}
