/* Slices merging with age, and sessions at their size limit. */
#include "tests/unit/store_fixture.h"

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

static void only_dead_and_minor_processes_are_forgotten(void **state)
{
	AUTO(tally_free) struct tally slice;
	AUTO(tally_free) struct tally tally;
	uint64_t samples = 0, forgotten = 0;
	int kept = 0;

	tally_init(&slice);
	const uint32_t image = tally_add_image(&slice, IMAGE_FILE, "/bin/sh", "");

	for (uint32_t i = 0; i <= 1000; i++) {
		const struct tally_task task = { 0, image,
						 i ? DEAD_PROCESS + i : (uint32_t)getpid(),
						 TALLY_NONE, TALLY_NONE };

		tally_add_count(&slice,
				(struct tally_count_key){ .leaf = { 0, image, TALLY_NONE },
							  .task = tally_add_task(&slice, task) },
				i + 1, 0);
	}
	open_writer();
	for (int i = 0; i < 2; i++) {
		slice.start = store.now;
		slice.end = store.now += MINUTE;
		assert_succeeds(session_append(store.writer, &slice, &err), err);
	}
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

	key.task = tally_add_task(
		&slice, (struct tally_task){ 0, executable, number, TALLY_NONE, TALLY_NONE });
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
	slice.start = store.now;
	slice.end = store.now += HOUR;
	assert_succeeds(session_append(store.writer, &slice, &err), err);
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
		STORE_TEST(a_full_session_coarsens_before_it_drops),
		STORE_TEST(the_oldest_goes_last_with_all_that_only_it_used),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
