#include "config.h"

#include "daemon/pcprofd/service.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "daemon/pcprofd/shared/private_file.h"
#include "daemon/pcprofd/shared/protocol.h"
#include "daemon/pcprofd/shared/stored_pids.h"
#include "lib/base/file.h"
#include "lib/base/file_name.h"
#include "lib/base/thread.h"
#include "lib/config/setup_file.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"

enum {
	MOST_UNTOLD = 32
};

static void hear_warning(void *context, const char *text)
{
	struct service *service = context;

	log_line(&service->log, "warning: %s", text);
	HOLD(&service->mutex);

	if (service->untold.count < MOST_UNTOLD)
		VECTOR_PUSH(&service->untold, xstrdup(text));
}

void service_tell_warnings(struct service *service, struct daemonrc *reply)
{
	HOLD(&service->mutex);

	VECTOR_EACH(warning, &service->untold)
		daemonrc_add(reply, REPLY_WARNING, *warning);
	text_list_free(&service->untold);
}

/* Creates whatever is missing, at the start and after the directory was removed. */
static bool claim_directory(struct service *service, struct error *err)
{
	const struct session_options *store = &service->job.options.store;

	if (!public_directory_make(service->directory, err))
		return false;
	if (!lock_is_intact(&service->lock)) {
		lock_release(&service->lock);
		if (!lock_take(&service->lock, service->directory, err))
			return false;
		file_close(&service->listener);
	}
	if (service->listener < 0)
		service->listener = socket_listen(service->directory, err);
	return service->listener >= 0 && session_directory_create(service->directory, store, err) &&
	       log_open(&service->log, service->directory, store, err);
}

static bool load_setup(struct service *service, const char *directory, struct error *err)
{
	struct setup *setup = &service->setup;

	if (!setup_load(setup, &service->job.warnings, err))
		return false;
	/*
	 * A directory that was chosen while the last daemon ran takes over now. pcontrol usually
	 * sees to that, but a service manager starts the daemon without it.
	 */
	if (!directory && setup->next_directory) {
		free(setup->directory);
		setup->directory = TAKE(setup->next_directory);
		setup_save(setup, NULL);
	}
	AUTO_FREE char *stored = setup_directory(setup);

	service->directory = file_name_real(directory ? directory : stored);
	service->session = session_path(service->directory, SESSION_CURRENT);
	return true;
}

static void log_beginning(struct service *service)
{
	log_line(&service->log, "pcprofd " PACKAGE_VERSION " started: pid %d, profiling %s",
		 getpid(), service->job.target);
	VECTOR_EACH(event, &service->job.events) {
		AUTO_FREE char *spec = event_spec(event);

		log_line(&service->log, "event %s", spec);
	}
	VECTOR_EACH(warning, &service->job.warnings)
		hear_warning(service, *warning);
}

bool service_open(struct service *service, const struct service_options *options, struct error *err)
{
	struct live_options *live = &service->job.options;
	struct error trouble;

	*service = (struct service){
		.setup = setup_default(),
		.log = LOG_CLOSED(options->foreground),
		.listener = -1,
		.abstract_listener = -1,
		.verbose = options->verbose,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
	};
	if (!load_setup(service, options->directory, err))
		return false;
	const size_t stored_pids = service->setup.processes.count;

	if (!stored_pids_drop_exited(&service->setup, &service->job.warnings, err) ||
	    !job_make(&service->job, &service->setup, err) || !claim_directory(service, err))
		return false;
	if (!options->foreground && chdir("/"))
		return fail_errno(err, "cannot leave the working directory");
	log_beginning(service);
	/*
	 * Exited processes are removed from the stored setup only now, after the warning about them
	 * has reached the log.
	 */
	if (service->setup.processes.count < stored_pids)
		setup_save(&service->setup, NULL);
	service->abstract_listener = socket_listen_abstract(service->directory, &trouble);
	if (service->abstract_listener < 0)
		log_line(&service->log, "no spare socket, so keep the directory: %s",
			 trouble.message);
	live->collector = "pcprofd";
	live->directory = service->directory;
	live->path_files = true;
	live->warn = hear_warning;
	live->context = service;
	service->live = live_open(live, err);
	if (!service->live && err->code == EBADMSG)
		return fail(err,
			    "%s. To start afresh, set it aside with --save=NAME or remove it with "
			    "--reset",
			    err->message);
	return service->live && (options->paused || service_start(service, err));
}

/*
 * If the directory was removed, the collector begins a new session by itself. This brings back the
 * lock, the socket, the log and the path files.
 */
static bool recover_directory(struct service *service, struct error *err)
{
	if (lock_is_intact(&service->lock) && !service->recovering)
		return true;
	service->recovering = !claim_directory(service, err);
	if (service->recovering)
		return false;
	live_serve_files(service->live);
	hear_warning(service, "the session directory or its lock was removed while in use");
	return true;
}

bool service_shut_down(struct service *service, struct error *err)
{
	struct collector_progress last = { 0 };
	bool closed = true;

	if (service->live) {
		closed = live_close(TAKE(service->live), &last, err);
		log_line(&service->log, "shut down: %" PRIu64 " samples, %" PRIu64 " lost",
			 last.samples, last.lost);
	}
	if (service->listener >= 0 && lock_is_intact(&service->lock))
		socket_remove(service->directory);
	file_close(&service->listener);
	file_close(&service->abstract_listener);
	lock_release(&service->lock);
	return closed || fail_context(err, "the last samples were not saved");
}

void service_free(struct service *service)
{
	struct error ignored;

	service_shut_down(service, &ignored);
	log_close(&service->log);
	text_list_free(&service->untold);
	free(service->session);
	free(service->directory);
	job_free(&service->job);
	setup_free(&service->setup);
}

struct renewal {
	const struct service *service;
	const char *name;
};

static bool move_session(void *context, struct error *err)
{
	const struct renewal *renewal = context;
	const struct service *service = renewal->service;
	AUTO_FREE char *saved =
		renewal->name ? session_path(service->directory, renewal->name) : NULL;

	return session_renew(service->session, saved, &service->job.options.store, err);
}

bool service_renew(struct service *service, const char *name, struct error *err)
{
	if (!recover_directory(service, err) ||
	    !live_switch_session(service->live, move_session, &(struct renewal){ service, name },
				 err))
		return false;
	log_line(&service->log, "session %s%s", name ? "saved as " : "reset", name ? name : "");
	return true;
}

bool service_start(struct service *service, struct error *err)
{
	if (!recover_directory(service, err))
		return false;
	if (service->running)
		return true;
	service->running =
		stored_pids_check(&service->setup, err) && live_start(service->live, err);
	if (service->running)
		log_line(&service->log, "profiler running");
	return service->running;
}

bool service_stop(struct service *service, struct error *err)
{
	if (!service->running)
		return true;
	service->running = false;
	log_line(&service->log, "profiler paused");
	return live_stop(service->live, err);
}

bool service_dump(struct service *service, struct error *err)
{
	return recover_directory(service, err) && live_dump(service->live, err);
}

bool service_check(struct service *service, struct error *err)
{
	struct collector_progress progress;

	live_progress(service->live, &progress);
	return !*progress.store_error.message || fail(err, "%s", progress.store_error.message);
}

void service_tick(struct service *service)
{
	struct collector_progress progress;
	struct error err;

	if (!access(service->session, F_OK))
		recover_directory(service, &err);
	const bool in_trouble = !service_check(service, &err);

	if (in_trouble && !service->in_trouble)
		log_line(&service->log, "samples are not being stored: %s", err.message);
	if (!in_trouble && service->in_trouble)
		log_line(&service->log, "samples are being stored again");
	service->in_trouble = in_trouble;
	live_progress(service->live, &progress);
	if (service->verbose && service->running)
		log_line(&service->log, "%" PRIu64 " samples, %" PRIu64 " lost", progress.samples,
			 progress.lost);
	log_trim(&service->log);
}
