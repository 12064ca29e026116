/* Decoding records, taking them from a ring, and putting them in order. */
#include "tests/support/unit.h"

#include "daemon/records/order.h"
#include "daemon/sources/perf/ring.h"

enum {
	RINGS = 5,
	ROUNDS = 60,
	RING_SIZE = 4096
};

static const struct perf_event_attr plain = {
	.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
	.sample_period = 7,
	.sample_id_all = 1,
};

static void add_record(struct buffer *out, uint32_t type, const uint64_t *words, size_t count)
{
	struct perf_event_header header = { type, PERF_RECORD_MISC_USER,
					    (uint16_t)(8 + 8 * count) };

	buffer_add(out, &header, sizeof header);
	buffer_add(out, words, 8 * count);
}

#define ADD(out, type, ...)                                                                        \
	add_record(out, type, (uint64_t[]){ __VA_ARGS__ }, COUNT_OF(((uint64_t[]){ __VA_ARGS__ })))

static struct record_decoder decoder_for(const struct perf_event_attr *attr)
{
	struct record_decoder decoder;

	record_decoder_init(&decoder);
	record_decoder_add_layout(&decoder, attr, 0);
	return decoder;
}

static void a_sample_is_found_among_unused_fields(void **state)
{
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
		.sample_regs_user = 5,
	};
	AUTO(record_decoder_free) struct record_decoder decoder = decoder_for(&attr);
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct record record;
	struct error err;

	record_decoder_add_id(&decoder, 55, record_decoder_add_layout(&decoder, &attr, 1));
	ADD(&bytes, PERF_RECORD_SAMPLE, 0x1000, 12 | 13ULL << 32, 999, 0, 55, 3, 4242, /* read */ 1,
	    0, 0,
	    /* chain */ 2, 0xa, 0xb, /* raw */ 4, /* branches */ 1, 0, 0, 0, /* registers */ 2, 0xc,
	    0xd,
	    /* stack */ 16, 0xe, 0, 8);
	assert_succeeds(
		record_decode(&decoder, cursor_over(bytes.bytes, bytes.size), &record, &err), err);
	assert_true(record.event == 1 && record.pid == 12 && record.tid == 13 && record.cpu == 3);
	assert_true(record.time == 999 && record.sample.address == 0x1000 &&
		    record.sample.period == 4242);
	assert_int_equal(cursor_u64(&record.sample.chain), 0xa);
	assert_int_equal(cursor_u64(&record.sample.registers), 0xc);
	assert_int_equal(record.sample.stack.left, 8);
	assert_int_equal(cursor_u64(&record.sample.stack), 0xe);
	for (size_t cut = 8; cut < bytes.size; cut++)
		assert_false(record_decode(&decoder, cursor_over(bytes.bytes, cut), &record, &err));
}

static void stale_bytes_after_a_kernel_symbol_are_not_its_time(void **state)
{
	const struct perf_event_attr attr = {
		.sample_type = plain.sample_type | PERF_SAMPLE_IDENTIFIER,
		.sample_id_all = 1,
	};
	const uint64_t stale = 0x7f85f6efea58;
	AUTO(record_decoder_free) struct record_decoder decoder = decoder_for(&attr);

	for (uint32_t layouts = 1; layouts <= 2; layouts++) {
		AUTO(buffer_free) struct buffer symbol = { 0 }, program = { 0 };
		struct record record;

		ADD(&symbol, PERF_RECORD_KSYMBOL, 0xffffffffc0001000, 64, 'f',
		    /* trailer */ 12, 999, 55, /* another listener's share */ stale, stale, stale);
		ADD(&program, PERF_RECORD_BPF_EVENT, 1, 2, 12, 999, 55, stale, stale, stale);
		const struct cursor bytes = cursor_over(symbol.bytes, symbol.size);

		assert_int_equal(record_time(&decoder, bytes), 999);
		assert_true(record_decode(&decoder, bytes, &record, NULL));
		assert_true(record.time == 999 && record.id == 55);
		assert_string_equal(record.kernel_symbol.name, "f");
		assert_int_equal(record_time(&decoder, cursor_over(program.bytes, program.size)),
				 0);
		record_decoder_add_id(&decoder, 55, record_decoder_add_layout(&decoder, &attr, 1));
	}
}

#define KERNEL_ADDRESS UINT64_C(0xffffffff81000010)

/* Decodes the buffer's one sample as if the CPU had been in the given mode. */
static struct record decode_in_mode(const struct perf_event_attr *attr, struct buffer *bytes,
				    uint16_t mode)
{
	AUTO(record_decoder_free) struct record_decoder decoder = decoder_for(attr);
	struct record record;
	struct error err;

	decoder.pc_register = 1 << 8;
	((struct perf_event_header *)bytes->bytes)->misc = mode;
	assert_succeeds(
		record_decode(&decoder, cursor_over(bytes->bytes, bytes->size), &record, &err),
		err);
	bytes->size = 0;
	return record;
}

static void a_sample_that_skids_stays_on_its_events_side(void **state)
{
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_IP, .sample_regs_user = 0x1c0 };
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct record record;

	ADD(&bytes, PERF_RECORD_SAMPLE, KERNEL_ADDRESS);
	record = decode_in_mode(&attr, &bytes, PERF_RECORD_MISC_KERNEL);
	assert_true(record.mode == RECORD_KERNEL && record.sample.address == KERNEL_ADDRESS);

	attr.exclude_user = 1;
	ADD(&bytes, PERF_RECORD_SAMPLE, 0x4000);
	record = decode_in_mode(&attr, &bytes, PERF_RECORD_MISC_USER);
	assert_true(record.mode == RECORD_KERNEL && !record.sample.address);

	attr.exclude_user = 0;
	attr.exclude_kernel = 1;
	ADD(&bytes, PERF_RECORD_SAMPLE, KERNEL_ADDRESS);
	record = decode_in_mode(&attr, &bytes, PERF_RECORD_MISC_KERNEL);
	assert_true(record.mode == RECORD_USER && !record.sample.address);

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	ADD(&bytes, PERF_RECORD_SAMPLE, KERNEL_ADDRESS, 5, PERF_CONTEXT_KERNEL, KERNEL_ADDRESS,
	    PERF_CONTEXT_USER, 0x4000, 0x5000);
	record = decode_in_mode(&attr, &bytes, PERF_RECORD_MISC_KERNEL);
	assert_true(record.mode == RECORD_USER && record.sample.address == 0x4000);

	attr.sample_type |= PERF_SAMPLE_REGS_USER;
	ADD(&bytes, PERF_RECORD_SAMPLE, KERNEL_ADDRESS, 0, PERF_SAMPLE_REGS_ABI_64, 1, 2, 0x6000);
	record = decode_in_mode(&attr, &bytes, PERF_RECORD_MISC_KERNEL);
	assert_true(record.mode == RECORD_USER && record.sample.address == 0x6000);
}

struct seen {
	const struct record_decoder *decoder;
	uint64_t count, sum;
	int64_t time;
};

static bool check_order(void *context, struct cursor bytes, struct error *err)
{
	struct seen *seen = context;
	struct record record;

	assert_true(record_decode(seen->decoder, bytes, &record, err));
	assert_true(record.time >= seen->time);
	seen->time = record.time;
	seen->count++;
	seen->sum += record.sample.address;
	return true;
}

/*
 * Each round covers 1,000 ticks, and a record may be stamped up to 30 ticks before its neighbour.
 */
static void rings_merge_in_time_order(void **state)
{
	AUTO(record_decoder_free) struct record_decoder decoder = decoder_for(&plain);

	for (uint64_t seed = 1; seed <= 20; seed++) {
		AUTO_PTR(order) struct order *order = order_new(&decoder);
		struct seen seen = { .decoder = &decoder };
		uint64_t random = seed, count = 0, sum = 0;

		for (int64_t end = 2000; end < 1000 * ROUNDS; end += 1000) {
			for (int ring = 0; ring < RINGS; ring++) {
				struct buffer block = { 0 };

				for (int64_t time = end - 1000;
				     (time += next_random(&random) % 200) < end;) {
					sum += ++count;
					ADD(&block, PERF_RECORD_SAMPLE, count, 1,
					    time - next_random(&random) % 30);
				}
				order_add(order, cursor_over(block.bytes, block.size), block.bytes);
			}
			order_release(order, end - 30, check_order, &seen, NULL);
			assert_true(seen.time <= end - 30);
		}
		order_release(order, INT64_MAX, check_order, &seen, NULL);
		assert_true(seen.count == count && seen.sum == sum && !order_queued_bytes(order));
	}
}

static bool check_sequence(void *context, struct cursor bytes, struct error *err)
{
	cursor_u64(&bytes);
	assert_int_equal(cursor_u64(&bytes), ++*(uint64_t *)context);
	return true;
}

static void records_with_one_time_or_none_keep_their_order(void **state)
{
	AUTO(record_decoder_free) struct record_decoder decoder = decoder_for(&plain);
	AUTO_PTR(order) struct order *order = order_new(&decoder);
	uint64_t handled = 0;

	for (uint64_t number = 1; number < 30; number += 3) {
		struct buffer block = { 0 };

		ADD(&block, PERF_RECORD_SAMPLE, number, 1, 500);
		ADD(&block, PERF_RECORD_SAMPLE, number + 1, 1, 0);
		ADD(&block, PERF_RECORD_SAMPLE, number + 2, 1, 500);
		order_add(order, cursor_over(block.bytes, block.size), block.bytes);
	}
	order_release(order, 500, check_sequence, &handled, NULL);
	assert_int_equal(handled, 30);
}

static void records_that_wrap_round_a_ring_come_out_whole(void **state)
{
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_STACK_USER };
	AUTO(record_decoder_free) struct record_decoder decoder = decoder_for(&attr);
	static struct perf_event_mmap_page control;
	static uint64_t data[RING_SIZE / 8];
	struct ring ring = { &control, (uint8_t *)data, RING_SIZE };

	for (uint64_t number = 0; number < 1000; number++) {
		AUTO(buffer_free) struct buffer written = { 0 }, taken = { 0 };
		const uint64_t filled = 8 * (1 + number % 5);
		struct record record;

		ADD(&written, PERF_RECORD_SAMPLE, number, 40, number + 1, 2, 3, 4, 5, filled);
		for (size_t i = 0; i < written.size; i++)
			((uint8_t *)data)[control.data_head++ % RING_SIZE] = written.bytes[i];
		if (number % 3)
			ring_take_trimmed(&ring, &decoder, SIZE_MAX, &taken);
		else
			ring_take(&ring, &taken);
		struct cursor records = cursor_over(taken.bytes, taken.size);

		assert_true(record_decode(&decoder, record_next(&records), &record, NULL));
		assert_true(!records.left && control.data_tail == control.data_head);
		assert_true(record.sample.address == number && record.sample.stack.left == filled);
		assert_int_equal(record.sample.stack_limit > filled, filled < 40);
		assert_int_equal(cursor_u64(&record.sample.stack), number + 1);
	}
}

#ifdef __x86_64__
/* The copy is from `top`, and has a thread's control block 72 bytes up if `canary` is one. */
static size_t kept_of_thread_stack(uint64_t tid, uint64_t canary)
{
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER |
						       PERF_SAMPLE_STACK_USER,
					.sample_regs_user = 3 << 6 /* bp and sp */ };
	AUTO(record_decoder_free) struct record_decoder decoder = decoder_for(&attr);
	AUTO(buffer_free) struct buffer written = { 0 }, taken = { 0 };
	static struct perf_event_mmap_page control;
	static uint64_t data[RING_SIZE / 8];
	struct ring ring = { &control, (uint8_t *)data, RING_SIZE };
	const uint64_t top = 0x7038, list = top + 8, block = top + 72;
	struct record record;

	ADD(&written, PERF_RECORD_SAMPLE, 10 | tid << 32, 2, 0, top, 128, 1, list, list, list, 0, 0,
	    canary, 0, 0, block, 0x9000, block, 0, 0, canary, 0, 128);
	memcpy(data, written.bytes, written.size);
	control.data_tail = 0;
	control.data_head = written.size;
	ring_take_trimmed(&ring, &decoder, SIZE_MAX, &taken);
	assert_true(record_decode(&decoder, cursor_over(taken.bytes, taken.size), &record, NULL));
	assert_int_equal(record.sample.stack_limit > record.sample.stack.left,
			 record.sample.stack.left < 128);
	return record.sample.stack.left;
}

static void a_copy_ends_at_the_top_of_a_threads_stack(void **state)
{
	assert_int_equal(kept_of_thread_stack(11, 0x1234567890abcd00), 72);
	assert_int_equal(kept_of_thread_stack(11, 0x7f00), 128);
	assert_int_equal(kept_of_thread_stack(10, 0x1234567890abcd00), 128);
}
#endif

static struct record_map flagged_map(uint64_t first, uint64_t second, uint64_t third)
{
	AUTO(record_decoder_free)
	struct record_decoder decoder = decoder_for(&(struct perf_event_attr){ 0 });
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct record record;

	ADD(&bytes, PERF_RECORD_MMAP2, 1, 0x1000, 0x1000, 0, first, second, third, 0, '/');
	((struct perf_event_header *)bytes.bytes)->misc |= RECORD_HAS_BUILD_ID;
	assert_true(record_decode(&decoder, cursor_over(bytes.bytes, bytes.size), &record, NULL));
	return record.map;
}

static void a_device_is_no_build_id_whatever_the_flag_says(void **state)
{
	static const uint64_t majors[] = { 0, 8, 254, 259 };

	for (size_t i = 0; i < COUNT_OF(majors); i++) {
		const struct record_map map = flagged_map(majors[i] | 2ULL << 32, 4711, 0x9abcdef0);

		assert_true(map.build_id_size == 0 && map.inode == 4711);
	}
	assert_int_equal(flagged_map(8 | 0x12345678ULL << 32, 0x9abcdef0, 0).build_id_size, 8);
	assert_int_equal(flagged_map(20, 1, UINT64_MAX).build_id_size, 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_is_found_among_unused_fields),
		cmocka_unit_test(stale_bytes_after_a_kernel_symbol_are_not_its_time),
		cmocka_unit_test(a_device_is_no_build_id_whatever_the_flag_says),
		cmocka_unit_test(a_sample_that_skids_stays_on_its_events_side),
		cmocka_unit_test(rings_merge_in_time_order),
		cmocka_unit_test(records_with_one_time_or_none_keep_their_order),
		cmocka_unit_test(records_that_wrap_round_a_ring_come_out_whole),
#ifdef __x86_64__
		cmocka_unit_test(a_copy_ends_at_the_top_of_a_threads_stack),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
