/*
 * lib/pc/protocol.h describes the hand-over. The collector holds each region open, has the sandbox
 * read it at every harvest, and lets go after the first reading since its program ended.
 */
#include "daemon/sources/libpc/counters.h"

#include <sys/param.h>
#include <sys/sysinfo.h>

#include "daemon/sources/libpc/files.h"
#include "daemon/sources/libpc/reading.h"
#include "daemon/sources/libpc/search.h"
#include "lib/base/clock.h"
#include "lib/pc/protocol.h"

#define PATIENCE (5 * SECOND)
/*
 * How long a region is held before it is known to be a target's. By then the collector has heard of
 * the process, if it ever will.
 */
#define TIME_TO_IDENTIFY (500 * MILLISECOND)
/*
 * The time allowed for reading all regions in one harvest. A region's sums only grow, so one that
 * is left for the next harvest loses nothing.
 */
#define USUAL_BUDGET (500 * MILLISECOND)
#define LAST_BUDGET (10 * SECOND)

struct held_region {
	uint64_t key; /* its inode */
	struct offer offer;
	int64_t offered, last_read; /* times on the monotonic clock */
	bool wanted;
	uint32_t lane;
	struct buffer reading;
};

struct counters {
	struct source source;
	struct source_host *host;
	struct running_totals *totals;
	struct path_files *files; /* or NULL */
	uint32_t cpus;
	struct path_cost cost; /* the lowest that any program found */

	/* From a start to the harvest after its stop. */
	struct offer_queue *queue;
	struct sandbox *sandbox;
	struct search search;
	struct table regions;
	bool stopped;
};

struct delivery_round {
	struct counters *counters;
	struct collector *collector;
	uint32_t pid;
};

static void let_go(struct counters *counters, struct held_region *region)
{
	const uint64_t key = region->key;

	offer_queue_release(counters->queue, &region->offer);
	buffer_free(&region->reading);
	table_remove(&counters->regions, &key);
}

static void end_collection(struct counters *counters)
{
	if (!counters->queue)
		return;
	while (counters->regions.count)
		let_go(counters, table_at(&counters->regions, counters->regions.count - 1));
	search_end(&counters->search);
	sandbox_free(TAKE(counters->sandbox));
	offer_queue_close(TAKE(counters->queue));
}

static void take_offers(struct counters *counters, struct collector *collector)
{
	AUTO_VECTOR offer_list offers = { 0 };

	if (!offer_queue_take(counters->queue, &offers))
		collector_warn(collector,
			       "the path counters of some programs are missing, because too "
			       "many ran at once. Raise the limit on open files (ulimit -Hn)");
	VECTOR_EACH(offer, &offers) {
		bool added;
		struct held_region *region =
			table_upsert(&counters->regions, &offer->inode, &added);

		if (added) {
			region->offer = *offer;
			region->offered = clock_monotonic();
		} else {
			offer_queue_release(counters->queue, offer);
		}
	}
}

/*
 * Claims a lane of extremes in the region. If every lane is taken, the program's own lane is read
 * instead, without emptying it.
 */
static void adopt(struct held_region *region)
{
	region->wanted = true;
	for (region->lane = REGION_LANES - 1; region->lane != REGION_OWN_LANE; region->lane--) {
		struct flock lock = region_lane_lock(region->lane);

		if (!fcntl(region->offer.fd, F_OFD_SETLK, &lock))
			break;
	}
}

static bool has_ended(const struct held_region *region)
{
	struct flock lock = region_lane_lock(REGION_OWN_LANE);

	return fcntl(region->offer.fd, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK;
}

static void deliver(void *context, const char *name, uint32_t cpu,
		    const struct path_figures *figures)
{
	const struct delivery_round *round = context;

	running_totals_add(round->counters->totals, round->collector,
			   (struct path_delivery){ name, PATH_LIBPC, round->pid,
						   MIN(cpu, round->counters->cpus - 1), figures,
						   NULL });
}

static void note_cost(struct counters *counters, struct collector *collector, struct path_cost cost)
{
	if (!cost.cost_ns || (counters->cost.cost_ns && counters->cost.cost_ns <= cost.cost_ns))
		return;
	counters->cost = cost;
	running_totals_note_cost(counters->totals, collector, PATH_LIBPC, cost);
}

/* Without `counts`, it only sets the point from which the next reading counts. */
static bool read_region(struct counters *counters, struct collector *collector,
			struct held_region *region, bool counts)
{
	struct delivery_round round = { counters, collector, region->offer.pid };
	struct cursor reading;

	if (!reading_ask(counters->sandbox, region->offer.fd, region->lane, &reading)) {
		collector_warn(collector, "the path counters of some programs are missing, because "
					  "they are damaged, too large, or of a newer libpc");
		return false;
	}
	note_cost(counters, collector, reading_cost(reading));
	if (counts)
		reading_subtract(reading, cursor_over(region->reading.bytes, region->reading.size),
				 deliver, &round);
	region->reading.size = 0;
	buffer_add(&region->reading, reading.at, reading.left);
	region->last_read = clock_monotonic();
	return true;
}

/* False once there is no more to be had from it. */
static bool harvest_region(struct counters *counters, struct collector *collector,
			   struct held_region *region)
{
	if (!region->wanted && search_wants(&counters->search, collector, region->offer.pid))
		adopt(region);
	if (!region->wanted)
		return clock_monotonic() - region->offered < TIME_TO_IDENTIFY;
	const bool ended = has_ended(region);

	return read_region(counters, collector, region, true) && !ended;
}

struct turn {
	int64_t last_read;
	uint64_t inode;
};

static int compare_turns(const void *a, const void *b)
{
	return COMPARE(((const struct turn *)a)->last_read, ((const struct turn *)b)->last_read);
}

/* Those that have waited longest come first. False if the time ran out. */
static bool harvest_regions(struct counters *counters, struct collector *collector, int64_t budget)
{
	AUTO_VECTOR VECTOR(struct turn) turns = { 0 };
	int64_t deadline = INT64_MAX;

	TABLE_EACH(const struct held_region, region, &counters->regions)
		VECTOR_PUSH(&turns, { MAX(region->last_read, region->offered), region->key });
	VECTOR_SORT(&turns, compare_turns);
	VECTOR_EACH(turn, &turns) {
		struct held_region *region = table_find(&counters->regions, &turn->inode);

		if (clock_monotonic() > deadline)
			return false;
		if (!harvest_region(counters, collector, region))
			let_go(counters, region);
		/*
		 * The budget starts after the first reading, which may have had to start the
		 * sandbox.
		 */
		deadline = MIN(deadline, clock_monotonic() + budget);
	}
	return true;
}

static void harvest(struct source *source, struct collector *collector)
{
	struct counters *counters = (struct counters *)source;

	running_totals_follow_run(counters->totals, collector);
	if (!counters->queue)
		return;
	search_unheard(&counters->search, collector, counters->queue);
	take_offers(counters, collector);
	if (!counters->stopped) {
		harvest_regions(counters, collector, USUAL_BUDGET);
		return;
	}
	if (!harvest_regions(counters, collector, LAST_BUDGET))
		collector_warn(collector, "the last path counts of some programs are missing, "
					  "because reading them all took too long");
	end_collection(counters);
}

/* It listens first and searches second, so that no program slips between the two. */
static bool start(struct source *source, struct collector *collector, struct error *err)
{
	struct counters *counters = (struct counters *)source;

	end_collection(counters);
	counters->queue = offer_queue_open(err);
	if (!counters->queue)
		return false;
	counters->stopped = false;
	counters->sandbox = sandbox_new(PATIENCE, NULL);
	if (!offer_queue_is_listening(counters->queue))
		collector_warn(collector,
			       "the libpc counters of short-lived programs will be missed, "
			       "because too many collectors are running");
	search_begin(&counters->search, counters->host->options, collector, counters->queue);
	take_offers(counters, collector);
	for (uint32_t i = counters->regions.count; i--;) {
		struct held_region *region = table_at(&counters->regions, i);

		if (!region->offer.found)
			continue;
		adopt(region);
		if (!read_region(counters, collector, region, false))
			let_go(counters, region);
	}
	return true;
}

static void stop(struct source *source)
{
	((struct counters *)source)->stopped = true;
}

static void close_source(struct source *source)
{
	struct counters *counters = (struct counters *)source;

	end_collection(counters);
	table_free(&counters->regions);
	running_totals_free(counters->totals);
	free(counters);
}

static struct source *open_source(struct source_host *host, struct error *err)
{
	struct counters *counters = xcalloc(1, sizeof *counters);

	(void)err;
	counters->host = host;
	counters->totals = running_totals_new();
	counters->cpus = (uint32_t)get_nprocs_conf();
	counters->regions = TABLE_OF(struct held_region);
	return &counters->source;
}

static void publish(struct source *source, struct collector *collector)
{
	struct counters *counters = (struct counters *)source;
	struct error err;

	if (!counters->host->options->path_files)
		return;
	counters->files = path_files_open(counters->host, counters->totals, &err);
	if (!counters->files)
		collector_warn(collector, "path figures are in the session only: %s", err.message);
}

static void withdraw(struct source *source)
{
	path_files_close(TAKE(((struct counters *)source)->files));
}

const struct source_type libpc_source = {
	.name = "libpc",
	.open = open_source,
	.close = close_source,
	.start = start,
	.stop = stop,
	.harvest = harvest,
	.publish = publish,
	.withdraw = withdraw,
};

struct running_totals *libpc_running_totals(const struct source_host *host)
{
	return ((struct counters *)source_find(host, libpc_source.name))->totals;
}
