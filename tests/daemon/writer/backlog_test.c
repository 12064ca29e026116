/* What the collector does with samples while its session cannot be written. */
#include "tests/support/store_fixture.h"

#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include "daemon/collector/collector.h"

enum {
	CODE = 0x400000,
	SAMPLES_PER_SLICE = 100000,
	SLICES = 8,
	/* The first slice waits by itself, and the next six together outgrow the backlog. */
	DROPPED_SLICES = 6,
};

static void feed_slice(struct collector *collector, uint64_t number)
{
	for (uint64_t i = 0; i < SAMPLES_PER_SLICE; i++)
		collector_handle(
			collector,
			&(struct record){
				.type = RECORD_SAMPLE,
				.mode = RECORD_USER,
				.pid = 2,
				.tid = 2,
				.sample = { CODE + number * SAMPLES_PER_SLICE + i, 1000 } });
	collector_flush(collector, store.now, store.now + SECOND);
	store.now += SECOND;
}

static struct collector *open_collector(void)
{
	struct collector *collector =
		collector_open(&(struct collector_options){ .session = store.path,
							    .store = store.options,
							    .run = store.model.runs.items },
			       &err);
	struct record map = { .type = RECORD_MAP, .pid = 2, .tid = 2 };

	assert_succeeds(collector, err);
	map.map = (struct record_map){
		.start = CODE, .size = 1 << 20, .executable = true, .path = "/nonexistent/program"
	};
	collector_handle(collector, &map);
	return collector;
}

static void a_long_outage_turns_the_backlog_into_counted_losses(void **state)
{
	AUTO(tally_free) struct tally tally;
	struct collector *collector = open_collector();
	struct rlimit usual;
	uint64_t kept = 0, lost = 0;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, usual.rlim_max });
	for (uint64_t i = 0; i < SLICES; i++)
		feed_slice(collector, i);
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_succeeds(collector_close(collector, &err), err);
	read_all(store.path, &tally);
	TABLE_EACH(const struct tally_count, count, &tally.counts)
		kept += count->samples;
	TABLE_EACH(const struct tally_loss, loss, &tally.losses)
		lost += loss->lost;
	assert_int_equal(lost, DROPPED_SLICES * SAMPLES_PER_SLICE);
	assert_int_equal(kept + lost, SLICES * SAMPLES_PER_SLICE);
	const text_list *warnings = &tally.runs.items->warnings;

	assert_true(warnings->count > 0);
	assert_contains(warnings->items[warnings->count - 1], "counted as lost");
}

static pthread_mutex_t collector_lock = PTHREAD_MUTEX_INITIALIZER;

/* As the worker would, it needs the collector's lock. Only then does it let the database go. */
static void *free_the_database(void *database)
{
	pthread_mutex_lock(&collector_lock);
	sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
	pthread_mutex_unlock(&collector_lock);
	return NULL;
}

static void a_dump_that_waits_for_the_disk_leaves_the_worker_free(void **state)
{
	struct collector *collector = open_collector();
	sqlite3 *database;
	pthread_t worker;

	assert_int_equal(sqlite3_open(store.path, &database), SQLITE_OK);
	sqlite3_busy_timeout(database, 10000);
	assert_int_equal(sqlite3_exec(database, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
	pthread_mutex_lock(&collector_lock);
	assert_int_equal(pthread_create(&worker, NULL, free_the_database, database), 0);
	feed_slice(collector, 0);
	assert_succeeds(collector_sync(collector, &collector_lock, &err), err);
	assert_true(sqlite3_get_autocommit(database));
	pthread_mutex_unlock(&collector_lock);
	pthread_join(worker, NULL);
	sqlite3_close(database);
	assert_int_equal(ask("SELECT sum(samples) FROM image_samples"), SAMPLES_PER_SLICE);
	assert_succeeds(collector_close(collector, &err), err);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(a_long_outage_turns_the_backlog_into_counted_losses),
		STORE_TEST(a_dump_that_waits_for_the_disk_leaves_the_worker_free),
	};

	inspector_serve_if_asked(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
