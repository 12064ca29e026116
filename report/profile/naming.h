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
/* The function of this name that was inlined into the image. */
uint32_t naming_inlined_function(struct profile *profile, uint32_t image, const char *symbol);

/* What it takes to find an image's file. */
struct image_search *naming_search(struct profile *profile);
struct image_wanted naming_wanted(const struct profile *profile, uint32_t image);
/* Warns of the file's problems past the first `*known`, and updates that. */
void naming_warn_of_problems(struct profile *profile, const struct elf_image *file, size_t *known);

void sources_free(struct profile *profile);
