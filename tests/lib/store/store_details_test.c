/* Threads, commands and times in sessions. */
#include "lib/store/limits.h"
#include "tests/support/store_fixture.h"

#define START (MIDNIGHT + 123456)

static struct tally_count_key key_of(struct tally *tally, uint32_t tid, uint32_t cpu,
				     uint64_t offset)
{
	const uint32_t image = tally_add_image(tally, IMAGE_FILE, "/bin/a", "");
	const struct tally_task task = { .executable = image,
					 .tgid = 7,
					 .tid = tid,
					 .cpu = cpu,
					 .thread = tid % 2 ? "odd" : "even",
					 .command = "a.sh",
					 .command_line = "a.sh \xff'" };

	return (struct tally_count_key){ .leaf = { offset, image, TALLY_NONE },
					 .task = tally_add_task(tally, task) };
}

static void begin(void)
{
	store.now = store.model.runs.items->started = START;
	open_writer();
}

static void append_second(struct tally *slice)
{
	slice->start = store.now;
	slice->end = store.now += SECOND;
	assert_succeeds(session_append(store.writer, slice, &err), err);
	tally_free(slice);
	tally_init(slice);
}

/* Threads 0 to `threads` - 1 each take a sample every millisecond, at one of `places` offsets. */
static void record(uint32_t seconds, uint32_t threads, uint32_t places, bool into_model)
{
	AUTO(tally_free) struct tally slice;

	tally_init(&slice);
	while (seconds--) {
		for (uint32_t i = 0; i < 1000 * threads; i++) {
			const int64_t time = store.now + i / threads * MILLISECOND;
			const uint64_t offset = below(&store.seed, places) * UINT64_C(7);

			tally_add_sample(&slice, key_of(&slice, i % threads, i / 700 % 4, offset),
					 1000, time + below(&store.seed, MILLISECOND));
			if (into_model)
				tally_add_sample(
					&store.model,
					key_of(&store.model, i % threads, i / 700 % 4, offset),
					1000, time);
		}
		append_second(&slice);
	}
}

/* Returns the samples that were read. */
static uint64_t query(struct session_query request, struct tally *tally)
{
	uint64_t samples = 0;

	tally_init(tally);
	request.parts |= READ_COUNTS;
	assert_succeeds(session_read((const char *const *)&store.path, 1, &request, tally, &err),
			err);
	TABLE_EACH(const struct tally_count, count, &tally->counts)
		samples += count->samples;
	return samples;
}

static struct session_time after(int64_t milliseconds)
{
	return (struct session_time){ TIME_FROM_START, milliseconds * MILLISECOND, 0 };
}

static void each_sample_comes_back_with_its_task_and_time(void **state)
{
	AUTO(tally_free) struct tally tally;

	begin();
	record(2, 3, 900, true);
	query((struct session_query){ .parts = READ_EVERYTHING }, &tally);
	assert_is_model(&tally);
	assert_true(tally.timed && tally.step == MILLISECOND);
	assert_null(run_missing_details(tally.runs.items));
	for (size_t i = 1; i < tally.moments.count; i++)
		assert_true(tally.moments.items[i - 1].time <= tally.moments.items[i].time);
	assert_int_equal(ask("SELECT samples FROM thread_samples WHERE tid = 1 AND thread = 'odd'"),
			 2000);
	assert_int_equal(ask("SELECT amount FROM command_samples WHERE command = 'a.sh'"), 6000000);
	assert_int_equal(ask("SELECT sum(samples) FROM time_samples GROUP BY started"), 3000);
}

static void a_reader_gets_only_the_details_that_it_asks_for(void **state)
{
	static const uint32_t cases[][2] = { { 0, 1 },
					     { READ_THREAD_NAMES, 2 },
					     { READ_TIDS, 5 },
					     { READ_CPUS, 4 },
					     { READ_COMMANDS | READ_FOLDED, 1 } };

	begin();
	record(1, 5, 1, false);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO(tally_free) struct tally tally;

		assert_int_equal(
			query((struct session_query){ .parts = cases[i][0] | READ_NO_PROCESSES },
			      &tally),
			5000);
		assert_int_equal(tally.counts.count, cases[i][1]);
	}
}

static void a_range_and_a_timeline_are_exact(void **state)
{
	struct session_timeline timeline = { .step = 10 * MILLISECOND };
	AUTO(tally_free) struct tally tally;

	begin();
	record(3, 2, 50, false);
	assert_int_equal(query((struct session_query){ .parts = READ_TIDS,
						       .since = after(950),
						       .until = after(1400),
						       .timeline = &timeline },
			       &tally),
			 900);
	assert_int_equal(tally.start, START + 950 * MILLISECOND);
	assert_int_equal(tally.end, START + 1400 * MILLISECOND);
	assert_int_equal(timeline.bins.count, 2 * 45);
	TABLE_EACH(const struct timeline_bin, bin, &timeline.bins)
		assert_int_equal(bin->samples, 10);
	table_free(&timeline.bins);
}

static void a_long_wait_is_spread_over_the_time_that_it_covers(void **state)
{
	AUTO(tally_free) struct tally slice;
	uint64_t period = 0;

	begin();
	tally_init(&slice);
	for (int second = 0; second < 4; second++) {
		slice.timed = true;
		if (second == 3)
			tally_add_wait(&slice, key_of(&slice, 1, 0, 0),
				       (struct tally_moment){ START, 3500 * MILLISECOND, 3500,
							      1000003, 0, false });
		append_second(&slice);
	}
	for (int64_t since = 0; since < 3500; since += 700) {
		AUTO(tally_free) struct tally tally;

		assert_int_equal(query((struct session_query){ .since = after(since),
							       .until = after(since + 700) },
				       &tally),
				 700);
		period += ((const struct tally_count *)tally.counts.entries)->period;
	}
	assert_int_equal(period, 1000003);
}

static void times_and_threads_take_few_bytes(void **state)
{
	begin();
	record(5, 4, 1000000, false);
	print_message("%" PRId64 " bytes for 20,000 samples\n",
		      ask("SELECT sum(length(data)) FROM slice_details"));
	assert_in_range(ask("SELECT sum(length(data)) FROM slice_details"), 1, 20000 * 5 / 2);
}

static void old_slices_keep_names_but_only_the_busiest_ids(void **state)
{
	AUTO(tally_free) struct tally slice;
	AUTO(tally_free) struct tally tally;

	begin();
	tally_init(&slice);
	for (uint32_t tid = 1; tid <= 20000; tid++) {
		tally_add_sample(&slice, key_of(&slice, tid, 1, 0), 1000, store.now);
		tally_add_sample(&slice, key_of(&slice, 0, 1, 0), 1000, store.now);
		if (tid % 5000 == 0)
			append_second(&slice);
	}
	store.now += 3600 * SECOND;
	append(14, 3600 * SECOND, 0);
	close_writer();
	assert_int_equal(
		query((struct session_query){ .parts = READ_WHOLE_TASKS, .until = after(1) },
		      &tally),
		40000);
	assert_true(!tally.timed && tally.step == 4 * SECOND);
	assert_int_equal(tally.counts.count, 256 + 2);
	assert_int_equal(ask("SELECT samples FROM thread_samples WHERE tid = 0"), 20000);
	assert_int_equal(ask("SELECT sum(samples) FROM thread_samples WHERE thread = 'odd'"),
			 10000);
	assert_int_equal(
		ask("SELECT count(*) FROM (SELECT DISTINCT tid, thread FROM thread_samples)"),
		256 + 2);
}

static void damaged_details_cost_no_samples(void **state)
{
	AUTO(tally_free) struct tally tally;

	begin();
	record(2, 1, 50, false);
	ask("UPDATE slice_details SET data = substr(data, 2) WHERE id = 1");
	assert_int_equal(query((struct session_query){ .parts = READ_TIMES }, &tally), 2000);
	assert_false(tally.timed);
	assert_contains(tally.runs.items->warnings.items[0], "times of 1000 samples");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(each_sample_comes_back_with_its_task_and_time),
		STORE_TEST(a_reader_gets_only_the_details_that_it_asks_for),
		STORE_TEST(a_range_and_a_timeline_are_exact),
		STORE_TEST(a_long_wait_is_spread_over_the_time_that_it_covers),
		STORE_TEST(times_and_threads_take_few_bytes),
		STORE_TEST(old_slices_keep_names_but_only_the_busiest_ids),
		STORE_TEST(damaged_details_cost_no_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
