#include "control/pcontrol/status.h"

#include <stdio.h>

#include "daemon/pcprofd/shared/protocol.h"
#include "daemon/pcprofd/shared/stored_pids.h"
#include "lib/config/setting.h"
#include "lib/config/setup_file.h"

static void decode_reported_setup(const struct daemonrc *reply, struct setup *setup)
{
	const char *text = daemonrc_get(reply, REPLY_SETUP);
	AUTO(daemonrc_free) struct daemonrc rc = { 0 };
	AUTO(text_list_free) text_list unknown = { 0 };

	if (text && daemonrc_parse(text, strlen(text), &rc, NULL))
		setup_decode(setup, &rc, &unknown, NULL);
}

void status_print(const struct client *client, const struct setup *stored)
{
	AUTO(setup_free) struct setup reported = setup_default();
	const struct setup *setup = client->state == DAEMON_DOWN ? stored : &reported;
	const char *trouble = daemonrc_get(&client->reply, REPLY_TROUBLE);
	const char *no_targets = daemonrc_get(&client->reply, REPLY_NO_TARGETS);
	AUTO(buffer_free) struct buffer lines = { 0 };
	struct error exited;

	decode_reported_setup(&client->reply, &reported);
	if (client->directory)
		setting_add_line(&lines, "Session-dir", client->directory);
	setup_describe(setup, &lines);
	if (client->state == DAEMON_DOWN && !stored_pids_check(stored, &exited))
		no_targets = exited.message;
	if (no_targets)
		setting_add_line(&lines, "The targets are gone", no_targets);
	if (trouble)
		setting_add_line(&lines, "Samples are not being stored", trouble);
	fputs(buffer_text(&lines), stdout);
}
