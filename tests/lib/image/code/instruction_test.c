#include "config.h"

#include "lib/base/memory.h"
#include "lib/image/code/boundaries.h"
#include "tests/support/unit.h"

static void test_arm64_branches(void **state)
{
	static const struct {
		uint32_t word;
		enum control_flow flow;
		uint64_t target, reference;
	} cases[] = {
		{ 0x17ffffff, FLOW_JUMP, 0xffc, 0 },    /* b .-4 */
		{ 0x94000002, FLOW_CALL, 0x1008, 0 },   /* bl .+8 */
		{ 0x54ffffc1, FLOW_BRANCH, 0xff8, 0 },  /* b.ne .-8 */
		{ 0xb4000060, FLOW_BRANCH, 0x100c, 0 }, /* cbz x0, .+12 */
		{ 0x37ffffe0, FLOW_BRANCH, 0xffc, 0 },  /* tbnz w0, #31, .-4 */
		{ 0xd61f0200, FLOW_JUMP, 0, 0 },        /* br x16 */
		{ 0xd63f0020, FLOW_CALL, 0, 0 },        /* blr x1 */
		{ 0xd65f03c0, FLOW_RETURN, 0, 0 },      /* ret */
		{ 0xd65f0bff, FLOW_RETURN, 0, 0 },      /* retaa */
		{ 0xd4207d00, FLOW_STOP, 0, 0 },        /* brk #1000 */
		{ 0x58000040, FLOW_NEXT, 0, 0x1008 },   /* ldr x0, .+8 */
		{ 0x30000020, FLOW_NEXT, 0, 0x1005 },   /* adr x0, .+5 */
		{ 0xd503233f, FLOW_NEXT, 0, 0 },        /* paciasp */
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct instruction found;

		assert_true(instruction_decode(INSTRUCTIONS_ARM64, (const uint8_t *)&cases[i].word,
					       4, 0x1000, &found));
		assert_int_equal(found.flow, cases[i].flow);
		assert_int_equal(found.target, cases[i].target);
		assert_int_equal(found.reference, cases[i].reference);
		assert_int_equal(found.authenticates, cases[i].word == 0xd65f0bff);
	}
}

/* A bit for each offset at which a certain return begins. */
static uint64_t returns_in(enum instruction_set set, const void *bytes, size_t size)
{
	AUTO_VECTOR instruction_list found = { 0 };
	uint64_t offsets = 0;

	function_code_instructions(&(struct function_code){ set, bytes, size, 0x1000, true },
				   &found);
	VECTOR_EACH(placed, &found)
		if (placed->decoded.flow == FLOW_RETURN)
			offsets |= UINT64_C(1) << (placed->address - 0x1000);
	return offsets;
}

static void test_an_arm64_literal_is_not_a_return(void **state)
{
	static const uint32_t code[] = { 0xd63f0020, 0x18000040, 0xd65f03c0, 0xd65f03c0 };

	assert_int_equal(returns_in(INSTRUCTIONS_ARM64, code, sizeof code), 1 << 8);
}

static void test_the_cases_of_an_arm64_switch_are_code(void **state)
{
	/* adr x1, cases; add x0, x1, w0, sxtb #2; br x0; cases: ret; ret */
	static const uint32_t gcc[] = { 0x10000061, 0x8b208820, 0xd61f0000, 0xd65f03c0,
					0xd65f03c0 };
	/* adr x1, table; ldrb w0, [x1]; br x0; table */
	static const uint32_t table[] = { 0x10000061, 0x39400020, 0xd61f0000, 0xd65f03c0 };

	assert_int_equal(returns_in(INSTRUCTIONS_ARM64, gcc, sizeof gcc), 1 << 12 | 1 << 16);
	assert_int_equal(returns_in(INSTRUCTIONS_ARM64, table, sizeof table), 0);
}

#ifdef HAVE_ZYDIS
#define X86_RETURNS(text) returns_in(INSTRUCTIONS_X86_64, text, sizeof(text) - 1)

static void test_only_certain_x86_returns_are_found(void **state)
{
	/* mov $0xc3, %al; ret */
	assert_int_equal(X86_RETURNS("\xb0\xc3\xc3"), 1 << 2);
	/* jmp *%rax, and two cases */
	assert_int_equal(X86_RETURNS("\xff\xe0\xc3\xc3"), 1 << 2 | 1 << 3);
	/* ret, and bytes that nothing leads to */
	assert_int_equal(X86_RETURNS("\xc3\xc3"), 1);
	/* lea table(%rip), %rax; call *%rdi; ret; table */
	assert_int_equal(X86_RETURNS("\x48\x8d\x05\x03\0\0\0\xff\xd7\xc3\xc3"), 1 << 9);
	/* The same after a call that does not return */
	assert_int_equal(X86_RETURNS("\x48\x8d\x05\x02\0\0\0\xff\xd7\xc3"), 0);
	/* je into the operand of mov $0xc3, %al; ret */
	assert_int_equal(X86_RETURNS("\x74\x01\xb0\xc3\xc3"), 1 << 4);
	/* jmp *%rax, and bytes that do not decode to the end */
	assert_int_equal(X86_RETURNS("\xff\xe0\xc3\xe8"), 0);
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_arm64_branches),
		cmocka_unit_test(test_the_cases_of_an_arm64_switch_are_code),
		cmocka_unit_test(test_an_arm64_literal_is_not_a_return),
#ifdef HAVE_ZYDIS
		cmocka_unit_test(test_only_certain_x86_returns_are_found),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
