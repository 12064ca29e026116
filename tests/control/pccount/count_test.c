/* pccount's scaling and layouts. */
#include "control/pccount/output.h"
#include "control/pccount/summary.h"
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

static void rates_come_from_the_events_that_were_counted(void **state)
{
	struct count_row rows[] = {
		{ "CPU_CLK_UNHALTED", 0, { 2000000000, 1, 1 } },
		{ "CPU_CLK_UNHALTED", 1, { 1000000000, 1, 1 } },
		{ "RETIRED_INSTRUCTIONS", 0, { 4500000000, 1, 1 } },
		{ "BRANCH_INSTRUCTIONS", 0, { 800, 1, 1 } },
		{ "BRANCH_MISSES", 0, { 10, 1, 1 } },
		{ "CACHE_REFERENCES", 0, { 100, 1, 1 } },
		{ "CACHE_MISSES", 0, { 0, 1, 0 } },
		{ "CPU_CLOCK", 0, { 1000000000, 1, 1 } },
		{ "PAGE_FAULTS", 0, { 500, 1, 1 } },
	};
	AUTO(buffer_free) struct buffer out = { 0 };

	count_add_rates(&out, &(count_rows){ .items = rows, .count = COUNT_OF(rows) },
			&(struct count_times){ .elapsed = 2000000000 });
	assert_string_equal(buffer_text(&out), "Rates\n"
					       "\t          0.50 CPUs busy\n"
					       "\t          3.00 GHz while running\n"
					       "\t          1.50 instructions per cycle\n"
					       "\t          1.25 % of branches mispredicted\n"
					       "\t        250.00 page faults per second\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_table_is_laid_out_as_ocounts),
		cmocka_unit_test(shared_counters_are_scaled_and_marked),
		cmocka_unit_test(rates_come_from_the_events_that_were_counted),
		cmocka_unit_test(a_day_of_cycles_does_not_overflow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
