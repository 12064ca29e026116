/* perf.data files and pipes, through the decoding, ordering and unwinding of their records. */
#include "daemon/sources/perf_data/perf_data.h"

#include "tests/fuzz/support/fuzz.h"
#include "tests/support/perf_file.h"

static void add_seeds(struct perf_event_attr attr, const struct buffer *records)
{
	AUTO(buffer_free) struct buffer file = make_file(attr, records);
	AUTO(buffer_free) struct buffer pipe = make_pipe(attr, records);

	add_seed(file.bytes, file.size);
	add_seed(pipe.bytes, pipe.size);
}

static void add_deferred_and_tracing_seeds(void)
{
	static const char formats[] = "\x17\x08\x44tracing0.6\0"
				      "\0\x08\0\0\0\0"
				      "a\0\0\0\0\0\0\0\0\0"
				      "b\0\0\0\0\0\0\0\0\0"
				      "\1\0\0\0"
				      "\15\0\0\0\0\0\0\0"
				      "name: c\nID: 1"
				      "\0\0\0\0";
	AUTO(buffer_free) struct buffer records = { 0 };
	struct perf_event_attr attr = test_attr();

	attr.type = PERF_TYPE_TRACEPOINT;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	ADD_RECORD(&records, TOOL_TRACING_DATA, sizeof formats);
	buffer_add(&records, formats, sizeof formats);
	ADD_RECORD(&records, PERF_RECORD_SAMPLE, 1, TEST_TASK, 1, FIRST_ID, 2, (uint64_t)-640, 77);
	ADD_RECORD(&records, 22, 77, 1, 0x1000, TEST_TASK, 2, FIRST_ID);
	add_seeds(attr, &records);
}

void write_seeds(void)
{
	AUTO(buffer_free) struct buffer records = { 0 };
	AUTO(buffer_free) struct buffer packed = { 0 };
	struct perf_event_attr attr = test_attr();
	const uint64_t name = 0x612f; /* "/a" */

	add_deferred_and_tracing_seeds();
	ADD_RECORD(&records, PERF_RECORD_COMM, TEST_TASK, name, TEST_TASK, 1, FIRST_ID);
	ADD_RECORD(&records, PERF_RECORD_MMAP2, TEST_TASK, 0x1000, 0x1000, 0, 0, 0, 0, 5, name,
		   TEST_TASK, 2, FIRST_ID);
	ADD_RECORD(&records, PERF_RECORD_FORK, TEST_TASK, TEST_TASK, 3, TEST_TASK, 3, FIRST_ID);
	ADD_RECORD(&records, PERF_RECORD_LOST, FIRST_ID, 30, TEST_TASK, 4, FIRST_ID);
	ADD_RECORD(&records, TOOL_BUILD_ID, 0, 1, 2, name << 32);
	ADD_RECORD(&records, TOOL_EVENT_UPDATE, 2, FIRST_ID, name);
	ADD_RECORD(&records, TOOL_FEATURE, FEATURE_EVENT_NAMES, 1, UINT64_C(8) << 32 | 1, name,
		   FIRST_ID);
	add_sample(&records, 0, 6);
	add_record(&records, TOOL_FINISHED_ROUND, "", 0);
	add_sample(&records, 1, 5);
	add_seeds(attr, &records);
	add_compressed(&packed, &records, TOOL_COMPRESSED);
	add_seeds(attr, &packed);

	attr.sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			    PERF_SAMPLE_STACK_USER;
	attr.read_format = PERF_FORMAT_ID;
	attr.sample_regs_user = 7 << 6;
	records.size = 0;
	ADD_RECORD(&records, PERF_RECORD_SAMPLE, 0x1000, TEST_TASK, 1, FIRST_ID, 9, FIRST_ID, 2,
		   (uint64_t)PERF_CONTEXT_USER, 0x1000, PERF_SAMPLE_REGS_ABI_64, 0x8000, 0x8000,
		   0x1000, 16, 0, 0x1010, 16);
	add_seeds(attr, &records);
}

static struct unwind_code look_up(void *context, uint64_t address)
{
	(void)context;
	return (struct unwind_code){ .mapped = address };
}

static bool check_record(void *context, const struct record *record, struct error *err)
{
	const struct recording *recording = context;
	const struct unwinder unwinder = { .machine = UNWIND_X86_64, .look_up = look_up };
	uint64_t frames[16];
	bool whole;

	(void)err;
	if (record->event >= recording->run.events.count)
		abort();
	if (record->type == RECORD_SAMPLE)
		unwind_user_stack(&unwinder, &record->sample, frames, COUNT_OF(frames), &whole);
	if (record->type == RECORD_MAP && strlen(record->map.path) > UINT16_MAX)
		abort();
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err = { 0 };
	AUTO_PTR(perf_data)
	struct perf_data *file = perf_data_open(input_as_file(data, size), NULL, &err);

	if (!file ||
	    !perf_data_read(
		    file, &(struct perf_data_sink){ check_record, NULL, perf_data_recording(file) },
		    &err)) {
		if (!*err.message)
			abort();
	}
	return 0;
}
