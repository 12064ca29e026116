/* Encodes a run, with its events and properties, as a row of the table `runs`, and decodes it. */
#include <stdio.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/fleet/records.h"
#include "lib/fleet/wire.h"
#include "lib/store/limits.h"

/* The server stores these bits. */
enum {
	EVENT_KERNEL = 1,
	EVENT_USER = 2,
	EVENT_FREQUENCY = 4
};

#define RUN_TEXTS(run)                                                                             \
	&(run)->host, &(run)->kernel_release, &(run)->machine, &(run)->cpu_name,                   \
		&(run)->collector, &(run)->target

/* Writes an array's length, and then loops over its items. */
#define PUT_EACH(item, out, vector)                                                                \
	buffer_add_varint(out, (vector)->count);                                                   \
	VECTOR_EACH(item, vector)

uint32_t fleet_seconds(int64_t time)
{
	return (uint32_t)MIN(MAX(time, 0) / SECOND, UINT32_MAX);
}

static char *label_key(const char *label)
{
	return xasprintf("label.%.*s", (int)strcspn(label, "="), label);
}

static const char *label_value(const char *label)
{
	return label + strcspn(label, "=") + 1;
}

void label_add(struct run *run, const char *label)
{
	AUTO_FREE char *key = label_key(label);

	run_set_property(run, key, label_value(label));
}

bool label_is_on(const struct run *run, const char *label)
{
	AUTO_FREE char *key = label_key(label);
	const char *value = run_property(run, key);

	return value && !strcmp(value, label_value(label));
}

static void encode_events(struct buffer *out, const struct run *run)
{
	PUT_EACH(event, out, &run->events)
		wire_put_text(out, event->name);
	PUT_EACH(event, out, &run->events)
		wire_put_text(out, event->description);
	PUT_EACH(event, out, &run->events)
		wire_put_text(out, event->mask_description);
	PUT_EACH(event, out, &run->events)
		wire_put(out, event->count, 8);
	PUT_EACH(event, out, &run->events)
		wire_put(out, event->unit_mask, 8);
	PUT_EACH(event, out, &run->events)
		wire_put(out,
			 event->kernel * EVENT_KERNEL | event->user * EVENT_USER |
				 event->frequency * EVENT_FREQUENCY,
			 1);
}

void runs_encode(struct buffer *out, const struct run *run)
{
	char *const *const texts[] = { RUN_TEXTS(run) };

	wire_put_text(out, run->uuid);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		wire_put_text(out, *texts[i]);
	wire_put(out, run->cpu_mhz, 4);
	wire_put(out, run->cpu_count, 4);
	wire_put(out, run->separate, 4);
	wire_put(out, run->stack_depth, 4);
	wire_put(out, (uint64_t)run->started, 8);
	wire_put(out, (uint64_t)run->ended, 8);
	wire_put(out, run->clean, 1);
	wire_put(out, run->live, 1);
	encode_events(out, run);
	PUT_EACH(warning, out, &run->warnings)
		wire_put_text(out, *warning);
	PUT_EACH(property, out, &run->properties)
		wire_put_text(out, property->key);
	PUT_EACH(property, out, &run->properties)
		wire_put_text(out, property->value);
}

/* Steps over an array of strings and returns a cursor over them. */
static struct cursor text_array(struct cursor *in, uint64_t most)
{
	uint64_t count = cursor_varint(in);
	struct cursor items = *in;

	if (count > most)
		cursor_fail(in);
	for (; count && !in->overrun; count--)
		cursor_bytes(in, cursor_varint(in));
	items.left = in->overrun ? 0 : items.left - in->left;
	return items;
}

static void decode_events(struct cursor *in, struct pool *pool, struct run *run)
{
	struct cursor names = text_array(in, SESSION_MOST_EVENTS);
	struct cursor descriptions = text_array(in, SESSION_MOST_EVENTS);
	struct cursor mask_descriptions = text_array(in, SESSION_MOST_EVENTS);
	struct cursor counts = wire_array(in, 8);
	struct cursor unit_masks = wire_array(in, 8);
	struct cursor all_flags = wire_array(in, 1);

	while (names.left) {
		const uint8_t flags = cursor_u8(&all_flags);

		run_add_event(run, &(struct run_event){
					   .name = (char *)wire_text(&names, pool),
					   .description = (char *)wire_text(&descriptions, pool),
					   .mask_description =
						   (char *)wire_text(&mask_descriptions, pool),
					   .count = cursor_u64(&counts),
					   .unit_mask = cursor_u64(&unit_masks),
					   .kernel = flags & EVENT_KERNEL,
					   .user = flags & EVENT_USER,
					   .frequency = flags & EVENT_FREQUENCY,
				   });
	}
}

static void decode_run(struct cursor *in, struct pool *pool, struct run *run)
{
	char **const texts[] = { RUN_TEXTS(run) };

	snprintf(run->uuid, sizeof run->uuid, "%s", wire_text(in, pool));
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		run_set_text(texts[i], wire_text(in, pool));
	run->cpu_mhz = cursor_u32(in);
	run->cpu_count = cursor_u32(in);
	run->separate = cursor_u32(in);
	run->stack_depth = cursor_u32(in);
	run->started = wire_time(in);
	run->ended = wire_time(in);
	run->clean = cursor_u8(in);
	run->live = cursor_u8(in);
	decode_events(in, pool, run);
	for (struct cursor warnings = text_array(in, UINT32_MAX); warnings.left;)
		run_add_warning(run, wire_text(&warnings, pool));
	struct cursor keys = text_array(in, SESSION_MOST_PROPERTIES);
	struct cursor values = text_array(in, SESSION_MOST_PROPERTIES);

	while (keys.left)
		run_set_property(run, wire_text(&keys, pool), wire_text(&values, pool));
	/*
	 * Skips the version, which is selected only because ClickHouse 18 needs that to apply
	 * FINAL.
	 */
	cursor_u64(in);
}

bool runs_decode(struct cursor reply, struct tally *tally, struct error *err)
{
	while (reply.left) {
		struct run run = { 0 };

		decode_run(&reply, &tally->strings, &run);
		VECTOR_PUSH(&tally->runs, run);
	}
	return wire_check(&reply, err);
}

bool runs_fetch(struct server *server, struct tally *tally, struct error *err)
{
	AUTO(buffer_free) struct buffer reply = { 0 };

	return server_query(server,
			    "SELECT run, host, kernel_release, machine, cpu_name, collector, "
			    "target, cpu_mhz, cpu_count, separate, stack_depth, started, ended, "
			    "clean, live, event_names, event_descriptions, "
			    "event_mask_descriptions, event_counts, event_unit_masks, "
			    "event_flags, warnings, property_keys, property_values, "
			    "version FROM runs FINAL ORDER BY started, host, run",
			    NULL, &reply, err) &&
	       runs_decode(cursor_over(reply.bytes, reply.size), tally, err);
}
