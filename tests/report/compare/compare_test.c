#include "report/compare/compare.h"

#include <math.h>

#include "tests/support/unit.h"

static void assert_close(double value, double expected)
{
	if (!(fabs(value - expected) <= expected * 0.01))
		fail_msg("%g is not %g", value, expected);
}

static void small_counts_get_the_exact_chance(void **state)
{
	(void)state;
	/* Fisher's tea tasting: 1 in 70 for each tail, and 17 in 70 with one mistake. */
	assert_close(compare_chance(0, 4, 4, 4), 2.0 / 70);
	assert_close(compare_chance(3, 4, 1, 4), 34.0 / 70);
	assert_close(compare_chance(5, 10, 50, 100), 1);
	assert_close(compare_chance(0, 0, 5, 10), 1);
	assert_close(compare_chance(10, 10, 20, 20), 1);
}

static void large_counts_follow_the_normal_curve(void **state)
{
	(void)state;
	/* Two standard errors, on either side of the change of method. */
	assert_close(compare_chance(89700, 180000, 90301, 180000), 0.0455);
	assert_close(compare_chance(8997000, 18000000, 9003000, 18000000), 0.0455);
}

static void the_cutoff_allows_for_the_number_of_rows(void **state)
{
	double alone[] = { 0.009 }, among_others[] = { 0.5, 0.009 };
	double stepped[] = { 0.9, 0.004, 0.003 };

	(void)state;
	assert_true(compare_cutoff(alone, COUNT_OF(alone)) >= 0.009);
	assert_true(compare_cutoff(among_others, COUNT_OF(among_others)) < 0);
	assert_close(compare_cutoff(stepped, COUNT_OF(stepped)), 0.004);
}

static bool any_alarm(uint64_t *seed)
{
	enum {
		ROWS = 40
	};
	const uint64_t totals[] = { 500, 1500 };
	uint64_t counts[2][ROWS] = { 0 };
	double chances[ROWS];

	for (size_t side = 0; side < 2; side++)
		for (uint64_t i = 0; i < totals[side]; i++)
			counts[side][next_random(seed) % (1 + i % ROWS)]++;
	for (size_t row = 0; row < ROWS; row++)
		chances[row] = compare_chance(counts[0][row], totals[0], counts[1][row], totals[1]);
	return compare_cutoff(chances, ROWS) >= 0;
}

static void under_one_report_in_a_hundred_has_a_false_alarm(void **state)
{
	uint64_t seed = 1;
	int alarms = 0;

	(void)state;
	for (int i = 0; i < 1000; i++)
		alarms += any_alarm(&seed);
	assert_in_range(alarms, 0, 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_counts_get_the_exact_chance),
		cmocka_unit_test(large_counts_follow_the_normal_curve),
		cmocka_unit_test(the_cutoff_allows_for_the_number_of_rows),
		cmocka_unit_test(under_one_report_in_a_hundred_has_a_false_alarm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
