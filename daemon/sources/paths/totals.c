#include "daemon/sources/paths/totals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "daemon/sources/bpf/targets.h"
#include "lib/base/memory.h"

BPF_EMBED(path_programs, "daemon/sources/paths/paths.bpf.o");

_Static_assert(ANY_PROCESS == TALLY_NONE, "a key's pid goes to the tally as it is");
_Static_assert(sizeof((struct totals *)0)->histogram == PATH_BUCKETS * sizeof(uint64_t),
	       "and so does the histogram");

enum {
	SIDES = 2,
	MOST_WAITS = 1000,
	WAIT_MICROSECONDS = 100,
};

static int map_fd(const struct path_tables *tables, const char *name)
{
	return programs_map_fd(&tables->owner, name);
}

bool path_tables_open(struct path_tables *tables, const struct live_options *options,
		      uint32_t paths, struct error *err)
{
	if (!targets_open(&tables->targets, options, err) ||
	    !programs_open(&tables->owner, &path_programs, "(none)", err) ||
	    !programs_share_maps(&tables->owner, &tables->targets, err))
		return false;
	bpf_map__set_max_entries(programs_map(&tables->owner, "overflow"),
				 SIDES * paths * programs_possible_cpus());
	return programs_load(&tables->owner, err);
}

void path_tables_close(struct path_tables *tables)
{
	programs_close(&tables->owner);
	programs_close(&tables->targets);
}

bool path_tables_open_programs(const struct path_tables *tables, struct programs *programs,
			       const char *prefix, const struct path_settings *settings,
			       struct error *err)
{
	if (!programs_open(programs, &path_programs, prefix, err) ||
	    !programs_share_maps(programs, &tables->owner, err))
		return false;
	return !bpf_map__set_initial_value(programs_map(programs, ".rodata"), settings,
					   sizeof *settings) ||
	       fail_errno(err, "cannot set the path programs' parameters");
}

/* Once a CPU has been seen with no writer, nothing there still writes to the old side. */
static void await_writers(const struct path_tables *tables)
{
	const uint32_t cpus = programs_possible_cpus();
	AUTO_FREE uint64_t *writers = xcalloc(cpus, sizeof *writers);
	uint32_t quiet = 0;

	for (uint32_t wait = 0; wait < MOST_WAITS; wait++) {
		if (!programs_read_entry(&tables->owner, "writers", writers))
			return;
		while (quiet < cpus && !writers[quiet])
			quiet++;
		if (quiet == cpus)
			return;
		usleep(WAIT_MICROSECONDS);
	}
}

static void convert(const struct totals *totals, struct path_figures *figures)
{
	*figures = (struct path_figures){ .discarded = totals->discarded,
					  .total_ns = totals->total_ns,
					  .min_ns = totals->min_ns ? ~totals->min_ns : 0,
					  .max_ns = totals->max_ns,
					  .byte_count = totals->byte_count,
					  .bytes = totals->bytes,
					  .min_bytes = totals->min_bytes ? ~totals->min_bytes : 0,
					  .max_bytes = totals->max_bytes };
	for (uint32_t bucket = 0; bucket < PATH_BUCKETS; bucket++) {
		figures->histogram[bucket] = totals->histogram[bucket];
		figures->count += totals->histogram[bucket];
	}
}

/* A walk starts again if its key is deleted, so each goes only after the next is known. */
static void drain_table(int table, uint32_t side, totals_visitor *visit, void *context)
{
	struct totals_key next;
	struct totals totals;
	struct path_figures figures;

	for (bool more = !bpf_map_get_next_key(table, NULL, &next); more;) {
		const struct totals_key key = next;

		more = !bpf_map_get_next_key(table, &key, &next);
		if (key.side != side || bpf_map_lookup_elem(table, &key, &totals) ||
		    bpf_map_delete_elem(table, &key))
			continue;
		convert(&totals, &figures);
		visit(context, &key, &figures);
	}
}

void path_tables_drain(struct path_tables *tables, totals_visitor *visit, void *context)
{
	const uint32_t full = tables->side;

	tables->side = !full;
	programs_write_entry(&tables->owner, "present_side", &tables->side);
	await_writers(tables);
	drain_table(map_fd(tables, "by_thread"), full, visit, context);
	drain_table(map_fd(tables, "by_process"), full, visit, context);
	drain_table(map_fd(tables, "overflow"), full, visit, context);
}

static bool has_ended(uint32_t pid)
{
	return pid && kill((pid_t)pid, 0) && errno == ESRCH;
}

/* While the programs run they delete keys too, so the walk is bounded. */
void path_tables_abandon(struct path_tables *tables, bool all, totals_visitor *visit, void *context)
{
	static const struct path_figures discarded = { .discarded = 1 };
	const int table = map_fd(tables, "passes");
	uint32_t steps = bpf_map__max_entries(programs_map(&tables->owner, "passes"));
	struct pass_key next;
	struct pass pass;

	for (bool more = !bpf_map_get_next_key(table, NULL, &next); more && steps--;) {
		const struct pass_key key = next;

		more = !bpf_map_get_next_key(table, &key, &next);
		if (!bpf_map_lookup_elem(table, &key, &pass) && (all || has_ended(pass.pid)) &&
		    !bpf_map_delete_elem(table, &key))
			visit(context,
			      &(struct totals_key){
				      .path = key.path, .pid = pass.pid, .cpu = pass.cpu },
			      &discarded);
	}
}
