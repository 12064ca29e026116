#include "lib/store/run.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"
#include "lib/base/parse.h"
#include "lib/store/limits.h"
#include "lib/store/lock_properties.h"

enum {
	MOST_WARNINGS = 100
};

static char *copy_or_empty(const char *text)
{
	return xstrdup(text ? text : "");
}

void run_renew_uuid(struct run *run)
{
	uint8_t id[16];
	AUTO(buffer_free) struct buffer hex = { 0 };

	if (getentropy(id, sizeof id))
		exit(message_error("cannot get random bytes to identify a run: %s",
				   strerror(errno)));
	id[6] = (id[6] & 0x0f) | 0x40;
	id[8] = (id[8] & 0x3f) | 0x80;
	buffer_add_hex(&hex, id, sizeof id);
	const char *digits = buffer_text(&hex);

	snprintf(run->uuid, sizeof run->uuid, "%.8s-%.4s-%.4s-%.4s-%.12s", digits, digits + 8,
		 digits + 12, digits + 16, digits + 20);
}

void run_init(struct run *run)
{
	const int64_t now = clock_wall();

	run_copy(run, &(struct run){ .started = now, .ended = now });
	run_renew_uuid(run);
}

void run_copy(struct run *to, const struct run *from)
{
	*to = (struct run){
		.host = copy_or_empty(from->host),
		.kernel_release = copy_or_empty(from->kernel_release),
		.machine = copy_or_empty(from->machine),
		.cpu_name = copy_or_empty(from->cpu_name),
		.cpu_mhz = from->cpu_mhz,
		.cpu_count = from->cpu_count,
		.collector = copy_or_empty(from->collector),
		.target = copy_or_empty(from->target),
		.separate = from->separate,
		.stack_depth = from->stack_depth,
		.started = from->started,
		.ended = from->ended,
		.clean = from->clean,
		.live = from->live,
		.covered_ns = from->covered_ns,
	};
	memcpy(to->uuid, from->uuid, sizeof to->uuid);
	VECTOR_EACH(event, &from->events)
		run_add_event(to, event);
	VECTOR_EACH(warning, &from->warnings)
		run_add_warning(to, *warning);
	VECTOR_EACH(property, &from->properties)
		run_set_property(to, property->key, property->value);
}

void run_clear_properties(struct run *run)
{
	VECTOR_EACH(property, &run->properties) {
		free(property->key);
		free(property->value);
	}
	VECTOR_FREE(&run->properties);
}

void run_free(struct run *run)
{
	VECTOR_EACH(event, &run->events) {
		free(event->name);
		free(event->description);
		free(event->mask_description);
	}
	VECTOR_FREE(&run->events);
	run_clear_properties(run);
	text_list_free(&run->warnings);
	free(run->host);
	free(run->kernel_release);
	free(run->machine);
	free(run->cpu_name);
	free(run->collector);
	free(run->target);
	*run = (struct run){ 0 };
}

void run_set_text(char **field, const char *text)
{
	char *copy = copy_or_empty(text);

	free(*field);
	*field = copy;
}

uint32_t run_add_event(struct run *run, const struct run_event *event)
{
	struct run_event copy = *event;

	copy.name = copy_or_empty(event->name);
	copy.description = copy_or_empty(event->description);
	copy.mask_description = copy_or_empty(event->mask_description);
	VECTOR_PUSH(&run->events, copy);
	return (uint32_t)run->events.count - 1;
}

bool run_add_warning(struct run *run, const char *text)
{
	if (text_list_has(&run->warnings, text))
		return false;
	if (run->warnings.count >= MOST_WARNINGS)
		return false;
	VECTOR_PUSH(&run->warnings, xstrdup(text));
	return true;
}

static struct run_property *find_property(const struct run *run, const char *key)
{
	VECTOR_EACH(property, &run->properties)
		if (!strcmp(property->key, key))
			return property;
	return NULL;
}

void run_set_property(struct run *run, const char *key, const char *value)
{
	struct run_property *property = find_property(run, key);

	if (property)
		run_set_text(&property->value, value);
	else
		VECTOR_PUSH(&run->properties,
			    (struct run_property){ xstrdup(key), xstrdup(value) });
}

const char *run_property(const struct run *run, const char *key)
{
	const struct run_property *property = find_property(run, key);

	return property ? property->value : NULL;
}

bool run_property_number(const struct run *run, const char *key, uint64_t most, uint64_t *value)
{
	const char *text = run_property(run, key);

	return text && parse_number(text, 0, most, value, NULL);
}

static const char *const sum_keys[RUN_SUMS] = {
	[RUN_SUM_LOCK_NS] = LOCK_PROPERTY_ACTIVE_NS,
	[RUN_SUM_ACQUISITION_NS] = LOCK_PROPERTY_ACQUISITIONS_NS,
	[RUN_SUM_LOCKS_LOST] = LOCK_PROPERTY_LOST,
};

int64_t run_get_sum(const struct run *run, enum run_sum sum)
{
	return session_clamp_time(strtoll(run_property(run, sum_keys[sum]) ?: "0", NULL, 10));
}

void run_set_sum(struct run *run, enum run_sum sum, int64_t value)
{
	AUTO_FREE char *text = xasprintf("%" PRId64, value);

	run_set_property(run, sum_keys[sum], text);
}

const char *run_missing_details(const struct run *run)
{
	return run_property(run, RUN_PROPERTY_THREADS) ? NULL
						       : "this data has no thread names, commands, "
							 "states or times finer than its slices, "
							 "which pcprof did not keep in sessions of "
							 "format 1; record it again to see them";
}
