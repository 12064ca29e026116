/* Images and their symbols, which the server stores once for the whole fleet. */
#pragma once

#include "lib/fleet/tables.h"
#include "lib/store/tally.h"

/* An image's id with the start of one of its symbols, or with the digest of its description. */
struct name_key {
	uint64_t image, detail;
};

/* Sends what the server lacks. `known`, a set of struct name_key, saves asking about it again. */
bool names_send(struct server *server, const struct tally *tally, const char *host,
		struct table *known, struct error *err);

struct fleet_image {
	uint64_t key;    /* its id */
	uint32_t number; /* in the catalogue's tally, or TALLY_NONE until it is fetched */
};

/* The images that a pull has met. */
struct catalogue {
	struct tally tally;
	struct table images;     /* of struct fleet_image */
	struct buffer unfetched; /* the ids of the images that are still to be fetched */
};

void catalogue_init(struct catalogue *catalogue);
void catalogue_free(struct catalogue *catalogue);
/* Notes the images of a tally that entries_fetch has filled. */
void catalogue_want(struct catalogue *catalogue, const struct tally *tally);
bool catalogue_fetch(struct catalogue *catalogue, struct server *server, struct error *err);
/* Puts real paths in place of ids. The tally is then good only for being stored. */
bool catalogue_resolve(const struct catalogue *catalogue, struct tally *tally, struct error *err);
