#include "control/pccount/reading.h"

bool reading_is_whole(struct reading reading)
{
	/* The counters of a hybrid CPU are read one by one, so their times never quite agree. */
	return reading.running_ns >= reading.enabled_ns - reading.enabled_ns / 20000;
}

void reading_add_scaled(struct reading *total, struct reading reading)
{
	if (reading.running_ns && !reading_is_whole(reading))
		reading.value = (uint64_t)((unsigned __int128)reading.value * reading.enabled_ns /
					   reading.running_ns);
	total->value += reading.value;
	total->enabled_ns += reading.enabled_ns;
	total->running_ns += reading.running_ns;
}
