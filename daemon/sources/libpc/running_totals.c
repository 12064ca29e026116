#include "daemon/sources/libpc/running_totals.h"

#include <sys/param.h>

#include "daemon/collector/collector_state.h"
#include "lib/base/hash.h"
#include "lib/base/thread.h"

/* Programs choose the names, and any user may run one. */
enum {
	MOST_NAMES = 8192,
	MOST_LINES = 1 << 16,
	CROWDED_SLICE = 4096, /* entries; further ones are not kept apart by process */
};

struct total_line {
	struct total_key {
		const char *name;
		uint32_t source, cpu;
	} key;
	struct path_line line;
};

struct running_totals {
	char run[sizeof((struct run *)0)->uuid];
	struct path_cost costs[PATH_SOURCE_COUNT];
	pthread_mutex_t lock; /* guards the rest */
	struct pool names;
	struct table admitted; /* the hashes of the names */
	struct table lines;
};

struct running_totals *running_totals_new(void)
{
	struct running_totals *totals = xcalloc(1, sizeof *totals);

	pthread_mutex_init(&totals->lock, NULL);
	totals->admitted = TABLE_SET_OF(uint32_t);
	totals->lines = TABLE_OF(struct total_line);
	return totals;
}

void running_totals_free(struct running_totals *totals)
{
	if (!totals)
		return;
	pool_free(&totals->names);
	table_free(&totals->admitted);
	table_free(&totals->lines);
	free(totals);
}

void running_totals_note_cost(struct running_totals *totals, struct collector *collector,
			      enum path_source source, struct path_cost cost)
{
	totals->costs[source] = cost;
	path_cost_store(collector_edit_run(collector), source, cost);
}

void running_totals_follow_run(struct running_totals *totals, struct collector *collector)
{
	HOLD(&totals->lock);

	if (!strcmp(totals->run, collector->run.uuid))
		return;
	memcpy(totals->run, collector->run.uuid, sizeof totals->run);
	table_clear(&totals->admitted);
	table_clear(&totals->lines);
	pool_free(&totals->names);
	for (enum path_source source = 0; source < PATH_SOURCE_COUNT; source++)
		if (totals->costs[source].cost_ns)
			running_totals_note_cost(totals, collector, source, totals->costs[source]);
}

static void add_amount(struct path_amount *sum, const struct path_amount *more)
{
	if (more->count && (!sum->count || more->min < sum->min))
		sum->min = more->min;
	sum->max = MAX(sum->max, more->max);
	sum->count += more->count;
	sum->total += more->total;
}

static void add_to_line(struct running_totals *totals, struct total_key key,
			const struct path_line *more)
{
	struct total_line *sum = table_upsert(&totals->lines, &key, NULL);

	add_amount(&sum->line.time, &more->time);
	add_amount(&sum->line.bytes, &more->bytes);
	sum->line.discarded += more->discarded;
	sum->line.unfinished += more->unfinished;
}

static bool admit_name(struct running_totals *totals, const struct path_delivery *delivery)
{
	const uint32_t hash = hash_bytes(delivery->name, strlen(delivery->name));

	if (delivery->source == PATH_LIBPC && !table_find(&totals->admitted, &hash) &&
	    (totals->admitted.count >= MOST_NAMES || totals->lines.count >= MOST_LINES))
		return false;
	table_intern(&totals->admitted, &hash, NULL);
	return true;
}

void running_totals_add(struct running_totals *totals, struct collector *collector,
			struct path_delivery delivery)
{
	struct path_line line = path_line_of(delivery.figures);
	struct tally *slice = collector_slice(collector);
	HOLD(&totals->lock);

	if (!admit_name(totals, &delivery)) {
		collector_warn(collector,
			       "programs defined too many path counters, so some are left "
			       "out. Profile fewer programs, with --pid or --cgroup");
		return;
	}
	if (delivery.source != PATH_LIBPC) {
		line.unfinished = line.discarded;
		line.discarded = 0;
	}
	const char *name = pool_intern(&totals->names, delivery.name);
	const uint32_t pid = slice->paths.count < CROWDED_SLICE ? delivery.pid : TALLY_NONE;
	const char *thread = slice->paths.count < CROWDED_SLICE / 4 ? delivery.thread : NULL;
	const uint32_t task =
		collector_named_task(collector, collector_program(collector, pid, AT_PRESENT), pid,
				     thread, delivery.cpu);

	tally_add_path(slice, (struct tally_path_key){ name, task, delivery.source },
		       delivery.figures);
	add_to_line(totals, (struct total_key){ name, delivery.source, delivery.cpu }, &line);
	add_to_line(totals, (struct total_key){ name, delivery.source, TALLY_NONE }, &line);
}

void running_totals_print(struct running_totals *totals, uint32_t cpu, FILE *out)
{
	HOLD(&totals->lock);

	TABLE_EACH(const struct total_line, entry, &totals->lines)
		if (entry->key.cpu == cpu &&
		    (entry->line.time.count || entry->line.discarded || entry->line.unfinished))
			path_print_line(out, entry->key.name, &entry->line);
}

void running_totals_zero(struct running_totals *totals)
{
	HOLD(&totals->lock);

	TABLE_EACH(struct total_line, entry, &totals->lines)
		entry->line = (struct path_line){ 0 };
}
