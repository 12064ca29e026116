/*
 * Source lines and inlined calls, from DWARF. The image must come from image_locate, or have been
 * opened with a `dwarf_use` past unwinding. Results last as long as the image. Afterwards, show
 * the user elf_image_problems: it says what could not be read.
 */
#pragma once

#include <sys/types.h>

#include "lib/image/elf/elf_image.h"

struct source_frame {
	const char *function;   /* mangled where DWARF has that name; NULL if unknown */
	const char *file;       /* absolute where DWARF allows; NULL if unknown */
	uint32_t line;          /* 0 if unknown */
	uint32_t function_line; /* where the function is declared; 0 if unknown */
	uint32_t discriminator; /* tells apart the blocks of one line, as the compiler encoded it */
	/* Where it is declared, if other files may have a function of the same name; or NULL. */
	const char *local_to;
};

/*
 * Innermost first: frames[0] has the line of the instruction, and each later frame the line that
 * calls the one before. The last is the function that really exists; the others were inlined.
 */
struct source_chain {
	const struct source_frame *frames;
	size_t count; /* 0 where there is no debug information */
};

/* Whether the image or its debug file has DWARF's line tables. Reads headers alone. */
bool elf_image_has_dwarf(struct elf_image *image);
/* The same, but Go's own table counts too. */
bool elf_image_has_lines(struct elf_image *image);
/* Each offset is resolved once; asking again costs a hash lookup. */
struct source_chain elf_image_find_source(struct elf_image *image, uint64_t offset);
/* The file and line that declare the real, not inlined, function around `offset`. */
bool elf_image_find_declaration(struct elf_image *image, uint64_t offset,
				struct source_frame *declaration);

/*
 * Lets those two take answers from the user's cache. elf_image_dwarf_parts then leaves out the
 * files that only such answers came from.
 */
void elf_image_use_cache(struct elf_image *image);
/* Adds the new answers to the cache, as closing the image does. */
void elf_image_save_answers(struct elf_image *image);

/* A file that DWARF refers to, and the path at which it is looked for. */
struct dwarf_part {
	char *found_at;
	char *name; /* absolute, or relative to the directory of the file with the DWARF */
};

typedef VECTOR(struct dwarf_part) dwarf_part_list;

/* The dwz file and the split units that look-ups have needed so far, for archiving. */
const dwarf_part_list *elf_image_dwarf_parts(struct elf_image *image);

/*
 * Whether the binary or its debug file belongs to a user other than root and this process's, who
 * could have put any path in the DWARF. If so, sets `*user`.
 */
bool elf_image_is_foreign(struct elf_image *image, uid_t *user);
