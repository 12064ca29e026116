/*
 * With `perf record -z`, the kernel's records form one zstd stream that is cut, anywhere, into the
 * bodies of compressed records. Two of perf's records are followed by data that their size omits.
 */
#include "daemon/sources/perf_data/stream.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
	BATCH_SIZE = 256 << 10,
	INFLATE_STEP = 64 << 10,
	LARGEST_TRACING_DATA = 64 << 20, /* the formats of all a kernel's tracepoints take 3 MB */
	/* One compressed record holds at most one ring buffer's contents, which is far less. */
	MOST_INFLATED = 1 << 30,
};

void stream_close(struct stream *stream)
{
	input_close(&stream->input);
	ZSTD_freeDStream(stream->inflater);
	buffer_free(&stream->inflated);
}

/* All zeroes if the bytes are too few. */
static struct perf_event_header header_of(struct cursor bytes)
{
	struct perf_event_header header;

	cursor_copy(&bytes, &header, sizeof header);
	return header;
}

static bool check_size(struct perf_event_header header, struct error *err)
{
	return header.size >= sizeof header ||
	       fail(err, "a record claims a size of %u bytes", header.size);
}

static bool take_record(struct recording *recording, struct cursor record, struct batch *batch,
			struct error *err)
{
	const uint32_t type = header_of(record).type;

	batch->ends_round |= type == TOOL_FINISHED_ROUND;
	if (type >= TOOL_FIRST_RECORD)
		return recording_add_record(recording, record, err);
	buffer_add(&batch->records, record.at, record.left);
	return true;
}

static bool take_inflated(struct stream *stream, struct recording *recording, struct batch *batch,
			  struct error *err)
{
	struct cursor rest = cursor_over(stream->inflated.bytes, stream->inflated.size);

	while (rest.left >= sizeof(struct perf_event_header)) {
		const struct perf_event_header header = header_of(rest);

		if (header.size > rest.left)
			break;
		if (!check_size(header, err) ||
		    !take_record(recording, cursor_part(&rest, header.size), batch, err))
			return false;
	}
	memmove(stream->inflated.bytes, rest.at, rest.left);
	stream->inflated.size = rest.left;
	return batch->records.size <= MOST_INFLATED ||
	       fail(err, "a compressed record expands beyond all reason");
}

static bool inflate_records(struct stream *stream, struct recording *recording,
			    struct cursor packed, struct batch *batch, struct error *err)
{
	ZSTD_inBuffer in = { packed.at, packed.left, 0 };

	if (packed.overrun)
		return fail(err, "compressed data overruns its record");
	if (!stream->inflater)
		stream->inflater = ZSTD_createDStream();
	if (!stream->inflater)
		return fail(err, "no memory for decompression");
	for (bool more = packed.left; more;) {
		ZSTD_outBuffer out = { buffer_extend(&stream->inflated, INFLATE_STEP), INFLATE_STEP,
				       0 };
		const size_t result = ZSTD_decompressStream(stream->inflater, &out, &in);

		stream->inflated.size -= out.size - out.pos;
		if (ZSTD_isError(result))
			return fail(err, "cannot decompress a record: %s",
				    ZSTD_getErrorName(result));
		if (!take_inflated(stream, recording, batch, err))
			return false;
		more = in.pos < in.size || out.pos == out.size;
	}
	return true;
}

/* Sets `trailing` to the size of the data that follows the record. */
static bool take_outer_record(struct stream *stream, struct recording *recording,
			      struct cursor record, struct batch *batch, uint64_t *trailing,
			      struct error *err)
{
	struct cursor body = record;

	cursor_bytes(&body, sizeof(struct perf_event_header));
	switch (header_of(record).type) {
	case TOOL_COMPRESSED:
		return inflate_records(stream, recording, body, batch, err);
	case TOOL_COMPRESSED_ALIGNED:
		return inflate_records(stream, recording, cursor_part(&body, cursor_u64(&body)),
				       batch, err);
	case TOOL_TRACING_DATA:
		*trailing = cursor_u32(&body);
		return true;
	case TOOL_AUXTRACE:
		*trailing = cursor_u64(&body);
		recording->has_trace = true;
		return true;
	default:
		return take_record(recording, record, batch, err);
	}
}

/* Where a file's header says that the records end, stopping inside one is damage. */
static bool end_stream(struct stream *stream, struct recording *recording, bool cleanly,
		       struct error *err)
{
	stream->ended = true;
	if (cleanly && !stream->inflated.size)
		return true;
	if (stream->input.end != INPUT_ENDLESS)
		return fail(err,
			    "damaged: its last record overruns the records' end at byte %" PRIu64,
			    stream->input.end);
	recording->truncated = true;
	return true;
}

static bool read_tracing_data(struct input *input, struct recording *recording, uint64_t size,
			      struct error *err)
{
	struct cursor bytes;

	if (!input_peek(input, MIN(size, LARGEST_TRACING_DATA), &bytes, err))
		return false;
	bytes.left = MIN(bytes.left, size);
	recording_add_feature(recording, FEATURE_TRACING_DATA, bytes);
	return true;
}

static bool read_record(struct stream *stream, struct recording *recording, struct batch *batch,
			struct error *err)
{
	struct input *input = &stream->input;
	const uint64_t position = input->position;
	uint64_t trailing = 0;
	struct cursor bytes;

	if (!input_peek(input, sizeof(struct perf_event_header), &bytes, err))
		return false;
	const struct perf_event_header header = header_of(bytes);

	if (bytes.left < header.size && !input_peek(input, header.size, &bytes, err))
		return false;
	if (bytes.left < sizeof header || bytes.left < header.size)
		return end_stream(stream, recording, !bytes.left, err);
	if (!check_size(header, err) ||
	    !take_outer_record(stream, recording, cursor_part(&bytes, header.size), batch,
			       &trailing, err))
		return fail_context(err, "damaged at byte %" PRIu64, position);
	input_consume(input, header.size);
	if (header.type == TOOL_TRACING_DATA && !read_tracing_data(input, recording, trailing, err))
		return false;
	if (trailing && !input_skip(input, trailing, err))
		return false;
	return input->position - position - header.size == trailing ||
	       end_stream(stream, recording, false, err);
}

bool stream_read(struct stream *stream, struct recording *recording, struct batch *batch,
		 struct error *err)
{
	while (!stream->ended && !batch->ends_round && batch->records.size < BATCH_SIZE)
		if (!read_record(stream, recording, batch, err))
			return false;
	return true;
}
