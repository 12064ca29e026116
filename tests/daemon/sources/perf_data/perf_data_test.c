/* The perf.data container, on files that perf here cannot be made to write. */
#include "daemon/sources/perf_data/perf_data.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "lib/base/file.h"
#include "tests/support/perf_file.h"
#include "tests/support/unit.h"

#define BYTES AUTO(buffer_free) struct buffer

/*
 * "[ADDRESS:FRAME,...] ", where k and u are the markers and a last "?" means that more is missing.
 */
static void describe_chain(struct buffer *text, const struct record_sample *sample)
{
	buffer_printf(text, "[%" PRIu64 ":", sample->address);
	for (struct cursor chain = sample->chain; chain.left;) {
		const uint64_t entry = cursor_u64(&chain);

		if (entry >= (uint64_t)PERF_CONTEXT_MAX)
			buffer_add_text(text, entry == (uint64_t)PERF_CONTEXT_USER ? "u" : "k");
		else
			buffer_printf(text, "%" PRIu64 ",", entry);
	}
	buffer_add_text(text, sample->register_abi ? "?] " : "] ");
}

static bool describe_record(void *context, const struct record *record, struct error *err)
{
	if (record->type == RECORD_SAMPLE && (record->sample.chain.left || record->sample.cookie))
		describe_chain(context, &record->sample);
	else if (record->type == RECORD_SAMPLE)
		buffer_printf(context, "%u@%" PRId64 "x%" PRIu64 " ", record->event, record->time,
			      record->sample.period);
	else if (record->type == RECORD_LOST)
		buffer_printf(context, "%u-%" PRIu64 " ", record->event, record->lost);
	return true;
}

static void describe_ending(struct buffer *text, const struct recording *recording)
{
	AUTO(text_list_free) text_list damage = { 0 };

	recording_describe_damage(recording, &damage);
	VECTOR_EACH(warning, &damage)
		buffer_printf(text, "(%s) ", *warning);
	buffer_add_text(text, recording->truncated ? "cut" : "end");
}

/* "EVENT@TIMExPERIOD " for each sample, "EVENT-COUNT " for each loss, and how the reading ended. */
static char *describe(const struct buffer *file, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("perf.data", MFD_CLOEXEC);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	struct buffer text = { 0 };
	struct error err;

	assert_succeeds(file_write_all(fd, file->bytes, size, &err), err);
	AUTO_PTR(perf_data) struct perf_data *data = perf_data_open(path, NULL, &err);

	if (!data ||
	    !perf_data_read(data, &(struct perf_data_sink){ describe_record, NULL, &text }, &err))
		buffer_printf(&text, "error: %s", err.message);
	else
		describe_ending(&text, perf_data_recording(data));
	return buffer_take_text(&text);
}

/* `expected` is all of a reading that succeeds, or part of an error. */
static void expect_from_both(struct perf_event_attr attr, const struct buffer *records,
			     const char *expected)
{
	BYTES file = make_file(attr, records);
	BYTES pipe = make_pipe(attr, records);
	AUTO_FREE char *from_file = describe(&file, file.size);
	AUTO_FREE char *from_pipe = describe(&pipe, pipe.size);

	if (text_ends_with(expected, " end")) {
		assert_string_equal(from_file, expected);
		assert_string_equal(from_pipe, expected);
	} else {
		assert_contains(from_file, expected);
		assert_contains(from_pipe, expected);
	}
}

static void records_are_ordered_across_rounds(void **state)
{
	static const uint64_t times[] = { 20, 10, 0, 30, 15, 0, 25, 0, 40, 0, 35 };
	BYTES records = { 0 };

	for (size_t i = 0; i < COUNT_OF(times); i++)
		if (times[i])
			add_sample(&records, times[i] % 2, times[i]);
		else
			add_record(&records, TOOL_FINISHED_ROUND, "", 0);
	expect_from_both(
		test_attr(), &records,
		"0@10x1000 1@15x1000 0@20x1000 1@25x1000 0@30x1000 1@35x1000 0@40x1000 end");
}

static void unknown_records_and_trace_data_are_skipped(void **state)
{
	BYTES records = { 0 };

	ADD_RECORD(&records, 55, 1, 2, 3, 4);
	ADD_RECORD(&records, 9999, 1);
	ADD_RECORD(&records, TOOL_AUXTRACE, 300000, 0, 0, 0, 0);
	memset(buffer_extend(&records, 300000), 0, 300000);
	add_sample(&records, 1, 5);
	expect_from_both(test_attr(), &records, "1@5x1000 end");
}

static void compressed_records_may_be_cut_anywhere(void **state)
{
	static const uint32_t types[] = { TOOL_COMPRESSED, TOOL_COMPRESSED_ALIGNED };
	BYTES plain = { 0 };

	add_sample(&plain, 0, 1);
	add_sample(&plain, 1, 2);
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		BYTES records = { 0 };

		add_compressed(&records, &plain, types[i]);
		expect_from_both(test_attr(), &records, "0@1x1000 1@2x1000 end");
		records.bytes[i ? 16 : 8] ^= 1;
		expect_from_both(test_attr(), &records, "cannot decompress");
	}
}

static void a_group_sample_counts_for_each_member_that_moved(void **state)
{
	struct perf_event_attr attr = test_attr();
	BYTES records = { 0 };

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED;
	ADD_RECORD(&records, PERF_RECORD_SAMPLE, 0, TEST_TASK, 1, FIRST_ID, 2, 99, 1000, FIRST_ID,
		   70, FIRST_ID + 1);
	ADD_RECORD(&records, PERF_RECORD_SAMPLE, 0, TEST_TASK, 2, FIRST_ID, 2, 99, 2001, FIRST_ID,
		   70, FIRST_ID + 1);
	expect_from_both(attr, &records, "0@1x1000 1@1x70 0@2x1001 end");
}

static void closing_totals_do_not_count_a_loss_twice(void **state)
{
	struct perf_event_attr attr = test_attr();
	BYTES records = { 0 };

	attr.read_format = 1 << 4; /* PERF_FORMAT_LOST */
	ADD_RECORD(&records, PERF_RECORD_LOST, FIRST_ID, 30, TEST_TASK, 1, FIRST_ID);
	ADD_RECORD(&records, PERF_RECORD_LOST_SAMPLES, 4, TEST_TASK, 2, FIRST_ID + 1);
	ADD_RECORD(&records, PERF_RECORD_LOST_SAMPLES, 42, 0, 0, FIRST_ID);
	expect_from_both(attr, &records, "0-30 1-4 0-12 end");
}

#define DEFERRED ((uint64_t)-640)
#define ADD_CHAIN(records, address, time, ...)                                                     \
	ADD_RECORD(records, PERF_RECORD_SAMPLE, address, TEST_TASK, time, FIRST_ID,                \
		   COUNT_OF(((uint64_t[]){ __VA_ARGS__ })), __VA_ARGS__)
#define ADD_USER_PART(records, time, cookie, ...)                                                  \
	ADD_RECORD(records, 22, cookie, COUNT_OF(((uint64_t[]){ __VA_ARGS__ })), __VA_ARGS__,      \
		   TEST_TASK, time, FIRST_ID)

static void deferred_user_stacks_are_joined_in_order(void **state)
{
	struct perf_event_attr attr = test_attr();
	BYTES records = { 0 };

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	ADD_CHAIN(&records, 1, 10, PERF_CONTEXT_KERNEL, 1, DEFERRED, 77);
	ADD_CHAIN(&records, 2, 20, PERF_CONTEXT_KERNEL, 2, DEFERRED, 88);
	ADD_CHAIN(&records, 3, 30, PERF_CONTEXT_KERNEL, 3, DEFERRED, 77);
	ADD_USER_PART(&records, 40, 88, 8);
	for (int round = 0; round < 5; round++)
		add_record(&records, TOOL_FINISHED_ROUND, "", 0);
	ADD_USER_PART(&records, 50, 77, 6, 7);
	ADD_CHAIN(&records, 4, 60, PERF_CONTEXT_KERNEL, 4, DEFERRED, 77);
	ADD_CHAIN(&records, 5, 70, PERF_CONTEXT_KERNEL, 5, DEFERRED, 99);
	ADD_CHAIN(&records, 9, 80, PERF_CONTEXT_USER, 9);
	expect_from_both(attr, &records,
			 "[1:k1,u6,7,] [2:k2,u8,] [3:k3,u6,7,] [4:k4,u6,7,] [5:k5,?] [9:u9,] end");

	records.size = 0;
	attr.exclude_kernel = 1;
	ADD_CHAIN(&records, 1, 10, DEFERRED, 77);
	((struct perf_event_header *)records.bytes)->misc = PERF_RECORD_MISC_KERNEL;
	ADD_USER_PART(&records, 20, 77, 6, 7);
	expect_from_both(attr, &records, "[6:u6,7,] end");
}

static void a_damaged_feature_costs_no_samples(void **state)
{
	BYTES records = { 0 };

	ADD_RECORD(&records, TOOL_BUILD_ID, 1);
	ADD_RECORD(&records, TOOL_TRACING_DATA, 8);
	ADD_WORDS(&records, 0);
	ADD_RECORD(&records, TOOL_FEATURE, FEATURE_CPU_COUNT, UINT64_MAX);
	add_sample(&records, 1, 5);
	expect_from_both(test_attr(), &records, "1@5x1000 (the recording's list of tracepoints is");
	expect_from_both(test_attr(), &records, "(the recording's list of build IDs is damaged");
	expect_from_both(test_attr(), &records, "(the recording's CPU count is damaged");
}

static void a_file_cut_anywhere_gives_its_whole_records(void **state)
{
	BYTES records = { 0 };

	add_sample(&records, 0, 1);
	add_sample(&records, 1, 2);
	BYTES file = make_file(test_attr(), &records);
	const size_t end = file.size - 24, start = end - records.size;

	for (size_t size = 1; size < file.size; size++) {
		AUTO_FREE char *text = describe(&file, size);

		if (size < start)
			assert_contains(text, "error: truncated");
		else if (size < start + records.size / 2)
			assert_string_equal(text, "cut");
		else
			assert_string_equal(text,
					    size < end ? "0@1x1000 cut" : "0@1x1000 1@2x1000 cut");
	}
}

static void damage_is_named(void **state)
{
	BYTES records = { 0 };

	ADD_RECORD(&records, PERF_RECORD_SAMPLE, 1);
	expect_from_both(test_attr(), &records, "error: damaged: a record of type 9 overruns");
	ADD_WORDS(&records, 0);
	expect_from_both(test_attr(), &records, "a record claims a size of 0 bytes");

	records.size = 12;
	BYTES file = make_file(test_attr(), &records);
	AUTO_FREE char *overrun = describe(&file, file.size);

	assert_contains(overrun, "error: damaged: its last record overruns");
	memcpy(file.bytes, "2ELIFREP", 8);
	AUTO_FREE char *foreign = describe(&file, file.size);

	assert_contains(foreign, "big-endian");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_are_ordered_across_rounds),
		cmocka_unit_test(unknown_records_and_trace_data_are_skipped),
		cmocka_unit_test(compressed_records_may_be_cut_anywhere),
		cmocka_unit_test(a_group_sample_counts_for_each_member_that_moved),
		cmocka_unit_test(closing_totals_do_not_count_a_loss_twice),
		cmocka_unit_test(deferred_user_stacks_are_joined_in_order),
		cmocka_unit_test(a_damaged_feature_costs_no_samples),
		cmocka_unit_test(a_file_cut_anywhere_gives_its_whole_records),
		cmocka_unit_test(damage_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
