/* Machine code: the instructions that are called certain lie inside it, and never overlap. */
#include "lib/image/code/boundaries.h"
#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	add_text_seed("\x05\x74\x01\xb0\xc3\xff\xe0\xc3");
	add_text_seed("\x07\x41\x01\x01\x54\xc0\x03\x5f\xd6");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_VECTOR instruction_list found = { 0 };

	if (!size)
		return 0;
	const struct function_code code = { data[0] & 3, data + 1, size - 1, 0x1000, data[0] & 4 };
	uint64_t end = code.address;

	function_code_instructions(&code, &found);
	VECTOR_EACH(placed, &found) {
		if (placed->address < end || !placed->decoded.length)
			abort();
		end = placed->address + placed->decoded.length;
	}
	if (end > code.address + code.size)
		abort();
	return 0;
}
