/* Builds small perf.data files and pipes, for tests and as fuzzing seeds. */
#pragma once

#include <zstd.h>

#include "daemon/sources/perf_data/recording.h"

#define ADD_WORDS(buffer, ...)                                                                     \
	buffer_add(buffer, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

/* Appends a record whose body is the given words. */
#define ADD_RECORD(buffer, type, ...)                                                              \
	add_record(buffer, type, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

#define TEST_TASK (UINT64_C(7) << 32 | 7)

enum {
	FIRST_ID = 100, /* of the first event; the second's is the next */
	TEST_EVENTS = 2
};

static inline struct perf_event_attr test_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.sample_period = 1000,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID,
		.sample_id_all = 1,
	};
}

static inline void add_record(struct buffer *out, uint32_t type, const void *body, size_t size)
{
	const struct perf_event_header header = { type, PERF_RECORD_MISC_USER,
						  (uint16_t)(sizeof header + size) };

	buffer_add(out, &header, sizeof header);
	buffer_add(out, body, size);
}

static inline void add_sample(struct buffer *out, uint32_t event, uint64_t time)
{
	ADD_RECORD(out, PERF_RECORD_SAMPLE, 0x1000 + time, TEST_TASK, time, FIRST_ID + event);
}

/* Cuts the compressed form of `records` into records of five bytes each. */
static inline void add_compressed(struct buffer *out, const struct buffer *records, uint32_t type)
{
	uint8_t packed[4096];
	const size_t size = ZSTD_compress(packed, sizeof packed, records->bytes, records->size, 1);

	for (size_t at = 0; at < size; at += 5) {
		uint64_t body[2] = { size - at < 5 ? size - at : 5 };

		memcpy(&body[1], packed + at, body[0]);
		if (type == TOOL_COMPRESSED)
			add_record(out, type, &body[1], body[0]);
		else
			add_record(out, type, body, sizeof body);
	}
}

/* The events are cycles and instructions. */
static inline struct buffer make_pipe(struct perf_event_attr attr, const struct buffer *records)
{
	struct buffer out = { 0 };

	buffer_add_text(&out, "PERFILE2");
	ADD_WORDS(&out, 16);
	for (attr.config = 0; attr.config < TEST_EVENTS; attr.config++) {
		const struct {
			struct perf_event_attr attr;
			uint64_t id;
		} body = { attr, FIRST_ID + attr.config };

		add_record(&out, TOOL_ATTR, &body, sizeof body);
	}
	buffer_add(&out, records->bytes, records->size);
	return out;
}

/* The same as a file, which also says that its host is "far". */
static inline struct buffer make_file(struct perf_event_attr attr, const struct buffer *records)
{
	const uint64_t ids = 104, events = ids + 16, event_size = sizeof attr + 16;
	const uint64_t start = events + TEST_EVENTS * event_size;
	struct buffer out = { 0 };

	buffer_add_text(&out, "PERFILE2");
	ADD_WORDS(&out, 104, event_size, events, start - events, start, records->size, 0, 0);
	ADD_WORDS(&out, 1 << FEATURE_HOST, 0, 0, 0, FIRST_ID, FIRST_ID + 1);
	for (attr.config = 0; attr.config < TEST_EVENTS; attr.config++) {
		buffer_add(&out, &attr, sizeof attr);
		ADD_WORDS(&out, ids + 8 * attr.config, 8);
	}
	buffer_add(&out, records->bytes, records->size);
	ADD_WORDS(&out, start + records->size + 16, 8);
	buffer_add(&out, "\4\0\0\0far", 8);
	return out;
}
