/*
 * A member is found by its own ELF header, whatever kind of file holds it, and its headers give its
 * size. Of a zip, only the local header just before the member is read, for the name.
 */
#include "lib/image/elf/archive_member.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "lib/base/cursor.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

#define LARGEST_ARCHIVE (UINT64_C(16) << 30)

enum {
	PAGE = 4096,
	LARGEST_PAGE = 65536,
	MOST_CANDIDATES = 16, /* ELF headers before the code that turn out not to be its own */
	ZIP_MAGIC = 0x04034b50,
	ZIP_HEADER_SIZE = 30,
	ZIP_LENGTHS_AT = 26,
};

static bool starts_like_elf(int fd, uint64_t offset)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, (off_t)offset) == SELFMAG &&
	       !memcmp(magic, ELFMAG, SELFMAG);
}

/* The nearest such page that is before `before` and within a member's size of `code`, or 0. */
static uint64_t previous_header(int fd, uint64_t code, uint64_t before)
{
	for (uint64_t at = before - PAGE; at && code - at < LARGEST_ARCHIVE_MEMBER; at -= PAGE)
		if (starts_like_elf(fd, at))
			return at;
	return 0;
}

bool archive_may_hold_code(int fd, uint64_t offset)
{
	return offset < LARGEST_ARCHIVE && offset % PAGE == 0 &&
	       previous_header(fd, offset, offset + PAGE);
}

static uint64_t read_word(struct cursor *cursor, bool wide)
{
	return wide ? cursor_u64(cursor) : cursor_u32(cursor);
}

struct extent {
	uint64_t size;
	bool holds_code; /* at the offset that was asked about */
};

static void add_segment(struct cursor entry, bool wide, uint64_t code, struct extent *extent)
{
	const uint32_t type = cursor_u32(&entry), wide_flags = wide ? cursor_u32(&entry) : 0;
	const uint64_t offset = read_word(&entry, wide);

	cursor_bytes(&entry, wide ? 16 : 8); /* its two addresses */
	const uint64_t size = read_word(&entry, wide);

	read_word(&entry, wide); /* its size in memory */
	const uint32_t flags = wide ? wide_flags : cursor_u32(&entry);

	if (entry.overrun || type != PT_LOAD || offset + size < offset)
		return;
	extent->size = MAX(extent->size, offset + size);
	extent->holds_code |=
		flags & PF_X && code >= offset - offset % LARGEST_PAGE && code < offset + size;
}

/* `code` counts from the member's start. The program headers must be in its first page. */
static struct extent measure(int fd, uint64_t start, uint64_t code)
{
	uint8_t page[PAGE];
	const ssize_t got = pread(fd, page, sizeof page, (off_t)start);
	struct cursor header = cursor_over(page, (size_t)MAX(got, 0)), segments = header;
	const uint8_t *identity = cursor_bytes(&header, EI_NIDENT);
	const bool wide = identity && identity[EI_CLASS] == ELFCLASS64;
	const uint16_t type = cursor_u16(&header);
	struct extent extent = { 0 };

	cursor_bytes(&header, wide ? 14 : 10); /* the machine, version and entry point */
	cursor_bytes(&segments, read_word(&header, wide));
	const uint64_t sections_at = read_word(&header, wide);

	cursor_bytes(&header, 6); /* the flags, and this header's size */
	const uint16_t segment_size = cursor_u16(&header), segment_count = cursor_u16(&header);
	const uint64_t section_size = cursor_u16(&header), section_count = cursor_u16(&header);

	if (header.overrun || (type != ET_DYN && type != ET_EXEC))
		return extent;
	for (uint32_t i = 0; i < segment_count && !segments.overrun; i++)
		add_segment(cursor_part(&segments, segment_size), wide, code, &extent);
	if (sections_at < LARGEST_ARCHIVE)
		extent.size = MAX(extent.size, sections_at + section_size * section_count);
	return extent;
}

/* A local header is followed by the name, then by padding, then by the contents. */
static bool read_zip_name(int fd, struct archive_member *member)
{
	const size_t size = MIN(member->start, ZIP_HEADER_SIZE + ARCHIVE_NAME_SIZE + UINT16_MAX);
	AUTO_FREE uint8_t *before = xcalloc(size, 1);

	if (pread(fd, before, size, (off_t)(member->start - size)) != (ssize_t)size)
		return false;
	for (size_t distance = ZIP_HEADER_SIZE; distance <= size; distance++) {
		struct cursor header = cursor_over(before + size - distance, distance);

		if (cursor_u32(&header) != ZIP_MAGIC)
			continue;
		cursor_bytes(&header, ZIP_LENGTHS_AT - sizeof(uint32_t));
		const uint16_t length = cursor_u16(&header), padding = cursor_u16(&header);
		const char *name = cursor_bytes(&header, length);

		if (!name || header.left != padding || length >= sizeof member->name)
			continue;
		snprintf(member->name, sizeof member->name, "%.*s", length, name);
		return *member->name && !strstr(member->name, "..");
	}
	return false;
}

static bool describe(int fd, uint64_t start, uint64_t size, struct archive_member *member)
{
	*member = (struct archive_member){ .start = start, .size = size };
	if (!read_zip_name(fd, member))
		snprintf(member->name, sizeof member->name, "0x%" PRIx64, start);
	return size && size <= LARGEST_ARCHIVE_MEMBER;
}

bool archive_member_at(int fd, uint64_t offset, struct archive_member *member)
{
	uint64_t start = offset + PAGE;

	if (offset >= LARGEST_ARCHIVE || offset % PAGE)
		return false;
	for (uint32_t i = 0; i < MOST_CANDIDATES && (start = previous_header(fd, offset, start));
	     i++) {
		const struct extent extent = measure(fd, start, offset - start);

		if (extent.holds_code)
			return describe(fd, start, extent.size, member);
	}
	return false;
}

int archive_member_copy(int fd, const struct archive_member *member)
{
	AUTO_CLOSE int copy = memfd_create("member", MFD_CLOEXEC);
	off_t at = (off_t)member->start;
	struct stat status;

	if (copy < 0 || fstat(fd, &status) || member->start >= LARGEST_ARCHIVE ||
	    member->size > LARGEST_ARCHIVE_MEMBER)
		return -1;
	/* A packing tool may have cut off the section headers. */
	const off_t end = MIN(at + (off_t)member->size, status.st_size);

	while (at < end)
		if (sendfile(copy, fd, &at, (size_t)(end - at)) <= 0)
			return -1;
	futimens(copy, (const struct timespec[]){ status.st_atim, status.st_mtim });
	return file_take(&copy);
}

int archive_member_open(const char *path)
{
	const char *separator = strstr(path, ARCHIVE_SEPARATOR);
	AUTO_FREE char *archive = separator ? xstrndup(path, (size_t)(separator - path)) : NULL;
	AUTO_CLOSE int fd = archive ? file_open_regular(AT_FDCWD, archive, NULL) : -1;
	struct archive_member member;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return -1;
	for (uint64_t at = PAGE; at < MIN((uint64_t)status.st_size, LARGEST_ARCHIVE); at += PAGE)
		if (starts_like_elf(fd, at) && describe(fd, at, measure(fd, at, 0).size, &member) &&
		    !strcmp(member.name, separator + strlen(ARCHIVE_SEPARATOR)))
			return archive_member_copy(fd, &member);
	return -1;
}
