#include "tests/support/unit.h"

#include "lib/base/buffer.h"
#include "lib/image/demangle.h"

static void expect(enum demangle_style style, const char *name, const char *wanted)
{
	AUTO_FREE char *shown = demangle(name, style);

	assert_string_equal(shown, wanted);
}

static void knows_each_language(void **state)
{
	expect(DEMANGLE_NORMAL, "_ZN12_GLOBAL__N_13hotEi", "(anonymous namespace)::hot(int)");
	expect(DEMANGLE_NORMAL, "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
	       "core::ptr::drop_in_place<u8>");
	expect(DEMANGLE_NORMAL, "_RNvNtCs1234_7mycrate4work3hot", "mycrate::work::hot");
	expect(DEMANGLE_NORMAL, "_D8language3hotFmZm", "language.hot(ulong)");
	expect(DEMANGLE_NORMAL, "camlStdlib__List__map_123", "Stdlib.List.map_123");
	expect(DEMANGLE_NORMAL, "camlProg__$2b$7c_84", "Prog.+|_84");
	expect(DEMANGLE_NORMAL, "camlProg__let$2a_12", "Prog.let*_12");
	expect(DEMANGLE_NORMAL, "camlStdlib__List.map_123", "Stdlib.List.map_123");
	expect(DEMANGLE_NORMAL, "camlStdlib__List$add_123", "Stdlib.List.add_123");
	expect(DEMANGLE_NORMAL, "__solver_MOD_step", "solver::step");
	expect(DEMANGLE_NORMAL, "_QMsolverPstep", "solver::step");
	expect(DEMANGLE_NORMAL, "base_GHCziList_reverse_info", "GHC.List.reverse");
	expect(DEMANGLE_NORMAL, "Main_zdwfibzq_info", "Main.$wfib'");
	expect(DEMANGLE_NORMAL, "_Z1fv | _Z1gv", "f() | g()");
	expect(DEMANGLE_NONE, "_Z1fv", "_Z1fv");
}

static void leaves_other_names(void **state)
{
	static const char *const names[] = { "",
					     "_",
					     "i",
					     "main.(*T).f",
					     "_Z",
					     "_Run",
					     "_DYNAMIC",
					     "f@plt",
					     "f.cold",
					     "caml_main",
					     "camlFoo",
					     "SSL_size_info",
					     "__BN_MOD_exp",
					     "_info",
					     "z_info" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		expect(DEMANGLE_SMART, names[i], names[i]);
}

static void keeps_suffixes(void **state)
{
	expect(DEMANGLE_NORMAL, "_Znwm@plt", "operator new(unsigned long)@plt");
	expect(DEMANGLE_NORMAL, "_Z1fi.isra.0.cold", "f(int) [clone .isra.0] [clone .cold]");
	expect(DEMANGLE_NORMAL, "_D8language3hotFmZm.part.0",
	       "language.hot(ulong) [clone .part.0]");
	expect(DEMANGLE_NORMAL, "_ZN1a1b17h0123456789abcdefE.llvm.123", "a::b");
	expect(DEMANGLE_NORMAL, "_RNvCs1234_1a1b.cold", "a::b [clone .cold]");
}

static void shortens_standard_types(void **state)
{
	expect(DEMANGLE_SMART,
	       "_Z1fRKSt3mapINSt7__cxx1112basic_stringIcSt11char_"
	       "traitsIcESaIcEEESt6vectorIiSaIiEESt4lessIS5_ESaISt4pairIKS5_S8_EEE",
	       "f(map<string, vector<int>> const&)");
	expect(DEMANGLE_SMART, "_Z1fSt3setIiSt7greaterIiESaIiEE", "f(set<int, greater<int>>)");
	expect(DEMANGLE_SMART, "_Z1fSt4pairIiSt4lessIlEE", "f(pair<int, less<long>>)");
	expect(DEMANGLE_SMART, "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc",
	       "ostream& operator<< <char_traits<char>>(ostream&, char const*)");
	expect(DEMANGLE_SMART, "_ZN2my3std6vectorIiSaIiEEptEv",
	       "my::std::vector<int, allocator<int>>::operator->()");
}

static void takes_long_names_and_refuses_explosive_ones(void **state)
{
	AUTO(buffer_free) struct buffer deep = { 0 }, explosive = { 0 };

	buffer_add_text(&deep, "_Z1f");
	for (int i = 0; i < 1000; i++)
		buffer_add_text(&deep, "Pi");
	AUTO_FREE char *shown = demangle(buffer_text(&deep), DEMANGLE_NORMAL);

	assert_contains(shown, "f(int*, int*, ");
	deep.size = strlen("_Z1f");
	memset(buffer_extend(&deep, 16000), 'P', 16000);
	expect(DEMANGLE_NORMAL, buffer_text(&deep), buffer_text(&deep));

	/* Each argument holds the one before it twice. */
	buffer_add_text(&explosive, "_Z1f1aIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		buffer_printf(&explosive, "S_IS%c_S%c_E", *digit, *digit);
	expect(DEMANGLE_NORMAL, buffer_text(&explosive), buffer_text(&explosive));
}

static void clones_know_their_parents(void **state)
{
	static const char *const cases[][2] = {
		{ "f.cold", "f" },
		{ "f.cold.12", "f" },
		{ "_Z1fv.part.0.isra.0", "_Z1fv" },
		{ "f.llvm.123", "f" },
		{ "main.part", "main.part" },
		{ "main.colder", "main.colder" },
		{ "a.cold.b", "a.cold.b" },
		{ ".cold", ".cold" },
		{ "", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(clone_parent_length(cases[i][0]), strlen(cases[i][1]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(clones_know_their_parents),
		cmocka_unit_test(knows_each_language),
		cmocka_unit_test(leaves_other_names),
		cmocka_unit_test(keeps_suffixes),
		cmocka_unit_test(shortens_standard_types),
		cmocka_unit_test(takes_long_names_and_refuses_explosive_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
