#include "daemon/live/probes.h"

#include "daemon/sources/libpc/counters.h"
#include "daemon/sources/locks/locks.h"
#include "daemon/sources/paths/paths.h"

#define NO_LOCK_DATA "no lock data: %s"

bool live_check_path(const char *spec, struct error *err)
{
	return paths_check(spec, err);
}

bool probes_open(struct probes *probes, const struct live_options *options, struct error *err)
{
	struct error why;

	probes->locks = options->setup->locks ? locks_open(options, &why) : NULL;
	if (probes->locks)
		VECTOR_PUSH(&probes->open, probes->locks);
	else if (options->setup->locks)
		VECTOR_PUSH(&probes->warnings, xasprintf(NO_LOCK_DATA, why.message));
	probes->board = board_new();
	if (options->setup->paths.count) {
		struct probe *paths = paths_open(options, probes->board, err);

		if (!paths)
			return false;
		VECTOR_PUSH(&probes->open, paths);
	}
	VECTOR_PUSH(&probes->open, counters_open(options, probes->board));
	return true;
}

void probes_close(struct probes *probes)
{
	VECTOR_EACH(probe, &probes->open)
		(*probe)->operations->close(*probe);
	VECTOR_FREE(&probes->open);
	text_list_free(&probes->warnings);
	board_free(TAKE(probes->board));
}

void probes_serve_files(struct probes *probes, const struct live_options *options,
			struct collector *collector, struct path_refresh refresh)
{
	struct error err;

	if (!options->path_files)
		return;
	probes->files = path_files_open(options, probes->board, refresh, &err);
	if (!probes->files)
		collector_warn(collector, "path figures are in the session only: %s", err.message);
}

void probes_end_files(struct probes *probes)
{
	path_files_close(TAKE(probes->files));
}

bool probes_start(struct probes *probes, struct collector *collector, struct error *err)
{
	VECTOR_EACH(warning, &probes->warnings)
		collector_warn(collector, "%s", *warning);
	for (size_t i = 0; i < probes->open.count;) {
		struct probe *probe = probes->open.items[i];

		if (probe->operations->start(probe, collector, err)) {
			i++;
		} else if (probe == probes->locks) {
			collector_warn(collector, NO_LOCK_DATA, err->message);
			probe->operations->close(TAKE(probes->locks));
			VECTOR_SPLICE(&probes->open, i, 1, 0);
		} else {
			while (i--)
				probes->open.items[i]->operations->stop(probes->open.items[i]);
			return false;
		}
	}
	return true;
}

void probes_stop(struct probes *probes)
{
	VECTOR_EACH(probe, &probes->open)
		(*probe)->operations->stop(*probe);
}

void probes_cut(struct probes *probes)
{
	VECTOR_EACH(probe, &probes->open)
		if ((*probe)->operations->cut)
			(*probe)->operations->cut(*probe);
}

void probes_harvest(struct probes *probes, struct collector *collector)
{
	board_follow_run(probes->board, collector);
	VECTOR_EACH(probe, &probes->open)
		(*probe)->operations->harvest(*probe, collector);
}

bool probes_set_lock_sampling(struct probes *probes, struct collector *collector,
			      struct lock_sampling sampling, struct error *err)
{
	return !probes->locks || locks_set_sampling(probes->locks, collector, sampling, err);
}
