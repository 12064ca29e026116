/* The pieces of a JVM's code that have been read, by address. */
#pragma once

#include "daemon/runtimes/java/questions.h"
#include "daemon/runtimes/runtime.h"

struct known_code {
	uint64_t start, end; /* the addresses by which it is found */
	int64_t trusted_from;
	int64_t asked; /* it was last seen in the JVM after this; how long after is not known */
	int64_t alive; /* it was then known not to be freed, which its memory alone need not show */
	int64_t used;  /* the time of its last sample */
	uint64_t last_address; /* most code is sampled at the same call again */
	uint32_t last_scope;
	uint64_t name_hash;
	struct place *functions; /* by method; each is filled in when it is first needed */
	struct java_code code;
	struct jvm_stamp stamp;
	size_t bytes;
};

struct known_entry {
	uint64_t start;
	struct known_code *known;
};

/* All zeroes is empty. */
struct known_list {
	VECTOR(struct known_entry) entries; /* they ascend, and do not overlap */
	struct known_code *recent[4093];    /* what a search last gave, by address */
	VECTOR(struct known_code *) dropped;
	size_t bytes; /* with those that are dropped */
};

/* One that has an address in the range, or NULL. */
struct known_code *known_list_search(const struct known_list *list, uint64_t start, uint64_t end);
/* Takes its code over. It must overlap no other. */
struct known_code *known_list_add(struct known_list *list, const struct known_code *new);
/* It can no longer be found, but lasts until known_list_tidy. */
void known_list_drop(struct known_list *list, struct known_code *known);
void known_list_tidy(struct known_list *list);
void known_list_free(struct known_list *list);

static inline struct known_code *known_list_find(struct known_list *list, uint64_t address)
{
	struct known_code **recent = &list->recent[address % COUNT_OF(list->recent)];

	if (!*recent || address < (*recent)->start || address >= (*recent)->end)
		*recent = known_list_search(list, address, address + 1);
	return *recent;
}
