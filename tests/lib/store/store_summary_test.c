/* The summaries of long runs, against the slices that they stand for. */
#include "tests/support/store_fixture.h"

#define BY_IMAGE (READ_COUNTS | READ_BY_IMAGE | READ_NO_PROCESSES)
#define SPOIL_SLICES "UPDATE slice SET checksum = checksum + 1"

enum {
	FILLER = 70000 /* four slices of this many counts make a long run */
};

/* Each slice has a program that no other has, so dropping it must free an image. */
static void append_large(uint32_t slices)
{
	while (slices--) {
		AUTO_FREE char *program = xasprintf("/bin/only-at-%" PRId64, store.now);
		AUTO(tally_free) struct tally slice;

		tally_init(&slice);
		add_random_entries(&slice, next_random(&store.seed), 50);
		add_random_extras(&slice, &store.seed);
		struct tally_count_key key = {
			.leaf = { .image = tally_add_image(&slice, IMAGE_FILE, program, ""),
				  .caller = TALLY_NONE },
			.task = random_task(&slice, &store.seed),
		};

		for (uint32_t i = 0; i < FILLER; i++) {
			key.leaf.offset += below(&store.seed, 1 << 16) + 1;
			tally_add_count(&slice, key, 1, 1000);
		}
		slice.start = store.now;
		slice.end = store.now += SECOND;
		assert_succeeds(session_append(store.writer, &slice, &err), err);
	}
}

static char *describe_reading(const struct session_query *query)
{
	AUTO(tally_free) struct tally tally;
	const char *path = store.path;

	tally_init(&tally);
	assert_succeeds(session_read(&path, 1, query, &tally, &err), err);
	AUTO_FREE char *entries = describe_entries(&tally);

	return xasprintf("%" PRId64 " to %" PRId64 ", %zu warnings\n%s", tally.start, tally.end,
			 tally.runs.items->warnings.count, entries);
}

/* With no symbols read, folding puts every offset at FOLDED_OFFSET too, and uses no summary. */
static char *describe_slices(struct session_time since)
{
	return describe_reading(&(struct session_query){
		.parts = READ_COUNTS | READ_FOLDED | READ_NO_PROCESSES, .since = since });
}

static void assert_reads_as(const char *expected, struct session_time since)
{
	AUTO_FREE char *got =
		describe_reading(&(struct session_query){ .parts = BY_IMAGE, .since = since });

	assert_string_equal(got, expected);
}

static void assert_agrees_with_slices(void)
{
	AUTO_FREE char *expected = describe_slices((struct session_time){ 0 });

	assert_reads_as(expected, (struct session_time){ 0 });
}

/* The slices are made unreadable meanwhile, so the answer can only come from the summary. */
static void assert_summary_is_read(void)
{
	AUTO_FREE char *expected = describe_slices((struct session_time){ 0 });

	ask(SPOIL_SLICES " WHERE settled");
	assert_reads_as(expected, (struct session_time){ 0 });
	ask("UPDATE slice SET checksum = checksum - 1 WHERE settled");
}

static void a_long_run_is_read_from_its_summary_and_its_newest_slices(void **state)
{
	open_writer();
	append_large(2);
	assert_int_equal(ask("SELECT count(*) FROM summary"), 0);
	append_large(4);
	append(3, SECOND, 20);
	assert_int_equal(ask("SELECT count(*) FROM slice WHERE NOT settled"), 3);
	assert_summary_is_read();
	close_writer();
	assert_summary_is_read();

	const struct session_time since = { TIME_FROM_START, 2 * SECOND, 0 };
	AUTO_FREE char *part = describe_slices(since);

	ask(SPOIL_SLICES " WHERE first <= 2");
	assert_reads_as(part, since);
}

static void a_summary_follows_what_the_size_limit_drops(void **state)
{
	store.options.max_size = 1500 << 10;
	open_writer();
	append_large(12);
	close_writer();
	assert_true(ask("SELECT min(first) FROM slice") > 1);
	assert_summary_is_read();
}

static void damage_to_a_summary_costs_nothing_and_is_mended(void **state)
{
	open_writer();
	append_large(4);
	ask("UPDATE summary SET data = substr(data, 2)");
	assert_agrees_with_slices();
	append(1, SECOND, 20);
	close_writer();
	assert_summary_is_read();
	ask("UPDATE summary SET samples = samples + 1");
	assert_agrees_with_slices();
	open_writer();
	assert_summary_is_read();
}

static void a_slice_that_was_damaged_before_it_was_summed_is_reported(void **state)
{
	open_writer();
	append_large(3);
	ask(SPOIL_SLICES " WHERE first = 1");
	append_large(1);
	close_writer();
	assert_true(ask("SELECT missing FROM summary") >= FILLER);
	assert_agrees_with_slices();
}

static void a_summary_keeps_an_image_that_a_damaged_slice_no_longer_names(void **state)
{
	open_writer();
	append_large(4);
	close_writer();
	/* The main file may fill three quarters of the limit, so this drops a slice or two. */
	store.options.max_size =
		(uint64_t)(ask("PRAGMA page_count") * ask("PRAGMA page_size") * 6 / 5);
	ask("UPDATE slice_data SET images = x'' WHERE id = (SELECT id FROM slice WHERE first = 4)");
	open_writer();
	close_writer();
	assert_in_range(ask("SELECT min(first) FROM slice"), 2, 4);
	AUTO_FREE char *got = describe_reading(&(struct session_query){ .parts = BY_IMAGE });
	AUTO_FREE char *program = xasprintf("/bin/only-at-%" PRId64, store.now - SECOND);

	assert_non_null(strstr(got, program));
}

static void a_session_with_very_many_images_has_no_summary(void **state)
{
	open_writer();
	append_large(4);
	assert_int_equal(ask("SELECT count(*) FROM summary"), 1);
	ask("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 32768)"
	    " INSERT INTO image (path, identity, kind) SELECT '/made-' || i, '', 0 FROM n");
	close_writer();
	assert_int_equal(ask("SELECT count(*) FROM summary"), 0);
	assert_agrees_with_slices();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(a_long_run_is_read_from_its_summary_and_its_newest_slices),
		STORE_TEST(a_summary_follows_what_the_size_limit_drops),
		STORE_TEST(damage_to_a_summary_costs_nothing_and_is_mended),
		STORE_TEST(a_slice_that_was_damaged_before_it_was_summed_is_reported),
		STORE_TEST(a_summary_keeps_an_image_that_a_damaged_slice_no_longer_names),
		STORE_TEST(a_session_with_very_many_images_has_no_summary),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
