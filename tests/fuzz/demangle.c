/* C++ names, and the shortening of their standard types. */
#include "lib/image/demangle.h"
#include "lib/image/shorten.h"
#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	add_text_seed("_Z1fRKSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_"
		      "EE.cold");
	add_text_seed("_ZN1a1b17h0123456789abcdefE@plt");
	add_text_seed(
		"f(std::map<int, std::basic_string<char>, std::less<int> >)::operator<<(int)");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_as_text(data, size);
	AUTO_FREE char *shown = demangle(text, DEMANGLE_SMART);
	AUTO(buffer_free) struct buffer name = { 0 };

	buffer_add_text(&name, text);
	shorten_standard_types(&name);
	if (name.size > size || (*text && !*shown))
		abort();
	return 0;
}
