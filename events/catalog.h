/* The events that have names on a machine, for listings and suggestions. */
#pragma once

#include "events/machine.h"

/* For the events that the kernel publishes in sysfs, which have no descriptions. */
#define PUBLISHED_DESCRIPTION "Hardware event named by the kernel"

struct catalog_mask {
	const char *name, *description;
	uint64_t value;
	bool is_default, has_pebs;
};

struct catalog_event {
	char *name;
	const char *description;
	const struct builtin_event *builtin; /* or NULL */
	uint64_t code, least_count;
	bool has_pebs; /* an event with masks has it only for some of them */
	VECTOR(struct catalog_mask) masks;
};

typedef VECTOR(struct catalog_event) catalog;

/* Every name that the machine understands, whether or not it can count the event. */
void catalog_load(catalog *events, const struct machine *machine);
void catalog_event_free(struct catalog_event *event);
void catalog_free(catalog *events);
/* By its name or an alias; NULL if there is none. */
const struct catalog_event *catalog_find(const catalog *events, const char *name);
/* The mask that applies when none is given. */
uint64_t catalog_default_mask(const struct catalog_event *event);
/* Fails with `No such event "NAME"` and the nearest names. */
bool catalog_reject(const catalog *events, const char *name, struct error *err);
