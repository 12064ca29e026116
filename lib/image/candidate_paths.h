/*
 * Lists the paths at which a recorded image's file may be. Each function appends to `paths`, the
 * likeliest first.
 */
#pragma once

#include "lib/image/locate.h"

/* Where the image was, or where its kind is installed: under each root, then on this machine. */
void candidates_usual(const struct image_search *search, const struct image_wanted *wanted,
		      text_list *paths);
/* Where files are kept under their build ID. */
void candidates_by_build_id(const struct image_search *search, const struct image_wanted *wanted,
			    text_list *paths);
/*
 * Searches the directories of --image-path: first for files with the same or a similar name at any
 * depth, then for any other file at the top of a directory.
 */
void candidates_in_image_paths(struct image_search *search, const struct image_wanted *wanted,
			       text_list *paths);
/* Where perf keeps a copy of each binary that it has sampled. NULL without a home directory. */
char *candidate_in_perf_cache(const char *build_id);
