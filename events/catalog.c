#include "events/catalog.h"

#include "events/builtin.h"
#include "events/pfm.h"
#include "events/spec.h"
#include "lib/base/memory.h"

enum {
	MOST_SUGGESTIONS = 3
};

struct suggestion {
	const char *name;
	size_t distance, rank;
};

typedef VECTOR(struct suggestion) suggestion_list;

static void add_published(catalog *events, const struct core_pmu *pmu)
{
	AUTO(text_list_free) text_list names = { 0 };
	struct perf_event_attr attr;

	core_pmu_event_names(pmu, &names);
	VECTOR_EACH(name, &names)
		if (!catalog_find(events, *name) && core_pmu_encode(pmu, *name, &attr))
			VECTOR_PUSH(events, (struct catalog_event){
						    .name = event_name_canonical(*name),
						    .description = PUBLISHED_DESCRIPTION,
						    .code = attr.config,
						    .least_count = LEAST_HARDWARE_COUNT,
					    });
}

/* A built-in name takes on the code and masks of the CPU's event of that name. */
static void add_native(catalog *events)
{
	AUTO_VECTOR catalog native = { 0 };

	pfm_list_events(NULL, &native);
	VECTOR_EACH(event, &native) {
		struct catalog_event *twin = NULL;

		VECTOR_EACH(known, events)
			if (event_names_match(known->name, event->name))
				twin = known;
		if (!twin) {
			VECTOR_PUSH(events, *event);
			continue;
		}
		VECTOR_FREE(&twin->masks);
		twin->masks = event->masks;
		twin->code = event->code;
		free(event->name);
	}
}

void catalog_load(catalog *events, const struct machine *machine)
{
	for (size_t i = 0; i < builtin_event_count; i++)
		VECTOR_PUSH(events, (struct catalog_event){
					    .name = xstrdup(builtin_events[i].name),
					    .description = builtin_events[i].description,
					    .builtin = &builtin_events[i],
					    .code = builtin_events[i].config,
					    .least_count = builtin_events[i].least_count,
				    });
	add_native(events);
	VECTOR_EACH(pmu, &machine->pmus)
		add_published(events, pmu);
}

void catalog_event_free(struct catalog_event *event)
{
	free(event->name);
	VECTOR_FREE(&event->masks);
}

void catalog_free(catalog *events)
{
	VECTOR_EACH(event, events)
		catalog_event_free(event);
	VECTOR_FREE(events);
}

const struct catalog_event *catalog_find(const catalog *events, const char *name)
{
	const struct builtin_event *builtin = builtin_event_find(name);
	const struct catalog_event *aliased = NULL;

	VECTOR_EACH(event, events) {
		if (event_names_match(event->name, name))
			return event;
		if (builtin && event->builtin == builtin)
			aliased = event;
	}
	return aliased;
}

uint64_t catalog_default_mask(const struct catalog_event *event)
{
	uint64_t value = 0;

	VECTOR_EACH(mask, &event->masks)
		if (mask->is_default && !event->builtin)
			value |= mask->value;
	return value;
}

/* A name is near if a few edits reach it, or if it contains what was typed. */
static void consider(suggestion_list *near, const char *typed, const char *name)
{
	const size_t length = strlen(typed), allowed = 1 + length / 4;
	const bool alike = strlen(name) <= length + allowed && length <= strlen(name) + allowed;
	size_t distance = alike ? text_distance(typed, name) : SIZE_MAX;

	if (distance > allowed && length >= 3 && strcasestr(name, typed))
		distance = allowed + 1;
	else if (distance > allowed)
		return;
	VECTOR_PUSH(near, (struct suggestion){ name, distance, near->count });
}

static int compare_suggestions(const void *left, const void *right)
{
	const struct suggestion *a = left, *b = right;

	return a->distance != b->distance ? COMPARE(a->distance, b->distance)
					  : COMPARE(a->rank, b->rank);
}

bool catalog_reject(const catalog *events, const char *name, struct error *err)
{
	AUTO_FREE char *typed = event_name_canonical(name);
	AUTO_VECTOR suggestion_list near = { 0 };
	AUTO(buffer_free) struct buffer advice = { 0 };

	VECTOR_EACH(event, events) {
		const struct builtin_event *builtin = event->builtin;

		consider(&near, typed, event->name);
		for (size_t i = 0; builtin && i < COUNT_OF(builtin->aliases); i++)
			if (builtin->aliases[i])
				consider(&near, typed, builtin->aliases[i]);
	}
	VECTOR_SORT(&near, compare_suggestions);
	const size_t shown = near.count < MOST_SUGGESTIONS ? near.count : MOST_SUGGESTIONS;

	for (size_t i = 0; i < shown; i++) {
		const char *before = i + 1 == shown ? " or " : ", ";

		buffer_printf(&advice, "%s%s%s", i ? before : "Did you mean ", near.items[i].name,
			      i + 1 == shown ? "? " : "");
	}
	return fail(err, "No such event \"%s\". %spchelp lists this machine's events.", name,
		    buffer_text(&advice));
}
