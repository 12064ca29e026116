/* The stack walker on hand-made stacks, and the rows against libdw's reading of the same tables. */
#include "daemon/unwind/unwind.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#include "lib/base/file.h"
#include "tests/support/unit.h"

/* Each function is a page of code with one row. */
enum {
	ENTRY = 0x1000,
	FRAMED = 0x2000,
	FRAMELESS = 0x3000,
	NO_TABLE = 0x4000,
	ARM_LEAF = 0x5000,
	ARM_FRAMED = 0x6000,
	STANDS_STILL = 0x7000,
	GENERATED = 0x8000,
	UNMAPPED = 0x9000,
	STACK = 0x100000,
};

#define USER ((uint64_t)PERF_CONTEXT_USER)
#define KERNEL ((uint64_t)PERF_CONTEXT_KERNEL)
#define WORDS(...) cursor_over((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

static const struct unwind_row rows[] = {
	[ENTRY >> 12] = { .kind = UNWIND_OUTERMOST },
	[FRAMED >> 12] = { .kind = UNWIND_RULES,
			   .cfa_register = 6,
			   .cfa_offset = 16,
			   .rules = { { UNWIND_AT_CFA, -8 }, { UNWIND_AT_CFA, -16 } } },
	[FRAMELESS >> 12] = { .kind = UNWIND_RULES,
			      .cfa_register = 7,
			      .cfa_offset = 8,
			      .rules = { { UNWIND_AT_CFA, -8 } } },
	[NO_TABLE >> 12] = { .kind = UNWIND_NO_TABLE },
	[ARM_LEAF >> 12] = { .kind = UNWIND_RULES,
			     .cfa_register = 31,
			     .rules = { { UNWIND_IN_REGISTER, 30 } } },
	[ARM_FRAMED >> 12] = { .kind = UNWIND_RULES,
			       .cfa_register = 31,
			       .cfa_offset = 32,
			       .rules = { { UNWIND_AT_CFA, -24 }, { UNWIND_AT_CFA, -32 } } },
	[STANDS_STILL >> 12] = { .kind = UNWIND_RULES,
				 .cfa_register = 7,
				 .rules = { { UNWIND_AT_CFA, 0 } } },
};

static struct unwind_code look_up(void *context, uint64_t address)
{
	if (address < ENTRY || address >= UNMAPPED)
		return (struct unwind_code){ 0 };
	return (struct unwind_code){ true, address < GENERATED ? &rows[address >> 12] : NULL };
}

/* `registers` are fp, sp and pc for x86-64, and fp, lr, sp and pc for arm64. */
static struct record_sample sampled(struct cursor registers, struct cursor stack,
				    struct cursor chain)
{
	return (struct record_sample){
		.register_abi = PERF_SAMPLE_REGS_ABI_64,
		.register_mask = registers.left == 24 ? UINT64_C(7) << 6 : UINT64_C(15) << 29,
		.registers = registers,
		.stack = stack,
		.chain = chain,
	};
}

static void expect(struct record_sample sample, bool whole, struct cursor frames)
{
	const struct unwinder unwinder = { .machine = sample.registers.left == 32 ? UNWIND_ARM64
										  : UNWIND_X86_64,
					   .look_up = look_up };
	uint64_t found[6];
	bool found_whole = !whole;
	const uint32_t depth =
		unwind_user_stack(&unwinder, &sample, found, COUNT_OF(found), &found_whole);

	assert_int_equal(depth, frames.left / sizeof *found);
	for (uint32_t i = 0; i < depth; i++)
		assert_int_equal(found[i], cursor_u64(&frames));
	assert_int_equal(found_whole, whole);
}

static const struct cursor none;

static void generated_code_is_crossed_by_its_frame_pointer(void **state)
{
	expect(sampled(WORDS(STACK + 8, STACK, GENERATED), WORDS(0, 77, FRAMELESS + 1, ENTRY + 1),
		       none),
	       true, WORDS(GENERATED, FRAMELESS, ENTRY));
}

static void a_zero_frame_pointer_ends_only_a_chain_of_records(void **state)
{
	expect(sampled(WORDS(STACK, STACK, NO_TABLE), WORDS(0, NO_TABLE + 9), none), true,
	       WORDS(NO_TABLE, NO_TABLE + 8));
	expect(sampled(WORDS(0, STACK, NO_TABLE), WORDS(0, 0), none), false, WORDS(NO_TABLE));
	expect(sampled(WORDS(STACK, STACK, NO_TABLE), WORDS(0, GENERATED + 1), none), false,
	       WORDS(NO_TABLE, GENERATED));
}

static void the_kernels_chain_continues_a_short_copy(void **state)
{
	/* The chain skips the frameless leaf's caller, which the copy supplies. */
	expect(sampled(WORDS(STACK + 8, STACK, FRAMELESS),
		       WORDS(FRAMED + 1, STACK + 999, FRAMED + 2),
		       WORDS(KERNEL, 5, USER, FRAMELESS, FRAMED + 2, FRAMED + 3, ENTRY + 1)),
	       true, WORDS(FRAMELESS, FRAMED, FRAMED + 1, FRAMED + 2, ENTRY));
}

static void the_chain_is_not_followed_past_a_function_that_it_skips(void **state)
{
	expect(sampled(WORDS(STACK + 64, STACK, FRAMED), none,
		       WORDS(USER, FRAMED, FRAMELESS + 1, ENTRY + 1)),
	       false, WORDS(FRAMED, FRAMELESS));
	expect(sampled(WORDS(STACK + 64, STACK, FRAMELESS), none,
		       WORDS(USER, FRAMELESS, ENTRY + 1)),
	       false, WORDS(FRAMELESS));
}

static void a_chain_that_disagrees_with_the_copy_is_not_joined(void **state)
{
	expect(sampled(WORDS(STACK, STACK, FRAMED), WORDS(STACK + 999, FRAMED + 2),
		       WORDS(USER, FRAMED, FRAMED + 50, ENTRY + 1)),
	       false, WORDS(FRAMED, FRAMED + 1));
}

static void a_chain_alone_is_whole_only_at_an_entry_point(void **state)
{
	expect((struct record_sample){ .chain = WORDS(USER, FRAMED, FRAMELESS + 1, ENTRY + 1, 7) },
	       true, WORDS(FRAMED, FRAMELESS, ENTRY));
	expect((struct record_sample){ .chain = WORDS(USER, FRAMED, FRAMELESS + 1) }, false,
	       WORDS(FRAMED, FRAMELESS));
	expect((struct record_sample){ .chain = WORDS(USER, FRAMED, UNMAPPED + 1, ENTRY + 1) },
	       false, WORDS(FRAMED));
}

static void only_a_task_with_no_user_side_is_whole_without_frames(void **state)
{
	expect((struct record_sample){ .chain = WORDS(KERNEL, 5, 6) }, true, none);
	expect(sampled(WORDS(0, STACK, UNMAPPED), none, WORDS(KERNEL, 5, USER, UNMAPPED)), false,
	       none);
}

static void arm64_return_addresses_lose_their_signatures(void **state)
{
	const uint64_t signature = UINT64_C(0x5a) << 48;

	expect(sampled(WORDS(STACK, signature | (ARM_FRAMED + 4), STACK, ARM_LEAF),
		       WORDS(0, signature | (ENTRY + 4), 0, 0), none),
	       true, WORDS(ARM_LEAF, ARM_FRAMED + 3, ENTRY + 3));
}

static void arm64_finds_its_stack_pointer_again_after_generated_code(void **state)
{
	expect(sampled(WORDS(STACK, 0, STACK, GENERATED),
		       WORDS(STACK + 32, ARM_FRAMED + 4, 1, 1, 0, ENTRY + 4), none),
	       true, WORDS(GENERATED, ARM_FRAMED + 3, ENTRY + 3));
}

static void loops_end_the_walk(void **state)
{
	expect(sampled(WORDS(0, STACK, STANDS_STILL), WORDS(STANDS_STILL + 1), none), false,
	       WORDS(STANDS_STILL, STANDS_STILL));
	expect(sampled(WORDS(STACK, STACK, NO_TABLE), WORDS(STACK, NO_TABLE + 1), none), false,
	       WORDS(NO_TABLE));
}

static void a_stack_deeper_than_allowed_is_cut(void **state)
{
	const uint64_t caller = FRAMELESS + 1;

	expect(sampled(WORDS(0, STACK, FRAMELESS),
		       WORDS(caller, caller, caller, caller, caller, ENTRY + 1), none),
	       false, WORDS(FRAMELESS, FRAMELESS, FRAMELESS, FRAMELESS, FRAMELESS, FRAMELESS));
}

/* False where libdw has no plain rule to compare with. */
static bool compare_with_libdw(Dwarf_CFI *cfi, uint64_t address, const struct unwind_row *row)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op room[3], *operations;
	size_t count;

	if (dwarf_cfi_addrframe(cfi, address, &frame) != 0 ||
	    dwarf_frame_cfa(frame, &operations, &count) != 0 || count != 1 ||
	    operations->atom != DW_OP_bregx || row->kind == UNWIND_OUTERMOST ||
	    row->kind == UNWIND_DEAD_END)
		return false;
	assert_int_equal(row->kind, UNWIND_RULES);
	assert_int_equal(row->cfa_register, operations->number);
	assert_int_equal(row->cfa_offset, (int32_t)operations->number2);
	assert_int_equal(dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL),
					      room, &operations, &count),
			 0);
	const struct unwind_rule rule = row->rules[UNWIND_RETURN_ADDRESS];
	const bool saved = count && operations->atom == DW_OP_call_frame_cfa;

	assert_int_equal(rule.place == UNWIND_AT_CFA, saved);
	if (saved)
		assert_int_equal(rule.value, count > 1 ? (int32_t)operations[1].number : 0);
	return true;
}

static void the_rows_of_libc_agree_with_libdw(void **state)
{
	struct error err;
	Dl_info libc;
	size_t compared = 0;

	assert_true(dladdr(dlsym(RTLD_DEFAULT, "getppid"), &libc));
	AUTO_PTR(elf_image)
	struct elf_image *image = elf_image_open_path(libc.dli_fname, NULL, &err);
	AUTO_CLOSE int fd = open(libc.dli_fname, O_RDONLY | O_CLOEXEC);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
	AUTO_VECTOR unwind_row_list all = { 0 };

	assert_succeeds(image, err);
	const struct image_segment text = elf_image_segments(image)->items[0];
	uint64_t next = text.offset - text.offset % UNWIND_PAGE;

	for (uint64_t page = next; page < text.offset + text.size; page += UNWIND_PAGE)
		elf_image_unwind_rows(image, page + 5, &all);
	VECTOR_EACH(row, &all) {
		assert_int_equal(row->start, next);
		next = row->end;
		compared += compare_with_libdw(cfi, row->start - text.offset + text.address, row);
		compare_with_libdw(cfi, row->end - 1 - text.offset + text.address, row);
	}
	assert_true(compared > all.count * 3 / 4);
	dwarf_cfi_end(cfi);
	elf_end(elf);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generated_code_is_crossed_by_its_frame_pointer),
		cmocka_unit_test(a_zero_frame_pointer_ends_only_a_chain_of_records),
		cmocka_unit_test(the_kernels_chain_continues_a_short_copy),
		cmocka_unit_test(the_chain_is_not_followed_past_a_function_that_it_skips),
		cmocka_unit_test(a_chain_that_disagrees_with_the_copy_is_not_joined),
		cmocka_unit_test(a_chain_alone_is_whole_only_at_an_entry_point),
		cmocka_unit_test(only_a_task_with_no_user_side_is_whole_without_frames),
		cmocka_unit_test(arm64_return_addresses_lose_their_signatures),
		cmocka_unit_test(arm64_finds_its_stack_pointer_again_after_generated_code),
		cmocka_unit_test(loops_end_the_walk),
		cmocka_unit_test(a_stack_deeper_than_allowed_is_cut),
		cmocka_unit_test(the_rows_of_libc_agree_with_libdw),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
