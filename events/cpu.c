#include "events/cpu.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

/* The first processor's value for a key of /proc/cpuinfo, for the caller to free; or NULL. */
static char *cpuinfo_field(const char *key)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	AUTO_FREE char *line = NULL;
	char *value = NULL;
	size_t capacity = 0;

	if (!file)
		return NULL;
	while (!value && getline(&line, &capacity, file) > 1) {
		if (!text_starts_with(line, key))
			continue;
		const char *rest = line + strlen(key);

		rest += strspn(rest, " \t");
		if (*rest != ':')
			continue;
		rest += 1 + strspn(rest + 1, " ");
		value = xstrndup(rest, strcspn(rest, "\n"));
	}
	fclose(file);
	return value;
}

/* Arm processors give no name, only the numbers of their maker and design. */
static char *arm_name(void)
{
	static const struct {
		uint32_t maker, part;
		const char *name;
	} cores[] = {
		{ 0x41, 0xd03, "ARM Cortex-A53" },  { 0x41, 0xd05, "ARM Cortex-A55" },
		{ 0x41, 0xd07, "ARM Cortex-A57" },  { 0x41, 0xd08, "ARM Cortex-A72" },
		{ 0x41, 0xd0b, "ARM Cortex-A76" },  { 0x41, 0xd0c, "ARM Neoverse N1" },
		{ 0x41, 0xd40, "ARM Neoverse V1" }, { 0x41, 0xd49, "ARM Neoverse N2" },
		{ 0x41, 0xd4f, "ARM Neoverse V2" },
	};
	AUTO_FREE char *maker = cpuinfo_field("CPU implementer");
	AUTO_FREE char *part = cpuinfo_field("CPU part");

	if (!maker || !part)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(cores); i++)
		if (strtoul(maker, NULL, 0) == cores[i].maker &&
		    strtoul(part, NULL, 0) == cores[i].part)
			return xstrdup(cores[i].name);
	return xasprintf("ARM implementer %s part %s", maker, part);
}

char *cpu_name(void)
{
	char *name = cpuinfo_field("model name");
	struct utsname system;

	if (!name)
		name = arm_name();
	return name ? name : xstrdup(uname(&system) ? "unknown" : system.machine);
}

bool cpu_is_virtual(void)
{
	AUTO_FREE char *flags = cpuinfo_field("flags");

	return flags && strstr(flags, " hypervisor");
}

/* Rated speeds come first, because the present speed differs from one run to the next. */
static uint32_t reported_mhz(void)
{
	static const struct {
		const char *path;
		int64_t per_mhz;
	} sources[] = {
		{ CPU_DIRECTORY "/cpu0/cpufreq/base_frequency", 1000 },
		{ CPU_DIRECTORY "/cpu0/acpi_cppc/nominal_freq", 1 },
		{ CPU_DIRECTORY "/cpu0/cpufreq/cpuinfo_max_freq", 1000 },
	};

	for (size_t i = 0; i < COUNT_OF(sources); i++) {
		const int64_t mhz = file_read_integer(sources[i].path, 0) / sources[i].per_mhz;

		if (mhz >= 100 && mhz <= 20000)
			return (uint32_t)mhz;
	}
	AUTO_FREE char *present = cpuinfo_field("cpu MHz");

	return present ? (uint32_t)(strtod(present, NULL) + 0.5) : 0;
}

#ifdef __aarch64__
#define ADD_TO_ITSELF "add %0, %0, %0"
#else
#define ADD_TO_ITSELF "add %0, %0"
#endif

/* Each addition needs the last one's result, so they take one cycle each. */
static uint32_t measured_mhz(void)
{
	const int64_t rounds = 500, chain = 256;
	int64_t best = INT64_MAX;
	uint64_t value = 1;

	for (int attempt = 0; attempt < 5; attempt++) {
		const int64_t start = clock_monotonic();

		for (int64_t i = 0; i < rounds; i++)
			__asm__ volatile(".rept 256\n" ADD_TO_ITSELF "\n.endr" : "+r"(value)::"cc");
		const int64_t taken = clock_monotonic() - start;

		if (taken > 0 && taken < best)
			best = taken;
	}
	return (uint32_t)((rounds * chain * 1000 / best + 50) / 100 * 100);
}

uint32_t cpu_mhz(void)
{
	/* The figure is kept, because measuring it again could give a different one. */
	static _Atomic uint32_t mhz;

	if (!mhz)
		mhz = reported_mhz();
	if (!mhz)
		mhz = measured_mhz();
	return mhz;
}

bool cpu_online(number_list *cpus, struct error *err)
{
	AUTO_FREE char *list = file_read_line(CPU_DIRECTORY "/online");

	if (list)
		return parse_number_list(list, cpus, err) ||
		       fail_context(err, "cannot read " CPU_DIRECTORY "/online");
	/* A container may lack sysfs. */
	const long count = sysconf(_SC_NPROCESSORS_ONLN);

	for (long cpu = 0; cpu < count; cpu++)
		VECTOR_PUSH(cpus, (uint32_t)cpu);
	return count > 0 || fail(err, "cannot tell which CPUs are online: mount /sys");
}
