/*
 * The server is the only record of what was sent: a push lists the session's slices, asks which the
 * server has, and sends the rest. The session is opened anew for each batch and never held open
 * across a request, so a slow server cannot make its log grow.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "control/pcfleet/fleet.h"
#include "control/pcfleet/follow.h"
#include "lib/base/clock.h"
#include "lib/base/message.h"
#include "lib/config/recording.h"
#include "lib/fleet/names.h"
#include "lib/fleet/records.h"
#include "lib/fleet/wire.h"

#define USUAL_STEP (60 * SECOND)
#define LOOK_INTERVAL SECOND

enum {
	MOST_REMEMBERED_RUNS = 1 << 16,
	ATTEMPTS = 3,
};

/* What a repeating push knows already. It only saves questions. */
struct progress {
	char key[sizeof((struct run){ 0 }.uuid)];
	uint64_t sent_up_to; /* the last sequence number that the server has */
	uint64_t digest;     /* a hash of the run's row, as it was sent */
	int64_t ended;       /* where the run ended when it was last pushed */
};

struct sent_symbols {
	const char *key; /* the session's path, in the pusher's pool */
	struct symbol_mark mark;
};

struct pusher {
	struct server *server;
	const struct fleet_request *request;
	int64_t step;
	struct table progress, known_names, sent_symbols;
	struct pool paths;
	size_t batches; /* how many have been sent */
};

/* One session's turn. */
struct round {
	struct pusher *pusher;
	const char *path;
	struct tally tally; /* holds the session's runs and symbols, but no counts */
	range_list slices, plan;
	struct outbox outbox;
	bool overtaken; /* planned slices merged before they were read */
};

static void pusher_forget(struct pusher *pusher)
{
	table_free(&pusher->progress);
	table_free(&pusher->known_names);
	table_free(&pusher->sent_symbols);
	pool_free(&pusher->paths);
}

static void round_free(struct round *round)
{
	tally_free(&round->tally);
	VECTOR_FREE(&round->slices);
	VECTOR_FREE(&round->plan);
	outbox_free(&round->outbox);
}

static struct progress *progress_of(struct round *round, uint32_t run)
{
	return table_upsert(&round->pusher->progress, round->tally.runs.items[run].uuid, NULL);
}

/*
 * A repeating push lets the present step fill up, since two halves take more rows than the whole.
 * One that has not grown since the last push belongs to a paused collector, and may never fill.
 */
static bool list_slice(void *context, const struct tally *tally, const struct session_slice *slice)
{
	struct round *round = context;
	const struct run *run = &tally->runs.items[slice->run];
	const int64_t step = round->pusher->step;

	if (round->pusher->request->every < step || !run->live ||
	    slice->start / step != run->ended / step ||
	    run->ended == progress_of(round, slice->run)->ended)
		VECTOR_PUSH(&round->slices, *slice);
	return false;
}

static bool survey(struct round *round, struct error *err)
{
	const char *key = pool_intern(&round->pusher->paths, round->path);
	struct sent_symbols *sent =
		table_upsert(&round->pusher->sent_symbols, (const void *)&key, NULL);
	const struct session_query query = {
		.parts = READ_SYMBOLS | READ_ALL_IMAGES,
		.symbol_mark = &sent->mark,
		.since = round->pusher->request->since,
		.until = round->pusher->request->until,
		.want_slice = list_slice,
		.context = round,
	};

	if (!session_read(&round->path, 1, &query, &round->tally, err))
		return false;
	VECTOR_EACH(run, &round->tally.runs)
		if (!strcmp(run->collector, PULLED_COLLECTOR))
			return fail(err,
				    "%s was pulled from a fleet, and pushing it would count its "
				    "samples twice; push the hosts' own sessions",
				    round->path);
	VECTOR_SORT(&round->slices, range_compare);
	return true;
}

/* Forgets the slices that are known to be sent, unless one has since merged across that mark. */
static void skip_sent(struct round *round)
{
	size_t kept = 0;

	VECTOR_EACH(slice, &round->slices) {
		struct progress *progress = progress_of(round, slice->run);

		if (slice->first <= progress->sent_up_to && slice->last > progress->sent_up_to)
			progress->sent_up_to = 0;
	}
	VECTOR_EACH(slice, &round->slices)
		if (slice->last > progress_of(round, slice->run)->sent_up_to)
			round->slices.items[kept++] = *slice;
	round->slices.count = kept;
}

static void plan_runs(struct round *round, const batch_list *batches)
{
	const range_list *slices = &round->slices;
	size_t stranded = 0;

	for (size_t start = 0, end = 0, batch = 0; start < slices->count; start = end) {
		const uint32_t run = slices->items[start].run;
		const size_t first_batch = batch;

		while (end < slices->count && slices->items[end].run == run)
			end++;
		while (batch < batches->count && batches->items[batch].range.run == run)
			batch++;
		stranded += batches_plan(slices->items + start, end - start,
					 batch > first_batch ? batches->items + first_batch : NULL,
					 batch - first_batch, round->pusher->step, &round->plan);
	}
	if (stranded)
		message_warning("%zu slices of %s are left out: the server has part of them, in "
				"a batch with data that has been dropped here or lies outside "
				"since: and until:",
				stranded, round->path);
}

static bool make_plan(struct round *round, struct error *err)
{
	AUTO(run_set_free) struct run_set runs = run_set_empty();
	AUTO_VECTOR batch_list batches = { 0 };
	uint64_t lowest = UINT64_MAX;

	skip_sent(round);
	if (!round->slices.count)
		return true;
	VECTOR_EACH(slice, &round->slices) {
		run_set_add(&runs, &round->tally.runs.items[slice->run], slice->run);
		lowest = MIN(lowest, progress_of(round, slice->run)->sent_up_to);
	}
	AUTO_FREE char *condition = xasprintf("last_slice > %" PRIu64, lowest);

	if (!batches_fetch(round->pusher->server, &runs, condition, &batches, err))
		return false;
	plan_runs(round, &batches);
	return true;
}

/*
 * The server keeps the row with the highest version. The number of events and the run's stage rank
 * above the time, so that a stale copy of a session, or a host with a wrong clock, cannot replace a
 * later state.
 */
static uint64_t run_version(const struct run *run)
{
	const uint64_t stage = run->clean ? 2 : !run->live;

	return (uint64_t)run->events.count << 50 | stage << 48 | fleet_seconds(run->ended);
}

/*
 * The target of a recorded command or an import is a command line, of which the first word stays.
 */
static void withhold_arguments(struct run *run)
{
	if (strncmp(run->target, "pid ", 4) != 0 && strncmp(run->target, "cgroup ", 7) != 0)
		run->target[strcspn(run->target, " ")] = '\0';
	for (size_t i = run->properties.count; i--;) {
		struct run_property *property = &run->properties.items[i];

		if (strcmp(property->key, RECORDING_COMMAND) != 0 || !strchr(property->value, ' '))
			continue;
		free(property->key);
		free(property->value);
		VECTOR_SPLICE(&run->properties, i, 1, 0);
	}
}

static void queue_runs(struct round *round)
{
	for (uint32_t i = 0; i < round->tally.runs.count; i++) {
		AUTO(buffer_free) struct buffer row = { 0 };
		struct run *run = &round->tally.runs.items[i];
		struct progress *progress = progress_of(round, i);

		VECTOR_EACH(label, &round->pusher->request->labels)
			label_add(run, *label);
		if (!round->pusher->request->command_lines)
			withhold_arguments(run);
		runs_encode(&row, run);
		wire_put(&row, run_version(run), 8);
		if (progress->digest != wire_digest(&row))
			buffer_add(&round->outbox.rows[FLEET_RUNS], row.bytes, row.size);
		progress->digest = wire_digest(&row);
		progress->ended = run->ended;
	}
}

struct batch_reading {
	const char *uuid;
	struct session_slice range; /* its run is renumbered for the new reading */
	uint64_t found;             /* how many of the range's sequence numbers were read */
};

static bool is_in_batch(void *context, const struct tally *tally, const struct session_slice *slice)
{
	struct batch_reading *reading = context;

	if (slice->first < reading->range.first || slice->last > reading->range.last ||
	    strcmp(tally->runs.items[slice->run].uuid, reading->uuid) != 0)
		return false;
	reading->range.run = slice->run;
	reading->found += slice->last - slice->first + 1;
	return true;
}

static bool keeps_times(const struct fleet_request *request)
{
	return request->step < SECOND;
}

static bool send_batch(struct round *round, const struct session_slice *range, struct error *err)
{
	struct batch_reading reading = { round->tally.runs.items[range->run].uuid, *range, 0 };
	const struct fleet_request *request = round->pusher->request;
	const struct session_query query = {
		.parts = READ_EVERYTHING &
			 ~(uint32_t)(READ_SYMBOLS |
				     (request->command_lines ? 0 : READ_COMMAND_LINES) |
				     (keeps_times(request) ? 0 : READ_TIMES)),
		.want_slice = is_in_batch,
		.context = &reading,
	};
	AUTO(tally_free) struct tally tally;

	tally_init(&tally);
	if (!session_read(&round->path, 1, &query, &tally, err))
		return false;
	if (reading.found != range->last - range->first + 1) {
		round->overtaken = true;
		return true;
	}
	/*
	 * The reader reports damage in the runs' warnings. The first pass only listed the slices
	 * and so did not see it; the warnings are copied over here.
	 */
	VECTOR_EACH(warning, &tally.runs.items[reading.range.run].warnings)
		if (run_add_warning(&round->tally.runs.items[range->run], *warning))
			message_warning("%s", *warning);
	tally.timed &= keeps_times(request);
	round->pusher->batches++;
	return entries_send(round->pusher->server, &round->outbox, &tally, &reading.range,
			    round->tally.runs.items->host, err);
}

static bool run_round(struct round *round, struct error *err)
{
	struct pusher *pusher = round->pusher;

	if (!survey(round, err) || !make_plan(round, err))
		return false;
	if (!round->tally.runs.count)
		return true;
	if (!names_send(pusher->server, &round->tally, round->tally.runs.items->host,
			&pusher->known_names, err))
		return false;
	queue_runs(round);
	VECTOR_EACH(range, &round->plan)
		if (!send_batch(round, range, err))
			return false;
	queue_runs(round);
	if (!outbox_send(&round->outbox, pusher->server, err))
		return false;
	if (!round->overtaken)
		VECTOR_EACH(slice, &round->slices)
			progress_of(round, slice->run)->sent_up_to = slice->last;
	return true;
}

static bool try_rounds(struct pusher *pusher, const char *path, struct error *err)
{
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		AUTO(round_free) struct round round = { .pusher = pusher, .path = path };

		tally_init(&round.tally);
		if (!run_round(&round, err))
			return false;
		if (!round.overtaken)
			return true;
	}
	return fail(err, "%s kept changing while it was read; push again", path);
}

static bool push_session(void *context, const char *path, struct error *err)
{
	struct pusher *pusher = context;
	const bool pushed = try_rounds(pusher, path, err);

	/*
	 * After a failure, the notes of what was sent are wrong: some rows never arrived, and the
	 * server may even come back empty.
	 */
	if (!pushed || pusher->progress.count > MOST_REMEMBERED_RUNS)
		pusher_forget(pusher);
	return pushed;
}

/* After a reset with no daemon there is no current session, but there may be kept ones. */
static bool push_followed(struct pusher *pusher, struct follower *follower, struct error *err)
{
	const bool caught_up =
		!pusher->request->every || follower_catch_up(follower, push_session, pusher, err);
	const size_t batches = pusher->batches;
	const bool kept = follower_push_kept(follower, push_session, pusher, err);

	return ((pusher->batches > batches && access(follower->path, F_OK)) ||
		push_session(pusher, follower->path, err)) &&
	       kept && caught_up;
}

/* One bad session does not hold up the others. There is a follower for each. */
static bool push_once(struct pusher *pusher, struct follower *followers, struct error *err)
{
	const text_list *sessions = &pusher->request->sessions;
	bool pushed = true;

	for (size_t i = 0; i < sessions->count; i++) {
		struct error failure;

		if (push_followed(pusher, &followers[i], &failure))
			continue;
		if (!pushed && !pusher->request->every &&
		    strcmp(failure.message, err->message) != 0)
			message_warning("%s", err->message);
		*err = failure;
		pushed = false;
	}
	return pushed;
}

/* Ends early for a session that was reset, whose disk space is in use until it has been pushed. */
static void pause_pushing(const struct fleet_request *request, struct follower *followers)
{
	for (int64_t left = request->every; left > 0; left -= LOOK_INTERVAL) {
		const struct timespec pause = clock_to_timespec(MIN(left, LOOK_INTERVAL));

		nanosleep(&pause, NULL);
		for (size_t i = 0; i < request->sessions.count; i++)
			if (follower_has_lost_file(&followers[i]))
				return;
	}
}

static _Noreturn void push_for_ever(struct pusher *pusher, struct follower *followers)
{
	const struct fleet_request *request = pusher->request;

	for (bool failing = false;; pause_pushing(request, followers)) {
		struct error err;
		const bool pushed = push_once(pusher, followers, &err);

		if (!pushed && !failing)
			message_warning("%s\nThe session keeps the data, and pushing goes on.",
					err.message);
		if (pushed && failing)
			message_plain("Pushing works again.");
		failing = !pushed;
	}
}

bool fleet_push(struct server *server, const struct fleet_request *request, struct error *err)
{
	struct pusher pusher = {
		.server = server,
		.request = request,
		.step = request->step ?: USUAL_STEP,
		.progress = TABLE_OF(struct progress),
		.known_names = TABLE_SET_OF(struct name_key),
		.sent_symbols = TABLE_OF(struct sent_symbols),
	};

	AUTO_FREE struct follower *followers = xcalloc(request->sessions.count, sizeof *followers);

	for (size_t i = 0; i < request->sessions.count; i++)
		followers[i] = follower_start(request->sessions.items[i]);
	if (request->every)
		push_for_ever(&pusher, followers);
	const bool pushed = push_once(&pusher, followers, err);

	for (size_t i = 0; i < request->sessions.count; i++)
		follower_free(&followers[i]);
	pusher_forget(&pusher);
	if (pushed && pusher.batches)
		printf("Pushed %zu %s.\n", pusher.batches,
		       pusher.batches == 1 ? "batch" : "batches");
	else if (pushed)
		puts("Nothing new to push.");
	return pushed;
}
