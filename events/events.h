/* From event names to what perf_event_open needs. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "events/machine.h"
#include "lib/base/parse.h"
#include "lib/base/text.h"
#include "lib/store/run.h"

/* A hybrid CPU needs one encoding for each kind of core. */
struct event_encoding {
	/* Only the type, the configs, the exclude bits and precise_ip are filled in. */
	struct perf_event_attr attr;
	number_list cpus; /* empty for every CPU */
};

struct event {
	struct run_event about; /* what a session records; `count` is the period */
	char *mask;             /* the unit mask, if it was given by name; else NULL */
	bool timer;             /* it counts time, and so also ticks in the idle loop */
	bool has_pebs;          /* it is known to work with precise_ip wherever that is offered */
	bool is_default;        /* the user left the choice of event to us */
	VECTOR(struct event_encoding) encodings;
};

typedef VECTOR(struct event) event_list;

enum event_use {
	EVENT_SAMPLE, /* name[:count[:unitmask[:kernel[:user]]]] */
	EVENT_COUNT,  /* name[:unitmask[:kernel[:user]]] */
};

/* Something that the default events do without, which is a fact and no cause for alarm. */
struct omission {
	char *what, *why;
};

typedef VECTOR(struct omission) omission_list;

/*
 * Resolves the specifications, or the defaults if there are none, into what this machine can
 * open, in the order given. A warning is added for each event that the user named and did not get.
 * Default events adapt to the machine silently. A sampled event that had to be limited to user code
 * says so in its description, and for counted events that the user named it is a warning.
 */
bool events_resolve(const text_list *specs, enum event_use use, event_list *events,
		    text_list *warnings, struct error *err);
/* The same for a machine that the caller describes. */
bool events_resolve_on(const struct machine *machine, const text_list *specs, enum event_use use,
		       event_list *events, text_list *warnings, struct error *err);
/* The default events for counting, and what this machine and user do not get of them. */
bool events_resolve_usual_counts(const struct machine *machine, bool is_detailed,
				 event_list *events, omission_list *omissions, struct error *err);
void event_list_free(event_list *events);
void omission_list_free(omission_list *omissions);

static inline bool event_is_tracepoint(const struct event *event)
{
	return event->encodings.items[0].attr.type == PERF_TYPE_TRACEPOINT;
}

/*
 * The five-field form of a sampling specification as it was asked for, before any substitution,
 * for the caller to free and to store. NULL if it is invalid. Needs no permission.
 */
char *event_complete_spec(const char *spec, struct error *err);

/* The five-field form of an event, for the caller to free. */
char *event_spec(const struct event *event);
/* NULL if the CPU cannot count the event. */
const struct perf_event_attr *event_attr_for_cpu(const struct event *event, uint32_t cpu);
