/* Which slices a push sends, and which replies a pull accepts. */
#include "lib/base/clock.h"
#include "lib/fleet/records.h"
#include "lib/fleet/wire.h"
#include "tests/support/unit.h"

static uint64_t seed = 1;

static size_t below(size_t limit)
{
	return next_random(&seed) % limit;
}

static void grow_and_merge(range_list *slices)
{
	for (size_t added = below(8); added; added--) {
		const uint64_t next = slices->count ? slices->items[slices->count - 1].last + 1 : 1;

		VECTOR_PUSH(slices, (struct session_slice){ 0, next, next, (int64_t)next * SECOND,
							    (int64_t)(next + 1) * SECOND, false });
	}
	for (size_t merges = below(5); merges && slices->count > 1; merges--) {
		const size_t at = below(slices->count - 1);

		range_extend(&slices->items[at], &slices->items[at + 1]);
		VECTOR_SPLICE(slices, at + 1, 1, 0);
	}
}

static batch_list valid_batches(const batch_list *server)
{
	batch_list valid = { 0 };

	VECTOR_EACH(batch, server)
		VECTOR_PUSH(&valid, *batch);
	batches_keep_valid(&valid);
	return valid;
}

static range_list plan_push(const range_list *slices, const batch_list *server)
{
	AUTO_VECTOR batch_list valid = valid_batches(server);
	range_list plan = { 0 };

	assert_int_equal(batches_plan(slices->items, slices->count, valid.items, valid.count,
				      10 * SECOND, &plan),
			 0);
	return plan;
}

static void deliver(range_list *plan, batch_list *server, bool reliably)
{
	VECTOR_EACH(range, plan)
		if (reliably || below(2))
			VECTOR_PUSH(server, (struct batch){ .range = *range });
	VECTOR_FREE(plan);
}

/* Pushes lose batches, and arrive late, after the session has moved on and others have pushed. */
static void one_good_push_always_leaves_each_slice_counted_once(void **state)
{
	for (int trial = 0; trial < 300; trial++) {
		AUTO_VECTOR range_list slices = { 0 };
		AUTO_VECTOR batch_list server = { 0 };
		range_list plan = { 0 }, late = { 0 };
		uint64_t next = 1;

		for (int round = 0; round < 20; round++) {
			grow_and_merge(&slices);
			plan = plan_push(&slices, &server);
			deliver(&late, &server, false);
			if (below(3))
				deliver(&plan, &server, false);
			late = plan;
		}
		deliver(&late, &server, true);
		plan = plan_push(&slices, &server);
		deliver(&plan, &server, true);
		AUTO_VECTOR batch_list valid = valid_batches(&server);

		VECTOR_EACH(batch, &valid) {
			assert_int_equal(batch->range.first, next);
			next = batch->range.last + 1;
		}
		assert_int_equal(next - 1, slices.items[slices.count - 1].last);
		assert_int_equal(plan_push(&slices, &server).count, 0);
	}
}

static void a_slice_that_would_count_twice_is_left_out(void **state)
{
	const struct session_slice slices[] = { { .first = 5, .last = 12 },
						{ .first = 13, .last = 13 } };
	const struct batch sent = { .range = { .first = 1, .last = 8 } };
	AUTO_VECTOR range_list plan = { 0 };

	assert_int_equal(batches_plan(slices, COUNT_OF(slices), &sent, 1, SECOND, &plan), 1);
	assert_int_equal(plan.count, 1);
	assert_int_equal(plan.items->first, 13);
}

static void a_reply_that_is_cut_short_is_refused(void **state)
{
	AUTO(buffer_free) struct buffer reply = { 0 };
	AUTO(run_free) struct run run;
	struct error err;

	run_init(&run);
	run_add_event(&run, &(struct run_event){ .name = "cycles" });
	run_add_warning(&run, "careful");
	run_set_property(&run, "key", "value");
	runs_encode(&reply, &run);
	wire_put(&reply, 1, 8);
	for (size_t size = 1; size <= reply.size; size++) {
		AUTO(tally_free) struct tally tally;

		tally_init(&tally);
		assert_int_equal(runs_decode(cursor_over(reply.bytes, size), &tally, &err),
				 size == reply.size);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_good_push_always_leaves_each_slice_counted_once),
		cmocka_unit_test(a_slice_that_would_count_twice_is_left_out),
		cmocka_unit_test(a_reply_that_is_cut_short_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
