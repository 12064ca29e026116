/* False alarms and detection, in seeded sessions from a machine whose noise is known. */
#include "report/compare/noise.h"

#include <math.h>

#include "lib/base/memory.h"
#include "tests/support/unit.h"

enum {
	ROWS = 60,
	MOST_RUNS = 10,
	PAIRS = 400,
};

/* Standard deviations of logarithms. */
struct machine {
	double drift;    /* of the speed, between one recording and the next */
	double speed;    /* of a whole run */
	double function; /* of each function in each run */
	double stalls;   /* the chance that a run is 40% slower */
	double samples;  /* in a run */
	double uneven;   /* of how much each function feels the drift, as a part of it */
	double shelter;  /* the part of the machine's changes of speed that row 0 does not feel */
};

static const struct machine noisy = { 0.04, 0.05, 0.04, 0.03, 2000, 0, 0 };

struct session {
	double rows[ROWS][MOST_RUNS], row_samples[ROWS];
	double whole[MOST_RUNS], samples;
	size_t runs;
};

static uint64_t seed;

static double uniform(void)
{
	return ((double)(next_random(&seed) % (1U << 30)) + 0.5) / (1U << 30);
}

static double normal(void)
{
	const double radius = sqrt(-2 * log(uniform()));

	return radius * cos(2 * M_PI * uniform());
}

static double poisson(double mean)
{
	double count = 0, time = -log(uniform());

	if (mean > 50)
		return round(mean + sqrt(mean) * normal());
	while (time < mean) {
		time -= log(uniform());
		count++;
	}
	return count;
}

/* Row 0 holds a third of the time, and the others fall off as 1/n. */
static double share_of(size_t row)
{
	return row ? 2.0 / 3 / 4.663 / (double)row : 1.0 / 3;
}

static struct session record(const struct machine *machine, size_t runs, double first, double rest)
{
	struct session session = { .runs = runs };
	const double drift = machine->drift * normal();
	double unevenness[ROWS];

	for (size_t row = 0; row < ROWS; row++)
		unevenness[row] = machine->uneven ? exp(machine->uneven * drift * normal()) : 1;
	for (size_t run = 0; run < runs; run++) {
		const double stall = uniform() < machine->stalls ? 1.4 : 1;
		const double speed = stall * exp(drift + machine->speed * normal());

		for (size_t row = 0; row < ROWS; row++) {
			const double felt = row ? speed : pow(speed, 1 - machine->shelter);
			const double cost =
				share_of(row) * (row ? rest : first) * felt * unevenness[row];
			const double samples = poisson(machine->samples * cost *
						       exp(machine->function * normal()));

			session.rows[row][run] = samples;
			session.row_samples[row] += samples;
			session.whole[run] += samples;
			session.samples += samples;
		}
	}
	return session;
}

/* Row ROWS is the total. */
static struct change judge(const struct session *sides, size_t row, bool by_share)
{
	struct evidence evidence = { .noisiness = 1, .by_share = by_share };

	for (size_t i = 0; i < SIDE_COUNT; i++) {
		evidence.whole[i] =
			(struct series){ sides[i].whole, sides[i].runs, sides[i].samples };
		evidence.part[i] = row == ROWS ? evidence.whole[i]
					       : (struct series){ sides[i].rows[row], sides[i].runs,
								  sides[i].row_samples[row] };
	}
	const struct change change = noise_judge(&evidence);

	assert_int_equal(change_is_real(&change), change.low > 0 || change.high < 0);
	assert_true(change.low <= change.percent && change.percent <= change.high);
	return change;
}

static int count_false_alarms(const struct machine *machine, size_t old_runs, size_t new_runs,
			      bool by_share)
{
	int alarms = 0;

	seed = 1;
	for (int pair = 0; pair < PAIRS; pair++) {
		const struct session old = record(machine, old_runs, 1, 1);
		const struct session sides[] = { old, record(machine, new_runs, 1, 1) };
		bool any = false;

		for (size_t row = 0; row <= ROWS; row++)
			any |= judge(sides, row, by_share).verdict >= VERDICT_FASTER;
		alarms += any;
	}
	return alarms;
}

static int count_verdicts(const struct machine *machine, size_t runs, double first, double rest,
			  size_t row, enum verdict verdict)
{
	int count = 0;

	seed = 2;
	for (int pair = 0; pair < PAIRS; pair++) {
		const struct session old = record(machine, runs, 1, 1);
		const struct session sides[] = { old, record(machine, runs, first, rest) };

		count += judge(sides, row, false).verdict == verdict;
	}
	return count;
}

static void identical_runs_claim_a_change_in_at_most_five_of_a_hundred(void **state)
{
	static const size_t runs[][SIDE_COUNT] = {
		{ 1, 1 }, { 2, 2 }, { 3, 3 }, { 10, 10 }, { 1, 10 }
	};
	struct machine brief = noisy, lengthy = noisy;

	(void)state;
	brief.samples = 40;
	lengthy.samples = 1e6;
	for (size_t i = 0; i < COUNT_OF(runs); i++) {
		assert_in_range(count_false_alarms(&noisy, runs[i][0], runs[i][1], false), 0,
				PAIRS / 20);
		assert_in_range(count_false_alarms(&brief, runs[i][0], runs[i][1], false), 0,
				PAIRS / 20);
		assert_in_range(count_false_alarms(&lengthy, runs[i][0], runs[i][1], false), 0,
				PAIRS / 20);
		assert_in_range(count_false_alarms(&noisy, runs[i][0], runs[i][1], true), 0,
				PAIRS / 20);
	}
}

static void drift_that_slows_functions_unevenly_is_no_change(void **state)
{
	const struct machine steady_for_a_while = { 0.035, 0.01, 0.005, 0, 1e6, 0.4, 0 };

	(void)state;
	assert_in_range(count_false_alarms(&steady_for_a_while, 10, 10, false), 0, PAIRS / 20);
}

static void ten_repeats_find_a_fifth_in_a_third_nine_times_in_ten(void **state)
{
	(void)state;
	assert_in_range(count_verdicts(&noisy, 10, 1.2, 1, 0, VERDICT_SLOWER), PAIRS * 9 / 10,
			PAIRS);
	assert_in_range(count_verdicts(&noisy, 10, 0.8, 1, 0, VERDICT_FASTER), PAIRS * 9 / 10,
			PAIRS);
}

/* As when other work shares the core, which hardly slows a loop that waits for its own results. */
static void a_function_that_other_work_hardly_slows_is_judged_by_its_own_steadiness(void **state)
{
	const struct machine shared_core = { 0.07, 0.15, 0.02, 0.03, 1000, 0, 0.8 };

	(void)state;
	assert_in_range(count_false_alarms(&shared_core, 10, 10, false), 0, PAIRS / 20);
	assert_in_range(count_verdicts(&shared_core, 10, 1.2, 1, 0, VERDICT_SLOWER), PAIRS * 9 / 10,
			PAIRS);
	assert_in_range(count_verdicts(&shared_core, 10, 0.8, 1, 0, VERDICT_FASTER), PAIRS * 9 / 10,
			PAIRS);
}

static void one_run_finds_a_doubling_or_a_halving(void **state)
{
	(void)state;
	assert_in_range(count_verdicts(&noisy, 1, 2, 2, ROWS, VERDICT_SLOWER), PAIRS * 9 / 10,
			PAIRS);
	assert_in_range(count_verdicts(&noisy, 1, 0.5, 1, 0, VERDICT_FASTER), PAIRS * 9 / 10,
			PAIRS);
}

static void a_gain_in_one_function_does_not_make_another_slower(void **state)
{
	(void)state;
	assert_in_range(count_verdicts(&noisy, 1, 0.3, 1, 1, VERDICT_SLOWER), 0, PAIRS / 20);
	assert_in_range(count_verdicts(&noisy, 10, 0.3, 1, 1, VERDICT_SLOWER), 0, PAIRS / 20);
	assert_in_range(count_verdicts(&noisy, 10, 0.8, 1, 1, VERDICT_SLOWER), 0, PAIRS / 20);
}

static void a_burst_in_one_run_of_ten_is_no_change(void **state)
{
	const struct session old = record(&noisy, 10, 0, 1);
	struct session sides[] = { old, record(&noisy, 10, 0, 1) };

	(void)state;
	sides[NEW_SIDE].rows[0][3] = sides[NEW_SIDE].row_samples[0] = 300;
	sides[NEW_SIDE].whole[3] += 300;
	sides[NEW_SIDE].samples += 300;
	assert_int_equal(judge(sides, 0, false).verdict, VERDICT_CANNOT_TELL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(identical_runs_claim_a_change_in_at_most_five_of_a_hundred),
		cmocka_unit_test(drift_that_slows_functions_unevenly_is_no_change),
		cmocka_unit_test(ten_repeats_find_a_fifth_in_a_third_nine_times_in_ten),
		cmocka_unit_test(
			a_function_that_other_work_hardly_slows_is_judged_by_its_own_steadiness),
		cmocka_unit_test(one_run_finds_a_doubling_or_a_halving),
		cmocka_unit_test(a_gain_in_one_function_does_not_make_another_slower),
		cmocka_unit_test(a_burst_in_one_run_of_ten_is_no_change),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
