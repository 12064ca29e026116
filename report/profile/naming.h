/* The private side of naming: addresses become functions (naming.c) and lines (source_lines.c). */
#pragma once

#include "lib/image/locate.h"
#include "report/profile/open_files.h"
#include "report/profile/profile.h"

void naming_init(struct profile *profile);
void naming_free(struct profile *profile);
/* Whether a file turned up that may name addresses which the session does not. */
bool naming_found_more(const struct profile *profile);
/* Gives link-time addresses to sampled images that were stored without, as the kernel may be. */
void naming_find_addresses(struct profile *profile);
/*
 * The function of this name that was inlined into the image. `local` is its declaration if it is
 * local to its file, and so may have namesakes.
 */
uint32_t naming_inlined_function(struct profile *profile, uint32_t image, const char *symbol,
				 struct source_line local);
/* Whether the function has no symbol, and goes by its image and address. */
bool naming_is_by_address(const struct profile *profile, uint32_t function);
/* Why no file was found for an image whose names the session lacks; or NULL. */
const char *naming_why_unread(const struct profile *profile, uint32_t image);

typedef VECTOR(const char *) name_list;

/* Where namesakes.c keeps its names, by function. */
name_list *naming_distinct_names(struct profile *profile);

/* What it takes to find an image's file. */
struct image_search *naming_search(struct profile *profile);
struct image_wanted naming_wanted(const struct profile *profile, uint32_t image);
/* Warns of the file's problems past the first `*known`, and updates that. */
void naming_warn_of_problems(struct profile *profile, const struct elf_image *file, size_t *known);

/* Where a function is declared, if that is known. Gives no warning if it is not. */
struct source_line sources_declaration(struct profile *profile, uint32_t function);
/* For a symbol, the same if it is local to its file, and otherwise nothing. False if unknown. */
bool sources_local_declaration(struct profile *profile, uint32_t image, uint64_t offset,
			       struct source_line *local);
/* A small number for the address of a stored frame, the same for all frames at that address. */
uint32_t sources_frame_place(struct profile *profile, uint32_t frame);
/* The same for any address. */
uint32_t sources_place(struct profile *profile, uint32_t image, uint64_t offset);
/* Looks up every frame of the selected stacks, so that all of their functions exist. */
void sources_expand_stacks(struct profile *profile);
/*
 * Puts what has been looked up in the user's cache, as profile_free does. Call it before long
 * output, during which a reader such as `head` may end the process.
 */
void sources_save(struct profile *profile);
void sources_free(struct profile *profile);
