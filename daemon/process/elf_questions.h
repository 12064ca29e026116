/* What the collector asks the sandbox about ELF files. */
#pragma once

#include "daemon/sandbox/sandbox.h"
#include "lib/image/elf/archive_member.h"
#include "lib/image/unwind/call_sites.h"
#include "lib/image/unwind/unwind_rows.h"
#include "lib/store/tally.h"

enum {
	IDENTITY_SIZE = 144,
	MOST_OFFSETS_ASKED = 2048,
	LONGEST_SYMBOL = 7 * 1024
};

struct asked_file {
	int fd;
	enum image_kind kind;
	const char *path;
	const char *identity; /* a file that no longer has it gets no answer; "" if not yet known */
};

/* `code_end` gets the offset past the last executable segment. */
bool ask_identity(struct sandbox *sandbox, const struct asked_file *file,
		  char identity[IDENTITY_SIZE], uint64_t *code_end);
/* As archive_member_at. The file is handed over only if it seems to hold an ELF file. */
bool ask_member(struct sandbox *sandbox, int fd, const char *path, uint64_t offset,
		struct archive_member *member);
struct call_site ask_call_site(struct sandbox *sandbox, const struct asked_file *file,
			       uint64_t offset);
struct unwind_row ask_way_out(struct sandbox *sandbox, const struct asked_file *file,
			      uint64_t offset);
/* Sets the image's `names` and segments, and adds the symbols that hold the ascending offsets. */
bool ask_symbols(struct sandbox *sandbox, const struct asked_file *file, const uint64_t *offsets,
		 size_t count, struct tally *names, uint32_t image);
/* As elf_image_unwind_rows. The rows are checked to tile the page, and no further. */
bool ask_unwind_rows(struct sandbox *sandbox, const struct asked_file *file, uint64_t offset,
		     unwind_row_list *rows);
/*
 * Names the data `distance` bytes past the code at `offset`, and says how far inside it is. Found
 * or not, `reach` gets the distance at which the image ends, if it can be read.
 */
const char *ask_variable(struct sandbox *sandbox, const struct asked_file *file, uint64_t offset,
			 uint64_t distance, uint64_t *inside, uint64_t *reach);
