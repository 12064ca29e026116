/* What one pcontrol command does to the setup, the daemon and the sessions. */
#pragma once

#include "control/common/setting_options.h"

enum action {
	ACTION_NONE, /* only change the setup */
	ACTION_START_DAEMON,
	ACTION_START,
	ACTION_STATUS,
	ACTION_DUMP,
	ACTION_STOP,
	ACTION_SHUTDOWN,
	ACTION_RESET,
	ACTION_SAVE,
};

struct order {
	enum action action;
	const char *save_name;
	const char *directory;    /* for this command only, or NULL */
	struct settings settings; /* the options that were given, which go into daemonrc */
	bool verbose;
};

bool order_starts(const struct order *order);
/* Returns pcontrol's exit status. */
int actions_perform(const struct order *order);
