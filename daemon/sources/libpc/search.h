/* Finding, in procfs, the regions that the targets could not offer. */
#pragma once

#include <sys/stat.h>

#include "daemon/sources/libpc/offer_queue.h"
#include "daemon/sources/source.h"

struct search {
	const struct live_options *options;
	int cgroup;                 /* or -1 */
	int64_t began, searched;    /* Unix time */
	struct stat network, users; /* our own namespaces */
};

/* Before the collector's own scan: admits the regions of the targets that are already running. */
void search_begin(struct search *search, const struct live_options *options,
		  struct collector *collector, struct offer_queue *queue);
/* Looks, ever more seldom, into the targets that cannot reach our socket, such as containers. */
void search_unheard(struct search *search, struct collector *collector, struct offer_queue *queue);
void search_end(struct search *search);

/* It may say no until the collector has heard of the process. */
bool search_wants(const struct search *search, struct collector *collector, uint32_t pid);
