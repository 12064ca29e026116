/*
 * perf empties one CPU's ring buffer after another, so its records are not in time order. It writes
 * a marker after each round of the buffers, and promises that no record after a marker is older
 * than those before the previous marker. Records wait here for one round more than that, because
 * the promise is sometimes broken. Old files and directories have no usable markers, so their
 * records wait until the queue is full.
 *
 * Once in order, records have their deferred stacks joined, and are handed over one by one.
 */
#include "daemon/sources/perf_data/perf_data.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/process/command.h"
#include "daemon/records/order.h"
#include "daemon/sources/perf_data/deferred_stacks.h"
#include "daemon/sources/perf_data/header.h"
#include "daemon/sources/perf_data/stream.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"

enum {
	QUEUE_LIMIT = 512 << 20,
	ROUNDS_HELD = 2,
	MISC_FILTERED_BY_BPF = 1 << 15,
};

/* The program counter's bit in perf's masks of registers. */
static const uint64_t pc_registers[UNWIND_OTHER + 1] = {
	[UNWIND_X86_64] = UINT64_C(1) << 8,
	[UNWIND_ARM64] = UINT64_C(1) << 32,
};

struct data_file {
	struct stream stream;
	int64_t latest;
};

/* The last value read from one of the kernel's counters. */
struct counter {
	uint64_t key;
	uint64_t value;
};

/* perf's closing count of what an event lost. */
struct loss_total {
	uint32_t key;
	uint64_t lost;
};

struct perf_data {
	struct recording recording;
	VECTOR(struct data_file) files;
	uint64_t total_size;
	int64_t modified;

	const struct perf_data_sink *sink;
	struct order *order;
	int64_t round_ends[ROUNDS_HELD]; /* oldest first */
	VECTOR(int64_t) batch_ends;      /* since the last round */
	size_t batches_released;
	struct deferred_stacks stacks;

	struct table counters, loss_totals;
	uint64_t lost_so_far;
	uint32_t launched; /* the pid of perf's command until its exec, or 0 */
};

static bool add_file(struct perf_data *data, int fd, const volatile sig_atomic_t *cancelled,
		     struct error *err)
{
	struct stat status;

	if (fd < 0)
		return fail_errno(err, "cannot open it");
	VECTOR_PUSH(&data->files, (struct data_file){ .stream.input = input_over(fd, cancelled) });
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
		data->total_size += (uint64_t)status.st_size;
		data->modified = MAX(data->modified, clock_from_timespec(status.st_mtim));
	}
	return true;
}

/* perf record --threads leaves the header in "data" and the rest in "data.0" and up. */
static bool add_numbered_files(struct perf_data *data, int directory,
			       const volatile sig_atomic_t *cancelled, struct error *err)
{
	for (uint32_t i = 0;; i++) {
		AUTO_FREE char *name = xasprintf("data.%u", i);

		if (faccessat(directory, name, F_OK, 0) != 0 && errno == ENOENT)
			return true;
		const int fd = file_open_regular(directory, name, err);

		if (fd < 0 || !add_file(data, fd, cancelled, err))
			return false;
	}
}

static bool open_files(struct perf_data *data, const char *path,
		       const volatile sig_atomic_t *cancelled, struct error *err)
{
	const bool standard = strcmp(path, "-") == 0;
	AUTO_CLOSE int directory = standard ? -1 : open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int fd;

	if (directory >= 0) {
		fd = file_open_regular(directory, "data", err);
		if (fd < 0)
			return fail_context(err, "it is a directory, and not one that perf wrote");
	} else {
		fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			      : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	}
	if (!add_file(data, fd, cancelled, err) ||
	    !header_read(&data->files.items[0].stream.input, &data->recording, err))
		return false;
	if (directory >= 0)
		return add_numbered_files(data, directory, cancelled, err);
	return !data->recording.in_directory ||
	       fail(err, "it is one part of a recording; name the directory that holds it");
}

struct perf_data *perf_data_open(const char *path, const volatile sig_atomic_t *cancelled,
				 struct error *err)
{
	AUTO_PTR(perf_data) struct perf_data *data = xcalloc(1, sizeof *data);

	recording_init(&data->recording);
	data->order = order_new(&data->recording.decoder);
	data->counters = TABLE_OF(struct counter);
	data->loss_totals = TABLE_OF(struct loss_total);
	return open_files(data, path, cancelled, err) ? TAKE(data) : NULL;
}

void perf_data_close(struct perf_data *data)
{
	if (!data)
		return;
	VECTOR_EACH(file, &data->files)
		stream_close(&file->stream);
	VECTOR_FREE(&data->files);
	VECTOR_FREE(&data->batch_ends);
	order_free(data->order);
	deferred_stacks_free(&data->stacks);
	table_free(&data->counters);
	table_free(&data->loss_totals);
	recording_free(&data->recording);
	free(data);
}

struct recording *perf_data_recording(struct perf_data *data)
{
	return &data->recording;
}

int64_t perf_data_modified(const struct perf_data *data)
{
	return data->modified;
}

static bool deliver(struct perf_data *data, const struct record *record, struct error *err)
{
	if (record->event >= data->recording.run.events.count)
		return true;
	struct run_event *event = &data->recording.run.events.items[record->event];

	/* Samples that perf made from a trace, for one, do not keep to their event's period. */
	if (record->type == RECORD_SAMPLE && !event->frequency && record->sample.period &&
	    record->sample.period != event->count) {
		event->frequency = true;
		event->count = 0;
	}
	return data->sink->handle(data->sink->context, record, err);
}

/* Turns a sample that holds counter values into one for each counter, whose rise is its period. */
static bool deliver_counter_values(struct perf_data *data, struct record *record, uint64_t format,
				   struct error *err)
{
	const size_t times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			     !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	struct cursor values = record->sample.counters;
	size_t times_after_value = times;

	if (format & PERF_FORMAT_GROUP) {
		cursor_array(&values, 1 + times, sizeof(uint64_t));
		times_after_value = 0;
	}
	while (values.left) {
		const uint64_t value = cursor_u64(&values);

		cursor_array(&values, times_after_value, sizeof(uint64_t));
		const uint64_t id = cursor_u64(&values);
		const struct record_layout *layout =
			record_decoder_find(&data->recording.decoder, id);

		cursor_array(&values, !!(format & RECORD_FORMAT_LOST), sizeof(uint64_t));
		if (!layout)
			continue;
		struct counter *counter = table_upsert(&data->counters, &id, NULL);

		record->event = layout->event;
		record->sample.period = value >= counter->value ? value - counter->value : value;
		counter->value = value;
		if (record->sample.period && !deliver(data, record, err))
			return false;
	}
	return true;
}

/* False for a record that reports no new loss. */
static bool count_loss(struct perf_data *data, struct cursor bytes, const struct record *record)
{
	struct perf_event_header header;

	cursor_copy(&bytes, &header, sizeof header);
	if (header.type == PERF_RECORD_LOST) {
		data->lost_so_far += record->lost;
		return true;
	}
	if (header.misc & MISC_FILTERED_BY_BPF)
		return false;
	if (record->time ||
	    !(data->recording.decoder.layouts.items[0].attr.read_format & RECORD_FORMAT_LOST))
		return true;
	struct loss_total *total = table_upsert(&data->loss_totals, &record->event, NULL);

	total->lost += record->lost;
	return false;
}

/* perf's closing totals include the losses already reported, so only the remainder is new. */
static bool deliver_last_losses(struct perf_data *data, struct error *err)
{
	TABLE_EACH(struct loss_total, total, &data->loss_totals) {
		const uint64_t repeated = MIN(total->lost, data->lost_so_far);
		const struct record record = {
			.type = RECORD_LOST,
			.event = total->key,
			.pid = RECORD_NO_ID,
			.tid = RECORD_NO_ID,
			.cpu = RECORD_NO_ID,
			.lost = total->lost - repeated,
		};

		data->lost_so_far -= repeated;
		if (record.lost && !deliver(data, &record, err))
			return false;
	}
	return true;
}

/* perf's own arguments end with those of its command. */
static struct command *launched_command(const struct recording *recording, const char *comm)
{
	struct cursor rest = cursor_over(recording->arguments.bytes, recording->arguments.size);

	for (struct cursor after = rest;
	     after.left && !comm_matches(comm, text_base_name(cursor_string(&after)));)
		rest = after;
	return command_from_exec(comm, rest, false);
}

/* perf calls its child "perf-exec", and old versions leave it their own name. */
static bool deliver_comm(struct perf_data *data, struct record *record, struct error *err)
{
	if (!record->comm.exec && !record->time &&
	    (!strcmp(record->comm.name, "perf-exec") || !strcmp(record->comm.name, "perf")))
		data->launched = record->pid;
	if (record->comm.exec && record->pid == data->launched) {
		record->comm.command = launched_command(&data->recording, record->comm.name);
		data->launched = 0;
	}
	const bool delivered = deliver(data, record, err);

	command_release(record->comm.command);
	return delivered;
}

static bool handle_record(void *context, struct cursor bytes, struct record *record,
			  struct error *err)
{
	struct perf_data *data = context;

	if (record->type == RECORD_IGNORED ||
	    (record->type == RECORD_LOST && !count_loss(data, bytes, record)))
		return true;
	if (record->type == RECORD_COMM)
		return deliver_comm(data, record, err);
	/*
	 * Otherwise a chain that lacks its user part would pass for a kernel thread's whole stack.
	 */
	if (record->type == RECORD_SAMPLE && !record->sample.register_abi &&
	    (data->recording.omits_user_stacks || record->sample.cookie))
		record->sample.register_abi = PERF_SAMPLE_REGS_ABI_64;
	if (record->type == RECORD_SAMPLE && record->sample.counters.left) {
		const struct record_layout *layout =
			record_decoder_find(&data->recording.decoder, record->id);
		const uint64_t format =
			(layout ?: data->recording.decoder.layouts.items)->attr.read_format;

		if (format & PERF_FORMAT_ID)
			return deliver_counter_values(data, record, format, err);
	}
	return deliver(data, record, err);
}

static bool handle_bytes(void *context, struct cursor bytes, struct error *err)
{
	return deferred_stacks_add(context, bytes, err);
}

static bool release(struct perf_data *data, int64_t time, struct error *err)
{
	return order_release(data->order, time, handle_bytes, &data->stacks, err);
}

static bool end_round(struct perf_data *data, int64_t latest, struct error *err)
{
	const int64_t safe = data->round_ends[0];

	memmove(data->round_ends, data->round_ends + 1, sizeof data->round_ends - sizeof safe);
	data->round_ends[ROUNDS_HELD - 1] = latest;
	data->batch_ends.count = data->batches_released = 0;
	return !safe || release(data, safe, err);
}

static bool read_batch(struct perf_data *data, struct data_file *file, struct error *err)
{
	struct batch batch = { 0 };
	const bool read = stream_read(&file->stream, &data->recording, &batch, err);
	const int64_t latest =
		order_add(data->order, cursor_over(batch.records.bytes, batch.records.size),
			  batch.records.bytes);

	file->latest = MAX(file->latest, latest);
	/* A pipe names its machine among its records. */
	data->recording.decoder.pc_register = pc_registers[recording_machine(&data->recording)];
	if (!read)
		return false;
	if (batch.ends_round && data->files.count == 1)
		return end_round(data, file->latest, err);
	VECTOR_PUSH(&data->batch_ends, latest);
	while (order_queued_bytes(data->order) > QUEUE_LIMIT &&
	       data->batches_released < data->batch_ends.count)
		if (!release(data, data->batch_ends.items[data->batches_released++], err))
			return false;
	return true;
}

/* The one that is furthest behind, or NULL when all have ended. */
static struct data_file *next_file(struct perf_data *data, uint64_t *bytes_read)
{
	struct data_file *next = NULL;

	*bytes_read = 0;
	VECTOR_EACH(file, &data->files) {
		*bytes_read += file->stream.input.position;
		if (!file->stream.ended && (!next || file->latest < next->latest))
			next = file;
	}
	return next;
}

bool perf_data_read(struct perf_data *data, const struct perf_data_sink *sink, struct error *err)
{
	uint64_t bytes_read;

	data->sink = sink;
	deferred_stacks_init(&data->stacks, &data->recording.decoder, handle_record, data);
	for (struct data_file *file; (file = next_file(data, &bytes_read));) {
		if (sink->progress)
			sink->progress(sink->context, bytes_read, data->total_size);
		if (!read_batch(data, file, err))
			return false;
	}
	return release(data, INT64_MAX, err) && deferred_stacks_finish(&data->stacks, err) &&
	       deliver_last_losses(data, err);
}
