/*
 * A pull chooses runs, then their valid batches, and names those to the server, which adds them up
 * by run and step of time. Each sum becomes a slice. It asks for a bounded amount at a time, and
 * checks every sum against what the batches promised, so a shard that lost rows cannot go unseen.
 */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/common/history.h"
#include "control/pcfleet/fleet.h"
#include "lib/base/clock.h"
#include "lib/base/message.h"
#include "lib/fleet/names.h"
#include "lib/fleet/records.h"
#include "lib/fleet/wire.h"
#include "lib/store/directory.h"
#include "lib/store/limits.h"
#include "lib/store/move.h"

enum {
	RUNS_AT_ONCE = 256,
	ENTRIES_AT_ONCE = 1 << 20,
	INTERVALS_AT_ONCE = 1024,
	/* The default step aims at these. */
	SLICES_PER_RUN = 120,
	SLICES_IN_ALL = 2000,
	/* Unless a step is given, a pull brings the samples' times if there are at most so many. */
	MOST_TIMED_SAMPLES = 1 << 24,
	MINUTE_SECONDS = 60,
};

struct puller {
	struct server *server;
	const struct fleet_request *request;
	struct tally fleet; /* the chosen runs */
	int64_t since, until;
	uint32_t step_seconds;
	bool with_times;
	uint64_t timed_samples; /* in the batches that have been listed */
	struct catalogue catalogue;
	struct session_writer *writer;
	uint32_t open_run; /* the one being written, or TALLY_NONE */
	struct pool hosts;
	uint64_t samples;
};

static void puller_free(struct puller *puller)
{
	session_writer_close(puller->writer, NULL);
	tally_free(&puller->fleet);
	catalogue_free(&puller->catalogue);
	pool_free(&puller->hosts);
}

static bool is_wanted(const struct fleet_request *request, const struct run *run)
{
	bool matches = !request->hosts.count;

	VECTOR_EACH(pattern, &request->hosts)
		matches |= !fnmatch(*pattern, run->host, 0);
	VECTOR_EACH(label, &request->labels)
		matches &= label_is_on(run, *label);
	return matches;
}

static bool choose_runs(struct puller *puller, struct error *err)
{
	size_t kept = 0;

	if (!runs_fetch(puller->server, &puller->fleet, err))
		return false;
	if (!puller->fleet.runs.count)
		return fail(err, "the server holds no profiles yet; send some with pcfleet push");
	VECTOR_EACH(run, &puller->fleet.runs) {
		if (is_wanted(puller->request, run))
			puller->fleet.runs.items[kept++] = *run;
		else
			run_free(run);
	}
	puller->fleet.runs.count = kept;
	return kept || fail(err, "no host on the server matches; widen host: or leave out --label");
}

static void choose_times(struct puller *puller)
{
	const struct fleet_request *request = puller->request;
	int64_t start = SESSION_LATEST_TIME, end = 0, active = 0;

	VECTOR_EACH(run, &puller->fleet.runs) {
		start = MIN(start, run->started);
		end = MAX(end, run->ended);
	}
	puller->since = session_time_resolve(request->since, start, 0);
	puller->until = session_time_resolve(request->until, start, INT64_MAX);
	VECTOR_EACH(run, &puller->fleet.runs)
		active += run->ended >= puller->since && run->started < puller->until;
	const int64_t slices = MAX(1, MIN(SLICES_PER_RUN, SLICES_IN_ALL / MAX(active, 1)));
	const uint32_t first = fleet_seconds(MAX(start, puller->since)),
		       last = fleet_seconds(MIN(end, puller->until));
	const uint32_t minutes =
		last > first ? (uint32_t)((last - first - 1) / slices / MINUTE_SECONDS) : 0;

	puller->step_seconds = request->step ? MAX(1, fleet_seconds(request->step))
					     : (minutes + 1) * MINUTE_SECONDS;
}

/*
 * The slices are numbered afresh, so the run needs a UUID of its own. A run that is still going on
 * has not ended uncleanly.
 */
static bool open_run(struct puller *puller, uint32_t number, struct error *err)
{
	AUTO(run_free) struct run run;

	run_copy(&run, &puller->fleet.runs.items[number]);
	run_set_property(&run, RUN_PROPERTY_SOURCE, run.uuid);
	run_set_property(&run, "fleet.collector", run.collector);
	run_set_text(&run.collector, PULLED_COLLECTOR);
	run_renew_uuid(&run);
	run.clean |= run.live;
	pool_intern(&puller->hosts, run.host);
	puller->open_run = number;
	return session_put_run(puller->writer, &run, err);
}

static bool store_interval(struct puller *puller, struct interval *interval, struct error *err)
{
	const struct run *run = &puller->fleet.runs.items[interval->key.run];

	if (entries_checksum(&interval->tally) != interval->checksum)
		return fail(
			err,
			"the server's rows for %s do not add up to what that host pushed; a "
			"shard may have lost data, or old partitions were dropped from only some "
			"of the tables",
			run->host);
	TABLE_EACH(const struct tally_count, count, &interval->tally.counts)
		puller->samples += count->samples;
	return catalogue_resolve(&puller->catalogue, &interval->tally, err) &&
	       (interval->key.run == puller->open_run ||
		open_run(puller, interval->key.run, err)) &&
	       session_append(puller->writer, &interval->tally, err);
}

static void request_free(struct entries_request *request)
{
	TABLE_EACH(struct interval, interval, &request->intervals)
		tally_free(&interval->tally);
	table_free(&request->intervals);
	run_set_free(&request->runs);
	buffer_free(&request->batch_ids);
}

static void request_batch(struct puller *puller, struct entries_request *request,
			  const struct batch *batch)
{
	const struct session_slice *range = &batch->range;
	const struct interval_key key = { range->run,
					  fleet_seconds(range->start) / puller->step_seconds };
	bool added;
	struct interval *interval = table_upsert(&request->intervals, &key, &added);

	if (added)
		tally_init(&interval->tally);
	interval->timed = (added || interval->timed) && batch->timed && request->with_times;
	interval->tally.timed = interval->timed;
	interval->run_start = puller->fleet.runs.items[range->run].started;
	interval->tally.start = added ? range->start : MIN(interval->tally.start, range->start);
	interval->tally.end = MAX(interval->tally.end, range->end);
	interval->checksum += batch->checksum;
	request->earliest = MIN(request->earliest, range->start);
	request->latest = MAX(request->latest, range->start);
	run_set_add(&request->runs, &puller->fleet.runs.items[range->run], range->run);
	wire_put(&request->batch_ids, batch->id, 8);
}

/* Pulls batches from *next on, as many as fit in memory. */
static bool pull_some(struct puller *puller, const batch_list *batches, size_t *next,
		      struct error *err)
{
	AUTO(request_free)
	struct entries_request request = {
		.runs = run_set_empty(),
		.step_seconds = puller->step_seconds,
		.with_times = puller->with_times,
		.earliest = INT64_MAX,
		.intervals = TABLE_OF(struct interval),
	};

	for (uint64_t entries = 0; *next < batches->count && entries < ENTRIES_AT_ONCE &&
				   request.intervals.count < INTERVALS_AT_ONCE;
	     ++*next) {
		request_batch(puller, &request, &batches->items[*next]);
		entries += batches->items[*next].entries +
			   (puller->with_times && batches->items[*next].timed
				    ? batches->items[*next].checksum
				    : 0);
	}
	if (!entries_fetch(puller->server, &request, err))
		return false;
	TABLE_EACH(const struct interval, interval, &request.intervals)
		catalogue_want(&puller->catalogue, &interval->tally);
	if (!catalogue_fetch(&puller->catalogue, puller->server, err))
		return false;
	TABLE_EACH(struct interval, interval, &request.intervals)
		if (!store_interval(puller, interval, err))
			return false;
	return true;
}

static bool pull_runs(struct puller *puller, size_t first, size_t end, struct error *err)
{
	AUTO(run_set_free) struct run_set runs = run_set_empty();
	AUTO_VECTOR batch_list batches = { 0 };
	AUTO_FREE char *condition = xasprintf("started < %" PRId64 " AND (ended > %" PRId64
					      " OR started >= %" PRId64 ")",
					      puller->until, puller->since, puller->since);

	for (size_t i = first; i < end; i++)
		run_set_add(&runs, &puller->fleet.runs.items[i], (uint32_t)i);
	if (!batches_fetch(puller->server, &runs, condition, &batches, err))
		return false;
	VECTOR_EACH(batch, &batches)
		puller->timed_samples += batch->timed ? batch->checksum : 0;
	puller->with_times = puller->request->step ? puller->request->step < SECOND
						   : puller->timed_samples <= MOST_TIMED_SAMPLES;
	for (size_t next = 0; next < batches.count;)
		if (!pull_some(puller, &batches, &next, err))
			return false;
	return true;
}

static bool write_session(struct puller *puller, const char *path, struct error *err)
{
	struct session_options options = session_default_options();
	const size_t runs = puller->fleet.runs.count;

	options.keep_steps = true;
	puller->writer = session_writer_open(path, &options, err);
	if (!puller->writer)
		return false;
	for (size_t first = 0; first < runs; first += RUNS_AT_ONCE)
		if (!pull_runs(puller, first, MIN(first + RUNS_AT_ONCE, runs), err))
			return false;
	if (puller->open_run == TALLY_NONE)
		return fail(err,
			    "those hosts pushed nothing for that time; widen since: and until:");
	return session_add_names(puller->writer, &puller->catalogue.tally, err) &&
	       session_writer_close(TAKE(puller->writer), err);
}

bool fleet_pull(struct server *server, const struct fleet_request *request, struct error *err)
{
	AUTO(puller_free)
	struct puller puller = { .server = server, .request = request, .open_run = TALLY_NONE };
	AUTO_FREE char *draft = xasprintf("%s-%d", request->output, getpid());
	struct stat status;

	tally_init(&puller.fleet);
	catalogue_init(&puller.catalogue);
	if (!lstat(request->output, &status) && !S_ISREG(status.st_mode))
		return fail(err, "%s is not a regular file; give -o a name such as fleet.db",
			    request->output);
	if (!choose_runs(&puller, err) || !session_remove(draft, err))
		return false;
	choose_times(&puller);
	if (!write_session(&puller, draft, err) || !history_replace(draft, request->output, err)) {
		session_writer_close(TAKE(puller.writer), NULL);
		session_remove(draft, NULL);
		return false;
	}
	if (!request->step && !puller.with_times)
		message_plain(
			"So many samples come without their milliseconds; --step=1ms brings them.");
	printf("Pulled %" PRIu64 " samples from %zu %s.\n", puller.samples, puller.hosts.count,
	       puller.hosts.count == 1 ? "host" : "hosts");
	return true;
}
