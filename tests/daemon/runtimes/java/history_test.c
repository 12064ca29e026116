/* Which changes in a JVM's status put its code in doubt. */
#include "daemon/runtimes/java/history.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "tests/support/unit.h"

#define COLLECTED SECOND
#define NOW (100 * SECOND)

/* The heap's counters are those of javac under OpenJDK 17, soon after a sweep. */
static const struct jvm_status settled = {
	.code_end = 1,
	.unloadings = 13,
	.heaps[1] = { 0x9000, 0xa000, 23483, 484, 3557, 1277 },
};

static struct jvm_history after(const struct jvm_status *before, const struct jvm_status *status)
{
	struct jvm_history history = { .collected = COLLECTED };

	jvm_history_note(&history, before, status, NOW);
	return history;
}

static struct jvm_status having_compiled(void)
{
	struct jvm_status status = settled;

	status.heaps[1] = (struct jvm_heap){ 0x9800, 0xa000, 23403, 480, 3561, 1277 };
	return status;
}

static void compiling_and_collecting_leave_machine_code_trusted(void **state)
{
	struct jvm_status status = having_compiled();

	(void)state;
	status.collections++;
	assert_int_equal(after(&settled, &status).bytecode.freed, 0);
	status.unloadings++;
	assert_int_equal(after(&settled, &status).machine_code.changed, 0);
	assert_int_equal(after(&settled, &status).machine_code.freed, 0);
	assert_int_equal(after(&settled, &status).bytecode.freed, NOW);
}

static void each_trace_of_freeing_shows_through_compiling(void **state)
{
	struct jvm_status statuses[6];

	(void)state;
	for (size_t i = 0; i < COUNT_OF(statuses); i++)
		statuses[i] = having_compiled();
	statuses[0].heaps[1].merges++;
	statuses[1].heaps[1].last_insertion++;
	statuses[2].heaps[1].first_free = 0x8000;
	statuses[3].heaps[1].free_blocks = 485;
	statuses[4].heaps[1].compiled_methods = 3556;
	statuses[5].heaps[0].free_segments = 1;
	for (size_t i = 0; i < COUNT_OF(statuses); i++) {
		assert_int_equal(after(&settled, &statuses[i]).machine_code.changed, NOW);
		assert_int_equal(after(&settled, &statuses[i]).machine_code.freed, NOW);
	}
}

static void a_new_loader_may_have_taken_an_unloaded_ones_place(void **state)
{
	struct jvm_status status = settled;

	(void)state;
	status.newest_loader++;
	assert_int_equal(after(&settled, &status).machine_code.changed, NOW);
	assert_int_equal(after(&settled, &status).machine_code.freed, COLLECTED);
}

static void its_classes_may_be_compiled_into_that_place_later(void **state)
{
	struct jvm_history history = { .collected = NOW - SECOND, .loaded = NOW - SECOND };

	(void)state;
	jvm_history_note(&history, &settled, &settled, NOW);
	assert_int_equal(history.machine_code.changed, NOW);
	jvm_history_note(&history, &settled, &settled, NOW + 5 * SECOND);
	assert_int_equal(history.machine_code.changed, NOW);
}

static void with_an_agent_the_end_of_a_collection_may_free_anything(void **state)
{
	struct jvm_status before = settled, status = settled;

	(void)state;
	before.has_agent = status.has_agent = true;
	assert_int_equal(after(&before, &status).bytecode.freed, 0);
	before.is_unloading = true;
	assert_int_equal(after(&before, &status).bytecode.freed, NOW);
	assert_int_equal(after(&before, &status).machine_code.freed, NOW);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compiling_and_collecting_leave_machine_code_trusted),
		cmocka_unit_test(each_trace_of_freeing_shows_through_compiling),
		cmocka_unit_test(a_new_loader_may_have_taken_an_unloaded_ones_place),
		cmocka_unit_test(its_classes_may_be_compiled_into_that_place_later),
		cmocka_unit_test(with_an_agent_the_end_of_a_collection_may_free_anything),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
