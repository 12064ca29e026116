#include "daemon/sources/paths/operand.h"
#include "daemon/sources/paths/spec.h"
#include "lib/pc/protocol.h"
#include "lib/store/path_figures.h"
#include "tests/support/unit.h"

static void test_buckets_tile_the_durations(void **state)
{
	for (uint32_t bucket = 1; bucket < PATH_BUCKETS; bucket++) {
		assert_int_equal(region_bucket(path_bucket_start(bucket)), bucket);
		assert_int_equal(region_bucket(path_bucket_start(bucket) - 1), bucket - 1);
	}
	assert_int_equal(region_bucket(UINT64_MAX), PATH_BUCKETS - 1);
}

static void test_percentiles_of_an_even_spread(void **state)
{
	struct path_figures figures = { .count = 100000, .min_ns = 1, .max_ns = 100000 };

	for (uint64_t time = 1; time <= figures.count; time++)
		figures.histogram[region_bucket(time)]++;
	assert_in_range(path_percentile(&figures, 0.5), 49998, 50002);
	assert_in_range(path_percentile(&figures, 0.99), 98998, 99002);
}

static void test_units_round_into_the_next(void **state)
{
	assert_string_equal(libpc_time_text(999).text, "999ns");
	assert_string_equal(libpc_time_text(9049).text, "9us");
	assert_string_equal(libpc_time_text(999949).text, "999.9us");
	assert_string_equal(libpc_time_text(999950).text, "1ms");
	assert_string_equal(libpc_time_text(UINT64_MAX).text, "18446744073.7s");
}

/* Programs that were linked long ago still send exactly this. */
static void test_the_hand_over_is_pinned(void **state)
{
	struct sockaddr_un address;

	assert_int_equal(listener_address(&address, 1000, 11), 2 + 27);
	assert_memory_equal(address.sun_path, "\0pcprof/counters/000003e8/b", 27);
	assert_memory_equal(&((struct region_hello){ REGION_MAGIC, REGION_VERSION }),
			    "pcpc\1\0\0\0", 8);
	assert_int_equal(region_cells_offset(8, 2, 1), 64 + 8 * 128 + 2 * 4352);
	assert_int_equal(offsetof(struct region_header, cost_ns), 24);
	assert_int_equal(offsetof(struct region_cell, local.histogram), 64);
	assert_int_equal(offsetof(struct region_cell, shared.total_ns), 2120);
	assert_int_equal(offsetof(struct region_cell, lanes[1][EXTREME_MAX_BYTES]), 4248);
	assert_int_equal(region_bucket(1000000), 143);
}

static void test_a_file_name_may_hold_colons(void **state)
{
	struct path_spec spec;
	struct error err;

	assert_succeeds(
		path_spec_parse(&spec, "a b,bytes=arg6,end=tp:x:y,begin=usdt:/a:b:p:n", &err), err);
	assert_string_equal(spec.name, "a b");
	assert_string_equal(spec.begin.file, "/a:b");
	assert_string_equal(spec.begin.group, "p");
	assert_string_equal(spec.end.name, "y");
	assert_int_equal(spec.bytes, 6);
	path_spec_free(&spec);
}

static void test_usdt_arguments(void **state)
{
#ifdef __x86_64__
	const char *arguments = "-4@%esi 8@-16(%rdi) 2@$7 8@(%rax,%rdx,8) 8@total(%rip)";
#else
	const char *arguments = "-4@x1 8@[x0, -16] 2@7 8@[x0, x1] 8@v0 8@[x31]";
#endif
	const struct operand expected[] = {
		{ 0, operand_of_call(2).offset, OPERAND_CONTEXT, 4, true, 0 },
		{ -16, operand_of_call(1).offset, OPERAND_MEMORY, 8, false, 0 },
		{ 7, 0, OPERAND_CONSTANT, 2, false, 0 },
		{ 0 },
		{ 0 },
		{ 0 },
	};

	for (uint32_t i = 0; i < MOST_ARGUMENTS; i++) {
		const struct operand found = operand_of_usdt(arguments, i + 1);

		assert_memory_equal(&found, &expected[i], sizeof found);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_buckets_tile_the_durations),
		cmocka_unit_test(test_percentiles_of_an_even_spread),
		cmocka_unit_test(test_units_round_into_the_next),
		cmocka_unit_test(test_the_hand_over_is_pinned),
		cmocka_unit_test(test_a_file_name_may_hold_colons),
		cmocka_unit_test(test_usdt_arguments),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
