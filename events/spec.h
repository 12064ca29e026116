/* The syntax of an event specification. */
#pragma once

#include "events/events.h"

struct spec {
	char *name;
	char *mask;          /* names joined by dots, or a number; NULL for the event's default */
	bool mask_for_count; /* it stood where the count belongs, as in INST_RETIRED:ANY_P */
	bool has_count;
	uint64_t count;
	bool kernel, user;
};

bool spec_parse(const char *text, enum event_use use, struct spec *spec, struct error *err);
void spec_free(struct spec *spec);

/* Whether the mask is given as a number, and which. */
bool spec_mask_number(const struct spec *spec, uint64_t *number);
/* Whether the mask is absent or 0, which is all that an event without masks accepts. */
bool spec_is_unmasked(const struct spec *spec);
/* Fails because the event lacks the mask, or needs one. `choices` may be empty. */
bool spec_reject_mask(const struct spec *spec, const char *name, const char *choices,
		      struct error *err);

/* Equal but for case, and for hyphens in place of underscores. */
bool event_names_match(const char *a, const char *b);
/* In upper case with underscores, for the caller to free. */
char *event_name_canonical(const char *name);
