/*
 * A pipe's header holds only the magic number and its own size, and everything else comes as
 * records. A file's header also says where the events and the records are, and has a bit for each
 * optional section, which perf calls a feature. A table of the features' locations follows the
 * records. perf writes that table and the records' size last, so a file whose writer was killed has
 * neither.
 */
#include "daemon/sources/perf_data/header.h"

#include <inttypes.h>
#include <sys/param.h>

#include "lib/base/memory.h"

#define MAGIC "PERFILE2"

enum {
	PIPE_HEADER_SIZE = 16,
	LARGEST_SECTION = 256 << 20
};

struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, event_size;
	struct section events, records, unused;
	uint64_t features[FEATURE_COUNT / 64];
};

_Static_assert(sizeof(struct file_header) == 104, "perf fixes the layout");

struct file {
	struct input *input;
	uint64_t size;
	struct file_header header;
	struct recording *recording;
};

static bool refuse_magic(struct cursor start, struct error *err)
{
	static const struct {
		const char *magic, *reason;
	} others[] = {
		{ "2ELIFREP",
		  "it was recorded on a big-endian machine, and only little-endian byte "
		  "order can be imported" },
		{ "PERFFILE",
		  "it is in the format of perf 3.1 or older, which cannot be imported" },
		{ "\x1f\x8b", "not a perf.data file but a gzip one; try `zcat FILE | pcimport -`" },
		{ "\x28\xb5\x2f\xfd",
		  "not a perf.data file but a zstd one; try `zstdcat FILE | pcimport -`" },
		{ "\xfd\x37zXZ",
		  "not a perf.data file but an xz one; try `xzcat FILE | pcimport -`" },
		{ "BZh", "not a perf.data file but a bzip2 one; try `bzcat FILE | pcimport -`" },
		{ "SQLite format 3",
		  "not a perf.data file but a database; if it is a session, pcreport reads it as "
		  "session:PATH" },
	};

	if (!start.left)
		return fail(err, "it is empty, not a perf.data file");
	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (start.left >= strlen(others[i].magic) &&
		    memcmp(start.at, others[i].magic, strlen(others[i].magic)) == 0)
			return fail(err, "%s", others[i].reason);
	return fail(err, "not a perf.data file: it does not begin with " MAGIC);
}

static bool is_inside(const struct file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

/* The bytes last until the next read. */
static bool read_section(struct file *file, struct section section, const char *name,
			 struct cursor *bytes, struct error *err)
{
	*bytes = (struct cursor){ 0 };
	if (!section.size)
		return true;
	if (!is_inside(file, section))
		return fail(err, "truncated or damaged: its %s lies past its end", name);
	if (section.size > LARGEST_SECTION)
		return fail(err, "damaged: its %s claims %" PRIu64 " bytes", name, section.size);
	return input_select(file->input, section.offset, section.offset + section.size, err) &&
	       input_peek(file->input, section.size, bytes, err);
}

static bool read_event(struct file *file, struct section entry, struct error *err)
{
	struct perf_event_attr attr = { 0 };
	struct section id_section;
	struct cursor bytes, ids;

	if (!read_section(file, entry, "list of events", &bytes, err))
		return false;
	struct cursor stored = cursor_part(&bytes, entry.size - sizeof id_section);

	cursor_copy(&stored, &attr, MIN(stored.left, sizeof attr));
	cursor_copy(&bytes, &id_section, sizeof id_section);
	return read_section(file, id_section, "list of event ids", &ids, err) &&
	       recording_add_event(file->recording, cursor_over(&attr, sizeof attr), ids, err);
}

static bool read_events(struct file *file, struct error *err)
{
	const struct section events = file->header.events;
	const uint64_t size = file->header.event_size;

	if (size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) || events.size % size)
		return fail(err, "damaged: its header gives each event %" PRIu64 " bytes", size);
	if (!events.size)
		return fail(err, "damaged: its header lists no events");
	for (uint64_t done = 0; done < events.size; done += size)
		if (!read_event(file, (struct section){ events.offset + done, size }, err))
			return false;
	return true;
}

/* `entry` is where the feature's offset and size are stored. They may be anything. */
static bool locate_feature(struct file *file, uint64_t entry, struct section *section,
			   struct error *err)
{
	struct cursor bytes;

	*section = (struct section){ entry, sizeof *section };
	if (!is_inside(file, *section))
		return true;
	if (!read_section(file, *section, "list of features", &bytes, err))
		return false;
	cursor_copy(&bytes, section, sizeof *section);
	return true;
}

static bool read_feature(struct file *file, uint32_t feature, struct section section,
			 struct error *err)
{
	struct cursor bytes = { 0 };

	if (!is_inside(file, section) || section.size > LARGEST_SECTION)
		cursor_fail(&bytes);
	else if (recording_reads_feature(feature) &&
		 !read_section(file, section, "description", &bytes, err))
		return false;
	recording_add_feature(file->recording, feature, bytes);
	return true;
}

/* A file that was cut short loses its last feature. If that is there, a missing one is damage. */
static bool read_features(struct file *file, uint64_t entry, struct error *err)
{
	struct section section = { 0 };

	for (uint32_t feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!(file->header.features[feature / 64] >> feature % 64 & 1))
			continue;
		if (!locate_feature(file, entry, &section, err) ||
		    !read_feature(file, feature, section, err))
			return false;
		entry += sizeof section;
	}
	file->recording->truncated |= !is_inside(file, section);
	if (file->recording->truncated)
		file->recording->damaged_features = 0;
	return true;
}

static bool read_file(struct file *file, struct error *err)
{
	const struct section records = file->header.records;

	if (!input_make_seekable(file->input, &file->size, err) || !read_events(file, err))
		return false;
	if (records.offset > file->size)
		return fail(err, "truncated or damaged: its records begin past its end");
	if (records.offset < file->header.size)
		return fail(err, "damaged: its records begin inside its header");
	const bool whole = records.size && is_inside(file, records);
	const uint64_t end = whole ? records.offset + records.size : file->size;

	file->recording->truncated = !whole;
	return read_features(file, end, err) &&
	       input_select(file->input, records.offset, whole ? end : INPUT_ENDLESS, err);
}

bool header_read(struct input *input, struct recording *recording, struct error *err)
{
	struct file file = { .input = input, .recording = recording };
	struct file_header *header = &file.header;
	struct cursor start;

	if (!input_peek(input, sizeof *header, &start, err))
		return false;
	if (!start.left || memcmp(start.at, MAGIC, MIN(start.left, sizeof header->magic)) != 0)
		return refuse_magic(start, err);
	memcpy(header, start.at, MIN(start.left, sizeof *header));
	if (start.left >= PIPE_HEADER_SIZE && header->size == PIPE_HEADER_SIZE) {
		input_consume(input, PIPE_HEADER_SIZE);
		return true;
	}
	if (start.left < sizeof *header)
		return fail(err, "truncated: it ends inside its header");
	if (header->size < sizeof *header)
		return fail(err, "damaged: its header claims %" PRIu64 " bytes", header->size);
	return read_file(&file, err);
}
