/* pchelp's list of events, as text or XML. */
#pragma once

#include "events/catalog.h"

struct event_listing {
	char *cpu_type;
	text_list notes;
	catalog events;
};

/* The events that the machine can sample. */
void event_listing_for_machine(struct event_listing *listing, const struct machine *machine);
/* Every event of one of libpfm4's CPU types. */
bool event_listing_for_type(struct event_listing *listing, const char *type, struct error *err);
void event_listing_free(struct event_listing *listing);

void event_listing_print_text(const struct event_listing *listing);
void event_listing_print_xml(const struct event_listing *listing);
