/* The paths at which a recorded image's file may be. Private to lib/image. */
#pragma once

#include "lib/image/locate.h"

/* Each appends paths, likeliest first. */
/* Where the image was, or where its kind is installed: under each root, then on this machine. */
void places_usual(const struct image_search *search, const struct image_wanted *wanted,
		  text_list *paths);
/* Where files are kept under their build ID. */
void places_by_build_id(const struct image_search *search, const struct image_wanted *wanted,
			text_list *paths);
/* In the image paths: files with a like name, then any others that are directly in one. */
void places_in_image_paths(struct image_search *search, const struct image_wanted *wanted,
			   text_list *paths);
