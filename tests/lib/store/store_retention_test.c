/* Slices merging with age, and sessions at their size limit. */
#include "lib/store/file/session_file.h"
#include "lib/store/retention/sweep.h"
#include "tests/support/store_fixture.h"

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

enum {
	LIMIT = 512 << 10,
	/* Above any pid that a kernel hands out. */
	DEAD_PROCESS = 1 << 23,
};

static int64_t slices_since(int64_t time)
{
	AUTO_FREE char *sql =
		xasprintf("SELECT count(*) FROM slice WHERE started >= %" PRId64, time);

	return ask(sql);
}

static void assert_sequence_is_whole(void)
{
	assert_int_equal(
		ask("SELECT count(*) FROM slice a WHERE last < (SELECT sequence FROM run) AND"
		    " last + 1 NOT IN (SELECT first FROM slice)"),
		0);
}

static void merging_never_changes_a_total(void **state)
{
	static const int64_t lengths[] = {
		0, SECOND, SECOND, 7 * SECOND, MINUTE, 9 * MINUTE, HOUR
	};

	open_writer();
	for (int i = 1; i <= 600; i++) {
		append(1, lengths[below(&store.seed, COUNT_OF(lengths))], below(&store.seed, 6));
		if (!below(&store.seed, 50))
			store.now += ((int64_t)below(&store.seed, 200) - 100) * HOUR;
		if (!below(&store.seed, 50))
			add_random_symbol();
		if (i % 200)
			continue;
		close_writer();
		assert_holds_model(store.path);
		open_writer();
	}
	assert_true(slices_since(0) < 450);
	assert_sequence_is_whole();
	assert_views_agree();
}

/* Older slices are appended already coarse, as a month of seconds would take minutes. */
static void a_month_ends_up_in_bounded_steps(void **state)
{
	open_writer();
	append(33 * 24 * 2, 30 * MINUTE, 2);
	append(2 * 60 * 12, 5 * SECOND, 1);
	append(15 * 60, SECOND, 1);
	close_writer();
	assert_holds_model(store.path);
	assert_sequence_is_whole();
	assert_int_equal(slices_since(store.now - 10 * MINUTE), 600);
	assert_in_range(slices_since(store.now - HOUR) - 600, 300, 330);
	assert_in_range(slices_since(store.now - 2 * HOUR) - slices_since(store.now - HOUR), 60,
			70);
	assert_int_equal(slices_since(MIDNIGHT + 10 * DAY) - slices_since(MIDNIGHT + 20 * DAY),
			 240);
	assert_int_equal(slices_since(0) - slices_since(MIDNIGHT + 3 * DAY), 3);
}

static void a_clock_step_costs_no_detail(void **state)
{
	open_writer();
	append(40, SECOND, 2);
	store.now += 365 * DAY;
	append(40, SECOND, 2);
	append(1, -400 * DAY, 2);
	append(40, SECOND, 2);
	assert_int_equal(slices_since(0), 121);
	assert_holds_model(store.path);
}

static void append_tally(struct tally *slice, int64_t length)
{
	slice->start = store.now;
	slice->end = store.now += length;
	assert_succeeds(session_append(store.writer, slice, &err), err);
}

static void only_dead_and_minor_processes_are_forgotten(void **state)
{
	AUTO(tally_free) struct tally slice;
	AUTO(tally_free) struct tally tally;
	uint64_t samples = 0, forgotten = 0;
	int kept = 0;

	tally_init(&slice);
	const uint32_t image = tally_add_image(&slice, IMAGE_FILE, "/bin/sh", "");

	for (uint32_t i = 0; i <= 1000; i++) {
		const struct tally_task task = { .executable = image,
						 .tgid = i ? DEAD_PROCESS + i : (uint32_t)getpid(),
						 .tid = TALLY_NONE,
						 .cpu = TALLY_NONE };

		tally_add_count(&slice,
				(struct tally_count_key){ .leaf = { 0, image, TALLY_NONE },
							  .task = tally_add_task(&slice, task) },
				i + 1, 0);
	}
	open_writer();
	for (int i = 0; i < 2; i++)
		append_tally(&slice, MINUTE);
	store.now += HOUR;
	append(48, HOUR, 0);
	read_all(store.path, &tally);
	TABLE_EACH(const struct tally_count, count, &tally.counts) {
		const uint32_t process = tally_task(&tally, count->key.task)->tgid;

		samples += count->samples;
		forgotten += process == TALLY_NONE ? count->samples : 0;
		kept += process == (uint32_t)getpid() || process == DEAD_PROCESS + 1000;
	}
	assert_int_equal(samples, 1001 * 1002);
	assert_true(forgotten > samples / 2);
	assert_int_equal(kept, 2);
	assert_true(tally.tasks.count < 300);
}

/* Each count is distinct: 100 processes hit the offsets from `first` on, once each. */
static void add_spread(struct tally *tally, uint32_t first, uint32_t counts)
{
	const uint32_t image = tally_add_image(tally, IMAGE_FILE, "/bin/wide", "");
	uint64_t seed = first + 1;

	for (uint32_t i = first; i < first + counts; i++) {
		const struct tally_task task = {
			.executable = image, .tgid = i % 100, .tid = TALLY_NONE, .cpu = TALLY_NONE
		};
		const struct tally_count_key key = { .leaf = { i, image, TALLY_NONE },
						     .task = tally_add_task(tally, task) };

		tally_add_count(tally, key, below(&seed, 1 << 20) + 1, next_random(&seed) >> 24);
	}
}

static void append_spread(uint32_t first, uint32_t counts, int64_t length)
{
	AUTO(tally_free) struct tally slice;

	tally_init(&slice);
	add_spread(&slice, first, counts);
	append_tally(&slice, length);
}

static void slices_too_large_to_hold_at_once_merge_exactly(void **state)
{
	open_writer();
	for (uint32_t first = 0; first <= 10000; first += 10000) {
		append_spread(first, 30000, SECOND);
		add_spread(&store.model, first, 30000);
		append(3, SECOND, 50);
	}
	store.now += HOUR;
	append(9, HOUR, 0);
	assert_int_equal(ask("SELECT last FROM slice WHERE first = 1"), 8);
	assert_in_range(ask("SELECT entries FROM slice WHERE first = 1"), 40000, 41000);
	assert_holds_model(store.path);
}

static void a_lowered_limit_is_reached_in_steps(void **state)
{
	AUTO(tally_free) struct tally tally;
	uint64_t samples = 0;
	int appends = 0;

	open_writer();
	for (int i = 0; i < 6; i++)
		append_spread(0, 50000, DAY);
	close_writer();
	store.options.max_size = LIMIT / 2;
	open_writer();
	for (; ask("SELECT count(*) FROM slice WHERE entries > 1000") && appends < 10; appends++)
		append(1, SECOND, 5);
	assert_in_range(appends, 2, 6);
	close_writer();
	assert_in_range(size_of(store.path, ""), 1, LIMIT / 2);
	read_all(store.path, &tally);
	TABLE_EACH(const struct tally_count, count, &tally.counts)
		samples += count->samples;
	assert_int_equal(ask("SELECT sum(samples) FROM symbol_samples"), samples);
}

/* One sample at offset 0, called from each of the offsets. */
static void append_callers(uint64_t first, uint32_t count)
{
	AUTO(tally_free) struct tally slice;

	tally_init(&slice);
	const uint32_t image = tally_add_image(&slice, IMAGE_FILE, "/bin/deep", "");
	struct tally_count_key key = { .leaf.image = image };

	key.task = tally_add_task(&slice, (struct tally_task){ .executable = image,
							       .tgid = 1,
							       .tid = TALLY_NONE,
							       .cpu = TALLY_NONE });
	for (uint32_t i = 0; i < count; i++) {
		key.leaf.caller = tally_add_frame(
			&slice, (struct tally_frame){ first + i, image, TALLY_NONE });
		tally_add_count(&slice, key, 1, 1000);
	}
	append_tally(&slice, SECOND);
}

static void a_sweep_keeps_symbols_that_come_into_use_while_it_runs(void **state)
{
	static const char *const names[] = { "leaf", "early", "unread", "late", "unused" };
	const uint32_t image = tally_add_image(&store.model, IMAGE_FILE, "/bin/deep", "");
	AUTO(symbol_sweep_free) struct symbol_sweep sweep = { 0 };
	AUTO(codec_free) struct codec codec = { 0 };

	open_writer();
	for (uint64_t i = 0; i < COUNT_OF(names); i++)
		tally_add_symbol(&store.model, image,
				 (struct image_symbol){ i << 20, 1 << 20, names[i] });
	assert_succeeds(session_add_names(store.writer, &store.model, &err), err);
	append_callers(1 << 20, 70000);
	append_callers(2 << 20, 1);
	AUTO_PTR(database) struct database *db = session_file_connect(store.path, -1);

	symbol_sweep_begin(&sweep, db);
	assert_false(symbol_sweep_step(&sweep, db, &codec));
	assert_non_null(sweep.used);
	append_callers(3 << 20, 1);
	store.now += HOUR;
	append(14, HOUR, 0);
	assert_int_equal(ask("SELECT last FROM slice WHERE first = 1"), 3);
	for (int step = 0; step < 3 && sweep.used; step++)
		symbol_sweep_step(&sweep, db, &codec);
	assert_succeeds(database_end(db, &err), err);
	assert_int_equal(ask("SELECT count(*) FROM symbol WHERE name <> 'unused'"), 4);
	assert_int_equal(ask("SELECT count(*) FROM symbol"), 4);
}

static void names_that_arrive_before_their_slice_outlast_a_full_session(void **state)
{
	const uint32_t image = tally_add_image(&store.model, IMAGE_FILE, "/bin/deep", "");

	store.options.max_size = LIMIT;
	open_writer();
	for (int i = 0; i < 8; i++)
		append_spread(0, 4000, DAY);
	for (uint64_t i = 0; i < 500; i++) {
		AUTO_FREE char *name = xasprintf("%0200" PRIu64, i);

		tally_add_symbol(&store.model, image, (struct image_symbol){ i, 1, name });
	}
	assert_succeeds(session_add_names(store.writer, &store.model, &err), err);
	append_callers(0, 500);
	assert_true(ask("SELECT min(first) FROM slice") > 1);
	assert_int_equal(ask("SELECT count(*) FROM symbol"), 500);
}

static void run_sums_follow_the_slices_that_are_left(void **state)
{
	struct run *run = store.model.runs.items;
	AUTO(tally_free) struct tally tally;
	uint64_t samples = 0;

	store.options.max_size = LIMIT;
	open_writer();
	/* Locks are watched for half of each hour, and one wait is lost in each. */
	for (int64_t hour = 1; hour <= 12; hour++) {
		run_set_sum(run, RUN_SUM_LOCK_NS, hour * HOUR / 2);
		run_set_sum(run, RUN_SUM_LOCKS_LOST, hour);
		assert_succeeds(session_put_run(store.writer, run, &err), err);
		append_spread(0, 5000, HOUR);
		add_spread(&store.model, 0, 5000);
		store.now += DAY;
	}
	close_writer();
	const int64_t left = slices_since(0);

	assert_in_range(left, 2, 10);
	read_all(store.path, &tally);
	assert_int_equal(tally.runs.items->covered_ns, left * HOUR);
	assert_int_equal(run_get_sum(tally.runs.items, RUN_SUM_LOCK_NS), left * HOUR / 2);
	assert_int_equal(run_get_sum(tally.runs.items, RUN_SUM_LOCKS_LOST), left);
	TABLE_EACH(const struct tally_count, count, &store.model.counts)
		samples += count->samples;
	const uint64_t dropped = samples / 12 * (uint64_t)(12 - left), taken[] = { 77, samples };

	assert_int_equal(session_dropped_samples(store.path, &samples, 1), dropped);
	assert_int_equal(session_dropped_samples(store.path, taken, 2), dropped + 77);
}

static void assert_within_limit(void)
{
	assert_in_range(size_of(store.path, "") + size_of(store.path, "-wal") +
				size_of(store.path, "-shm"),
			1, LIMIT);
}

static void assert_warns(const char *text)
{
	AUTO(tally_free) struct tally tally;

	read_all(store.path, &tally);
	assert_int_equal(tally.runs.items->warnings.count, 1);
	assert_contains(tally.runs.items->warnings.items[0], text);
}

static void a_full_session_coarsens_before_it_drops(void **state)
{
	store.options.max_size = LIMIT;
	open_writer();
	for (int i = 0; i < 300; i++) {
		/* The same work over and over, which merges well. */
		store.seed = 1;
		append(1, SECOND, 200);
		assert_within_limit();
	}
	close_writer();
	assert_holds_model(store.path);
	assert_int_equal(slices_since(store.now - 8 * SECOND), 8);
	assert_warns("no samples lost");
}

/* Code that never runs again: a new program, and new functions in an image that stays in use. */
static void append_novelties(uint32_t number)
{
	AUTO(tally_free) struct tally slice;
	AUTO_FREE char *program = xasprintf("/tmp/program-%u", number);
	struct tally_count_key key = { .leaf.caller = TALLY_NONE };

	tally_init(&slice);
	const uint32_t executable = tally_add_image(&slice, IMAGE_FILE, program, "");

	key.task = tally_add_task(&slice, (struct tally_task){ .executable = executable,
							       .tgid = number,
							       .tid = TALLY_NONE,
							       .cpu = TALLY_NONE });
	key.leaf.image = tally_add_image(&slice, IMAGE_JIT, "jit", "");
	for (uint32_t i = 0; i < 20; i++) {
		AUTO_FREE char *name = xasprintf("%0100u", number * 20 + i);

		key.leaf.offset = number * UINT64_C(20) + i;
		tally_add_symbol(&slice, key.leaf.image,
				 (struct image_symbol){ key.leaf.offset, 1, name });
		if (i)
			tally_add_count(&slice, key, 1, 1000);
		else
			key.leaf.caller = tally_add_frame(&slice, key.leaf);
	}
	append_tally(&slice, HOUR);
}

static void the_oldest_goes_last_with_all_that_only_it_used(void **state)
{
	AUTO(tally_free) struct tally tally;

	store.options.max_size = LIMIT;
	open_writer();
	append(1, SECOND, 50);
	run_renew_uuid(store.model.runs.items);
	assert_succeeds(session_put_run(store.writer, store.model.runs.items, &err), err);
	for (uint32_t hour = 0; hour < 31 * 24; hour++) {
		append_novelties(hour);
		assert_within_limit();
	}
	assert_true(session_names_generation(store.writer) > 0);
	close_writer();
	assert_views_agree();
	assert_sequence_is_whole();
	assert_warns("was dropped");
	assert_int_equal(ask("SELECT count(*) FROM run"), 1);
	assert_int_equal(ask("SELECT count(*) FROM event"), 2);
	read_all(store.path, &tally);
	assert_int_equal(tally.end, store.now);
	assert_true(tally.end - tally.start > 2 * DAY);
	assert_int_equal(ask("SELECT count(*) FROM image"), tally.images.count);
	AUTO_FREE char *entries = describe_entries(&tally);

	assert_null(strstr(entries, "!?"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(merging_never_changes_a_total),
		STORE_TEST(a_month_ends_up_in_bounded_steps),
		STORE_TEST(a_clock_step_costs_no_detail),
		STORE_TEST(only_dead_and_minor_processes_are_forgotten),
		STORE_TEST(slices_too_large_to_hold_at_once_merge_exactly),
		STORE_TEST(a_lowered_limit_is_reached_in_steps),
		STORE_TEST(a_sweep_keeps_symbols_that_come_into_use_while_it_runs),
		STORE_TEST(names_that_arrive_before_their_slice_outlast_a_full_session),
		STORE_TEST(run_sums_follow_the_slices_that_are_left),
		STORE_TEST(a_full_session_coarsens_before_it_drops),
		STORE_TEST(the_oldest_goes_last_with_all_that_only_it_used),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
