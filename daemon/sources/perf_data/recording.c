#include "daemon/sources/perf_data/recording.h"

#include <sys/param.h>

#include "daemon/sources/perf_data/event_name.h"
#include "daemon/sources/perf_data/tracing_data.h"
#include "lib/base/memory.h"
#include "lib/store/limits.h"

enum {
	MOST_EVENTS = 4096,
	STACK_DEPTH = 1024,
	SOFTWARE_DUMMY = 9,
	X86_SEGMENTS_AND_FLAGS = 0xfe00, /* in a mask of registers */
	UPDATE_NAME = 2,
	BUILD_ID_FIELD = 24,
	MISC_BUILD_ID_SIZE = 1 << 15,
};

void recording_init(struct recording *recording)
{
	*recording = (struct recording){ 0 };
	run_init(&recording->run);
	run_set_text(&recording->run.collector, "pcimport");
	record_decoder_init(&recording->decoder);
}

void recording_free(struct recording *recording)
{
	VECTOR_EACH(id, &recording->build_ids)
		free(id->path);
	VECTOR_FREE(&recording->build_ids);
	record_decoder_free(&recording->decoder);
	run_free(&recording->run);
	buffer_free(&recording->arguments);
}

/* perf opens such an event only to hear of maps and tasks. */
static bool is_dummy(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == SOFTWARE_DUMMY;
}

static uint32_t add_run_event(struct recording *recording, const struct perf_event_attr *attr)
{
	AUTO_FREE char *name = event_name_from_attr(attr);
	const uint32_t event = run_add_event(
		&recording->run, &(struct run_event){
					 .name = name,
					 .count = attr->sample_period,
					 .kernel = !attr->exclude_kernel,
					 .user = !attr->exclude_user,
					 /*
					  * An event with no period of its own is read when its
					  * group's leader fires.
					  */
					 .frequency = attr->freq || !attr->sample_period,
				 });

	if (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) &&
	    event < sizeof recording->stack_events * CHAR_BIT) {
		recording->stack_events |= UINT32_C(1) << event;
		recording->run.stack_depth = STACK_DEPTH;
		recording->omits_user_stacks |= attr->exclude_callchain_user &&
						!(attr->sample_type & PERF_SAMPLE_REGS_USER);
	}
	return event;
}

bool recording_add_event(struct recording *recording, struct cursor attr, struct cursor ids,
			 struct error *err)
{
	struct perf_event_attr known = { 0 };

	if (attr.left < PERF_ATTR_SIZE_VER0)
		return fail(err, "an event's description is too short");
	if (recording->decoder.layouts.count == MOST_EVENTS)
		return fail(err, "it describes more than %d events", MOST_EVENTS);
	cursor_copy(&attr, &known, MIN(attr.left, sizeof known));
	const uint32_t layout =
		record_decoder_add_layout(&recording->decoder, &known,
					  is_dummy(&known) ? 0 : add_run_event(recording, &known));

	while (ids.left >= sizeof(uint64_t))
		record_decoder_add_id(&recording->decoder, cursor_u64(&ids), layout);
	return true;
}

static void name_event(struct recording *recording, const struct record_layout *layout,
		       const char *name)
{
	if (layout && *name && !is_dummy(&layout->attr))
		run_set_text(&recording->run.events.items[layout->event].name, name);
}

/* A name that the recording gave in another way stays, since the user may have chosen it. */
static void name_tracepoint(void *context, uint64_t id, const char *name)
{
	struct recording *recording = context;

	VECTOR_EACH(layout, &recording->decoder.layouts) {
		if (layout->attr.type != PERF_TYPE_TRACEPOINT || layout->attr.config != id)
			continue;
		AUTO_FREE char *by_number = event_name_from_attr(&layout->attr);

		if (!strcmp(recording->run.events.items[layout->event].name, by_number))
			name_event(recording, layout, name);
	}
}

static void read_tracing_data(struct recording *recording, struct cursor *contents)
{
	tracing_data_read(contents, name_tracepoint, recording);
}

/* A length, then text that is padded with at least one NUL. */
static const char *read_text(struct cursor *contents)
{
	struct cursor field = cursor_part(contents, cursor_u32(contents));
	const char *text = cursor_string(&field);

	if (field.overrun)
		cursor_fail(contents);
	return text;
}

static void read_event_names(struct recording *recording, struct cursor *contents)
{
	const uint32_t count = cursor_u32(contents), attr_size = cursor_u32(contents);

	for (uint32_t i = 0; i < count && !contents->overrun; i++) {
		cursor_bytes(contents, attr_size);
		const uint64_t id_count = cursor_u32(contents);
		const char *name = read_text(contents);
		struct cursor ids = cursor_part(contents, id_count * sizeof(uint64_t));

		if (id_count)
			name_event(recording,
				   record_decoder_find(&recording->decoder, cursor_u64(&ids)),
				   name);
		else if (i < recording->decoder.layouts.count)
			name_event(recording, &recording->decoder.layouts.items[i], name);
	}
}

static void read_command_line(struct recording *recording, struct cursor *contents)
{
	AUTO(buffer_free) struct buffer line = { 0 };
	const uint32_t count = cursor_u32(contents);

	recording->arguments.size = 0;
	for (uint32_t i = 0; i < count && !contents->overrun; i++) {
		const char *word = read_text(contents);

		buffer_printf(&line, "%s%s", i ? " " : "", word);
		buffer_add(&recording->arguments, word, strlen(word) + 1);
	}
	run_set_text(&recording->run.target, buffer_text(&line));
}

static bool read_build_id(struct recording *recording, struct cursor record)
{
	struct perf_event_header header;
	struct recorded_build_id id = { .size = LONGEST_BUILD_ID };
	uint8_t field[BUILD_ID_FIELD];

	cursor_copy(&record, &header, sizeof header);
	cursor_u32(&record); /* the machine's process, for a guest */
	cursor_copy(&record, field, sizeof field);
	const char *path = cursor_string(&record);
	const uint16_t mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (record.overrun || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return !record.overrun;
	if (header.misc & MISC_BUILD_ID_SIZE)
		id.size = MIN(field[LONGEST_BUILD_ID], LONGEST_BUILD_ID);
	memcpy(id.bytes, field, sizeof id.bytes);
	id.path = xstrdup(path);
	VECTOR_PUSH(&recording->build_ids, id);
	return true;
}

static void read_build_ids(struct recording *recording, struct cursor *contents)
{
	bool sound = true;

	while (contents->left)
		sound &= read_build_id(recording, record_next(contents));
	if (!sound)
		cursor_fail(contents);
}

static void read_clock(struct recording *recording, struct cursor *contents)
{
	cursor_u64(contents); /* a version and the clock's id */
	const uint64_t wall = cursor_u64(contents);

	recording->wall_clock_offset = (int64_t)(wall - cursor_u64(contents));
	recording->knows_wall_clock = !contents->overrun;
}

static void read_sample_times(struct recording *recording, struct cursor *contents)
{
	cursor_u64(contents); /* the first */
	recording->last_sample_time = (int64_t)(cursor_u64(contents) & INT64_MAX);
}

static void read_cpu_count(struct recording *recording, struct cursor *contents)
{
	cursor_u32(contents); /* those that are offline as well */
	const uint32_t count = cursor_u32(contents);

	if (count > SESSION_MOST_CPUS)
		cursor_fail(contents);
	else
		recording->run.cpu_count = count;
}

static const struct feature_reader {
	enum feature feature;
	const char *name;
	/* Without a function, the feature is the run's text at this offset. */
	void (*read)(struct recording *recording, struct cursor *contents);
	size_t text_offset;
} feature_readers[] = {
	{ FEATURE_TRACING_DATA, "list of tracepoints", read_tracing_data, 0 },
	{ FEATURE_BUILD_IDS, "list of build IDs", read_build_ids, 0 },
	{ FEATURE_HOST, "host name", NULL, offsetof(struct run, host) },
	{ FEATURE_RELEASE, "kernel release", NULL, offsetof(struct run, kernel_release) },
	{ FEATURE_MACHINE, "architecture", NULL, offsetof(struct run, machine) },
	{ FEATURE_CPU_COUNT, "CPU count", read_cpu_count, 0 },
	{ FEATURE_CPU_NAME, "CPU name", NULL, offsetof(struct run, cpu_name) },
	{ FEATURE_COMMAND_LINE, "command line", read_command_line, 0 },
	{ FEATURE_EVENT_NAMES, "list of event names", read_event_names, 0 },
	{ FEATURE_SAMPLE_TIMES, "time range", read_sample_times, 0 },
	{ FEATURE_CLOCK, "clock reference", read_clock, 0 },
};

static const struct feature_reader *find_reader(uint64_t feature)
{
	for (size_t i = 0; i < COUNT_OF(feature_readers); i++)
		if (feature_readers[i].feature == feature)
			return &feature_readers[i];
	return NULL;
}

bool recording_reads_feature(uint64_t feature)
{
	return find_reader(feature);
}

void recording_add_feature(struct recording *recording, uint64_t feature, struct cursor contents)
{
	const struct feature_reader *reader = find_reader(feature);

	recording->counts_only |= feature == FEATURE_STAT;
	recording->in_directory |= feature == FEATURE_DIRECTORY;
	if (!reader)
		return;
	if (contents.left && reader->read)
		reader->read(recording, &contents);
	else if (contents.left)
		run_set_text((char **)((char *)&recording->run + reader->text_offset),
			     read_text(&contents));
	if (contents.overrun)
		recording->damaged_features |= UINT32_C(1) << feature;
}

void recording_describe_damage(const struct recording *recording, text_list *warnings)
{
	for (size_t i = 0; i < COUNT_OF(feature_readers); i++)
		if (recording->damaged_features >> feature_readers[i].feature & 1)
			VECTOR_PUSH(warnings,
				    xasprintf("the recording's %s is damaged; every sample was "
					      "imported%s",
					      feature_readers[i].name,
					      feature_readers[i].feature == FEATURE_BUILD_IDS
						      ? ", but some may lack names"
						      : ""));
}

static bool add_piped_event(struct recording *recording, struct cursor body, struct error *err)
{
	struct cursor peek = body;

	cursor_u32(&peek); /* the event's type */
	const struct cursor attr = cursor_part(&body, cursor_u32(&peek) ?: PERF_ATTR_SIZE_VER0);

	return recording_add_event(recording, attr, body, err);
}

bool recording_add_record(struct recording *recording, struct cursor record, struct error *err)
{
	struct cursor body = record;
	struct perf_event_header header;

	cursor_copy(&body, &header, sizeof header);
	if (header.type == TOOL_ATTR)
		return add_piped_event(recording, body, err);
	const uint64_t kind = cursor_u64(&body);

	recording->counts_only |= header.type == TOOL_STAT;
	if (header.type == TOOL_BUILD_ID)
		recording_add_feature(recording, FEATURE_BUILD_IDS, record);
	if (header.type == TOOL_FEATURE)
		recording_add_feature(recording, kind, body);
	if (header.type == TOOL_EVENT_UPDATE && kind == UPDATE_NAME) {
		const uint64_t id = cursor_u64(&body);

		name_event(recording, record_decoder_find(&recording->decoder, id),
			   cursor_string(&body));
	}
	return true;
}

enum unwind_machine recording_machine(const struct recording *recording)
{
	const char *name = recording->run.machine;
	const uint64_t arm64_registers = unwind_register_mask(UNWIND_ARM64);

	if (strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0)
		return UNWIND_ARM64;
	if (strcmp(name, "x86_64") == 0 || (name[0] == 'i' && text_ends_with(name, "86")))
		return UNWIND_X86_64;
	/* A truncated file has lost the name, but perf asks each machine for its own registers. */
	VECTOR_EACH(layout, &recording->decoder.layouts) {
		const uint64_t registers = *name ? 0 : layout->attr.sample_regs_user;

		if ((registers & arm64_registers) == arm64_registers)
			return UNWIND_ARM64;
		if ((registers & ~(uint64_t)X86_SEGMENTS_AND_FLAGS) ==
		    unwind_register_mask(UNWIND_X86_64))
			return UNWIND_X86_64;
	}
	return UNWIND_OTHER;
}
