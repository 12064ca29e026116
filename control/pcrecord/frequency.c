#include "control/pcrecord/frequency.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/file.h"
#include "lib/config/wall_clock.h"

enum {
	/* What the default counts of cycles and instructions are chosen to give. */
	DEFAULT_FREQUENCY = 1000,
	HIGHEST_FREQUENCY = 20000,
};

bool frequency_parse(const char *text, uint64_t *frequency, struct error *err)
{
	if (strcmp(text, "max") != 0)
		return parse_number(text, 1, HIGHEST_FREQUENCY, frequency, err);
	const int64_t allowed =
		file_read_integer("/proc/sys/kernel/perf_event_max_sample_rate", HIGHEST_FREQUENCY);

	*frequency = (uint64_t)MIN(MAX(allowed, 1), HIGHEST_FREQUENCY);
	return true;
}

static bool follows_the_clock(const char *name)
{
	return strcasestr(name, "CPU_CLK_UNHALTED") || strcasestr(name, "INST_RETIRED") ||
	       !strcasecmp(name, "cycles") || !strcasecmp(name, "cpu-cycles") ||
	       !strcasecmp(name, "CPU_CYCLES") || !strcasecmp(name, "instructions");
}

bool frequency_apply(event_list *events, uint64_t frequency, struct error *err)
{
	VECTOR_EACH(event, events) {
		struct run_event *about = &event->about;

		if (!strcmp(about->name, WALL_CLOCK))
			continue;
		if (event->timer)
			about->count = (uint64_t)SECOND / frequency;
		else if (follows_the_clock(about->name))
			about->count = about->count * DEFAULT_FREQUENCY / frequency;
		else
			return fail(err,
				    "-F applies to time, cycles and instructions. For %s, give the "
				    "number of events in each sample instead: -e %s:COUNT",
				    about->name, about->name);
	}
	return true;
}

int64_t frequency_sample_time(const event_list *events)
{
	const struct event *first = events->items;

	if (first->timer && events->count == 1)
		return (int64_t)first->about.count;
	return first->is_default ? SECOND / DEFAULT_FREQUENCY : 0;
}
