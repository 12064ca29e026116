/* What resolving an event needs to know about a machine. Tests describe machines of their own. */
#pragma once

#include "events/open.h"
#include "lib/base/parse.h"
#include "lib/base/text.h"

#define SYSFS "/sys"
#define PMUS_IN_SYSFS "/bus/event_source/devices"
#define PMU_DIRECTORY SYSFS PMUS_IN_SYSFS

/* The counters of one kind of core. */
struct core_pmu {
	char *name, *directory;
	uint32_t type;
	uint32_t max_precise;  /* the highest precise_ip that the kernel offers */
	bool checks_precision; /* the kernel accepts precise_ip only where it works */
	number_list cpus;      /* empty for every CPU */
};

struct machine {
	const char *sysfs;
	VECTOR(struct core_pmu) pmus; /* none without hardware counters; several if hybrid */
	uint32_t mhz; /* the top speed where there are counters; otherwise the rated one */
	bool is_virtual;
	struct event_access access;
	/* 0 if this process can open the event on itself, else errno. */
	int (*probe)(const struct perf_event_attr *attr, int32_t cpu);
};

/* Describes this machine. `sysfs` is SYSFS, except in tests, and must outlive it. */
void machine_init(struct machine *machine, const char *sysfs);
void machine_free(struct machine *machine);

static inline bool machine_is_hybrid(const struct machine *machine)
{
	return machine->pmus.count > 1;
}

/* Appends the names of the events that the kernel publishes for the PMU. */
void core_pmu_event_names(const struct core_pmu *pmu, text_list *names);
/* Sets the type and configs of such an event. False if the PMU lacks it. */
bool core_pmu_encode(const struct core_pmu *pmu, const char *name, struct perf_event_attr *attr);
