/*
 * An ELF file that lies whole and page-aligned inside another file, from where a loader maps it:
 * a library in an uncompressed zip, or a payload that was appended to a program.
 *
 * Its path is the archive's, "!/", and its name in the zip or else its offset, as in
 * /data/app.apk!/lib/libgame.so or /opt/tool!/0x5000.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ARCHIVE_SEPARATOR "!/"

enum {
	LARGEST_ARCHIVE_MEMBER = 512 << 20,
	ARCHIVE_NAME_SIZE = 256,
};

struct archive_member {
	uint64_t start, size;
	char name[ARCHIVE_NAME_SIZE];
};

/* Whether some page up to `offset` begins as an ELF file does. This parses nothing. */
bool archive_may_hold_code(int fd, uint64_t offset);
/* Finds the member that has code in the page at `offset`. */
bool archive_member_at(int fd, uint64_t offset, struct archive_member *member);

/* Each returns a memory file that holds the member, or -1. */
int archive_member_copy(int fd, const struct archive_member *member);
int archive_member_open(const char *path);
