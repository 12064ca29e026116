/*
 * What a recording says about itself: its events, its machine and the build IDs of its files. A
 * file keeps that in its header, and a pipe in records of perf's own among the kernel's.
 */
#pragma once

#include "daemon/records/record.h"
#include "daemon/unwind/unwind.h"
#include "lib/base/buffer.h"
#include "lib/store/run.h"

/* perf's numbers for the optional parts of a header. */
enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_MACHINE = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_NAME = 8,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_STAT = 19,
	FEATURE_SAMPLE_TIMES = 21,
	FEATURE_DIRECTORY = 24,
	FEATURE_CLOCK = 29,
	FEATURE_COUNT = 256,
};

/* perf's numbers for the records that it adds to the kernel's. */
enum tool_record {
	TOOL_FIRST_RECORD = 64,
	TOOL_ATTR = 64,
	TOOL_TRACING_DATA = 66,
	TOOL_BUILD_ID = 67,
	TOOL_FINISHED_ROUND = 68,
	TOOL_AUXTRACE = 71,
	TOOL_STAT = 76,
	TOOL_EVENT_UPDATE = 78,
	TOOL_FEATURE = 80,
	TOOL_COMPRESSED = 81,
	TOOL_COMPRESSED_ALIGNED = 83,
};

struct recorded_build_id {
	char *path;
	uint8_t bytes[LONGEST_BUILD_ID];
	uint8_t size;
};

struct recording {
	struct run run; /* its events are those that can take samples */
	struct record_decoder decoder;
	struct buffer arguments; /* perf's own, each with its NUL */
	VECTOR(struct recorded_build_id) build_ids;
	uint32_t stack_events;  /* as in collector_options */
	bool counts_only;       /* perf stat wrote it */
	bool in_directory;      /* perf record --threads put its samples in other files */
	bool has_trace;         /* it holds a hardware trace */
	bool omits_user_stacks; /* its chains stop at the kernel's edge */
	bool truncated;
	uint32_t damaged_features; /* bit N: feature N could not be read, or only in part */
	bool knows_wall_clock;
	int64_t wall_clock_offset; /* from a record's time to Unix time */
	int64_t last_sample_time;  /* 0 if unknown */
};

void recording_init(struct recording *recording);
void recording_free(struct recording *recording);

/* `attr` may be of any version. `ids` are the kernel's for the event, 64 bits each. */
bool recording_add_event(struct recording *recording, struct cursor attr, struct cursor ids,
			 struct error *err);
bool recording_reads_feature(uint64_t feature);
/* Features are optional, so damage costs only what the feature holds. `contents` may be overrun. */
void recording_add_feature(struct recording *recording, uint64_t feature, struct cursor contents);
/* Appends a sentence for each damaged feature. */
void recording_describe_damage(const struct recording *recording, text_list *warnings);
/* Takes what one of perf's own records says, if it says anything about the recording. */
bool recording_add_record(struct recording *recording, struct cursor record, struct error *err);

enum unwind_machine recording_machine(const struct recording *recording);
