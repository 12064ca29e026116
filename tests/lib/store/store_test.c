/* Writing sessions and reading them back. */
#include "lib/store/limits.h"
#include "tests/support/store_fixture.h"

static void what_is_written_is_read(void **state)
{
	open_writer();
	append(1, SECOND, 0);
	append(5, SECOND, 2000);
	add_random_symbol();
	assert_holds_model(store.path);
	close_writer();
	assert_holds_model(store.path);
	assert_int_equal(size_of(store.path, "-wal"), -1);
	assert_int_equal(size_of(store.path, "-shm"), -1);
	open_writer();
	append(2, SECOND, 10);
	assert_holds_model(store.path);
}

static void views_follow_names_that_come_late(void **state)
{
	open_writer();
	for (int i = 0; i < 60; i++) {
		if (below(&store.seed, 3))
			append(1, SECOND, 20);
		else
			add_random_symbol();
		if (below(&store.seed, 4))
			continue;
		assert_succeeds(session_update_views(store.writer, &err), err);
		assert_views_agree();
	}
	close_writer();
	assert_views_agree();
	assert_true(ask("SELECT count(DISTINCT symbol) FROM symbol_samples") > 3);
}

static void views_use_each_runs_own_separation(void **state)
{
	open_writer();
	for (uint32_t separate = 0; separate < 4; separate++) {
		run_renew_uuid(store.model.runs.items);
		store.model.runs.items->separate = separate;
		assert_succeeds(session_put_run(store.writer, store.model.runs.items, &err), err);
		append(2, SECOND, 100);
	}
	close_writer();
	assert_views_agree();
}

static void a_frame_tree_numbers_frames_as_a_plain_table_does(void **state)
{
	AUTO(frame_tree_free) struct frame_tree tree = frame_tree_empty();
	AUTO(table_free) struct table model = TABLE_SET_OF(struct tally_frame);
	uint64_t seed = 1;

	for (int stack = 0; stack < 5000; stack++) {
		uint32_t caller = below(&seed, 4) ? TALLY_NONE : TALLY_TRUNCATED;

		for (uint64_t depth = below(&seed, 12); depth; depth--) {
			const struct tally_frame frame = { below(&seed, 3),
							   (uint32_t)below(&seed, 2), caller };

			caller = frame_tree_add(&tree, frame);
			assert_int_equal(caller, table_intern(&model, &frame, NULL));
			assert_memory_equal(&tree.items[caller].frame, &frame, sizeof frame);
		}
	}
	assert_int_equal(tree.count, model.count);
}

static void overlapping_symbols_are_skipped(void **state)
{
	static const struct image_symbol symbols[] = {
		{ 100, 50, "first" },
		{ 149, 5, "no" },
		{ 90, 11, "no" },
		{ 0, 1000, "no" },
		{ 110, 1, "no" },
		{ 150, 1, "after" },
		{ UINT64_MAX - 9, 10, "top" },
		{ 99, 1, "before" },
		{ UINT64_MAX, 1, "no" },
	};

	open_writer();
	for (size_t i = 0; i < COUNT_OF(symbols); i++) {
		AUTO(tally_free) struct tally names;

		tally_init(&names);
		tally_add_symbol(&names, tally_add_image(&names, IMAGE_FILE, "/bin/a", ""),
				 symbols[i]);
		assert_succeeds(session_add_names(store.writer, &names, &err), err);
	}
	close_writer();
	assert_int_equal(ask("SELECT count(*) FROM symbol"), 4);
	assert_int_equal(ask("SELECT count(*) FROM symbol WHERE name = 'no'"), 0);
}

static void assert_covers(struct session_time since, struct session_time until, int64_t start,
			  int64_t end)
{
	AUTO(tally_free) struct tally tally;

	tally_init(&tally);
	assert_succeeds(session_read((const char *const *)&store.path, 1,
				     &(struct session_query){ .since = since, .until = until },
				     &tally, &err),
			err);
	assert_int_equal(tally.start, start);
	assert_int_equal(tally.end, end);
	assert_int_equal(tally.counts.count, 0);
}

static void a_range_takes_the_slices_that_reach_into_it(void **state)
{
	const struct session_time unset = { 0 }, two = { TIME_FROM_START, 2 * SECOND, 0 };
	const struct session_time later = { TIME_ABSOLUTE, MIDNIGHT + 5 * SECOND + 1, 0 };

	open_writer();
	append(10, SECOND, 3);
	assert_covers(unset, unset, MIDNIGHT, MIDNIGHT + 10 * SECOND);
	assert_covers(two, later, MIDNIGHT + 2 * SECOND, MIDNIGHT + 6 * SECOND);
	assert_covers(unset, two, MIDNIGHT, MIDNIGHT + 2 * SECOND);
	assert_covers((struct session_time){ TIME_FROM_START, INT64_MAX, 0 }, unset, 0, 0);
}

static void copies_of_a_run_count_once_even_after_merging(void **state)
{
	AUTO_FREE char *copy = session_path(store.directory, "copy");

	open_writer();
	append(95, SECOND, 2);
	assert_succeeds(session_copy(store.path, copy, &store.options, &err), err);
	append(700, SECOND, 1);
	close_writer();
	assert_int_equal(ask("SELECT count(*) FROM slice WHERE first <= 95 AND last > 95"), 1);
	for (int order = 0; order < 2; order++) {
		const char *const paths[] = { copy, store.path, copy };
		AUTO(tally_free) struct tally tally;

		tally_init(&tally);
		assert_succeeds(session_read(paths + order, 2,
					     &(struct session_query){ .parts = EVERYTHING }, &tally,
					     &err),
				err);
		assert_int_equal(tally.runs.count, 1);
		assert_int_equal(tally.runs.items->ended, store.now);
		assert_is_model(&tally);
	}
}

static void only_the_run_being_written_is_live(void **state)
{
	struct tally tally;

	open_writer();
	close_writer();
	run_renew_uuid(store.model.runs.items);
	open_writer();
	read_all(store.path, &tally);
	assert_false(tally.runs.items[0].live || tally.runs.items[0].clean);
	assert_true(tally.runs.items[1].live);
	tally_free(&tally);
	store.model.runs.items->clean = true;
	assert_succeeds(session_put_run(store.writer, store.model.runs.items, &err), err);
	read_all(store.path, &tally);
	assert_true(tally.runs.items[1].clean && !tally.runs.items[1].live);
	tally_free(&tally);
}

static void a_stack_past_the_limit_is_cut(void **state)
{
	AUTO(tally_free) struct tally slice;
	AUTO(tally_free) struct tally tally;
	struct tally_count_key key = { .leaf.caller = TALLY_NONE };

	tally_init(&slice);
	key.task = random_task(&slice, &store.seed);
	key.leaf.image = random_image(&slice, &store.seed);
	for (int depth = 0; depth <= SESSION_MOST_DEPTH; depth++) {
		key.leaf.caller = tally_add_frame(&slice, key.leaf);
		tally_add_count(&slice, key, 1, 1);
	}
	open_writer();
	assert_succeeds(session_append(store.writer, &slice, &err), err);
	read_all(store.path, &tally);
	assert_int_equal(tally.counts.count, SESSION_MOST_DEPTH + 1);
	assert_int_equal(tally_frame(&tally, SESSION_MOST_DEPTH - 1)->caller,
			 SESSION_MOST_DEPTH - 2);
	assert_int_equal(tally_frame(&tally, SESSION_MOST_DEPTH)->caller, TALLY_TRUNCATED);
}

static void a_slice_that_no_reader_would_take_is_refused(void **state)
{
	AUTO(tally_free) struct tally slice;

	open_writer();
	tally_init(&slice);
	tally_add_loss(&slice, &(struct tally_loss){ .key.event = 2 });
	assert_false(session_append(store.writer, &slice, &err));
	assert_contains(err.message, "an event is not in the stored run");
	append(1, SECOND, 5);
	assert_holds_model(store.path);
	assert_int_equal(ask("SELECT last FROM slice"), 1);
}

static void data_that_packs_too_well_is_still_readable(void **state)
{
	struct tally *slice = &store.model;
	struct tally_count_key key = { .leaf.caller = TALLY_NONE,
				       .task = random_task(slice, &store.seed) };

	key.leaf.image = random_image(slice, &store.seed);
	for (; key.leaf.offset < 20000; key.leaf.offset++)
		tally_add_count(slice, key, 1, 1000);
	open_writer();
	assert_succeeds(session_append(store.writer, slice, &err), err);
	close_writer();
	assert_holds_model(store.path);
	assert_views_agree();
}

static void processes_fold_away_unless_threads_are_separated(void **state)
{
	const struct session_query query = { .parts = READ_COUNTS | READ_NO_PROCESSES };
	AUTO(tally_free) struct tally tally;
	uint64_t samples = 0, with_process[2] = { 0 };

	open_writer();
	append(1, SECOND, 100);
	run_renew_uuid(store.model.runs.items);
	store.model.runs.items->separate |= SEPARATE_THREAD;
	assert_succeeds(session_put_run(store.writer, store.model.runs.items, &err), err);
	append(1, SECOND, 100);
	tally_init(&tally);
	assert_succeeds(session_read((const char *const *)&store.path, 1, &query, &tally, &err),
			err);
	TABLE_EACH(const struct tally_count, count, &tally.counts)
		samples += count->samples;
	TABLE_EACH(const struct tally_count, count, &store.model.counts)
		samples -= count->samples;
	TABLE_EACH(const struct tally_task, task, &tally.tasks)
		with_process[task->run] += task->tgid != TALLY_NONE;
	assert_int_equal(samples, 0);
	assert_int_equal(with_process[0], 0);
	assert_true(with_process[1] >= 4);
}

static size_t symbols_since(struct symbol_mark *mark)
{
	const struct session_query query = { .parts = READ_SYMBOLS | READ_ALL_IMAGES,
					     .symbol_mark = mark };
	AUTO(tally_free) struct tally tally;

	tally_init(&tally);
	assert_succeeds(session_read((const char *const *)&store.path, 1, &query, &tally, &err),
			err);
	return tally_image(&tally, 0)->symbols.count;
}

static void add_symbol_at(uint64_t offset)
{
	tally_add_symbol(&store.model, tally_add_image(&store.model, IMAGE_FILE, "/bin/a", ""),
			 (struct image_symbol){ offset, 1, "f" });
	assert_succeeds(session_add_names(store.writer, &store.model, &err), err);
}

static void a_mark_skips_only_the_symbols_that_were_read(void **state)
{
	struct symbol_mark mark = { 0 };

	open_writer();
	add_symbol_at(5);
	add_symbol_at(7);
	assert_int_equal(symbols_since(&mark), 2);
	assert_int_equal(symbols_since(&mark), 0);
	add_symbol_at(6);
	assert_int_equal(symbols_since(&mark), 1);
	/* Another symbol has the marked id now. */
	ask("UPDATE symbol SET start = 9 WHERE start = 6");
	assert_int_equal(symbols_since(&mark), 3);
	ask("UPDATE run SET uuid = 'of another session'");
	assert_int_equal(symbols_since(&mark), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(a_mark_skips_only_the_symbols_that_were_read),
		STORE_TEST(processes_fold_away_unless_threads_are_separated),
		STORE_TEST(what_is_written_is_read),
		STORE_TEST(views_follow_names_that_come_late),
		STORE_TEST(views_use_each_runs_own_separation),
		cmocka_unit_test(a_frame_tree_numbers_frames_as_a_plain_table_does),
		STORE_TEST(overlapping_symbols_are_skipped),
		STORE_TEST(a_range_takes_the_slices_that_reach_into_it),
		STORE_TEST(copies_of_a_run_count_once_even_after_merging),
		STORE_TEST(only_the_run_being_written_is_live),
		STORE_TEST(a_stack_past_the_limit_is_cut),
		STORE_TEST(a_slice_that_no_reader_would_take_is_refused),
		STORE_TEST(data_that_packs_too_well_is_still_readable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
