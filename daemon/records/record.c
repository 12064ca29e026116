#include "daemon/records/record.h"

#include <sys/param.h>
#include <sys/sysmacros.h>

/* Values that the headers of the oldest supported kernel lack. */
enum {
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	TYPE_TEXT_POKE = 20,
};

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

enum {
	BRANCH_ENTRY_SIZE = 24
};

/* What follows every record but a sample, in this order, when sample_id_all is set. */
#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct id_entry {
	uint64_t key;
	uint32_t layout;
};

void record_decoder_init(struct record_decoder *decoder)
{
	*decoder = (struct record_decoder){ .ids = TABLE_OF(struct id_entry) };
}

void record_decoder_free(struct record_decoder *decoder)
{
	VECTOR_FREE(&decoder->layouts);
	table_free(&decoder->ids);
}

uint32_t record_decoder_add_layout(struct record_decoder *decoder,
				   const struct perf_event_attr *attr, uint32_t event)
{
	VECTOR_PUSH(&decoder->layouts, (struct record_layout){ *attr, event });
	return (uint32_t)decoder->layouts.count - 1;
}

void record_decoder_add_id(struct record_decoder *decoder, uint64_t id, uint32_t layout)
{
	struct id_entry *entry = table_upsert(&decoder->ids, &id, NULL);

	entry->layout = layout;
}

const struct record_layout *record_decoder_find(const struct record_decoder *decoder, uint64_t id)
{
	const struct id_entry *entry = table_find(&decoder->ids, &id);

	return entry ? &decoder->layouts.items[entry->layout] : NULL;
}

/* The bytes that the given one-word fields take up. */
static size_t size_of(uint64_t fields)
{
	size_t size = 0;

	for (; fields; fields &= fields - 1)
		size += sizeof(uint64_t);
	return size;
}

static uint64_t word_at(struct cursor body, size_t offset)
{
	cursor_bytes(&body, offset);
	return cursor_u64(&body);
}

static uint64_t word_before_end(struct cursor body, size_t distance)
{
	return distance <= body.left ? word_at(body, body.left - distance) : 0;
}

/* The kernel keeps the id in one place for all events of a stream, so any layout finds it. */
static uint64_t find_id(const struct perf_event_attr *attr, uint32_t type, struct cursor body)
{
	const uint64_t fields = attr->sample_type;
	const bool fixed = fields & PERF_SAMPLE_IDENTIFIER;

	if (!fixed && !(fields & PERF_SAMPLE_ID))
		return 0;
	if (type == PERF_RECORD_SAMPLE)
		return word_at(body,
			       fixed ? 0
				     : size_of(fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID |
							 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)));
	if (!attr->sample_id_all)
		return 0;
	return word_before_end(body,
			       fixed ? sizeof(uint64_t)
				     : size_of(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
							 PERF_SAMPLE_CPU)));
}

static const struct record_layout *layout_of(const struct record_decoder *decoder, uint64_t id)
{
	const struct record_layout *layout =
		decoder->layouts.count > 1 ? record_decoder_find(decoder, id) : NULL;

	return layout ?: decoder->layouts.items;
}

/*
 * perf's own record types start at 64, and have no trailer. The other two are of no use here, and
 * their sizes have the fault that is described below.
 */
static bool is_readable(uint32_t type)
{
	return type < 64 && type != PERF_RECORD_BPF_EVENT && type != TYPE_TEXT_POKE;
}

/*
 * When several profilers listen for kernel symbols, many kernels make the record longer by one
 * trailer for each. It then ends in old bytes of the ring, which would be taken for its id and
 * time.
 */
static struct cursor without_excess(const struct record_decoder *decoder, uint32_t type,
				    struct cursor body)
{
	if (type != PERF_RECORD_KSYMBOL)
		return body;
	struct cursor rest = body;

	cursor_bytes(&rest, 2 * sizeof(uint64_t));
	cursor_string(&rest);
	const size_t before_trailer = roundup(body.left - rest.left, sizeof(uint64_t));

	VECTOR_EACH(layout, &decoder->layouts) {
		const size_t trailer = size_of(layout->attr.sample_type & TRAILER_FIELDS);
		const struct cursor exact =
			cursor_over(body.at, MIN(body.left, before_trailer + trailer));

		if (decoder->layouts.count == 1 ||
		    record_decoder_find(decoder, find_id(&layout->attr, type, exact)) == layout)
			return exact;
	}
	return body;
}

static int64_t checked_time(uint64_t time)
{
	return time > INT64_MAX ? 0 : (int64_t)time;
}

int64_t record_time(const struct record_decoder *decoder, struct cursor bytes)
{
	struct perf_event_header header;

	cursor_copy(&bytes, &header, sizeof header);
	if (!decoder->layouts.count || !is_readable(header.type))
		return 0;
	bytes = without_excess(decoder, header.type, bytes);
	const struct perf_event_attr *attr = &decoder->layouts.items[0].attr;

	attr = &layout_of(decoder, find_id(attr, header.type, bytes))->attr;
	const uint64_t fields = attr->sample_type;

	if (!(fields & PERF_SAMPLE_TIME))
		return 0;
	if (header.type == PERF_RECORD_SAMPLE)
		return checked_time(
			word_at(bytes, size_of(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
							 PERF_SAMPLE_TID))));
	if (!attr->sample_id_all)
		return 0;
	return checked_time(word_before_end(
		bytes, size_of(fields & TRAILER_FIELDS & ~(uint64_t)PERF_SAMPLE_TID)));
}

static void read_task(struct cursor *body, struct record *record)
{
	record->pid = cursor_u32(body);
	record->tid = cursor_u32(body);
}

/* The run of fields from the task to the CPU, which samples and trailers have in common. */
static void read_origin(struct cursor *body, uint64_t fields, struct record *record)
{
	if (fields & PERF_SAMPLE_TID)
		read_task(body, record);
	if (fields & PERF_SAMPLE_TIME)
		record->time = checked_time(cursor_u64(body));
	cursor_bytes(body,
		     size_of(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if (fields & PERF_SAMPLE_CPU)
		record->cpu = (uint32_t)cursor_u64(body);
}

static void skip_counter_values(struct cursor *body, uint64_t format)
{
	const uint64_t counters = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;

	cursor_bytes(body, size_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					     PERF_FORMAT_TOTAL_TIME_RUNNING)));
	cursor_array(body, counters,
		     sizeof(uint64_t) + size_of(format & (PERF_FORMAT_ID | RECORD_FORMAT_LOST)));
}

static void skip_branches(struct cursor *body, uint64_t kinds)
{
	const uint64_t branches = cursor_u64(body);

	cursor_bytes(body, size_of(kinds & BRANCH_HW_INDEX));
	cursor_array(body, branches, BRANCH_ENTRY_SIZE + size_of(kinds & BRANCH_COUNTERS));
}

/* A chain whose user part is deferred ends in a marker and a cookie, which are no frames. */
static void read_chain(struct cursor *body, struct record_sample *sample)
{
	const uint64_t depth = cursor_u64(body);
	const size_t word = sizeof(uint64_t);

	sample->chain = cursor_part(body, depth > body->left ? depth : depth * word);
	if (word_before_end(sample->chain, 2 * word) == CONTEXT_USER_DEFERRED) {
		sample->cookie = word_before_end(sample->chain, word);
		sample->chain.left -= 2 * word;
	}
}

static void read_stack(struct cursor *body, struct record_sample *sample)
{
	sample->stack_limit = cursor_u64(body);
	if (!sample->stack_limit)
		return;
	struct cursor room = cursor_part(body, sample->stack_limit);

	sample->stack = cursor_part(&room, cursor_u64(body));
	if (room.overrun)
		cursor_fail(body);
}

/* Stops after the user stack: nothing that is used comes later. */
static void read_sample(struct cursor *body, const struct perf_event_attr *attr,
			struct record *record)
{
	struct record_sample *sample = &record->sample;
	const uint64_t fields = attr->sample_type;

	record->type = RECORD_SAMPLE;
	cursor_bytes(body, size_of(fields & PERF_SAMPLE_IDENTIFIER));
	if (fields & PERF_SAMPLE_IP)
		sample->address = cursor_u64(body);
	read_origin(body, fields, record);
	if (fields & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(body);
	else
		sample->period = attr->freq ? 1 : attr->sample_period;
	if (fields & PERF_SAMPLE_READ) {
		sample->counters = *body;
		skip_counter_values(body, attr->read_format);
		sample->counters.left -= body->left;
	}
	if (fields & PERF_SAMPLE_CALLCHAIN)
		read_chain(body, sample);
	if (fields & PERF_SAMPLE_RAW)
		sample->raw = cursor_part(body, cursor_u32(body));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(body, attr->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER)
		sample->register_abi = cursor_u64(body);
	if (sample->register_abi) {
		sample->register_mask = attr->sample_regs_user;
		sample->registers = cursor_part(body, size_of(attr->sample_regs_user));
	}
	if (fields & PERF_SAMPLE_STACK_USER)
		read_stack(body, sample);
}

uint64_t record_register(const struct record_sample *sample, uint64_t bit)
{
	return sample->register_mask & bit
		       ? word_at(sample->registers, size_of(sample->register_mask & (bit - 1)))
		       : 0;
}

/* Where the task left user code, from the sample's call chain or registers; 0 if neither says. */
static uint64_t user_address(const struct record_decoder *decoder,
			     const struct record_sample *sample)
{
	for (struct cursor chain = sample->chain; chain.left;)
		if (cursor_u64(&chain) == (uint64_t)PERF_CONTEXT_USER)
			return cursor_u64(&chain);
	return record_register(sample, decoder->pc_register);
}

/*
 * A counter's interrupt arrives some instructions after the event ("skid"). By then the CPU may
 * have crossed into the code that the event excludes. The sample still counts, for the side where
 * the event happened. Its address there is 0 if the sample does not tell.
 */
static void undo_skid(const struct record_decoder *decoder, const struct perf_event_attr *attr,
		      struct record *record)
{
	struct record_sample *sample = &record->sample;
	const bool in_kernel = record->mode == RECORD_KERNEL || record->mode == RECORD_HYPERVISOR;

	if (attr->exclude_kernel == attr->exclude_user)
		return;
	/* With an unknown id, the attributes may be another event's. */
	if (decoder->layouts.count > 1 && !record_decoder_find(decoder, record->id))
		return;
	if (attr->exclude_kernel && in_kernel) {
		record->mode = RECORD_USER;
		sample->address = user_address(decoder, sample);
		if (!sample->address)
			sample->chain.left = 0;
	} else if (attr->exclude_kernel && record->mode == RECORD_GUEST_KERNEL) {
		record->mode = RECORD_GUEST_USER;
	} else if (attr->exclude_user && record->mode == RECORD_USER) {
		record->mode = RECORD_KERNEL;
		sample->address = 0;
	}
}

/*
 * A map record has either a build ID or a device and an inode, and a flag should say which. Many
 * kernels wrongly set the flag for everyone once any profiler has asked for build IDs, so the
 * contents decide. If they are a device and an inode, the "size" is a major device number, a small
 * minor number follows, and the last word is an inode generation that fits 32 bits.
 */
static bool holds_build_id(struct cursor body)
{
	const uint32_t size = cursor_u32(&body), minor = cursor_u32(&body);

	cursor_u64(&body);
	return size && size <= LONGEST_BUILD_ID && (minor >= 1 << 12 || cursor_u64(&body) >> 32);
}

static void read_file_identity(struct cursor *body, uint16_t misc, struct record_map *map)
{
	if (misc & RECORD_HAS_BUILD_ID && holds_build_id(*body)) {
		map->build_id_size = (uint8_t)cursor_u32(body);
		cursor_copy(body, map->build_id, sizeof map->build_id);
		return;
	}
	const uint32_t device_major = cursor_u32(body), device_minor = cursor_u32(body);

	map->device = makedev(device_major, device_minor);
	map->inode = cursor_u64(body);
	cursor_u64(body); /* the inode's generation, which stat cannot confirm */
}

static void read_map(struct cursor *body, struct perf_event_header header, struct record *record)
{
	struct record_map *map = &record->map;

	record->type = RECORD_MAP;
	read_task(body, record);
	map->start = cursor_u64(body);
	map->size = cursor_u64(body);
	map->offset = cursor_u64(body);
	map->executable = !(header.misc & PERF_RECORD_MISC_MMAP_DATA);
	if (header.type == PERF_RECORD_MMAP2) {
		read_file_identity(body, header.misc, map);
		cursor_u64(body); /* protection and flags */
	}
	map->path = cursor_string(body);
}

static void read_fork_or_exit(struct cursor *body, struct perf_event_header header,
			      struct record *record)
{
	record->type = header.type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
	record->pid = cursor_u32(body);
	record->fork.parent_pid = cursor_u32(body);
	record->tid = cursor_u32(body);
	record->fork.parent_tid = cursor_u32(body);
	record->fork.copies_maps = !(header.misc & PERF_RECORD_MISC_FORK_EXEC);
}

static void read_kernel_symbol(struct cursor *body, struct record *record)
{
	record->type = RECORD_KERNEL_SYMBOL;
	record->kernel_symbol.start = cursor_u64(body);
	record->kernel_symbol.size = cursor_u32(body);
	cursor_u16(body); /* its kind */
	record->kernel_symbol.removed = cursor_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	record->kernel_symbol.name = cursor_string(body);
}

static void read_side_band(const struct record_decoder *decoder, struct cursor *body,
			   struct perf_event_header header, struct record *record)
{
	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_map(body, header, record);
		break;
	case PERF_RECORD_COMM:
		record->type = RECORD_COMM;
		read_task(body, record);
		record->comm.name = cursor_string(body);
		record->comm.exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		read_fork_or_exit(body, header, record);
		break;
	case PERF_RECORD_LOST:
		record->type = RECORD_LOST;
		record->event = layout_of(decoder, cursor_u64(body))->event;
		record->lost = cursor_u64(body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->type = RECORD_LOST;
		record->lost = cursor_u64(body);
		break;
	case PERF_RECORD_THROTTLE:
		record->type = RECORD_THROTTLE;
		record->event = layout_of(decoder, word_at(*body, sizeof(uint64_t)))->event;
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->type = RECORD_SWITCH;
		record->context_switch.out = header.misc & PERF_RECORD_MISC_SWITCH_OUT;
		record->context_switch.preempted =
			header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
		break;
	case PERF_RECORD_KSYMBOL:
		read_kernel_symbol(body, record);
		break;
	default:
		break;
	}
}

static enum record_mode mode_of(uint16_t misc)
{
	switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return RECORD_KERNEL;
	case PERF_RECORD_MISC_HYPERVISOR:
		return RECORD_HYPERVISOR;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return RECORD_GUEST_KERNEL;
	case PERF_RECORD_MISC_GUEST_USER:
		return RECORD_GUEST_USER;
	default:
		return RECORD_USER;
	}
}

bool record_decode(const struct record_decoder *decoder, struct cursor bytes, struct record *record,
		   struct error *err)
{
	struct perf_event_header header;

	cursor_copy(&bytes, &header, sizeof header);
	memset(record, 0, sizeof *record);
	record->pid = record->tid = record->cpu = RECORD_NO_ID;
	record->mode = mode_of(header.misc);
	if (!is_readable(header.type))
		return true;
	if (!decoder->layouts.count)
		return fail(err, "a record comes before the description of any event");
	bytes = without_excess(decoder, header.type, bytes);
	record->id = find_id(&decoder->layouts.items[0].attr, header.type, bytes);
	const struct record_layout *layout = layout_of(decoder, record->id);

	record->event = layout->event;
	if (header.type == PERF_RECORD_SAMPLE) {
		read_sample(&bytes, &layout->attr, record);
		undo_skid(decoder, &layout->attr, record);
	} else {
		const uint64_t fields = layout->attr.sample_type & TRAILER_FIELDS;
		struct cursor trailer = bytes;

		if (layout->attr.sample_id_all && size_of(fields) <= trailer.left) {
			cursor_bytes(&trailer, trailer.left - size_of(fields));
			read_origin(&trailer, fields, record);
		}
		read_side_band(decoder, &bytes, header, record);
	}
	return !bytes.overrun || fail(err, "a record of type %u overruns its size of %u bytes",
				      header.type, header.size);
}

struct cursor record_next(struct cursor *records)
{
	struct cursor peek = *records;
	struct perf_event_header header;

	cursor_copy(&peek, &header, sizeof header);
	return cursor_part(records, header.size < sizeof header ? UINT64_MAX : header.size);
}
