/*
 * Notes in the run which users' processes have named source files. An interpreted program can claim
 * any path as its source, so a report must know whose word it is taking before it shows the file.
 */
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/collector/collector_state.h"
#include "daemon/process/procfs.h"
#include "lib/base/clock.h"
#include "lib/image/source_code.h"

/* A process may change its user, as a server's worker does. */
#define READ_INTERVAL (100 * MILLISECOND)
/* A process that is not root's can seldom change its user, so it is asked about less often. */
#define ORDINARY_TRUST SECOND

enum {
	LONGEST_LIST = 200
};

static void add_user(struct collector *collector, const char *user)
{
	const char *list = run_property(&collector->run, SOURCE_USERS) ?: "";
	AUTO(text_list_free) text_list known = { 0 };

	if (strlen(list) > LONGEST_LIST)
		user = SOURCE_USER_UNKNOWN;
	text_split(&known, list, ',');
	if (text_list_has(&known, user))
		return;
	AUTO_FREE char *longer = xasprintf("%s%s%s", list, *list ? "," : "", user);

	run_set_property(collector_edit_run(collector), SOURCE_USERS, longer);
}

static void add_user_id(struct collector *collector, uint32_t id)
{
	if (collector->last_source_user == id + UINT64_C(1))
		return;
	AUTO_FREE char *user = xasprintf("%" PRIu32, id);

	collector->last_source_user = id + UINT64_C(1);
	add_user(collector, user);
}

/* A reading answers only for samples that were taken before it. */
static void ask_procfs(struct collector *collector, struct process *process, int64_t time)
{
	const bool was_read = process->user_read && process->user_read >= process->began;
	const bool is_live = collector->processes.live;
	struct procfs_status status;

	if (was_read && time <= process->user_read + (process->was_root ? 0 : ORDINARY_TRUST))
		return;
	process->user_read = MIN(MAX(clock_monotonic(), time), time + READ_INTERVAL);
	if (!is_live || !procfs_status(process->pid, &status)) {
		if (was_read)
			return;
		if (!is_live || !geteuid()) {
			add_user(collector, SOURCE_USER_UNKNOWN);
			return;
		}
		/* The process has gone, but only root could have read one of another user's. */
		status.uid = geteuid();
	}
	process->was_root = !status.uid;
	add_user_id(collector, status.uid);
}

void source_users_note(struct collector *collector, struct process *process,
		       const struct record *record)
{
	if (!record->sample.capture.left) {
		ask_procfs(collector, process, record->time);
		return;
	}
	process->user_read = MAX(process->user_read, record->time);
	process->was_root = !record->sample.user;
	add_user_id(collector, record->sample.user);
}
