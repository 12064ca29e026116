#include "daemon/pcprofd/requests.h"

#include "daemon/pcprofd/shared/protocol.h"
#include "daemon/pcprofd/shared/stored_pids.h"
#include "lib/config/session_name.h"
#include "lib/config/setting.h"
#include "lib/config/setup_file.h"

struct call {
	struct service *service;
	const char *argument;
	struct daemonrc *reply;
};

static bool answer_status(const struct call *call, struct error *err)
{
	AUTO(daemonrc_free) struct daemonrc setup = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };

	setup_encode(&call->service->setup, &setup);
	daemonrc_format(&setup, &text);
	daemonrc_add(call->reply, REPLY_SETUP, buffer_text(&text));
	if (!stored_pids_check(&call->service->setup, err))
		daemonrc_add(call->reply, REPLY_NO_TARGETS, err->message);
	if (!service_check(call->service, err))
		daemonrc_add(call->reply, REPLY_TROUBLE, err->message);
	return true;
}

static bool answer_start(const struct call *call, struct error *err)
{
	return service_start(call->service, err);
}

static bool answer_stop(const struct call *call, struct error *err)
{
	return service_stop(call->service, err);
}

static bool answer_dump(const struct call *call, struct error *err)
{
	return service_dump(call->service, err);
}

static bool answer_reset(const struct call *call, struct error *err)
{
	return service_renew(call->service, NULL, err);
}

static bool answer_save(const struct call *call, struct error *err)
{
	return session_name_check(call->argument, err) &&
	       service_renew(call->service, call->argument, err);
}

static bool answer_lock_sample(const struct call *call, struct error *err)
{
	struct service *service = call->service;
	/* A shallow copy will do, because this setting owns no memory. */
	struct setup wanted = service->setup;

	if (!setup_set(&wanted, SETTING(lock_sampling), call->argument, err) ||
	    (service->setup.locks && !live_reconfigure(service->live, &wanted, err)))
		return false;
	service->setup.lock_sampling = wanted.lock_sampling;
	log_line(&service->log, "lock sampling is now %s", call->argument);
	return true;
}

static bool answer_shutdown(const struct call *call, struct error *err)
{
	return service_shut_down(call->service, err);
}

static const struct command {
	const char *name;
	bool (*answer)(const struct call *call, struct error *err);
	bool public; /* anyone may ask, so its reply carries none of the daemon's warnings */
} commands[] = {
	{ COMMAND_STATUS, answer_status, true },
	{ COMMAND_DUMP, answer_dump, true },
	{ COMMAND_START, answer_start, false },
	{ COMMAND_STOP, answer_stop, false },
	{ COMMAND_RESET, answer_reset, false },
	{ COMMAND_SAVE, answer_save, false },
	{ COMMAND_LOCK_SAMPLE, answer_lock_sample, false },
	{ COMMAND_SHUTDOWN, answer_shutdown, false },
};

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; name && i < COUNT_OF(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	return NULL;
}

void requests_answer(struct service *service, const struct daemonrc *request, bool trusted,
		     struct daemonrc *reply)
{
	const struct command *command = find_command(daemonrc_get(request, REQUEST_COMMAND));
	const char *argument = daemonrc_get(request, REQUEST_ARGUMENT);
	struct error err;

	daemonrc_add(reply, REPLY_STATE, service->running ? "running" : "paused");
	if (!command) {
		daemonrc_add(reply, REPLY_ERROR,
			     "the daemon does not know this request: restart it to update it");
		return;
	}
	if (!trusted && !command->public) {
		daemonrc_add(reply, REPLY_ERROR,
			     "permission denied: only root or the user who started the daemon may "
			     "do more than --status and --dump; try sudo");
		return;
	}
	if (service->verbose && trusted)
		log_line(&service->log, "request: %s", command->name);
	if (!command->answer(&(struct call){ service, argument ? argument : "", reply }, &err)) {
		daemonrc_add(reply, REPLY_ERROR, err.message);
		if (trusted)
			log_line(&service->log, "%s failed: %s", command->name, err.message);
	}
	if (!command->public)
		service_tell_warnings(service, reply);
}
