#include "events/machine.h"

#include <dirent.h>
#include <errno.h>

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
		.cpus = list,
	};

	list = (number_list){ 0 };
	pmu.directory = TAKE(directory);
	VECTOR_PUSH(&machine->pmus, pmu);
}

void machine_init(struct machine *machine, const char *pmu_directory)
{
	AUTO(text_list_free) text_list names = { 0 };

	*machine = (struct machine){
		.mhz = cpu_mhz(),
		.access = event_access(),
		.probe = probe_kernel,
	};
	list_directory(pmu_directory, &names);
	VECTOR_EACH(name, &names)
		add_if_core(machine, pmu_directory, *name);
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
