/*
 * How pcontrol talks to pcprofd: one request and one reply on a Unix socket, each a packet of
 * daemonrc text. Each end asks the kernel which user is at the other.
 *
 * The daemon listens on DIR/control, and on an abstract name made from DIR so that it can still be
 * stopped once the directory has been removed.
 */
#pragma once

#include <sys/socket.h>

#include "lib/config/daemonrc.h"

/* Keys of a request. */
#define REQUEST_COMMAND "COMMAND"
#define REQUEST_ARGUMENT "ARGUMENT"

/* Commands, with the argument that each takes. */
#define COMMAND_STATUS "status"
#define COMMAND_START "start"
#define COMMAND_STOP "stop"
#define COMMAND_DUMP "dump"
#define COMMAND_RESET "reset"
#define COMMAND_SAVE "save"               /* NAME */
#define COMMAND_LOCK_SAMPLE "lock-sample" /* T,A,C */
#define COMMAND_SHUTDOWN "shutdown"

/* Keys of a reply. */
#define REPLY_ERROR "ERROR"           /* the request failed */
#define REPLY_WARNING "WARNING"       /* may repeat */
#define REPLY_STATE "STATE"           /* "running" or "paused", before the request */
#define REPLY_SETUP "SETUP"           /* the settings in force, as daemonrc text */
#define REPLY_TROUBLE "TROUBLE"       /* why samples are not being stored */
#define REPLY_NO_TARGETS "NO_TARGETS" /* every process of --pid has exited, in words */

/* Both take a real path and return a non-blocking descriptor, or -1. Hold the directory's lock. */
int socket_listen(const char *directory, struct error *err);
int socket_listen_abstract(const char *directory, struct error *err);
void socket_remove(const char *directory);

/* Returns -1 if there is no daemon, with `err->code` 0, or if it cannot be reached. */
int socket_connect(const char *directory, struct ucred *daemon, struct error *err);

bool socket_peer(int fd, struct ucred *peer);
/* Whether it is root or this process's user. */
bool socket_trusts(const struct ucred *peer);

/* Never blocks. */
bool socket_send(int fd, const struct daemonrc *message);
/* False if the other end has gone, or sent something else than a message. */
bool socket_receive(int fd, struct daemonrc *message);
/* Shows the reply's warnings, and fails with its error if it has one. */
bool socket_unpack_reply(const struct daemonrc *reply, struct error *err);
