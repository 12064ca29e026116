/* Event resolution, on machines made of a fake sysfs and a fake kernel. */
#include "events/events.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "events/cpu.h"
#include "events/lookup.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "tests/support/unit.h"

static char sysfs[64];
static struct machine machine;
static event_list events;
static text_list warnings;
static struct error err;

static struct fake_kernel {
	bool has_pmu, takes_extended_type, refuses_exclude_guest;
	uint32_t max_precise;
} kernel;

static int fake_probe(const struct perf_event_attr *attr, int32_t cpu)
{
	const struct event_access access = machine.access;

	if (!access.admin && access.paranoid >= (attr->exclude_kernel ? 3 : 2))
		return EACCES;
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
		return 0;
	if (!kernel.has_pmu ||
	    (attr->type == PERF_TYPE_HARDWARE && attr->config >> 32 && !kernel.takes_extended_type))
		return ENOENT;
	if (attr->precise_ip > kernel.max_precise)
		return EOPNOTSUPP;
	return attr->exclude_guest && kernel.refuses_exclude_guest ? EINVAL : 0;
}

static void put_in(const char *parent, const char *name, const char *text)
{
	AUTO_FREE char *path = xasprintf("%s%s/%s", sysfs, parent, name);
	AUTO_FREE char *directory = xstrndup(path, (size_t)(text_base_name(path) - path));

	assert_succeeds(file_make_directories(directory, 0700, &err), err);
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	fprintf(file, "%s\n", text);
	fclose(file);
}

static void put(const char *name, const char *text)
{
	put_in(PMUS_IN_SYSFS, name, text);
}

static void boot(void)
{
	machine_free(&machine);
	machine_init(&machine, sysfs);
	machine.mhz = 2000;
	machine.is_virtual = false;
	machine.access = (struct event_access){ .paranoid = 2, .admin = true };
	machine.probe = fake_probe;
	kernel = (struct fake_kernel){ .has_pmu = machine.pmus.count, .takes_extended_type = true };
}

static void boot_plain(void)
{
	put("cpu/type", "4");
	put("cpu/caps/max_precise", "3");
	put("uncore_imc/type", "12");
	put("uncore_imc/cpumask", "0");
	boot();
}

static void boot_hybrid(void)
{
	put("cpu_atom/type", "10");
	put("cpu_atom/cpus", "4-5");
	put("cpu_core/type", "4");
	put("cpu_core/cpus", "0,2-3");
	put("cpu_core/format/event", "config:0-7,32-35");
	put("cpu_core/format/umask", "config:8-15");
	put("cpu_core/format/ldlat", "config1:0-15");
	put("cpu_core/events/big-loads", "event=0x1cd,umask=0x2,ldlat=3");
	boot();
}

static int set_up(void **state)
{
	strcpy(sysfs, "/tmp/pcprof-sysfs-XXXXXX");
	return !mkdtemp(sysfs);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

static int tear_down(void **state)
{
	machine_free(&machine);
	event_list_free(&events);
	text_list_free(&warnings);
	return nftw(sysfs, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* `list` is separated by spaces. */
static bool resolve(const char *list, enum event_use use)
{
	AUTO(text_list_free) text_list specs = { 0 };

	event_list_free(&events);
	text_list_free(&warnings);
	text_split(&specs, list, ' ');
	return events_resolve_on(&machine, &specs, use, &events, &warnings, &err);
}

static void expect(const char *list, const char *expected)
{
	AUTO(buffer_free) struct buffer all = { 0 };

	assert_succeeds(resolve(list, EVENT_SAMPLE), err);
	VECTOR_EACH(event, &events) {
		AUTO_FREE char *spec = event_spec(event);

		buffer_printf(&all, "%s%s", all.size ? " " : "", spec);
	}
	assert_string_equal(buffer_text(&all), expected);
}

static void expect_error(const char *list, const char *message)
{
	assert_false(resolve(list, EVENT_SAMPLE));
	assert_contains(err.message, message);
}

static const struct perf_event_attr *attr_of(size_t event, uint32_t cpu)
{
	return event_attr_for_cpu(&events.items[event], cpu);
}

static void defaults_share_one_odd_count(void **state)
{
	boot_plain();
	expect("", "CPU_CLK_UNHALTED:2006007:0:1:1 RETIRED_INSTRUCTIONS:2006007:0:1:1");
	assert_int_equal(warnings.count, 0);
	assert_int_equal(attr_of(1, 77)->type, PERF_TYPE_HARDWARE);
	assert_int_equal(attr_of(1, 77)->config, PERF_COUNT_HW_INSTRUCTIONS);
	assert_false(events.items[0].timer);
	machine.mhz = 1987;
	expect("default", "CPU_CLK_UNHALTED:2006007:0:1:1");
}

static void names_and_fields_are_read_as_typed(void **state)
{
	boot_plain();
	expect("inst_retired:9001 Cpu-Cycles:0x10001:0x0:0:1",
	       "RETIRED_INSTRUCTIONS:9001:0:1:1 CPU_CLK_UNHALTED:65537:0:0:1");
	assert_true(attr_of(1, 0)->exclude_kernel && !attr_of(1, 0)->exclude_user);
	expect("cpu-clock::0:1:0 faults:u R01C2:777",
	       "CPU_CLOCK:1003003:0:1:0 PAGE_FAULTS:101:0:0:1 r1c2:777:0:1:1");
	assert_true(events.items[0].timer);
	assert_int_equal(attr_of(2, 0)->type, PERF_TYPE_RAW);
	assert_int_equal(attr_of(2, 0)->config, 0x1c2);
	assert_succeeds(resolve("cycles:0:0:1", EVENT_COUNT), err);
	assert_false(events.items[0].about.kernel);
}

static void perfs_modifiers_are_accepted(void **state)
{
	boot_plain();
	expect("cycles:pp instructions:upp cache-misses:P",
	       "CPU_CLK_UNHALTED:2006007:0:1:1 RETIRED_INSTRUCTIONS:2006007:0:0:1 "
	       "CACHE_MISSES:100003:0:1:1");
}

static void tracepoints_are_events(void **state)
{
	boot();
	expect_error("sched:sched_switch", "tracefs is not mounted");
	put_in("/kernel/tracing/events", "sched/sched_switch/id", "316");
	put_in("/kernel/tracing/events", "timer/hrtimer_start/id", "7");
	put_in("/kernel/tracing/events", "9p/9p_client_req/id", "8");
	expect("sched:sched_switch timer:hrtimer_start:10 9p:9p_client_req:1:0:1:1",
	       "sched:sched_switch:1:0:1:1 timer:hrtimer_start:10:0:1:1 9p:9p_client_req:1:0:1:1");
	assert_int_equal(attr_of(0, 0)->type, PERF_TYPE_TRACEPOINT);
	assert_int_equal(attr_of(0, 0)->config, 316);
	expect_error("sched:sched_swich", "Did you mean sched:sched_switch?");
	expect_error("sched:sched_switch:u", "occurs only in the kernel");
}

static void mistakes_are_explained(void **state)
{
	boot_plain();
	expect_error("CPU_CLK_UNHALTD",
		     "No such event \"CPU_CLK_UNHALTD\". Did you mean CPU_CLK_UNHALTED");
	expect_error("switches", "CONTEXT_SWITCHES");
	expect_error("cycles:5", "Count 5 for event CPU_CLK_UNHALTED is below the minimum 6000");
	expect_error("cpu-clock:9999", "below the minimum 10000");
	expect_error("cs:0", "below the minimum 1");
	expect_error("cycles CPU_CLK_UNHALTED", "All events must be distinct.");
	expect_error("cycles:lots", "neither a count nor a unit mask");
	expect_error("cycles:-1", "bad count");
	expect_error("cycles:99999999999999999999", "out of range");
	expect_error("cs:1:4", "Invalid unit mask");
	expect_error("cs:1:0:2", "kernel flag must be 0 or 1");
	expect_error("cs:1:0:0:0", "excludes both");
	expect_error("cs:1:0:1:1:1", "too many fields");
	expect_error(":5", "name is missing");
}

static void without_a_pmu_a_timer_stands_in(void **state)
{
	boot();
	expect("", "CPU_CLOCK:1003003:0:1:1");
	assert_int_equal(warnings.count, 0);
	assert_contains(events.items[0].about.description, "no hardware counters");
	assert_true(events.items[0].timer);
	expect("default:1000000", "CPU_CLOCK:500000:0:1:1");
	assert_int_equal(warnings.count, 0);
	assert_succeeds(resolve("", EVENT_COUNT), err);
	assert_int_equal(warnings.count, 0);

	expect("cycles instructions", "CPU_CLOCK:1003003:0:1:1");
	assert_int_equal(warnings.count, 2);
	assert_contains(warnings.items[0], "no hardware counters");
	assert_contains(warnings.items[1], "RETIRED_INSTRUCTIONS");
	expect("cs cycles:1000000:0:0:1", "CONTEXT_SWITCHES:11:0:1:1 CPU_CLOCK:500000:0:0:1");
	expect("cycles:6000", "CPU_CLOCK:10000:0:1:1");
	expect("cycles CPU_CLOCK", "CPU_CLOCK:1003003:0:1:1");
	expect_error("instructions r76", "no other event is left");
}

static void hybrid_cpus_get_an_encoding_for_each_core(void **state)
{
	boot_hybrid();
	assert_succeeds(resolve("instructions r3c cs", EVENT_SAMPLE), err);
	assert_int_equal(warnings.count, 0);
	assert_int_equal(attr_of(0, 3)->config, UINT64_C(4) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_int_equal(attr_of(0, 4)->config, UINT64_C(10) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_null(attr_of(0, 1));
	assert_int_equal(attr_of(1, 0)->type, 4);
	assert_int_equal(attr_of(1, 5)->type, 10);
	assert_int_equal(events.items[2].encodings.count, 1);

	kernel.takes_extended_type = false;
	assert_succeeds(resolve("instructions", EVENT_SAMPLE), err);
	assert_int_equal(attr_of(0, 4)->config, PERF_COUNT_HW_INSTRUCTIONS);
}

static void an_event_of_one_core_says_what_it_misses(void **state)
{
	boot_hybrid();
	expect("big_loads", "BIG_LOADS:100003:0:1:1");
	assert_int_equal(attr_of(0, 0)->config, UINT64_C(0x1000002cd));
	assert_int_equal(attr_of(0, 0)->config1, 3);
	assert_null(attr_of(0, 4));
	assert_contains(warnings.items[0], "cpu_atom");
	expect_error("big_laods", "BIG_LOADS");
}

static void precision_is_taken_only_where_harmless(void **state)
{
	boot_plain();
	for (kernel.max_precise = 0; kernel.max_precise <= 3; kernel.max_precise++) {
		assert_succeeds(resolve("", EVENT_SAMPLE), err);
		assert_int_equal(attr_of(0, 0)->precise_ip,
				 kernel.max_precise < 2 ? kernel.max_precise : 2);
		assert_int_equal(attr_of(1, 0)->precise_ip, 0);
	}
	assert_succeeds(resolve("", EVENT_COUNT), err);
	assert_int_equal(attr_of(0, 0)->precise_ip, 0);
	machine.is_virtual = true;
	assert_succeeds(resolve("", EVENT_SAMPLE), err);
	assert_int_equal(attr_of(0, 0)->precise_ip, 0);
}

static uint32_t precision_of(const char *spec)
{
	assert_succeeds(resolve(spec, EVENT_SAMPLE), err);
	return attr_of(0, 0)->precise_ip;
}

/* The fake kernel accepts precision for any event, as the real one does on Skylake. */
static void precision_is_asked_only_of_events_that_have_it(void **state)
{
	put("cpu/caps/pmu_name", "skylake");
	boot_plain();
	kernel.max_precise = 3;
	assert_int_equal(precision_of("cycles"), 2);
	assert_int_equal(precision_of("cache-misses"), 0);
	assert_int_equal(precision_of("ref-cycles"), 0);
	assert_int_equal(precision_of("r2124"), 0);
#ifdef __x86_64__
	assert_int_equal(precision_of("L2_RQSTS.MISS"), 0);
	assert_int_equal(precision_of("MEM_LOAD_RETIRED.L3_MISS"), 2);
	assert_int_equal(precision_of("MEM_LOAD_RETIRED:1001:0x20"), 2);
	assert_int_equal(precision_of("BR_INST_RETIRED.NEAR_CALL"), 2);
	assert_int_equal(precision_of("UOPS_ISSUED.ANY"), 0);
#endif
	put("cpu/caps/pmu_name", "icelake");
	boot_plain();
	kernel.max_precise = 3;
	assert_int_equal(precision_of("cache-misses"), 2);
	assert_int_equal(precision_of("cpu-clock"), 0);
}

static void the_default_count_suits_the_fastest_core_at_full_turbo(void **state)
{
	put_in("/devices/system/cpu", "cpu0/cpufreq/base_frequency", "1400000");
	put_in("/devices/system/cpu", "cpu0/cpufreq/cpuinfo_max_freq", "4800000");
	put_in("/devices/system/cpu", "cpu4/cpufreq/cpuinfo_max_freq", "3600000");
	boot_hybrid();
	machine_free(&machine);
	machine_init(&machine, sysfs);
	assert_int_equal(UINT64_C(4800000000) / event_default_cycles(&machine), 997);
}

static void guests_are_excluded_where_the_pmu_can(void **state)
{
	boot_plain();
	assert_succeeds(resolve("cycles", EVENT_SAMPLE), err);
	assert_true(attr_of(0, 0)->exclude_guest);
	kernel.refuses_exclude_guest = true;
	expect("cycles", "CPU_CLK_UNHALTED:2006007:0:1:1");
	assert_false(attr_of(0, 0)->exclude_guest);
}

static void an_ordinary_user_gets_user_code(void **state)
{
	boot_plain();
	machine.access.admin = false;
	expect("", "CPU_CLK_UNHALTED:2006007:0:0:1 RETIRED_INSTRUCTIONS:2006007:0:0:1");
	assert_int_equal(warnings.count, 0);
	assert_contains(events.items[0].about.description, "user code only");
	assert_succeeds(resolve("faults cpu-clock", EVENT_COUNT), err);
	assert_int_equal(warnings.count, 1);
	assert_contains(warnings.items[0], "kernel.perf_event_paranoid is 2");
	assert_succeeds(resolve("cpu-clock", EVENT_COUNT), err);
	assert_int_equal(warnings.count, 0);
	expect_error("cycles:k", "sysctl kernel.perf_event_paranoid=1");
	kernel.has_pmu = false;
	expect("", "CPU_CLOCK:1003003:0:0:1");
	machine.access = (struct event_access){ .paranoid = 3, .perfmon = true };
	expect_error("", "is 3, which forbids all profiling without CAP_SYS_ADMIN");
}

static void kernel_events_are_never_reported_as_zero(void **state)
{
	boot_plain();
	expect_error("cs:u", "occurs only in the kernel, which was excluded");
	machine.access.admin = false;
	expect("cs migrations faults", "PAGE_FAULTS:101:0:0:1");
	assert_contains(warnings.items[0], "CONTEXT_SWITCHES is not available: it occurs only in");
	assert_contains(warnings.items[1], "CPU_MIGRATIONS");
}

static void refusals_name_the_remedy(void **state)
{
	event_explain_denial((struct event_access){ .paranoid = 1 }, -1, &err);
	assert_contains(err.message, "sysctl kernel.perf_event_paranoid=0");
	event_explain_denial((struct event_access){ .paranoid = 2 }, 1, &err);
	assert_contains(err.message, "process 1 is another user's");
	event_explain_denial((struct event_access){ .paranoid = 3, .admin = true }, -1, &err);
	assert_contains(err.message, "seccomp");
	event_explain_refusal(EMFILE, "CPU_CLOCK", 0, &err);
	assert_contains(err.message, "ulimit -n");
	assert_int_equal(err.code, EMFILE);
}

static void libpfm_names_and_masks_are_encoded(void **state)
{
#ifndef __x86_64__
	print_message("libpfm4 has the Skylake table only on x86\n");
	skip();
#endif
	boot_plain();
	expect("l2_rqsts:1001:0x21 L2_RQSTS:1003:33 l2_rqsts.demand_data_rd_miss",
	       "L2_RQSTS:1001:33:1:1 L2_RQSTS:1003:33:1:1 L2_RQSTS:100003:DEMAND_DATA_RD_MISS:1:1");
	VECTOR_EACH(event, &events) {
		assert_int_equal(event_attr_for_cpu(event, 0)->config & 0xffff, 0x2124);
		assert_int_equal(event->about.unit_mask, 0x21);
		assert_contains(event->about.mask_description, "Demand Data Read");
	}
	expect("skl::L2_RQSTS:1001:0x21", "L2_RQSTS:1001:33:1:1");
	/* Without its table, this name is an alias of the kernel's generic event. */
	expect("skl::INST_RETIRED:ANY_P:7001", "skl::INST_RETIRED:7001:ANY_P:1:1");
	expect("SKL::inst_retired:", "skl::INST_RETIRED:100003:0:1:1");
	expect("skl::INST_RETIRED:100003:0:1:1", "skl::INST_RETIRED:100003:0:1:1");
	assert_int_equal(attr_of(0, 0)->type, PERF_TYPE_RAW);
	assert_int_equal(attr_of(0, 0)->config & 0xffff, 0xc0);
	expect("UOPS_RETIRED:999:stall_cycles", "UOPS_RETIRED.STALL_CYCLES:999:1:1:1");
	const uint64_t config = attr_of(0, 0)->config;

	expect("UOPS_RETIRED.STALL_CYCLES:999:1:1:1", "UOPS_RETIRED.STALL_CYCLES:999:1:1:1");
	assert_int_equal(attr_of(0, 0)->config, config);
	expect_error("CYCLE_ACTIVITY", "needs a unit mask. Its unit masks are CYCLES_L2_MISS");
	expect_error("L2_RQSTS:1001:nonsense", "Invalid unit mask \"nonsense\"");
	expect_error("L2_RQST", "Did you mean L2_RQSTS");
	assert_null(strstr(err.message, "libpfm4"));
}

static void an_unknown_cpu_has_generic_and_raw_events(void **state)
{
	boot_plain();
	expect("default LLC_LOAD_MISSES r01c2",
	       "CPU_CLK_UNHALTED:2006007:0:1:1 LLC_LOAD_MISSES:100003:0:1:1 r1c2:100003:0:1:1");
	expect_error("L2_RQSTS.MISS", "libpfm4 does not know this CPU");
	assert_contains(err.message, "r01c2");
	expect_error("INST_RETIRED.PREC_DIST", "libpfm4 does not know this CPU");
}

static void this_cpu_is_described(void **state)
{
	AUTO_VECTOR number_list online = { 0 };
	AUTO_FREE char *name = cpu_name();

	assert_succeeds(cpu_online(&online, &err), err);
	assert_int_equal(online.count, sysconf(_SC_NPROCESSORS_ONLN));
	assert_true(*name && !strchr(name, '\n'));
	assert_in_range(cpu_mhz(), 100, 20000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* libpfm4 chooses its tables once, so each choice needs a process of its own. */
static int test_unknown_cpu(const char *table)
{
	const struct CMUnitTest tests[] = { TEST(an_unknown_cpu_has_generic_and_raw_events) };
	int status = 1;

	if (!fork()) {
		setenv("LIBPFM_FORCE_PMU", table, 1);
		exit(cmocka_run_group_tests(tests, NULL, NULL));
	}
	wait(&status);
	return status != 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(defaults_share_one_odd_count),
		TEST(names_and_fields_are_read_as_typed),
		TEST(perfs_modifiers_are_accepted),
		TEST(tracepoints_are_events),
		TEST(mistakes_are_explained),
		TEST(without_a_pmu_a_timer_stands_in),
		TEST(hybrid_cpus_get_an_encoding_for_each_core),
		TEST(an_event_of_one_core_says_what_it_misses),
		TEST(precision_is_taken_only_where_harmless),
		TEST(precision_is_asked_only_of_events_that_have_it),
		TEST(the_default_count_suits_the_fastest_core_at_full_turbo),
		TEST(guests_are_excluded_where_the_pmu_can),
		TEST(an_ordinary_user_gets_user_code),
		TEST(kernel_events_are_never_reported_as_zero),
		TEST(refusals_name_the_remedy),
		TEST(libpfm_names_and_masks_are_encoded),
		TEST(this_cpu_is_described),
	};

	const int failed = test_unknown_cpu("ix86arch") + test_unknown_cpu("none");

	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	return failed + cmocka_run_group_tests(tests, NULL, NULL);
}
