/* The places in a user's file where a function or a USDT probe is. The sandbox reads the file. */
#pragma once

#include "daemon/sandbox/inspector.h"
#include "daemon/sources/paths/spec.h"
#include "lib/image/code/probe_points.h"

/* Appends them, with only `arguments` of their strings, which last until the next question. */
bool sites_ask(struct inspector *inspector, int fd, const struct path_point *point,
	       usdt_site_list *sites, struct error *err);
/* In the sandbox. */
bool sites_answer(struct elf_image *image, struct cursor question, struct buffer *answer);
