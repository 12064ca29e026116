/* From addresses to code: process maps, generated code and kallsyms. */
#include "tests/support/unit.h"

#include "daemon/process/address_map.h"
#include "daemon/runtimes/jit/code.h"

enum {
	SPACE = 200
};

static void address_map_agrees_with_a_byte_by_byte_model(void **state)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		struct {
			uint64_t inode, offset;
		} model[SPACE] = { 0 };
		address_map map = { 0 }, copy = { 0 };
		uint64_t random = seed;

		for (uint64_t inode = 1; inode < 300; inode++) {
			const uint64_t start = next_random(&random) % SPACE,
				       offset = next_random(&random) % 999;
			const uint64_t end = start + next_random(&random) % (SPACE - start + 1) /
							     (1 + inode % 9);
			struct map_source *source =
				inode % 7 ? map_source_new(&(struct record_map){ .inode = inode,
										 .path = "/f" })
					  : NULL;

			address_map_put(&map, (struct mapping){ start, end, offset, source });
			for (uint64_t at = start; at < end; at++) {
				model[at].inode = source ? inode : 0;
				model[at].offset = offset + at - start;
			}
			map_source_release(source);
			address_map_copy(&copy, &map);
			for (uint64_t at = 0; at < SPACE; at++) {
				const struct mapping *found = address_map_find(&copy, at);

				assert_int_equal(found ? found->source->inode : 0, model[at].inode);
				if (found)
					assert_int_equal(found->offset + at - found->start,
							 model[at].offset);
			}
		}
		address_map_free(&map);
		address_map_free(&copy);
	}
}

static void generated_functions_never_share_offsets(void **state)
{
	struct jit_budget budget = { 0 };
	struct jit_code *code = jit_code_new(NULL, &budget);
	AUTO_VECTOR symbol_list stored = { 0 };
	AUTO(pool_free) struct pool names = { 0 };
	uint64_t random = 1;

	for (int64_t time = 1; time < 2000; time++) {
		AUTO_FREE char *name = xasprintf("f%d", (int)time);
		const struct jit_entry entry = { 1 + next_random(&random) % 500,
						 1 + next_random(&random) % 40, time, name };

		jit_code_add(code, &entry, 0);
		struct place place = jit_code_place(code, entry.start + entry.size - 1, time);

		assert_string_equal(place.symbol.name, name);
		place.symbol.name = pool_intern(&names, name);
		assert_true(symbol_list_insert(&stored, place.symbol));
		assert_string_equal(symbol_list_find(&stored, place.offset)->name, name);
	}
	jit_code_free(code);
}

static void an_address_that_is_listed_without_end_keeps_its_names(void **state)
{
	struct binaries binaries;
	struct jit_budget budget = { 0 };

	binaries_init(&binaries);
	struct jit_code *code =
		jit_code_new(binaries_use(&binaries, IMAGE_JIT, "[anon]", "jit"), &budget);
	AUTO(pool_free) struct pool places = { 0 };
	AUTO(table_free) struct table seen = TABLE_SET_OF(const char *);

	jit_code_add(code, &(struct jit_entry){ 0x2000, 16, 1, "lasting" }, 0);
	for (int64_t time = 2; time < 140000; time++) {
		AUTO_FREE char *name = xasprintf("f%d", (int)time);
		bool added;

		jit_code_add(code, &(struct jit_entry){ 0x1000, 16, time, name }, 0);
		const struct place place = jit_code_place(code, 0x1004, time);
		AUTO_FREE char *where = xasprintf("%s %llx", place.binary->identity,
						  (unsigned long long)place.offset);
		const char *key = pool_intern(&places, where);

		assert_non_null(place.symbol.name);
		assert_string_equal(place.symbol.name, name);
		table_intern(&seen, &key, &added);
		assert_true(added);
		assert_string_equal(jit_code_place(code, 0x2004, time).symbol.name, "lasting");
	}
	jit_code_free(code);
	binaries_free(&binaries);
}

static void a_sample_that_may_be_of_either_function_gets_no_name(void **state)
{
	struct jit_budget budget = { 0 };
	struct jit_code *code = jit_code_new(NULL, &budget);
	AUTO_VECTOR symbol_list late = { 0 };

	assert_int_equal(jit_code_place(code, 0x1004, 5).offset, 0x1004);
	assert_int_equal(jit_code_place(code, 0x2004, 5).offset, 0x2004);
	jit_code_add(code, &(struct jit_entry){ 0x1000, 16, 0, "old" }, 100);
	jit_code_add(code, &(struct jit_entry){ 0x1000, 16, 0, "new" }, 100);
	jit_code_add(code, &(struct jit_entry){ 0x2000, 16, 0, "only" }, 100);
	assert_null(jit_code_place(code, 0x1004, 99).symbol.name);
	assert_string_equal(jit_code_place(code, 0x1004, 100).symbol.name, "new");
	jit_code_late_names(code, 200, &late);
	assert_int_equal(late.count, 1);
	assert_string_equal(symbol_list_find(&late, 0x2004)->name, "only");
	jit_code_free(code);
}

static void a_dumped_function_that_does_not_fit_takes_the_old_name_away(void **state)
{
	struct jit_budget budget = { 0 };
	struct jit_code *code = jit_code_new(NULL, &budget);

	jit_code_add(code, &(struct jit_entry){ 0x1000, 16, 10, "old" }, 0);
	jit_code_add(code, &(struct jit_entry){ 0x2000, 16, 11, "kept" }, 0);
	budget.bytes += JIT_BYTES_ALL;
	assert_false(jit_code_add(code, &(struct jit_entry){ 0x1000, 16, 20, "new" }, 0));
	assert_null(jit_code_place(code, 0x1004, 30).symbol.name);
	assert_string_equal(jit_code_place(code, 0x2004, 30).symbol.name, "kept");
	jit_code_free(code);
	assert_int_equal(budget.bytes, JIT_BYTES_ALL);
}

static void an_unread_part_of_a_map_withholds_names(void **state)
{
	struct jit_budget budget = { 0 };
	struct jit_code *code = jit_code_new(NULL, &budget);

	jit_code_add(code, &(struct jit_entry){ 0x1000, 16, 0, "old" }, 1);
	jit_code_set_behind(code, true);
	assert_null(jit_code_place(code, 0x1004, 5).symbol.name);
	jit_code_add(code, &(struct jit_entry){ 0x1000, 16, 0, "new" }, 2);
	jit_code_set_behind(code, false);
	assert_string_equal(jit_code_place(code, 0x1004, 6).symbol.name, "new");
	jit_code_free(code);
}

static void all_runtimes_share_one_allowance_of_memory(void **state)
{
	struct jit_budget budget = { .bytes = JIT_BYTES_ALL - 10000 };
	struct jit_code *greedy = jit_code_new(NULL, &budget), *other = jit_code_new(NULL, &budget);
	struct jit_entry entry = { 0x1000, 16, 0, "function" };

	while (jit_code_add(greedy, &entry, 0))
		entry.start += entry.size;
	assert_in_range(budget.bytes, JIT_BYTES_ALL, JIT_BYTES_ALL + 200);
	assert_false(jit_code_add(other, &entry, 0));
	jit_code_free(greedy);
	assert_true(jit_code_add(other, &entry, 0));
	jit_code_free(other);
	assert_int_equal(budget.bytes, JIT_BYTES_ALL - 10000);
}

static void endless_maps_get_a_burst_and_then_a_quarter_of_the_time(void **state)
{
	struct jit_budget budget = { 0 };
	const int64_t start = 1000 * SECOND, step = 100 * MILLISECOND;
	int64_t spent = 0;

	for (int64_t now = start; now < start + 102 * SECOND; now += step) {
		if (now == start + 2 * SECOND)
			assert_int_equal(spent, 2 * SECOND);
		if (jit_budget_has_time(&budget, now)) {
			jit_budget_spend(&budget, now, now + step);
			spent += step;
		}
	}
	assert_in_range(spent, 27 * SECOND - step, 27 * SECOND + step);
}

static void only_warnings_about_the_set_up_outlast_a_run(void **state)
{
	AUTO(warnings_free) struct warnings warnings;
	AUTO(run_free) struct run run = { 0 };

	warnings_init(&warnings, NULL, NULL);
	warnings_set_up(&warnings, true);
	warnings_add(&warnings, "hidden");
	warnings_set_up(&warnings, false);
	warnings_add(&warnings, "lost");
	warnings_copy_to(&warnings, &run);
	assert_int_equal(run.warnings.count, 2);
	warnings_renew(&warnings, &run);
	assert_false(warnings_copy_to(&warnings, &run));
	assert_int_equal(run.warnings.count, 1);
	assert_string_equal(run.warnings.items[0], "hidden");
	warnings_add(&warnings, "lost");
	assert_true(warnings_copy_to(&warnings, &run));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(address_map_agrees_with_a_byte_by_byte_model),
		cmocka_unit_test(generated_functions_never_share_offsets),
		cmocka_unit_test(an_address_that_is_listed_without_end_keeps_its_names),
		cmocka_unit_test(a_sample_that_may_be_of_either_function_gets_no_name),
		cmocka_unit_test(a_dumped_function_that_does_not_fit_takes_the_old_name_away),
		cmocka_unit_test(an_unread_part_of_a_map_withholds_names),
		cmocka_unit_test(all_runtimes_share_one_allowance_of_memory),
		cmocka_unit_test(endless_maps_get_a_burst_and_then_a_quarter_of_the_time),
		cmocka_unit_test(only_warnings_about_the_set_up_outlast_a_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
