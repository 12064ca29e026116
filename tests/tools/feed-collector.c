/*
 * Feeds the collector a made-up stream through the decoder and the ordering queue:
 *
 *   feed-collector SESSION SECONDS CPUS SAMPLES PROCESSES BINARIES STEP
 *
 * Every STEP seconds of the stream, each CPU delivers SAMPLES samples, shared among PROCESSES new
 * processes that each run one of BINARIES programs and exit. It prints the samples fed, the
 * resident kilobytes and the open descriptors after each quarter, and the samples handled a second.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/collector/collector.h"
#include "daemon/records/order.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/store/directory.h"
#include "tests/support/random.h"

enum {
	CODE = 0x400000,
	CODE_SIZE = 1 << 20,
	HOT_ADDRESSES = 20000,
	PIDS = 30000
};

struct stream {
	uint64_t seconds, cpus, samples, processes, binaries, step;
	uint64_t started, fed, random;
	struct record_decoder decoder;
	struct order *order;
	struct collector *collector;
	int64_t busy;
};

static bool handle(void *context, struct cursor bytes, struct error *error)
{
	struct stream *stream = context;
	struct record record;

	if (!record_decode(&stream->decoder, bytes, &record, error))
		return false;
	collector_handle(stream->collector, &record);
	return true;
}

static uint32_t pid_of(uint64_t process)
{
	return (uint32_t)(2 + process % PIDS);
}

static void start_process(struct stream *stream, uint64_t process)
{
	AUTO_FREE char *path =
		xasprintf("/nonexistent/program-%" PRIu64, process % stream->binaries);
	struct record record = { .type = RECORD_FORK,
				 .pid = pid_of(process),
				 .tid = pid_of(process) };

	record.fork.parent_pid = 1;
	collector_handle(stream->collector, &record);
	record.type = RECORD_MAP;
	record.map = (struct record_map){
		.start = CODE, .size = CODE_SIZE, .executable = true, .path = path
	};
	collector_handle(stream->collector, &record);
}

/* As in real programs, a few addresses take most of the samples. */
static void add_samples(struct stream *stream, int64_t start)
{
	struct buffer block = { 0 };

	for (uint64_t i = 0; i < stream->samples; i++) {
		const uint64_t dice = next_random(&stream->random);
		const uint64_t pid = pid_of(stream->started + (dice >> 40) % stream->processes);
		const uint64_t words[] = {
			PERF_RECORD_SAMPLE | (uint64_t)PERF_RECORD_MISC_USER << 32 | 32ULL << 48,
			CODE + 16 * ((dice & 0xfffff) % HOT_ADDRESSES >> (dice >> 20) % 12),
			pid << 32 | pid,
			(uint64_t)start + i * (SECOND / stream->samples) + dice % 1000
		};

		buffer_add(&block, words, sizeof words);
	}
	stream->fed += stream->samples;
	stream->busy -= clock_monotonic();
	order_add(stream->order, cursor_over(block.bytes, block.size), block.bytes);
	stream->busy += clock_monotonic();
}

static void feed_step(struct stream *stream, int64_t start)
{
	struct error error;

	for (uint64_t cpu = 0; cpu < stream->cpus; cpu++)
		add_samples(stream, start);
	stream->busy -= clock_monotonic();
	for (uint64_t i = 0; i < stream->processes; i++)
		start_process(stream, stream->started + i);
	if (!order_release(stream->order, INT64_MAX, handle, stream, &error))
		errx(1, "%s", error.message);
	for (uint64_t i = 0; i < stream->processes; i++, stream->started++)
		collector_handle(stream->collector,
				 &(struct record){ .type = RECORD_EXIT,
						   .pid = pid_of(stream->started),
						   .tid = pid_of(stream->started) });
	collector_flush(stream->collector, start, start + (int64_t)stream->step * SECOND);
	stream->busy += clock_monotonic();
}

static void print_use(const struct stream *stream)
{
	AUTO_FREE char *pages = file_read_line("/proc/self/statm");
	int descriptors = 0;

	for (int fd = 0; fd < 4096; fd++)
		descriptors += fcntl(fd, F_GETFD) >= 0;
	printf("%" PRIu64 " %ld %d\n", stream->fed,
	       strtol(strchr(pages, ' '), NULL, 10) * getpagesize() / 1024, descriptors);
}

int main(int argc, char **argv)
{
	struct stream stream = { .random = 1 };
	uint64_t *const numbers[] = { &stream.seconds,   &stream.cpus,     &stream.samples,
				      &stream.processes, &stream.binaries, &stream.step };
	const struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
							     PERF_SAMPLE_TIME,
					      .sample_period = 1000003 };
	AUTO(run_free) struct run run;
	struct error error;

	inspector_serve_if_asked(argc, argv);
	if (argc != 2 + COUNT_OF(numbers))
		errx(2,
		     "usage: feed-collector SESSION SECONDS CPUS SAMPLES PROCESSES BINARIES STEP");
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (!parse_number(argv[2 + i], 1, UINT32_MAX, numbers[i], &error))
			errx(2, "%s", error.message);
	run_init(&run);
	run.started = run.ended -= (int64_t)stream.seconds * SECOND + run.ended % SECOND;
	run.separate = SEPARATE_LIBRARY;
	run_add_event(&run,
		      &(struct run_event){ .name = "CPU_CLOCK", .count = 1000003, .user = true });
	record_decoder_init(&stream.decoder);
	record_decoder_add_layout(&stream.decoder, &attr, 0);
	stream.order = order_new(&stream.decoder);
	stream.collector = collector_open(
		&(struct collector_options){
			.session = argv[1], .store = session_default_options(), .run = &run },
		&error);
	if (!stream.collector)
		errx(1, "%s", error.message);
	collector_set_clock(stream.collector, 0);
	for (uint64_t second = 0, quarter = 1; second < stream.seconds; second += stream.step) {
		feed_step(&stream, run.started + (int64_t)second * SECOND);
		for (; quarter <= 4 && second + stream.step >= stream.seconds * quarter / 4;
		     quarter++)
			print_use(&stream);
	}
	printf("%.0f\n", (double)stream.fed * 1e9 / (double)stream.busy);
	if (!collector_close(stream.collector, &error))
		errx(1, "%s", error.message);
	order_free(stream.order);
	record_decoder_free(&stream.decoder);
	return 0;
}
