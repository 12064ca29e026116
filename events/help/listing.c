#include "events/help/listing.h"

#include <inttypes.h>
#include <stdio.h>

#include "events/builtin.h"
#include "events/cpu.h"
#include "events/events.h"
#include "events/pfm.h"
#include "lib/base/memory.h"

enum {
	LINE_WIDTH = 80,
	TAB_WIDTH = 8
};

/*
 * Only built-in events are tried. A CPU's own events are too many, and the kernel would accept any
 * code for them anyway.
 */
static bool can_sample(const struct machine *machine, const struct catalog_event *event,
		       bool may_try)
{
	const bool software = event->builtin && event->builtin->type == PERF_TYPE_SOFTWARE;
	AUTO_FREE char *spec = xasprintf("%s:u", event->name);
	AUTO(event_list_free) event_list opened = { 0 };
	AUTO(text_list_free) text_list warnings = { 0 };

	if (!event->builtin || !may_try)
		return software || machine->pmus.count;
	return events_resolve_on(machine, &(text_list){ .items = &spec, .count = 1 }, EVENT_SAMPLE,
				 &opened, &warnings, NULL) &&
	       !strcmp(opened.items[0].about.name, event->name);
}

static void add_note(struct event_listing *listing, const char *text)
{
	VECTOR_PUSH(&listing->notes, xstrdup(text));
}

void event_listing_for_machine(struct event_listing *listing, const struct machine *machine)
{
	const struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1 };
	const int code = machine->probe(&timer, -1);
	AUTO_VECTOR catalog known = { 0 };
	struct error denial;

	listing->cpu_type = cpu_name();
	catalog_load(&known, machine);
	VECTOR_EACH(event, &known) {
		if (can_sample(machine, event, !code))
			VECTOR_PUSH(&listing->events, *event);
		else
			catalog_event_free(event);
	}
	add_note(listing, "Choose an event with --event=name[:count[:unitmask[:kernel[:user]]]]. "
			  "Names may be in any case.");
	add_note(listing, "Tracepoints, such as syscalls:sys_enter_write, are events too. "
			  "'sudo pchelp --tracepoints' lists them.");
	if (catalog_find(&listing->events, EVENT_CYCLES))
		add_note(listing, "Give any other hardware event by its raw code, as in r1c2.");
	else
		add_note(listing,
			 "This machine has no hardware counters to sample with: " EVENT_TIMER
			 " stands in for " EVENT_CYCLES ", and " EVENT_INSTRUCTIONS
			 " is left out.");
	if (code) {
		event_explain_refusal(code, EVENT_TIMER, 0, &denial);
		VECTOR_PUSH(&listing->notes,
			    xasprintf("This list is untested: %s", denial.message));
	}
}

bool event_listing_for_type(struct event_listing *listing, const char *type, struct error *err)
{
	AUTO(text_list_free) text_list types = { 0 };
	AUTO(buffer_free) struct buffer choices = { 0 };

	listing->cpu_type = xstrdup(type);
	if (pfm_list_events(type, &listing->events))
		return true;
	pfm_list_cpu_types(&types);
	VECTOR_EACH(known, &types)
		buffer_printf(&choices, "%s%s", choices.size ? ", " : "", *known);
	return fail(err, "unknown CPU type \"%s\". The types are: %s", type, buffer_text(&choices));
}

void event_listing_free(struct event_listing *listing)
{
	free(listing->cpu_type);
	text_list_free(&listing->notes);
	catalog_free(&listing->events);
}

/* Wraps at spaces. `tail` is kept in one piece, so that scripts can search for it. */
static void print_paragraph(const char *text, const char *tail, bool indented)
{
	const int margin = indented ? TAB_WIDTH : 0;
	int column = 0;

	while (*(text += strspn(text, " \n")) || tail) {
		const char *word = *text ? text : TAKE(tail);
		const int length = (int)(word == text ? strcspn(text, " \n") : strlen(word));

		if (column && margin + column + 1 + length >= LINE_WIDTH) {
			putchar('\n');
			column = 0;
		}
		fputs(column ? " " : indented ? "\t" : "", stdout);
		column += (column > 0) + printf("%.*s", length, word);
		text += word == text ? length : 0;
	}
	putchar('\n');
}

static void print_event(const struct catalog_event *event)
{
	AUTO_FREE char *minimum = xasprintf("(min count: %" PRIu64 ")", event->least_count);
	AUTO(buffer_free) struct buffer aliases = { 0 };
	const struct builtin_event *builtin = event->builtin;

	printf("%s: (counter: all)\n", event->name);
	print_paragraph(event->description, minimum, true);
	for (size_t i = 0; builtin && i < COUNT_OF(builtin->aliases) && builtin->aliases[i]; i++)
		buffer_printf(&aliases, "%s%s", i ? ", " : "", builtin->aliases[i]);
	if (aliases.size)
		printf("\tAlso called: %s\n", buffer_text(&aliases));
	if (event->masks.count)
		printf("\tUnit masks (default 0x%" PRIx64 ")\n\t----------\n",
		       catalog_default_mask(event));
	VECTOR_EACH(mask, &event->masks) {
		AUTO_FREE char *line = xasprintf("0x%02" PRIx64 ": (name=%s) %s", mask->value,
						 mask->name, mask->description);

		print_paragraph(line, NULL, true);
	}
}

void event_listing_print_text(const struct event_listing *listing)
{
	printf("pcprof: available events for CPU type \"%s\"\n\n", listing->cpu_type);
	VECTOR_EACH(note, &listing->notes)
		print_paragraph(*note, NULL, false);
	if (listing->notes.count)
		putchar('\n');
	VECTOR_EACH(event, &listing->events)
		print_event(event);
}

static void print_attribute(const char *name, const char *value)
{
	AUTO(buffer_free) struct buffer printable = { 0 };

	text_add_printable(&printable, value);
	printf(" %s=\"", name);
	for (const char *at = buffer_text(&printable); *at; at++) {
		if (strchr("<>&\"", *at))
			printf("&#%d;", *at);
		else
			putchar(*at);
	}
	putchar('"');
}

static void print_event_xml(const struct catalog_event *event)
{
	printf("<event");
	print_attribute("event_name", event->name);
	print_attribute("desc", event->description);
	printf(" min_count=\"%" PRIu64 "\">\n", event->least_count);
	if (event->masks.count)
		printf("<unit_masks default=\"%" PRIu64 "\">\n", catalog_default_mask(event));
	VECTOR_EACH(mask, &event->masks) {
		printf("<unit_mask mask=\"%" PRIu64 "\"", mask->value);
		print_attribute("name", mask->name);
		print_attribute("desc", mask->description);
		puts("/>");
	}
	puts(event->masks.count ? "</unit_masks>\n</event>" : "</event>");
}

void event_listing_print_xml(const struct event_listing *listing)
{
	printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<help_events>\n<header");
	print_attribute("title", listing->cpu_type);
	puts("/>");
	VECTOR_EACH(event, &listing->events)
		print_event_xml(event);
	puts("</help_events>");
}
