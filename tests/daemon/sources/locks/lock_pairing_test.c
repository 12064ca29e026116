/*
 * How the contention programs pair begins with ends. The kernel runs the real programs, attached to
 * nothing, on events that are made up here, since an interrupt cannot be made to wait on cue.
 */
#include <sched.h>
#include <unistd.h>

#include "daemon/sources/locks/instruments.h"
#include "lib/base/clock.h"
#include "tests/support/unit.h"

BPF_EMBED(contention_under_test, "tests/daemon/sources/locks/lock_pairing.bpf.o");

enum {
	LOCKS = 6,
	LOCK_SPACING = 64,
	TABLE_SIZE = 1024
};

/* The programs read the clock between `before` and `after`. */
struct moment {
	int64_t before, after;
};

static struct instruments instruments;
static struct lock_totals totals[LOCKS];

static bool load(void)
{
	struct programs *programs = &instruments.contention;
	struct bpf_map *map;

	if (!programs_open(programs, &contention_under_test, "", NULL))
		return false;
	bpf_object__for_each_map(map, programs->object)
		if (bpf_map__type(map) == BPF_MAP_TYPE_HASH ||
		    bpf_map__type(map) == BPF_MAP_TYPE_LRU_HASH)
			bpf_map__set_max_entries(map, TABLE_SIZE);
	return programs_load(programs, NULL) &&
	       instruments_set_sampling(&instruments, (struct lock_sampling){ 1, 0, 1 }, NULL);
}

static void set_up(void)
{
	cpu_set_t here;

	if (geteuid() || access("/sys/kernel/btf/vmlinux", F_OK) ||
	    libbpf_find_vmlinux_btf_id("contention_begin", BPF_TRACE_RAW_TP) < 0) {
		print_message("needs root, and Linux 5.19 with BTF\n");
		skip();
	}
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	assert_int_equal(sched_setaffinity(0, sizeof here, &here), 0);
	assert_true(load());
}

static int tear_down(void **state)
{
	instruments_close(&instruments);
	instruments = (struct instruments){ 0 };
	memset(totals, 0, sizeof totals);
	return 0;
}

static struct moment fire(const char *name, uint32_t lock, uint64_t flags)
{
	const uint64_t arguments[] = { (uint64_t)(lock + 1) * LOCK_SPACING, flags };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments, .ctx_size_in = sizeof arguments);
	const int fd = bpf_program__fd(
		bpf_object__find_program_by_name(instruments.contention.object, name));

	usleep(1000);
	struct moment moment = { .before = clock_monotonic() };

	assert_int_equal(bpf_prog_test_run_opts(fd, &run), 0);
	moment.after = clock_monotonic();
	return moment;
}

static struct moment begin(uint32_t lock, uint64_t flags)
{
	return fire("kernel_wait_begin", lock, flags);
}

static struct moment end(uint32_t lock)
{
	return fire("kernel_wait_end", lock, 0);
}

static void take(void *context, const struct lock_entry *entry)
{
	struct lock_totals *sum = &totals[entry->key.address / LOCK_SPACING - 1];

	sum->contentions += entry->totals.contentions;
	sum->wait_ns += entry->totals.wait_ns;
}

/* The kernel's quick clock may be a little off ours, but events are a millisecond apart. */
static void assert_one_wait(uint32_t lock, struct moment began, struct moment ended)
{
	instruments_drain(&instruments, take, NULL);
	assert_int_equal(totals[lock].contentions, 1);
	assert_in_range(totals[lock].wait_ns, ended.before - began.after - MILLISECOND / 4,
			ended.after - began.before + MILLISECOND / 4);
}

static void every_level_of_interrupt_has_a_wait_of_its_own(void **state)
{
	static const uint64_t flags[] = { LOCK_FLAG_MUTEX, LOCK_FLAG_SPIN,
					  LOCK_FLAG_SPIN | LOCK_FLAG_READ, LOCK_FLAG_SPIN,
					  LOCK_FLAG_SPIN };
	struct moment began[COUNT_OF(flags)], ended[COUNT_OF(flags)];

	set_up();
	for (uint32_t lock = 0; lock < COUNT_OF(flags); lock++)
		began[lock] = begin(lock, flags[lock]);
	for (uint32_t lock = COUNT_OF(flags); lock--;)
		ended[lock] = end(lock);
	for (uint32_t lock = 0; lock < COUNT_OF(flags); lock++)
		assert_one_wait(lock, began[lock], ended[lock]);
}

/* The kernel leaves a program out when an interrupt would run it inside itself. */
static void an_end_whose_begin_was_left_out_ends_no_other_wait(void **state)
{
	set_up();
	const struct moment slept = begin(0, LOCK_FLAG_MUTEX), spun = begin(1, LOCK_FLAG_SPIN);

	end(2);
	assert_one_wait(1, spun, end(1));
	end(2);
	assert_one_wait(0, slept, end(0));
	assert_int_equal(totals[2].contentions, 0);
}

static void begins_whose_ends_were_left_out_lengthen_no_later_wait(void **state)
{
	set_up();
	for (uint32_t lock = 0; lock < LOCKS; lock++)
		begin(lock, LOCK_FLAG_SPIN);
	const struct moment outer = begin(LOCKS - 1, LOCK_FLAG_SPIN);
	const struct moment inner = begin(0, LOCK_FLAG_SPIN);

	assert_one_wait(0, inner, end(0));
	assert_one_wait(LOCKS - 1, outer, end(LOCKS - 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(every_level_of_interrupt_has_a_wait_of_its_own,
					  tear_down),
		cmocka_unit_test_teardown(an_end_whose_begin_was_left_out_ends_no_other_wait,
					  tear_down),
		cmocka_unit_test_teardown(begins_whose_ends_were_left_out_lengthen_no_later_wait,
					  tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
