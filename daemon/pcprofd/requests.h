/* What the daemon does for each request from pcontrol, and who may ask. */
#pragma once

#include "daemon/pcprofd/service.h"

#define COMMAND_STATUS "status"
#define COMMAND_START "start"
#define COMMAND_STOP "stop"
#define COMMAND_DUMP "dump"
#define COMMAND_RESET "reset"
#define COMMAND_SAVE "save"               /* NAME */
#define COMMAND_LOCK_SAMPLE "lock-sample" /* T,A,C */
#define COMMAND_SHUTDOWN "shutdown"

/* `trusted`: the peer is root or the daemon's own user. */
void requests_answer(struct service *service, const struct daemonrc *request, bool trusted,
		     struct daemonrc *reply);

/* Whether --save may give a session this name. */
bool requests_check_name(const char *name, struct error *err);
