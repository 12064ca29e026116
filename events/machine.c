#include "events/machine.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "events/cpu.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

static int probe_kernel(const struct perf_event_attr *attr, int32_t cpu)
{
	struct perf_event_attr idle = *attr;

	idle.disabled = 1;
	AUTO_CLOSE int fd = event_open(&idle, 0, cpu, 0);

	return fd < 0 ? errno : 0;
}

/* Appends a directory's entries in order, leaving out those with a dot in their name. */
static void list_directory(const char *path, text_list *names)
{
	struct dirent **entries = NULL;
	const int count = scandir(path, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		if (!strchr(entries[i]->d_name, '.'))
			VECTOR_PUSH(names, xstrdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
}

static char *read_attribute(const char *directory, const char *prefix, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s%s", directory, prefix, name);

	return file_read_line(path);
}

static uint32_t read_number(const char *directory, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", directory, name);

	return (uint32_t)file_read_integer(path, 0);
}

/*
 * On these Intel cores only some events have PEBS, yet the kernel accepts a request for it on any
 * event, which then counts nothing. Older cores refuse the request, and later ones have PEBS for
 * every event.
 */
static bool checks_precision(const char *directory)
{
	static const char *const unchecked[] = { "sandybridge", "ivybridge",      "haswell",
						 "broadwell",   "skylake",        "silvermont",
						 "goldmont",    "knights-landing" };
	AUTO_FREE char *design = read_attribute(directory, "caps/", "pmu_name");

	for (size_t i = 0; design && i < COUNT_OF(unchecked); i++)
		if (!strcmp(design, unchecked[i]))
			return false;
	return design;
}

/* A core PMU is called "cpu" or has a `cpus` file. The others have a `cpumask`, or neither. */
static void add_if_core(struct machine *machine, const char *parent, const char *name)
{
	AUTO_FREE char *directory = xasprintf("%s/%s", parent, name);
	AUTO_FREE char *cpus = read_attribute(directory, "", "cpus");
	AUTO_VECTOR number_list list = { 0 };

	if (cpus ? !parse_number_list(cpus, &list, NULL) || !list.count : strcmp(name, "cpu") != 0)
		return;
	struct core_pmu pmu = {
		.name = xstrdup(name),
		.type = read_number(directory, "type"),
		.max_precise = read_number(directory, "caps/max_precise"),
		.checks_precision = checks_precision(directory),
		.cpus = list,
	};

	list = (number_list){ 0 };
	pmu.directory = TAKE(directory);
	VECTOR_PUSH(&machine->pmus, pmu);
}

/*
 * The speed of a kind of core with turbo, or 0 if it is unknown. A default count that came from the
 * base speed would make a laptop sample three times as often as intended.
 */
static uint32_t top_mhz(const char *sysfs, const struct core_pmu *pmu)
{
	AUTO_FREE char *directory = xasprintf("%s/devices/system/cpu/cpu%" PRIu32 "/cpufreq", sysfs,
					      pmu->cpus.count ? pmu->cpus.items[0] : 0);
	const uint32_t khz = MAX(read_number(directory, "cpuinfo_max_freq"),
				 read_number(directory, "amd_pstate_max_freq"));

	return khz / 1000;
}

void machine_init(struct machine *machine, const char *sysfs)
{
	AUTO_FREE char *pmu_directory = xasprintf("%s" PMUS_IN_SYSFS, sysfs);
	AUTO(text_list_free) text_list names = { 0 };

	*machine =
		(struct machine){ .sysfs = sysfs, .access = event_access(), .probe = probe_kernel };
	list_directory(pmu_directory, &names);
	VECTOR_EACH(name, &names)
		add_if_core(machine, pmu_directory, *name);
	VECTOR_EACH(pmu, &machine->pmus) {
		const uint32_t mhz = top_mhz(sysfs, pmu);

		machine->mhz = MAX(machine->mhz, mhz);
	}
	if (!machine->mhz)
		machine->mhz = cpu_mhz();
	/* A lone PMU also serves the CPUs that come online later. */
	if (machine->pmus.count == 1)
		VECTOR_FREE(&machine->pmus.items[0].cpus);
	machine->is_virtual = machine->pmus.count && cpu_is_virtual();
}

void machine_free(struct machine *machine)
{
	VECTOR_EACH(pmu, &machine->pmus) {
		free(pmu->name);
		free(pmu->directory);
		VECTOR_FREE(&pmu->cpus);
	}
	VECTOR_FREE(&machine->pmus);
}

void core_pmu_event_names(const struct core_pmu *pmu, text_list *names)
{
	AUTO_FREE char *path = xasprintf("%s/events", pmu->directory);

	list_directory(path, names);
}

/* Spreads `value` over the bits that a format such as "config:0-7,32-35" names. */
static bool set_field(const char *format, uint64_t value, struct perf_event_attr *attr)
{
	AUTO_VECTOR number_list bits = { 0 };
	__u64 *word = text_starts_with(format, "config:")    ? &attr->config
		      : text_starts_with(format, "config1:") ? &attr->config1
		      : text_starts_with(format, "config2:") ? &attr->config2
							     : NULL;

	if (!word || !parse_number_list(strchr(format, ':') + 1, &bits, NULL))
		return false;
	VECTOR_EACH(bit, &bits) {
		if (*bit > 63)
			return false;
		*word |= (value & 1) << *bit;
		value >>= 1;
	}
	return !value;
}

bool core_pmu_encode(const struct core_pmu *pmu, const char *name, struct perf_event_attr *attr)
{
	AUTO_FREE char *definition = read_attribute(pmu->directory, "events/", name);
	AUTO(text_list_free) text_list terms = { 0 };

	if (!definition)
		return false;
	*attr = (struct perf_event_attr){ .type = pmu->type };
	text_split(&terms, definition, ',');
	VECTOR_EACH(term, &terms) {
		char *number = *term;
		const char *field = strsep(&number, "=");
		AUTO_FREE char *format = read_attribute(pmu->directory, "format/", field);
		uint64_t value = 1;

		if (!format || (number && !parse_number(number, 0, UINT64_MAX, &value, NULL)) ||
		    !set_field(format, value, attr))
			return false;
	}
	return terms.count;
}
