/* Paths are found afresh at each start: a program may have been rebuilt during the pause. */
#include "daemon/sources/paths/paths.h"

#include "daemon/sources/bpf/targets.h"
#include "daemon/sources/libpc/counters.h"
#include "daemon/sources/paths/cost.h"

enum {
	SWEEP_HARVESTS = 16
};

struct path {
	const char *text;
	struct path_spec spec;
	const char *name;
	struct attachment attachment;
};

/* After the paths' own numbers comes one for the empty path of each source. */
struct kernel_paths {
	struct source source;
	struct running_totals *totals;
	struct path_tables tables;
	VECTOR(struct path) paths;
	struct {
		uint64_t cost_ns;
		struct path_figures empty;
		bool tried;
	} costs[PATH_SOURCE_COUNT];
	struct collector *collector; /* during a harvest */
	uint32_t harvests;
	bool running;
};

bool paths_check(const char *text, struct error *err)
{
	AUTO(path_spec_free) struct path_spec spec;

	return path_spec_parse(&spec, text, err);
}

static void deliver(void *context, const struct totals_key *key, const struct path_figures *figures)
{
	struct kernel_paths *paths = context;

	if (key->path < paths->paths.count) {
		const struct path *path = &paths->paths.items[key->path];

		running_totals_add(paths->totals, paths->collector,
				   (struct path_delivery){ path->name, path->attachment.source,
							   key->pid, key->cpu, figures,
							   key->thread });
		return;
	}
	const enum path_source source = key->path - paths->paths.count;
	struct path_figures *empty = &paths->costs[source].empty;

	path_figures_add(empty, figures);
	if (paths->costs[source].cost_ns)
		running_totals_note_cost(paths->totals, paths->collector, source,
					 (struct path_cost){ path_percentile(empty, 0.5),
							     paths->costs[source].cost_ns });
}

static void harvest(struct source *source, struct collector *collector)
{
	struct kernel_paths *paths = (struct kernel_paths *)source;

	paths->collector = collector;
	path_tables_drain(&paths->tables, deliver, paths);
	if (!paths->running || ++paths->harvests % SWEEP_HARVESTS == 0)
		path_tables_abandon(&paths->tables, !paths->running, deliver, paths);
	targets_warn_of_missed(&paths->tables.targets, collector);
}

static void stop(struct source *source)
{
	struct kernel_paths *paths = (struct kernel_paths *)source;

	VECTOR_EACH(path, &paths->paths)
		attachment_close(&path->attachment);
	paths->running = false;
}

static bool refuse(const struct path *path, struct error *err)
{
	return fail_context(err, "cannot measure %s", path->text);
}

static void measure_cost_once(struct kernel_paths *paths, struct route_finder *finder,
			      enum path_source source)
{
	if (paths->costs[source].tried)
		return;
	paths->costs[source].tried = true;
	paths->costs[source].cost_ns =
		cost_measure(&paths->tables, finder, source, (uint32_t)paths->paths.count + source);
}

static bool has_return(const struct route *route)
{
	VECTOR_EACH(probe, &route->probes)
		if (probe->departure == DEPARTURE_RETURN)
			return true;
	return false;
}

static bool start(struct source *source, struct collector *collector, struct error *err)
{
	struct kernel_paths *paths = (struct kernel_paths *)source;
	AUTO(route_finder_free) struct route_finder finder = { 0 };

	VECTOR_EACH(path, &paths->paths) {
		AUTO(route_free) struct route route;

		if (!route_find(&finder, &path->spec, &route, err) ||
		    !attachment_open(&path->attachment, &route, err)) {
			stop(source);
			return refuse(path, err);
		}
		measure_cost_once(paths, &finder, path->attachment.source);
		if (route.probes.count && !has_return(&route))
			collector_warn(
				collector,
				"%s has no return that can be probed: it never returns, or "
				"ends by jumping to another library or through a pointer. Its "
				"passes count as unfinished; measure the function that it "
				"calls, or its caller",
				path->name);
	}
	paths->running = true;
	return true;
}

static void close_source(struct source *source)
{
	struct kernel_paths *paths = (struct kernel_paths *)source;

	stop(source);
	VECTOR_EACH(path, &paths->paths)
		path_spec_free(&path->spec);
	path_tables_close(&paths->tables);
	VECTOR_FREE(&paths->paths);
	free(paths);
}

/* Paths that would have one name go by their whole specifications. */
static bool name_path(struct kernel_paths *paths, struct path *path, struct error *err)
{
	path->name = path->spec.name;
	for (struct path *other = paths->paths.items; other < path; other++) {
		if (!strcmp(other->text, path->text))
			return fail(err, "it is given twice");
		if (!strcmp(other->spec.name, path->spec.name)) {
			other->name = other->text;
			path->name = path->text;
		}
	}
	return true;
}

static bool add_path(struct kernel_paths *paths, struct route_finder *finder, const char *text,
		     struct error *err)
{
	const uint32_t number = (uint32_t)paths->paths.count;

	VECTOR_PUSH(&paths->paths,
		    { .text = text, .attachment = { .tables = &paths->tables, .path = number } });
	struct path *path = &paths->paths.items[number];

	if (!path_spec_parse(&path->spec, text, err))
		return false;
	AUTO(route_free) struct route route;

	return (route_find(finder, &path->spec, &route, err) && name_path(paths, path, err)) ||
	       refuse(path, err);
}

static bool prepare(struct kernel_paths *paths, const struct live_options *options,
		    struct error *err)
{
	AUTO(route_finder_free) struct route_finder finder = { 0 };

	VECTOR_EACH(text, &options->setup->paths)
		if (!add_path(paths, &finder, *text, err))
			return false;
	return path_tables_open(&paths->tables, options,
				(uint32_t)paths->paths.count + PATH_SOURCE_COUNT, err) ||
	       refuse(paths->paths.items, err);
}

static bool is_wanted(const struct setup *setup)
{
	return setup->paths.count != 0;
}

static struct source *open_source(struct source_host *host, struct error *err)
{
	struct kernel_paths *paths = xcalloc(1, sizeof *paths);

	paths->totals = libpc_running_totals(host);
	if (prepare(paths, host->options, err))
		return &paths->source;
	close_source(&paths->source);
	return NULL;
}

const struct source_type paths_source = {
	.name = "paths",
	.needs_all_records = true,
	.is_wanted = is_wanted,
	.open = open_source,
	.close = close_source,
	.start = start,
	.stop = stop,
	.harvest = harvest,
};
