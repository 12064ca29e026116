#include "tests/support/unit.h"

#include <stdio.h>

#include "lib/base/clock.h"
#include "lib/base/cursor.h"
#include "lib/base/memory.h"
#include "lib/base/options.h"
#include "lib/base/parse.h"
#include "lib/base/pool.h"
#include "lib/base/sort.h"
#include "lib/base/table.h"
#include "lib/base/text.h"

static void table_agrees_with_an_array(void **state)
{
	struct entry {
		uint64_t key, value;
	};
	AUTO(table_free) struct table table = TABLE_OF(struct entry);
	uint64_t model[500] = { 0 }, seed = 1;

	for (int step = 0; step < 100000; step++) {
		uint64_t key = next_random(&seed) % COUNT_OF(model);
		struct entry *entry = table_find(&table, &key);

		assert_int_equal(entry ? entry->value : 0, model[key]);
		if (next_random(&seed) % 3) {
			entry = table_upsert(&table, &key, NULL);
			model[key] = ++entry->value;
		} else {
			table_remove(&table, &key);
			model[key] = 0;
		}
	}
}

static void pool_gives_equal_strings_one_pointer(void **state)
{
	AUTO(pool_free) struct pool pool = { 0 };
	const char *first = pool_intern(&pool, "name 7");

	for (int i = 0; i < 50000; i++) {
		AUTO_FREE char *name = xasprintf("name %d", i);

		assert_string_equal(pool_intern(&pool, name), name);
	}
	assert_ptr_equal(pool_intern_bytes(&pool, "name 77", 6), first);
	assert_int_equal(pool.count, 50000);
}

static void cursor_reads_varints_and_stops_at_the_end(void **state)
{
	const uint64_t values[] = { 0, 127, 128, 1U << 31, UINT64_MAX };
	AUTO(buffer_free) struct buffer packed = { 0 };

	for (size_t i = 0; i < COUNT_OF(values); i++)
		buffer_add_varint(&packed, values[i]);
	buffer_add_text(&packed, "unended");
	struct cursor cursor = cursor_over(packed.bytes, packed.size);

	for (size_t i = 0; i < COUNT_OF(values); i++)
		assert_int_equal(cursor_varint(&cursor), values[i]);
	assert_false(cursor.overrun);
	assert_string_equal(cursor_string(&cursor), "");
	assert_true(cursor.overrun);
	assert_int_equal(cursor_u8(&cursor), 0);
}

static void printable_text_escapes_controls_and_bad_utf8(void **state)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	text_add_printable(&out, "a\n\033[1mé\xc2\x9b\xe2\x82");
	assert_string_equal(buffer_text(&out), "a\\x0a\\x1b[1mé\\xc2\\x9b\\xe2\\x82");
}

static void sizes_and_durations_read_as_typed(void **state)
{
	uint64_t size = 0;
	int64_t time = 0;

	assert_true(parse_size("1.5M", &size, NULL) && size == 1572864);
	assert_true(parse_size("1 GiB", &size, NULL) && size == 1 << 30);
	assert_true(parse_size("64kb", &size, NULL) && size == 65536);
	assert_false(parse_size("-1", &size, NULL) || parse_size("1x", &size, NULL));
	assert_true(parse_duration("1h30m", &time, NULL) && time == 5400 * SECOND);
	assert_true(parse_duration("0.25", &time, NULL) && time == 250 * MILLISECOND);
	assert_false(parse_duration("", &time, NULL) || parse_duration("5 parsecs", &time, NULL));
}

static void number_lists_have_ranges_and_gaps(void **state)
{
	AUTO_VECTOR number_list list = { 0 };

	assert_true(parse_number_list("0,2-3\n", &list, NULL));
	assert_int_equal(list.count, 3);
	assert_memory_equal(list.items, ((uint32_t[]){ 0, 2, 3 }), 12);
	assert_false(parse_number_list("3-1", &list, NULL));
}

static bool note_option(void *context, int id, const char *value, struct error *err)
{
	buffer_printf(context, "%c=%s ", id, value ? value : "");
	return true;
}

static void options_bundle_and_suggest(void **state)
{
	static const struct option_spec specs[] = { { 'l', "symbols", NULL, "" },
						    { 't', "threshold", "P", "" } };
	AUTO(buffer_free) struct buffer seen = { 0 };
	struct option_group group = { specs, COUNT_OF(specs), note_option, &seen };
	struct command_spec command = { .name = "demo", .groups = &group, .group_count = 1 };
	char *good[] = { "demo", "word", "-lt1", "--threshold", "2", NULL };
	char *misspelt[] = { "demo", "--treshold=1", NULL };
	struct error err;

	assert_int_equal(options_parse(&command, 5, good, &err), 4);
	assert_string_equal(buffer_text(&seen), "l= t=1 t=2 ");
	assert_int_equal(options_parse(&command, 2, misspelt, &err), -1);
	assert_contains(err.message, "did you mean --threshold?");
}

struct numbered {
	uint64_t key, number;
};

static int compare_numbered(const void *left, const void *right)
{
	const struct numbered *a = left, *b = right;

	return COMPARE(a->key, b->key) ?: COMPARE(a->number, b->number);
}

static void sorting_and_searching_agree_with_the_slow_ways(void **state)
{
	static const uint64_t masks[] = { 0, 7, 0xfffff0, UINT64_C(0xc000000000100001),
					  UINT64_MAX };
	uint64_t seed = 1;

	for (size_t count = 0; count < 5000; count += 1 + count / 2) {
		for (size_t mask = 0; mask < COUNT_OF(masks); mask++) {
			AUTO_FREE struct numbered *ours = xcalloc(count, sizeof *ours);
			AUTO_FREE struct numbered *theirs = xcalloc(count, sizeof *theirs);
			const uint64_t sought = next_random(&seed) & masks[mask];
			size_t up_to = 0;

			for (size_t i = 0; i < count; i++) {
				ours[i] = theirs[i] =
					(struct numbered){ next_random(&seed) & masks[mask], i };
				up_to += ours[i].key <= sought;
			}
			sort_by_key(ours, count, sizeof *ours);
			qsort(theirs, count, sizeof *theirs, compare_numbered);
			assert_memory_equal(ours, theirs, count * sizeof *ours);
			assert_int_equal(COUNT_UP_TO(ours, count, key, sought), up_to);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_agrees_with_an_array),
		cmocka_unit_test(sorting_and_searching_agree_with_the_slow_ways),
		cmocka_unit_test(pool_gives_equal_strings_one_pointer),
		cmocka_unit_test(cursor_reads_varints_and_stops_at_the_end),
		cmocka_unit_test(printable_text_escapes_controls_and_bad_utf8),
		cmocka_unit_test(sizes_and_durations_read_as_typed),
		cmocka_unit_test(number_lists_have_ranges_and_gaps),
		cmocka_unit_test(options_bundle_and_suggest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
