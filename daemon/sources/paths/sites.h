/* The places in a user's file where a function or a USDT probe is. The sandbox reads the file. */
#pragma once

#include "daemon/sandbox/sandbox.h"
#include "daemon/sources/paths/spec.h"
#include "lib/image/code/function_probes.h"

struct file_site {
	uint64_t offset;
	/* Of a function. Its entry is the first site. */
	enum probe_arrival arrival;
	enum probe_departure departure;
	/* Of a USDT probe. */
	uint64_t semaphore_offset;
	const char *arguments;
};

typedef VECTOR(struct file_site) file_site_list;

/* Appends the sites. Their strings last until the next question. */
bool sites_ask(struct sandbox *sandbox, int fd, const struct path_point *point,
	       file_site_list *sites, struct error *err);
/* In the sandbox. */
bool sites_answer(struct elf_image *image, struct cursor question, struct buffer *answer);
