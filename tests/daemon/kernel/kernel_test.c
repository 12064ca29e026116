/* Naming kernel addresses, from a made-up kallsyms. */
#include "daemon/kernel/kernel.h"

#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "tests/support/unit.h"

struct fake_kernel {
	struct binaries binaries;
	struct warnings warnings;
	struct kernel kernel;
	char path[32];
	int fd;
};

static void boot(struct fake_kernel *fake, const char *kallsyms)
{
	fake->fd = memfd_create("kallsyms", 0);
	assert_true(file_write_all(fake->fd, kallsyms, strlen(kallsyms), NULL));
	snprintf(fake->path, sizeof fake->path, "/proc/self/fd/%d", fake->fd);
	binaries_init(&fake->binaries);
	warnings_init(&fake->warnings, NULL, NULL);
	fake->kernel = (struct kernel){ .binaries = &fake->binaries,
					.warnings = &fake->warnings,
					.kallsyms.path = fake->path,
					.name = "vmlinux",
					.live = true };
}

static void halt(struct fake_kernel *fake)
{
	kernel_free(&fake->kernel);
	binaries_free(&fake->binaries);
	warnings_free(&fake->warnings);
	close(fake->fd);
}

static void the_padding_before_a_function_is_not_given_to_its_neighbour(void **state)
{
	AUTO(halt) struct fake_kernel fake;

	boot(&fake, "0000000091000000 T _stext\n"
		    "0000000091000100 T first\n"
		    "00000000910001f0 t __pfx_alias\n"
		    "00000000910001f0 T __pfx_second\n"
		    "0000000091000200 t alias\n"
		    "0000000091000200 T second\n"
		    "00000000910002f0 T __pfx_third\n"
		    "0000000091000300 T third\n"
		    "0000000091000400 T bare\n"
		    "0000000091000500 T _etext\n");
	kernel_check_visible(&fake.kernel);
	assert_string_equal(kernel_place(&fake.kernel, 0x910001ef).symbol.name, "first");
	assert_null(kernel_place(&fake.kernel, 0x910001f0).symbol.name);
	assert_string_equal(kernel_place(&fake.kernel, 0x91000200).symbol.name, "second");
	assert_int_equal(kernel_place(&fake.kernel, 0x91000200).symbol.size, 0xf0);
	assert_string_equal(kernel_place(&fake.kernel, 0x910003ff).symbol.name, "third");
}

static void kernel_addresses_become_offsets_with_names(void **state)
{
	AUTO(halt) struct fake_kernel fake;

	boot(&fake, "0000000000000000 A fixed_percpu_data\n"
		    "0000000091000000 T startup_64\n"
		    "0000000091000000 T _stext\n"
		    "0000000091000100 t __do_sys_read\n"
		    "0000000091000100 T __x64_sys_read\n"
		    "0000000091000200 T pv_native_safe_halt\n"
		    "0000000091000300 T handle_softirqs\n"
		    "0000000091000400 T _etext\n"
		    "0000000092000000 b tasklist_lock\n"
		    "0000000092000040 b next_variable\n"
		    "00000000c0000000 t bpf_prog_1_old\t[bpf]\n");
	kernel_check_visible(&fake.kernel);
	const struct place place = kernel_place(&fake.kernel, 0x91000123);
	struct kallsyms_symbol variable;

	assert_true(place.offset == 0x123 && place.symbol.offset == 0x100 &&
		    place.symbol.size == 0x100);
	assert_string_equal(place.symbol.name, "__x64_sys_read");
	assert_string_equal(kernel_place(&fake.kernel, 0x91000000).symbol.name, "startup_64");
	assert_string_equal(kernel_place(&fake.kernel, 0xc0000010).binary->path, "bpf_prog_1_old");
	assert_null(kernel_place(&fake.kernel, 0xc0001000).binary);
	assert_null(kernel_place(&fake.kernel, 0x91000400).binary);
	assert_true(kernel_is_idle_loop(&fake.kernel, 0x91000201));
	assert_false(kernel_is_idle_loop(&fake.kernel, 0x91000301));
	assert_true(kernel_find_variable(&fake.kernel, 0x92000008, &variable));
	assert_string_equal(variable.name, "tasklist_lock");
	assert_false(kernel_find_variable(&fake.kernel, 0x92000100, &variable));
	assert_int_equal(fake.warnings.seen.warnings.count, 0);
}

static void hidden_addresses_cost_names_and_are_never_stored(void **state)
{
	AUTO(halt) struct fake_kernel fake;

	boot(&fake,
	     "0000000000000000 T _stext\n0000000000000000 T schedule\n0000000000000000 T _etext\n");
	kernel_check_visible(&fake.kernel);
	assert_contains(fake.warnings.seen.warnings.items[0], "kernel.kptr_restrict");
	const struct place place = kernel_place(&fake.kernel, 0xffffffff91000123);

	assert_string_equal(place.binary->path, "vmlinux");
	assert_true(!place.offset && !place.symbol.name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_padding_before_a_function_is_not_given_to_its_neighbour),
		cmocka_unit_test(kernel_addresses_become_offsets_with_names),
		cmocka_unit_test(hidden_addresses_cost_names_and_are_never_stored),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
