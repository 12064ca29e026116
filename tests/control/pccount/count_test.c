/* pccount's scaling and layouts. */
#include "control/pccount/output.h"
#include "lib/base/memory.h"
#include "tests/support/unit.h"

static void expect_rows(struct count_layout layout, struct count_row *items, size_t count,
			const char *expected)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	count_add_rows(&out, &layout, &(count_rows){ .items = items, .count = count });
	assert_string_equal(buffer_text(&out), expected);
}

static void the_table_is_laid_out_as_ocounts(void **state)
{
	struct count_row row = { .event = "CPU_CLK_UNHALTED" };

	reading_add_scaled(&row.total, (struct reading){ 351837960, 1000, 1000 });
	expect_rows((struct count_layout){ .subject = "/bin/prog:" }, &row, 1,
		    "Event counts (actual) for /bin/prog:\n"
		    "\tEvent                    Count                    % time counted\n"
		    "\tCPU_CLK_UNHALTED         351,837,960              100.00\n");
}

static void shared_counters_are_scaled_and_marked(void **state)
{
	struct count_row rows[] = { { .event = "A", .owner = 3 }, { .event = "B", .owner = 3 } };

	/* Each CPU is scaled by its own share: 100 * 4 + 600. */
	reading_add_scaled(&rows[0].total, (struct reading){ 100, 400, 100 });
	reading_add_scaled(&rows[0].total, (struct reading){ 600, 400, 400 });
	reading_add_scaled(&rows[1].total, (struct reading){ 0, 400, 0 });
	expect_rows((struct count_layout){ .subject = "x:" }, rows, 2,
		    "Event counts (scaled) for x:\n"
		    "\tEvent                    Count                    % time counted\n"
		    "\tA                        1,000                    62.50\n"
		    "\tB                        not counted              0.00\n");
	expect_rows((struct count_layout){ .owner = "CPU", .brief = true }, rows, 2,
		    "3,A,1000,62.50\n3,B,not counted,0.00\n");
}

static void a_day_of_cycles_does_not_overflow(void **state)
{
	const uint64_t day = UINT64_C(86400000000000);
	struct reading total = { 0 };

	reading_add_scaled(&total, (struct reading){ 2 * day, day, day / 2 });
	assert_int_equal(total.value, 4 * day);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_table_is_laid_out_as_ocounts),
		cmocka_unit_test(shared_counters_are_scaled_and_marked),
		cmocka_unit_test(a_day_of_cycles_does_not_overflow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
