/* pcontrol --status. */
#pragma once

#include "control/pcontrol/client.h"
#include "lib/config/setup.h"

/* What follows the first line: the settings of the daemon, or if there is none the stored ones. */
void status_print(const struct client *client, const struct setup *stored);
