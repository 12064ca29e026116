/*
 * The sampler opens the events, and the drain's thread empties their rings. Here the drained
 * records are put in time order, decoded, checked against the counters, and handed to the
 * collector.
 */
#include "daemon/sources/perf/perf.h"

#include <sys/param.h>

#include "daemon/sources/perf/drain.h"
#include "daemon/sources/perf/exec_watch.h"
#include "daemon/sources/perf/unsampled.h"
#include "lib/base/clock.h"

/* The kernel stamps a record a moment before it appears in its ring. */
#define ORDER_SLACK (10 * MILLISECOND)
/* Short, so that the files of brief processes are opened before they are removed. */
#define READ_INTERVAL (100 * MILLISECOND)
/* Without privilege, a new thread must be known soon for the stacks of its waits to be read. */
#define WALL_CLOCK_READ_INTERVAL (10 * MILLISECOND)

/* The last that a BPF program wrote on one CPU. It is for the next sample there. */
struct capture {
	uint32_t key; /* the CPU */
	uint32_t tid, user;
	uint64_t address;
	struct buffer bytes;
};

struct perf {
	struct source source;
	struct sampler sampler;
	struct drain drain;
	struct exec_watch *execs; /* NULL while stopped */
	struct order *order;
	struct counter_check check;
	struct unsampled unsampled;
	struct table captures;
	struct collector *collector;
	int64_t latest_record;
	bool read_all; /* the last read went up to the present */
};

/* Keeps a capture, and returns false; or gives a sample the capture that was kept for it. */
static bool join_capture(struct perf *perf, struct record *record)
{
	struct record_sample *sample = &record->sample;

	if (record->type != RECORD_SAMPLE || !(sample->raw.left || perf->captures.count))
		return true;
	struct capture *last = table_upsert(&perf->captures, &record->cpu, NULL);

	if (!sample->raw.left) {
		if (last->tid == record->tid && last->address == sample->address) {
			sample->capture = cursor_over(last->bytes.bytes, last->bytes.size);
			sample->user = last->user;
		}
		last->bytes.size = 0;
		return true;
	}
	last->tid = record->tid;
	last->address = sample->address;
	last->user = (uint32_t)cursor_u64(&sample->raw);
	last->bytes.size = 0;
	buffer_add(&last->bytes, sample->raw.at, sample->raw.left);
	return false;
}

static bool handle(void *context, struct cursor bytes, struct error *err)
{
	struct perf *perf = context;
	struct record record;

	if (!record_decode(&perf->sampler.decoder, bytes, &record, err) ||
	    !join_capture(perf, &record) ||
	    !counter_check_admit(&perf->check, perf->collector, &record))
		return true;
	const bool is_exec = record.type == RECORD_COMM && record.comm.exec;

	if (is_exec)
		record.comm.command = exec_watch_take(perf->execs, &record);
	unsampled_note(&perf->unsampled, &record, bytes);
	collector_handle(perf->collector, &record);
	if (is_exec)
		command_release(record.comm.command);
	return true;
}

static void read_records(struct source *source, struct collector *collector,
			 enum read_extent extent)
{
	struct perf *perf = (struct perf *)source;
	const int64_t earlier_round = perf->latest_record;

	perf->collector = collector;
	perf->read_all = extent == READ_ALL;
	if (extent != READ_WAITING)
		drain_now(&perf->drain);
	const int64_t drained_at = drain_take(&perf->drain, perf->order, &perf->latest_record);
	/*
	 * Records are released once no earlier one can still arrive. That also holds up to the
	 * newest record of the previous round, even if our clock disagrees with the kernel's.
	 */
	const int64_t safe =
		MAX(drained_at - (perf->read_all ? 0 : ORDER_SLACK), earlier_round - ORDER_SLACK);

	order_release(perf->order, perf->sampler.enabled ? safe : INT64_MAX, handle, perf, NULL);
	drain_note_queue(&perf->drain, perf->order);
	sampler_adjust_captures(&perf->sampler);
}

static void watch_execs(struct perf *perf)
{
	exec_watch_stop(perf->execs);
	perf->execs = exec_watch_start(&perf->sampler);
}

static void follow_cpus(struct perf *perf, struct collector *collector)
{
	struct error err;

	if (!sampler_cpus_changed(&perf->sampler))
		return;
	if (!drain_follow_cpus(&perf->drain, &err))
		collector_warn(collector, "a CPU that came online is not sampled: %s", err.message);
	watch_execs(perf);
	/*
	 * Whatever ran on a returning CPU before its events were reopened went unreported, like
	 * lost records.
	 */
	collector_handle(collector, &(struct record){ .type = RECORD_LOST });
}

static void harvest(struct source *source, struct collector *collector)
{
	struct perf *perf = (struct perf *)source;

	counter_check_book_losses(&perf->check, collector,
				  perf->read_all || perf->unsampled.ended.count);
	unsampled_book(&perf->unsampled, collector);
	sample_filter_check(perf->sampler.filter, collector);
	if (perf->sampler.enabled)
		follow_cpus(perf, collector);
	else
		exec_watch_stop(TAKE(perf->execs));
}

static void stop(struct source *source)
{
	struct perf *perf = (struct perf *)source;

	sampler_enable(&perf->sampler, false, NULL);
	counter_check_enable(&perf->check, false);
}

static bool start(struct source *source, struct collector *collector, struct error *err)
{
	struct perf *perf = (struct perf *)source;
	const struct live_options *options = perf->sampler.plan.options;

	if (sampler_cpus_changed(&perf->sampler) && !drain_follow_cpus(&perf->drain, err))
		return false;
	collector_keep_command_lines(collector, options->setup->command_lines, options->launched);
	collector_offer_captures(collector, sample_filter_captures(perf->sampler.filter));
	watch_execs(perf);
	if (!sampler_enable(&perf->sampler, true, err)) {
		stop(source);
		return false;
	}
	if (perf->sampler.refused)
		collector_warn(collector,
			       "some of the target's descendants run as another user and "
			       "are not sampled. Run this with sudo to include them");
	counter_check_enable(&perf->check, true);
	return true;
}

static void close_source(struct source *source)
{
	struct perf *perf = (struct perf *)source;

	exec_watch_stop(perf->execs);
	drain_free(&perf->drain);
	order_free(perf->order);
	TABLE_EACH(struct capture, capture, &perf->captures)
		buffer_free(&capture->bytes);
	table_free(&perf->captures);
	unsampled_free(&perf->unsampled);
	counter_check_free(&perf->check);
	sampler_close(&perf->sampler);
	free(perf);
}

static struct source *open_source(struct source_host *host, struct error *err)
{
	struct perf *perf = xcalloc(1, sizeof *perf);

	if (!sampler_open(&perf->sampler, host->options, err) ||
	    !drain_start(&perf->drain, &perf->sampler, host, err)) {
		close_source(&perf->source);
		return NULL;
	}
	host->read_interval = host->options->setup->wall && !host->options->wait_filter
				      ? WALL_CLOCK_READ_INTERVAL
				      : READ_INTERVAL;
	perf->captures = TABLE_OF(struct capture);
	perf->order = order_new(&perf->sampler.decoder);
	counter_check_init(&perf->check, &perf->sampler);
	unsampled_init(&perf->unsampled, &perf->check);
	return &perf->source;
}

const struct source_type perf_source = {
	.name = "perf",
	.open = open_source,
	.close = close_source,
	.start = start,
	.stop = stop,
	.read = read_records,
	.harvest = harvest,
};
