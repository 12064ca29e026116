/* What the daemon does for each request from pcontrol, and who may ask. */
#pragma once

#include "daemon/pcprofd/service.h"

/* `trusted`: the peer is root or the daemon's own user. */
void requests_answer(struct service *service, const struct daemonrc *request, bool trusted,
		     struct daemonrc *reply);
