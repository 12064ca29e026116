/*
 * Every pcontrol command takes the same steps: wait for its turn, load the stored setup, find the
 * daemon, store any changed settings, and perform its one action. If a start then fails, the
 * changed settings are taken back.
 */
#include "control/pcontrol/actions.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/pcontrol/client.h"
#include "control/pcontrol/status.h"
#include "daemon/pcprofd/log.h"
#include "daemon/pcprofd/shared/private_file.h"
#include "daemon/pcprofd/shared/protocol.h"
#include "events/events.h"
#include "lib/base/file.h"
#include "lib/base/file_name.h"
#include "lib/base/message.h"
#include "lib/config/setup_file.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"

struct control {
	const struct order *order;
	int turn; /* locked while this command has the home to itself, or -1 */
	struct setup setup;
	bool setup_is_sound; /* the whole file was understood, so it may be written back */
	struct client client;
	bool start_failed;            /* no daemon was up, and none is now */
	struct daemonrc former_setup; /* before this command changed it */
};

static void control_free(struct control *control)
{
	client_free(&control->client);
	setup_free(&control->setup);
	daemonrc_free(&control->former_setup);
	file_close(&control->turn);
}

/* For a failure whose message is fixed by opcontrol, and so gets no prefix. */
static bool fail_plainly(struct error *err)
{
	message_plain("%s", err->message);
	return fail(err, "%s", "");
}

static void show_warnings(const text_list *warnings)
{
	VECTOR_EACH(warning, warnings)
		message_warning("%s", *warning);
}

bool order_starts(const struct order *order)
{
	return order->action == ACTION_START || order->action == ACTION_START_DAEMON;
}

static bool is_up(const struct control *control)
{
	return control->client.state != DAEMON_DOWN;
}

static bool suggest_root(struct error *err)
{
	if (geteuid() && (err->code == EACCES || err->code == EPERM))
		fail(err,
		     "%s\nRun it as root, with sudo; or use pcrecord, which needs no root for your "
		     "own programs.",
		     err->message);
	return false;
}

/*
 * Commands that change anything take a lock in the home, so that they run one at a time. A command
 * that stores nothing there may go on without it, as when it names a directory of the user's own.
 */
static bool wait_for_turn(struct control *control, struct error *err)
{
	const struct order *order = control->order;
	const bool stores =
		order->settings.changes.count || (order_starts(order) && !order->directory);
	AUTO_FREE char *path = xasprintf("%s/pcontrol.lock", session_home());

	if (order->action == ACTION_STATUS || order->action == ACTION_DUMP)
		return true;
	if (stores && !public_directory_make(session_home(), err))
		return suggest_root(err);
	control->turn = private_file_open(path, O_CREAT, err);
	/* The file may be another user's, as when root works in that user's home directory. */
	if (control->turn < 0)
		control->turn = private_file_open(path, 0, NULL);
	if (control->turn < 0)
		return !stores || suggest_root(err);
	return !TEMP_FAILURE_RETRY(flock(control->turn, LOCK_EX)) ||
	       fail_errno(err, "cannot lock %s", path);
}

/* Writes back what pcontrol changed of its own accord, if this user can. */
static void save_quietly(const struct control *control)
{
	if (control->turn >= 0 && control->setup_is_sound)
		setup_save(&control->setup, NULL);
}

static bool load_setup(struct control *control, struct error *err)
{
	const enum action action = control->order->action;
	AUTO(text_list_free) text_list warnings = { 0 };

	control->setup_is_sound = setup_load(&control->setup, &warnings, err);
	/* A daemon that is about to start gives these warnings itself. */
	if (!order_starts(control->order) || control->order->settings.changes.count)
		show_warnings(&warnings);
	if (control->setup_is_sound)
		return true;
	if (action != ACTION_STATUS && action != ACTION_DUMP && action != ACTION_STOP &&
	    action != ACTION_SHUTDOWN)
		return false;
	message_warning("%s", err->message);
	return true;
}

static bool find_daemon(struct control *control, struct error *err)
{
	struct setup *setup = &control->setup;
	AUTO_FREE char *stored = setup_directory(setup);

	if (control->order->directory)
		return client_find(&control->client, control->order->directory, err);
	if (!client_find(&control->client, stored, err))
		return false;
	if (is_up(control) || !setup->next_directory)
		return true;
	free(setup->directory);
	setup->directory = TAKE(setup->next_directory);
	save_quietly(control);
	return client_find(&control->client, setup->directory, err);
}

/* Fails if none of the events can be counted. A start gives the warnings itself. */
static bool check_events(const struct control *control, struct error *err)
{
	AUTO(event_list_free) event_list events = { 0 };
	AUTO(text_list_free) text_list warnings = { 0 };

	if (!events_resolve(&control->setup.events, EVENT_SAMPLE, &events, &warnings, err))
		return false;
	if (!order_starts(control->order))
		show_warnings(&warnings);
	return true;
}

/*
 * Later commands look for the running daemon in the stored directory. So a newly chosen one is
 * stored as `next_directory`, and takes over when that daemon has ended.
 */
static void defer_directory(struct setup *setup, const char *in_use)
{
	AUTO_FREE char *chosen = setup_directory(setup);
	AUTO_FREE char *real = file_name_real(chosen);

	if (!strcmp(real, in_use))
		return;
	free(setup->next_directory);
	setup->next_directory = TAKE(real);
	free(setup->directory);
	setup->directory = xstrdup(in_use);
}

static bool change_running_daemon(struct control *control, struct error *err)
{
	const struct settings *settings = &control->order->settings;
	const char *sampling = settings_get(settings, SETTING(lock_sampling));

	if (sampling && !client_request(&control->client, COMMAND_LOCK_SAMPLE, sampling, err))
		return false;
	if (settings->changes.count > (sampling ? 1 : 0))
		puts("The profiling daemon is currently active, so changes to the configuration\n"
		     "will be used the next time you restart pcprof after a --shutdown or "
		     "--deinit.");
	return true;
}

static bool change_setup(struct control *control, struct error *err)
{
	const struct settings *settings = &control->order->settings;
	const bool moves = settings_get(settings, SETTING(directory));

	setup_encode(&control->setup, &control->former_setup);
	if (!settings_apply(settings, &control->setup, err) ||
	    (settings_get(settings, SETTING(events)) && !check_events(control, err)))
		return false;
	if (moves && is_up(control))
		defer_directory(&control->setup, control->client.directory);
	if (!setup_save(&control->setup, err))
		return suggest_root(err);
	/* A daemon that is about to start refuses these itself. */
	if (is_up(control) || !order_starts(control->order))
		settings_warn_of_missing(settings);
	if (is_up(control))
		return change_running_daemon(control, err);
	return !moves || find_daemon(control, err);
}

static void announce_start(const struct control *control)
{
	AUTO(event_list_free) event_list events = { 0 };
	AUTO(text_list_free) text_list warnings = { 0 };
	struct error ignored;

	if (!control->setup.events.count &&
	    events_resolve(&control->setup.events, EVENT_SAMPLE, &events, &warnings, &ignored)) {
		VECTOR_EACH(event, &events) {
			AUTO_FREE char *spec = event_spec(event);

			printf("Using default event: %s\n", spec);
		}
	}
}

static bool launch(struct control *control, struct error *err)
{
	AUTO_FREE char *stored = daemonrc_path();
	AUTO_FREE char *log = log_path(control->client.directory);

	if (access(stored, F_OK))
		save_quietly(control);
	announce_start(control);
	if (!client_launch(&control->client, control->order->verbose, err))
		return false;
	printf("Using log file %s\nDaemon started.\n", log);
	return true;
}

static bool start(struct control *control, struct error *err)
{
	const bool was_up = is_up(control);
	struct error ignored;

	if (!was_up && !launch(control, err)) {
		control->start_failed = true;
		return false;
	}
	if (control->order->action == ACTION_START_DAEMON)
		return true;
	if (client_request(&control->client, COMMAND_START, NULL, err))
		return puts("Profiler running.");
	if (!was_up)
		control->start_failed = client_shut_down(&control->client, &ignored);
	return false;
}

static bool dump(struct control *control, struct error *err)
{
	if (is_up(control))
		return client_request(&control->client, COMMAND_DUMP, NULL, err);
	fail(err, "Unable to complete dump of pcprof data: is the pcprof daemon running?");
	return fail_plainly(err);
}

static bool stop(struct control *control, struct error *err)
{
	if (!is_up(control)) {
		message_plain("Daemon not running");
		return true;
	}
	if (!client_request(&control->client, COMMAND_STOP, NULL, err))
		return false;
	if (control->client.state == DAEMON_RUNNING)
		puts("Stopping profiling.");
	return true;
}

static bool shut_down(struct control *control, struct error *err)
{
	if (!is_up(control))
		return stop(control, err);
	/*
	 * If the session cannot be written, stopping fails. The daemon must be shut down all the
	 * same.
	 */
	if (!stop(control, err) && !is_up(control))
		return false;
	if (!client_shut_down(&control->client, err))
		return false;
	puts("Killing daemon.");
	return !control->setup.next_directory || find_daemon(control, err);
}

static bool renew_live(struct control *control, const char *command, struct error *err)
{
	return client_request(&control->client, command, control->order->save_name, err) &&
	       puts("Signalling daemon... done");
}

static bool is_missing(const char *path)
{
	struct stat status;

	return lstat(path, &status) && errno == ENOENT;
}

static bool reset(struct control *control, struct error *err)
{
	AUTO_FREE char *current = session_path(control->client.directory, SESSION_CURRENT);

	if (is_up(control))
		return renew_live(control, COMMAND_RESET, err);
	return session_reset(current, err) || suggest_root(err);
}

static bool save(struct control *control, struct error *err)
{
	AUTO_FREE char *current = session_path(control->client.directory, SESSION_CURRENT);
	AUTO_FREE char *saved = session_path(control->client.directory, control->order->save_name);

	if (!access(saved, F_OK)) {
		fail(err, "session %s already exists", saved);
		return fail_plainly(err);
	}
	if (is_missing(current)) {
		message_plain("%s doesn't exist: nothing to save", current);
		return true;
	}
	if (is_up(control))
		return renew_live(control, COMMAND_SAVE, err);
	return session_move(current, saved, false, err) || suggest_root(err);
}

/* Never fails. */
static bool show_status(struct control *control, struct error *err)
{
	const struct client *client = &control->client;

	if (!find_daemon(control, err))
		printf("Daemon not responding: %s\n", err->message);
	else if (is_up(control))
		printf("Daemon %s: pid %d\n",
		       client->state == DAEMON_RUNNING ? "running" : "paused", client->pid);
	else
		puts("Daemon not running");
	status_print(client, &control->setup);
	return true;
}

static bool perform(struct control *control, struct error *err)
{
	const struct order *order = control->order;

	if (!wait_for_turn(control, err) || !load_setup(control, err))
		return false;
	if (order->action != ACTION_STATUS && !find_daemon(control, err))
		return suggest_root(err);
	if (order->settings.changes.count && !change_setup(control, err))
		return false;
	switch (order->action) {
	case ACTION_NONE:
		return true;
	case ACTION_START_DAEMON:
	case ACTION_START:
		return start(control, err);
	case ACTION_STATUS:
		return show_status(control, err);
	case ACTION_DUMP:
		return dump(control, err);
	case ACTION_STOP:
		return stop(control, err);
	case ACTION_SHUTDOWN:
		return shut_down(control, err);
	case ACTION_RESET:
		return reset(control, err);
	case ACTION_SAVE:
		return save(control, err);
	}
	return false;
}

/* A mistake that stayed in the setup would make every later start fail too. */
static void take_back_changes(const struct control *control)
{
	struct error err;

	if (daemonrc_save(&control->former_setup, &err))
		message_plain("Nothing was started, and the stored setup is as it was.");
	else
		message_warning("%s", err.message);
}

/* A start can fail over a setting that was stored long ago, so remind the user of it. */
static void recall_stored_targets(const struct control *control)
{
	const struct settings *given = &control->order->settings;

	if (control->setup.cgroup && !settings_get(given, SETTING(cgroup)))
		message_plain("The stored setup has a --cgroup; --cgroup=none undoes it.");
	if (control->setup.paths.count && !settings_get(given, SETTING(paths)))
		message_plain("The stored setup has a --path; --path=none undoes it.");
}

int actions_perform(const struct order *order)
{
	AUTO(control_free)
	struct control control = { .order = order, .turn = -1, .setup = setup_default() };
	struct error err;

	if (perform(&control, &err))
		return 0;
	if (*err.message)
		message_error("%s", err.message);
	if (control.start_failed && order->settings.changes.count)
		take_back_changes(&control);
	if (control.start_failed)
		recall_stored_targets(&control);
	return 1;
}
