#include "daemon/runtimes/jit/listing.h"

#include <ctype.h>
#include <libdeflate.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	STEP_BYTES = 1 << 20,
	CHECKED_BYTES = 256,
	LONGEST_NAME = 1024,

	DUMP_MAGIC = 0x4A695444,
	DUMP_HEADER_SIZE = 40,
	DUMP_RECORD_HEADER_SIZE = 16,
	DUMP_CODE_LOAD = 0,
	DUMP_CODE_MOVE = 1,
	DUMP_CYCLE_COUNTER_TIME = 1,
};

SANDBOX_QUESTION(listing_question, .about_file = jit_listing_answer)

bool jit_listing_ask(struct sandbox *sandbox, int fd, const char *path, enum jit_format format,
		     struct jit_position *position, struct cursor *entries)
{
	struct buffer *question = sandbox_question(sandbox);

	buffer_add_varint(question, format);
	buffer_add(question, position, sizeof *position);
	if (!sandbox_ask(sandbox, &listing_question, fd, path, entries))
		return false;
	cursor_copy(entries, position, sizeof *position);
	return !entries->overrun;
}

bool jit_listing_next(struct cursor *entries, struct jit_entry *entry)
{
	entry->start = cursor_varint(entries);
	entry->size = cursor_varint(entries);
	entry->time = (int64_t)(cursor_varint(entries) & INT64_MAX);
	entry->name = cursor_string(entries);
	return !entries->overrun && strlen(entry->name) <= LONGEST_NAME;
}

static void add_entry(struct buffer *answer, struct jit_entry entry)
{
	buffer_add_varint(answer, entry.start);
	buffer_add_varint(answer, entry.size);
	buffer_add_varint(answer, (uint64_t)entry.time);
	buffer_add(answer, entry.name, strnlen(entry.name, LONGEST_NAME));
	buffer_add_byte(answer, '\0');
}

static size_t read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	const ssize_t got = offset <= INT64_MAX ? pread(fd, bytes, size, (off_t)offset) : 0;

	return got > 0 ? (size_t)got : 0;
}

/* START SIZE NAME, with the numbers in hex. */
static void parse_map_line(char *line, struct buffer *answer)
{
	struct jit_entry entry = { 0 };

	if (text_starts_with(line, "\xef\xbb\xbf"))
		line += 3;
	entry.start = strtoull(line, &line, 16);
	if (!isblank((uint8_t)*line))
		return;
	entry.size = strtoull(line, &line, 16);
	if (!isblank((uint8_t)*line))
		return;
	entry.name = line + strspn(line, " \t");
	*strchrnul(line, '\r') = '\0';
	if (*entry.name)
		add_entry(answer, entry);
}

/* A line without its newline is still being written. */
static uint64_t read_perf_map(int fd, uint64_t offset, struct buffer *answer)
{
	AUTO_FREE char *text = xreallocarray(NULL, STEP_BYTES, 1);
	const size_t size = read_at(fd, text, STEP_BYTES, offset);
	size_t used = 0;

	for (char *end; (end = memchr(text + used, '\n', size - used));
	     used = (size_t)(end - text) + 1) {
		*end = '\0';
		parse_map_line(text + used, answer);
	}
	return offset + (!used && size == STEP_BYTES ? size : used);
}

static void parse_dump_record(struct cursor record, bool timed, struct buffer *answer)
{
	const uint32_t type = (uint32_t)cursor_u64(&record);
	const int64_t time = (int64_t)(cursor_u64(&record) & INT64_MAX);
	struct jit_entry entry = { .time = timed ? time : 0, .name = "" };

	cursor_bytes(&record, 2 * sizeof(uint64_t)); /* the task, and the address of the mapping */
	/* A move gives no name, but what was at its destination is gone. */
	if (type == DUMP_CODE_MOVE)
		cursor_u64(&record);
	entry.start = cursor_u64(&record);
	entry.size = cursor_u64(&record);
	cursor_u64(&record); /* its index */
	if (type == DUMP_CODE_LOAD && record.left)
		entry.name = (const char *)record.at;
	if (!record.overrun && (type == DUMP_CODE_LOAD || type == DUMP_CODE_MOVE))
		add_entry(answer, entry);
}

/* Only the start of each record is read: the rest is machine code. */
static uint64_t read_dump(int fd, uint64_t offset, struct buffer *answer)
{
	uint8_t bytes[LONGEST_NAME + 128];
	struct cursor header = cursor_over(bytes, read_at(fd, bytes, DUMP_HEADER_SIZE, 0));
	const uint32_t magic = (uint32_t)cursor_u64(&header), header_size = cursor_u32(&header);
	struct stat status;

	cursor_bytes(&header, 20);
	const bool timed = !(cursor_u64(&header) & DUMP_CYCLE_COUNTER_TIME);

	if (header.overrun || magic != DUMP_MAGIC || fstat(fd, &status))
		return offset;
	offset = MAX(offset, header_size);
	for (uint32_t i = 0; i < STEP_BYTES / 64 && answer->size < STEP_BYTES; i++) {
		const size_t got = read_at(fd, bytes, sizeof bytes - 1, offset);
		struct cursor start = cursor_over(bytes, got);
		const uint32_t size = (uint32_t)(cursor_u64(&start) >> 32);

		if (size < DUMP_RECORD_HEADER_SIZE || offset + size > (uint64_t)status.st_size)
			break;
		bytes[MIN(got, size)] = '\0';
		parse_dump_record(cursor_over(bytes, MIN(got, size)), timed, answer);
		offset += size;
	}
	return offset;
}

static uint64_t check_before(int fd, uint64_t offset)
{
	uint8_t bytes[CHECKED_BYTES];
	const size_t size = MIN(offset, sizeof bytes);

	return libdeflate_crc32(0, bytes, read_at(fd, bytes, size, offset - size));
}

bool jit_listing_answer(int fd, struct cursor question, struct buffer *answer)
{
	const bool dump = cursor_varint(&question) == JIT_DUMP;
	struct jit_position position;

	cursor_copy(&question, &position, sizeof position);
	if (check_before(fd, position.offset) != position.check)
		position.offset = 0;
	buffer_extend(answer, sizeof position);
	position.offset = (dump ? read_dump : read_perf_map)(fd, position.offset, answer);
	position.check = check_before(fd, position.offset);
	memcpy(answer->bytes, &position, sizeof position);
	return true;
}
