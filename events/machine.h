/* What resolving an event needs to know about a machine. Tests describe machines of their own. */
#pragma once

#include "events/open.h"
#include "lib/base/parse.h"
#include "lib/base/text.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

/* The counters of one kind of core. */
struct core_pmu {
	char *name, *directory;
	uint32_t type;
	uint32_t max_precise;
	number_list cpus; /* empty for every CPU */
};

struct machine {
	VECTOR(struct core_pmu) pmus; /* none without hardware counters; several if hybrid */
	uint32_t mhz;
	bool is_virtual;
	struct event_access access;
	/* 0 if this process can open the event on itself, else errno. */
	int (*probe)(const struct perf_event_attr *attr, int32_t cpu);
};

/* Describes this machine, with the PMUs that are found in `pmu_directory`. */
void machine_init(struct machine *machine, const char *pmu_directory);
void machine_free(struct machine *machine);

static inline bool machine_is_hybrid(const struct machine *machine)
{
	return machine->pmus.count > 1;
}

/* Appends the names of the events that the kernel publishes for the PMU. */
void core_pmu_event_names(const struct core_pmu *pmu, text_list *names);
/* Sets the type and configs of such an event. False if the PMU lacks it. */
bool core_pmu_encode(const struct core_pmu *pmu, const char *name, struct perf_event_attr *attr);
