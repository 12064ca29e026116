/*
 * Pulls entries: asks the server to add up the rows of some batches by interval of time, and
 * decodes each reply into the intervals' tallies.
 */
#include <inttypes.h>
#include <stdio.h>

#include "lib/base/clock.h"
#include "lib/fleet/records.h"
#include "lib/fleet/wire.h"
#include "lib/store/packing/slice.h"

/* Reads the rows of one reply. Values that a session cannot hold are refused when it is written. */
struct decoder {
	struct cursor in;
	struct tally *tally; /* of the row's interval */
	uint64_t last_id;    /* neighbouring frames mostly share their image */
	uint32_t last_image;
	const struct interval *interval;
	bool with_times; /* rows of counts end with their moments */
};

static uint32_t find_image(struct decoder *decoder, uint64_t id)
{
	char name[sizeof "0123456789abcdef"];

	if (id != decoder->last_id || decoder->last_image == TALLY_NONE) {
		snprintf(name, sizeof name, "%" PRIx64, id);
		decoder->last_id = id;
		decoder->last_image = tally_add_image(decoder->tally, IMAGE_UNKNOWN, name, "");
	}
	return decoder->last_image;
}

static uint32_t decode_task(struct decoder *decoder)
{
	const uint64_t app = cursor_u64(&decoder->in);
	struct tally_task task = { .executable = app ? find_image(decoder, app) : TALLY_NONE };

	task.tgid = cursor_u32(&decoder->in);
	task.tid = cursor_u32(&decoder->in);
	task.cpu = cursor_u32(&decoder->in);
	task.state = cursor_u8(&decoder->in);
	task.process_birth = cursor_u32(&decoder->in);
	task.thread_birth = cursor_u32(&decoder->in);
	task.waker_tgid = cursor_u32(&decoder->in);
	task.waker_tid = cursor_u32(&decoder->in);
	task.thread = wire_text(&decoder->in, &decoder->tally->strings);
	task.command = wire_text(&decoder->in, &decoder->tally->strings);
	task.command_line = wire_text(&decoder->in, &decoder->tally->strings);
	task.waker = wire_text(&decoder->in, &decoder->tally->strings);
	return tally_add_task(decoder->tally, task);
}

static struct tally_frame decode_place(struct decoder *decoder)
{
	struct tally_frame frame = { .caller = cursor_u8(&decoder->in) ? TALLY_TRUNCATED
								       : TALLY_NONE };
	struct cursor offsets = wire_array(&decoder->in, 8);
	struct cursor images = wire_array(&decoder->in, 8);

	if (offsets.left != images.left)
		cursor_fail(&decoder->in);
	while (offsets.left) {
		frame.offset = cursor_u64(&offsets);
		frame.image = find_image(decoder, cursor_u64(&images));
		frame.caller = tally_add_frame(decoder->tally, frame);
	}
	frame.image = find_image(decoder, cursor_u64(&decoder->in));
	frame.offset = cursor_u64(&decoder->in);
	return frame;
}

/* An absurdly large number wraps round, and the result is clamped like any other time. */
static int64_t add_milliseconds(int64_t time, uint64_t milliseconds)
{
	return session_clamp_time((int64_t)((uint64_t)time + milliseconds * MILLISECOND));
}

static void decode_moments(struct decoder *decoder, uint32_t count)
{
	struct cursor times = wire_array(&decoder->in, 8);
	struct cursor lengths = wire_array(&decoder->in, 8);
	struct cursor samples = wire_array(&decoder->in, 8);
	struct cursor periods = wire_array(&decoder->in, 8);

	while (decoder->interval->timed && times.left)
		VECTOR_PUSH(&decoder->tally->moments,
			    (struct tally_moment){
				    .time = add_milliseconds(decoder->interval->run_start,
							     cursor_u64(&times)),
				    .length = add_milliseconds(0, cursor_u64(&lengths)),
				    .samples = cursor_u64(&samples),
				    .period = cursor_u64(&periods),
				    .count = count });
}

static void decode_count(struct decoder *decoder)
{
	struct tally_count_key key = { .task = decode_task(decoder) };

	key.leaf = decode_place(decoder);
	key.event = cursor_u16(&decoder->in);
	key.mode = cursor_u8(&decoder->in);
	const uint64_t samples = cursor_u64(&decoder->in);

	tally_add_count(decoder->tally, key, samples, cursor_u64(&decoder->in));
	if (decoder->with_times)
		decode_moments(decoder, table_index(&decoder->tally->counts, &key));
}

static void decode_loss(struct decoder *decoder)
{
	struct tally_loss loss = { .key.event = cursor_u16(&decoder->in) };

	loss.lost = cursor_u64(&decoder->in);
	loss.throttles = cursor_u64(&decoder->in);
	loss.enabled_ns = cursor_u64(&decoder->in);
	loss.running_ns = cursor_u64(&decoder->in);
	tally_add_loss(decoder->tally, &loss);
}

static void decode_lock(struct decoder *decoder)
{
	struct tally_lock lock = { .key.task = decode_task(decoder) };
	uint64_t *const figures[] = { LOCK_FIGURE_FIELDS(&lock.figures) };

	lock.key.site = decode_place(decoder);
	lock.key.name = wire_text(&decoder->in, &decoder->tally->strings);
	lock.key.id = cursor_u64(&decoder->in);
	lock.key.type = cursor_u8(&decoder->in);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		*figures[i] = cursor_u64(&decoder->in);
	tally_add_lock(decoder->tally, lock.key, &lock.figures);
}

static void decode_path(struct decoder *decoder)
{
	struct tally_path path = { .key.task = decode_task(decoder) };
	uint64_t *const figures[] = { PATH_FIGURE_FIELDS(&path.figures) };

	path.key.name = wire_text(&decoder->in, &decoder->tally->strings);
	path.key.source = cursor_u32(&decoder->in);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		*figures[i] = cursor_u64(&decoder->in);
	struct cursor buckets = wire_array(&decoder->in, 2);
	struct cursor counts = wire_array(&decoder->in, 8);

	while (buckets.left) {
		const uint16_t bucket = cursor_u16(&buckets);

		if (bucket < PATH_BUCKETS)
			path.figures.histogram[bucket] = cursor_u64(&counts);
		else
			cursor_fail(&decoder->in);
	}
	tally_add_path(decoder->tally, path.key, &path.figures);
}

#define WHOLE_TASK TASK_COLUMNS ", " THREAD_COLUMNS
#define MOMENT_SUMS                                                                                \
	", groupArrayArray(moment_times), groupArrayArray(moment_lengths), "                       \
	"groupArrayArray(moment_samples), groupArrayArray(moment_periods)"

static const struct aggregation {
	const char *table, *keys, *sums;
	void (*decode)(struct decoder *decoder);
} aggregations[] = {
	[FLEET_COUNTS] = { "counts", WHOLE_TASK ", " PLACE_COLUMNS ", event, mode",
			   "sum(samples), sum(period)", decode_count },
	[FLEET_LOSSES] = { "losses", "event",
			   "sum(lost), sum(throttles), sum(enabled_ns), sum(running_ns)",
			   decode_loss },
	[FLEET_LOCKS] = { "locks", WHOLE_TASK ", " PLACE_COLUMNS ", name, id, type",
			  "sum(contentions_sampled), sum(contentions), sum(wait_ns), "
			  "max(max_wait_ns), sum(acquisitions_sampled), sum(acquisitions), "
			  "sum(holds), sum(hold_ns), max(max_hold_ns)",
			  decode_lock },
	[FLEET_PATHS] = { "paths", WHOLE_TASK ", name, source",
			  "sum(measured), sum(discarded), sum(total_ns), minIf(min_ns, "
			  "measured > 0), max(max_ns), sum(byte_count), sum(bytes), "
			  "minIf(min_bytes, byte_count > 0), max(max_bytes), sumMap(buckets, "
			  "bucket_counts)",
			  decode_path },
};

bool entries_decode(enum fleet_table table, struct cursor reply, struct entries_request *request,
		    struct error *err)
{
	struct decoder decoder = { .in = reply, .with_times = request->with_times };

	while (decoder.in.left) {
		struct interval_key key = { .run = run_set_read(&request->runs, &decoder.in) };

		key.step = cursor_u32(&decoder.in);
		struct interval *interval = table_find(&request->intervals, &key);

		if (!interval) {
			cursor_fail(&decoder.in);
			break;
		}
		if (decoder.tally != &interval->tally)
			decoder.last_image = TALLY_NONE;
		decoder.interval = interval;
		decoder.tally = &interval->tally;
		aggregations[table].decode(&decoder);
	}
	return wire_check(&decoder.in, err);
}

bool entries_fetch(struct server *server, struct entries_request *request, struct error *err)
{
	const struct attachment attachments[] = {
		RUN_SET_ATTACHMENT(&request->runs),
		{ "wanted_batches", "batch UInt64", &request->batch_ids },
		{ 0 },
	};
	AUTO(buffer_free) struct buffer reply = { 0 };

	for (enum fleet_table table = FLEET_COUNTS; table <= FLEET_PATHS; table++) {
		const struct aggregation *sum = &aggregations[table];
		AUTO_FREE char *sql =
			xasprintf("SELECT run, toUInt32(intDiv(toUInt32(time), %u)) AS "
				  "step_number, %s, %s%s FROM %s FINAL WHERE run IN wanted_runs "
				  "AND time >= toDateTime(%u) AND time <= toDateTime(%u) AND "
				  "batch IN wanted_batches GROUP BY run, step_number, %s",
				  request->step_seconds, sum->keys, sum->sums,
				  table == FLEET_COUNTS && request->with_times ? MOMENT_SUMS : "",
				  sum->table, fleet_seconds(request->earliest),
				  fleet_seconds(request->latest), sum->keys);

		if (!server_query(server, sql, attachments, &reply, err) ||
		    !entries_decode(table, cursor_over(reply.bytes, reply.size), request, err))
			return false;
	}
	return true;
}
