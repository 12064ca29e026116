/*
 * The loop polls the signals, the two listening sockets and the connected clients, and handles one
 * thing at a time. Any local user can connect, so it never waits for a client. Clients that have
 * not sent their request yet sit in a small table. A "stranger" is a client that is neither root
 * nor the daemon's user: strangers are the first to be dropped when the table is full, and are
 * served only a few times a second.
 */
#include "daemon/pcprofd/loop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "daemon/pcprofd/requests.h"
#include "daemon/pcprofd/shared/protocol.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"

#define TICK (2 * SECOND)
#define STRANGER_INTERVAL (100 * MILLISECOND)

enum {
	MOST_CLIENTS = 64
};

enum watched {
	WATCH_SIGNALS,
	WATCH_LISTENER,
	WATCH_ABSTRACT_LISTENER,
	WATCH_FIRST_CLIENT,
};

struct client {
	int fd;
	bool trusted;
};

struct loop {
	struct service *service;
	int signals;
	VECTOR(struct client) clients; /* oldest first */
	int64_t next_tick, next_stranger;
	bool can_accept; /* false from running out of descriptors until the next tick */
};

int loop_catch_signals(struct error *err)
{
	sigset_t set;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	/* A blocked signal is queued even while ignored, which would defeat nohup. */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
		sigaddset(&set, SIGHUP);
	sigprocmask(SIG_SETMASK, &set, NULL);
	const int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

	if (fd < 0)
		fail_errno(err, "cannot watch for signals");
	return fd;
}

static void drop_client(struct loop *loop, size_t index)
{
	close(loop->clients.items[index].fd);
	VECTOR_SPLICE(&loop->clients, index, 1, 0);
}

static bool make_room(struct loop *loop, bool trusted)
{
	if (loop->clients.count < MOST_CLIENTS)
		return true;
	for (size_t i = 0; i < loop->clients.count; i++) {
		if (!loop->clients.items[i].trusted) {
			drop_client(loop, i);
			return true;
		}
	}
	if (trusted)
		drop_client(loop, 0);
	return trusted;
}

static void accept_client(struct loop *loop, int listener, bool strangers_welcome)
{
	AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct ucred peer;

	if (fd < 0 && (errno == EMFILE || errno == ENFILE))
		loop->can_accept = false;
	if (fd < 0 || !socket_peer(fd, &peer))
		return;
	const bool trusted = socket_trusts(&peer);

	if ((trusted || strangers_welcome) && make_room(loop, trusted))
		VECTOR_PUSH(&loop->clients, (struct client){ file_take(&fd), trusted });
}

static void serve_client(struct loop *loop, struct client client, short events)
{
	AUTO(daemonrc_free) struct daemonrc request = { 0 };
	AUTO(daemonrc_free) struct daemonrc reply = { 0 };

	/*
	 * If the client has hung up, it has told its user that nothing was done, so the request is
	 * dropped.
	 */
	if (events & POLLHUP || !socket_receive(client.fd, &request))
		return;
	requests_answer(loop->service, &request, client.trusted, &reply);
	socket_send(client.fd, &reply);
	if (!client.trusted)
		loop->next_stranger = clock_monotonic() + STRANGER_INTERVAL;
}

/* Fills in `watched` and returns how long to sleep, in milliseconds. */
static int prepare_poll(const struct loop *loop, struct pollfd *watched)
{
	const int64_t now = clock_monotonic();
	const bool strangers_wait = now < loop->next_stranger;
	const int64_t wake = strangers_wait ? loop->next_stranger : loop->next_tick;

	watched[WATCH_SIGNALS].fd = loop->signals;
	watched[WATCH_LISTENER].fd = loop->can_accept ? loop->service->listener : -1;
	watched[WATCH_ABSTRACT_LISTENER].fd =
		loop->can_accept ? loop->service->abstract_listener : -1;
	for (size_t i = 0; i < loop->clients.count; i++) {
		const struct client client = loop->clients.items[i];

		watched[WATCH_FIRST_CLIENT + i].fd =
			client.trusted || !strangers_wait ? client.fd : -1;
	}
	for (size_t i = 0; i < WATCH_FIRST_CLIENT + loop->clients.count; i++)
		watched[i].events = POLLIN;
	return wake > now ? (int)((wake - now) / MILLISECOND) + 1 : 0;
}

/* Handles one thing, as a request may replace the descriptors that were polled. */
static void handle_ready(struct loop *loop, const struct pollfd *watched)
{
	for (size_t i = 0; i < loop->clients.count; i++) {
		const short events = watched[WATCH_FIRST_CLIENT + i].revents;

		if (events) {
			serve_client(loop, loop->clients.items[i], events);
			drop_client(loop, i);
			return;
		}
	}
	if (watched[WATCH_LISTENER].revents)
		accept_client(loop, loop->service->listener, true);
	/* An abstract socket is not protected by the directory's permissions. */
	if (watched[WATCH_ABSTRACT_LISTENER].revents)
		accept_client(loop, loop->service->abstract_listener, false);
}

/* False if a signal says to end. */
static bool turn(struct loop *loop)
{
	struct pollfd watched[WATCH_FIRST_CLIENT + MOST_CLIENTS] = { 0 };
	struct signalfd_siginfo received;

	if (clock_monotonic() >= loop->next_tick) {
		service_tick(loop->service);
		loop->next_tick = clock_monotonic() + TICK;
		loop->can_accept = true;
	}
	const int timeout = prepare_poll(loop, watched);

	if (poll(watched, WATCH_FIRST_CLIENT + loop->clients.count, timeout) <= 0)
		return true;
	if (watched[WATCH_SIGNALS].revents &&
	    read(loop->signals, &received, sizeof received) == sizeof received) {
		log_line(&loop->service->log, "received SIG%s",
			 received.ssi_signo == SIGTERM  ? "TERM"
			 : received.ssi_signo == SIGINT ? "INT"
							: "HUP");
		return false;
	}
	handle_ready(loop, watched);
	return true;
}

bool loop_run(struct service *service, int signals, struct error *err)
{
	struct loop loop = { .service = service, .signals = signals };

	while (service->live && turn(&loop))
		continue;
	const bool saved = service_shut_down(service, err);

	while (loop.clients.count)
		drop_client(&loop, 0);
	VECTOR_FREE(&loop.clients);
	return saved;
}
