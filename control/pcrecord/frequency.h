/* perf's -F HZ, turned into a fixed count of events for each sample. */
#pragma once

#include "events/events.h"

/* A number, or "max" for the most that both pcprof and the kernel allow. */
bool frequency_parse(const char *text, uint64_t *frequency, struct error *err);
/* Fails for an event whose rate on a busy CPU is not known beforehand. */
bool frequency_apply(event_list *events, uint64_t frequency, struct error *err);
/* About how much CPU time each sample stands for; 0 if the events do not tell. */
int64_t frequency_sample_time(const event_list *events);
