/* libpfm4's tables of each CPU's own events. Starting the library is slow, so first use does it. */
#pragma once

#include "events/catalog.h"
#include "events/spec.h"

/* Whether the library has a table for this very CPU. */
bool pfm_knows_cpu(void);
bool pfm_has_masks(const char *name);
bool pfm_has_event(const char *name);
/* Fills in the attribute's type and configs, and the event's name, descriptions and `has_pebs`. */
bool pfm_encode(const struct spec *spec, struct perf_event_attr *attr, struct event *encoded,
		struct error *err);

/* Appends the events of the named CPU type, or of this CPU. False if there is no such type. */
bool pfm_list_events(const char *cpu_type, catalog *events);
/* Appends the names of the CPU types that have tables. */
void pfm_list_cpu_types(text_list *names);
