/* The perf.data container, on files that perf here cannot be made to write. */
#include "daemon/sources/perf_data/perf_data.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "lib/base/file.h"
#include "tests/support/perf_file.h"
#include "tests/support/unit.h"

#define BYTES AUTO(buffer_free) struct buffer

static bool describe_record(void *context, const struct record *record, struct error *err)
{
	if (record->type == RECORD_SAMPLE)
		buffer_printf(context, "%u@%" PRId64 "x%" PRIu64 " ", record->event, record->time,
			      record->sample.period);
	else if (record->type == RECORD_LOST)
		buffer_printf(context, "%u-%" PRIu64 " ", record->event, record->lost);
	return true;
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
		buffer_add_text(&text, perf_data_recording(data)->truncated ? "cut" : "end");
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
	ADD_RECORD(&records, TOOL_TRACING_DATA, 8);
	ADD_WORDS(&records, 0);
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
		cmocka_unit_test(a_file_cut_anywhere_gives_its_whole_records),
		cmocka_unit_test(damage_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
