#include "daemon/sources/waits/census.h"

#include <fts.h>
#include <unistd.h>

#include "daemon/process/cgroup.h"
#include "daemon/process/descent.h"
#include "lib/base/file.h"
#include "lib/base/tasks.h"

enum {
	LONGEST_PROCESS_LIST = 64 << 20
};

static void list_cgroup(const char *name, number_list *pids)
{
	AUTO_CLOSE int fd = cgroup_open(name, NULL);
	struct file_route route = file_route(fd);
	FTS *tree = fts_open((char *[]){ route.text, NULL },
			     FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	if (!tree)
		return;
	for (const FTSENT *entry; (entry = fts_read(tree));) {
		AUTO(buffer_free) struct buffer list = { 0 };

		if (strcmp(entry->fts_name, "cgroup.procs") != 0 ||
		    !file_read(entry->fts_path, LONGEST_PROCESS_LIST, &list, NULL))
			continue;
		for (char *at = buffer_text(&list); *at; at += *at != '\0')
			VECTOR_PUSH(pids, (uint32_t)strtoul(at, &at, 10));
	}
	fts_close(tree);
}

void census_take(const struct live_options *options, struct collector *collector,
		 struct table *threads)
{
	AUTO_VECTOR number_list pids = { 0 }, tids = { 0 };

	if (options->scope == SCOPE_CGROUP)
		list_cgroup(options->setup->cgroup, &pids);
	else if (options->scope == SCOPE_SYSTEM)
		tasks_list_processes(&pids);
	else if (collector)
		collector_list_targets(collector, &pids);
	else if (options->scope == SCOPE_PROCESSES)
		descent_list_family(&options->pids, &pids);
	VECTOR_EACH(pid, &pids) {
		tids.count = 0;
		if (*pid != (uint32_t)getpid() &&
		    (!collector || collector_is_target(collector, *pid)))
			tasks_list_threads(*pid, &tids);
		VECTOR_EACH(tid, &tids)
			((struct thread_id *)table_upsert(threads, tid, NULL))->pid = *pid;
	}
}

bool census_check(const struct live_options *options, struct error *err)
{
	AUTO(table_free) struct table threads = TABLE_OF(struct thread_id);

	census_take(options, NULL, &threads);
	return threads.count <= MOST_ACCOUNTED_THREADS ||
	       fail(err,
		    "--wall follows at most %d threads, and the target has %u. Choose fewer "
		    "processes with --pid or --cgroup, or leave out --wall",
		    MOST_ACCOUNTED_THREADS, threads.count);
}
