/* Threads and processes in made-up streams of records. */
#include "tests/support/store_fixture.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include "daemon/collector/collector.h"

enum {
	CODE = 0x400000,
	SERVER = 2,
	TIDS = 30000,
};

static struct collector *collector;

static void start_process(uint32_t pid, const char *name)
{
	AUTO_FREE char *path = xasprintf("/nonexistent/%s", name);
	struct record record = { .type = RECORD_FORK, .pid = pid, .tid = pid };

	record.fork.parent_pid = record.fork.parent_tid = 1;
	collector_handle(collector, &record);
	collector_handle(collector, &(struct record){ .type = RECORD_COMM,
						      .pid = pid,
						      .tid = pid,
						      .comm = { .name = name, .exec = true } });
	record.type = RECORD_MAP;
	record.map = (struct record_map){
		.start = CODE, .size = 4096, .executable = true, .path = path
	};
	collector_handle(collector, &record);
}

static void start_thread(uint32_t tid, const char *name)
{
	struct record record = { .type = RECORD_FORK, .pid = SERVER, .tid = tid };

	record.fork.parent_pid = record.fork.parent_tid = SERVER;
	collector_handle(collector, &record);
	collector_handle(collector, &(struct record){ .type = RECORD_COMM,
						      .pid = SERVER,
						      .tid = tid,
						      .comm.name = name });
}

static void tell(enum record_type type, uint32_t pid, uint32_t tid, int64_t after)
{
	collector_handle(collector, &(struct record){ .type = type,
						      .pid = pid,
						      .tid = tid,
						      .time = store.now + after,
						      .sample = { CODE, 1000 } });
}

static void end_slice(int64_t length)
{
	collector_flush(collector, store.now, store.now + length);
	store.now += length;
}

static void begin(void)
{
	collector = collector_open(&(struct collector_options){ .session = store.path,
								.store = store.options,
								.run = store.model.runs.items },
				   &err);
	assert_succeeds(collector, err);
	collector_set_clock(collector, 0);
	start_process(SERVER, "server");
}

static void finish(struct tally *tally, uint32_t parts)
{
	assert_succeeds(collector_close(collector, &err), err);
	tally_init(tally);
	assert_succeeds(session_read(&(const char *){ store.path }, 1,
				     &(struct session_query){ .parts = READ_COUNTS | parts }, tally,
				     &err),
			err);
}

static uint64_t samples_of(const struct tally *tally, const char *thread, uint32_t *tasks)
{
	uint64_t samples = 0;

	*tasks = 0;
	TABLE_EACH(const struct tally_count, count, &tally->counts) {
		const bool named =
			!strcmp(tally_task(tally, count->key.task)->thread ?: "", thread);

		samples += named ? count->samples : 0;
		*tasks += named;
	}
	return samples;
}

static void a_reused_id_is_another_thread_or_process(void **state)
{
	AUTO(tally_free) struct tally tally;
	uint32_t tasks;

	begin();
	for (uint32_t round = 0; round < 4; round++) {
		start_thread(7, "worker");
		start_process(9, "child");
		for (uint32_t sample = 0; sample < 2; sample++) {
			tell(RECORD_SAMPLE, SERVER, 7, 0);
			tell(RECORD_SAMPLE, 9, 9, 0);
			/* The second sample is of the work that follows an exit's record. */
			tell(RECORD_EXIT, SERVER, 7, 0);
			tell(RECORD_EXIT, 9, 9, 0);
		}
		/* The next holder comes at once, or after this one has been forgotten. */
		for (uint32_t slice = 0; slice < round * 2; slice++)
			end_slice(SECOND);
	}
	finish(&tally, READ_WHOLE_TASKS);
	assert_int_equal(samples_of(&tally, "worker", &tasks), 8);
	assert_int_equal(tasks, 4);
	assert_int_equal(samples_of(&tally, "child", &tasks), 8);
	assert_int_equal(tasks, 4);
}

static size_t heap_in_use(void)
{
	pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&held);
	assert_succeeds(collector_sync(collector, &held, &err), err);
	const struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

static void a_million_short_threads_leave_memory_and_session_bounded(void **state)
{
	enum {
		SLICES = 200,
		EACH = 5000,
		SAMPLED = 1000, /* of those; the others end within one period */
		LIMIT = 8 << 20,
	};
	AUTO(tally_free) struct tally tally;
	size_t early_heap = 0;
	struct stat file;
	uint32_t tasks;

	store.options.max_size = LIMIT;
	begin();
	for (uint32_t slice = 0, started = 0; slice < SLICES; slice++) {
		for (uint32_t i = 0; i < EACH; i++) {
			const uint32_t tid = 10 + started++ % TIDS;

			start_thread(tid, i % 4 ? "request" : "upload");
			if (i < SAMPLED)
				tell(RECORD_SAMPLE, SERVER, tid, i * MILLISECOND);
			tell(RECORD_EXIT, SERVER, tid, 0);
		}
		end_slice(SECOND);
		if (slice == SLICES / 4)
			early_heap = heap_in_use();
	}
	assert_in_range(heap_in_use(), 0, early_heap + (4 << 20));
	finish(&tally, READ_THREAD_NAMES | READ_NO_PROCESSES);
	assert_int_equal(samples_of(&tally, "upload", &tasks), SLICES * SAMPLED / 4);
	assert_int_equal(samples_of(&tally, "request", &tasks), SLICES * SAMPLED / 4 * 3);
	assert_int_equal(stat(store.path, &file), 0);
	assert_in_range(file.st_size, 0, LIMIT);
}

static void an_outage_costs_times_before_it_costs_samples(void **state)
{
	enum {
		SLICES = 4,
		EACH = 300000
	};
	AUTO(tally_free) struct tally tally;
	struct rlimit usual;
	uint32_t tasks;

	begin();
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, usual.rlim_max });
	for (uint32_t slice = 0; slice < SLICES; slice++) {
		for (uint32_t i = 0; i < EACH; i++)
			tell(RECORD_SAMPLE, SERVER, SERVER, i);
		end_slice(SECOND);
	}
	setrlimit(RLIMIT_FSIZE, &usual);
	finish(&tally, READ_THREAD_NAMES);
	assert_int_equal(samples_of(&tally, "server", &tasks), SLICES * EACH);
	assert_false(tally.timed);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(a_reused_id_is_another_thread_or_process),
		STORE_TEST(a_million_short_threads_leave_memory_and_session_bounded),
		STORE_TEST(an_outage_costs_times_before_it_costs_samples),
	};

	inspector_serve_if_asked(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
