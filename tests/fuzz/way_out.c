/* Machine code: the search for a return ends, and its rules are ones that a row can hold. */
#include "lib/image/code/way_out.h"

#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	/* push rbp; mov rbp, rsp; and rsp, -32; jz +1; nop; leave; ret */
	add_text_seed("\x55\x48\x89\xe5\x48\x83\xe4\xe0\x74\x01\x90\xc9\xc3");
	/* call rax; jmp rax; mov rsp, [rsp + 8]; pop rbx; ret */
	add_text_seed("\xff\xd0\xff\xe0\x48\x8b\x64\x24\x08\x5b\xc3");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct unwind_row row =
		code_way_out((struct cfi_bytes){ data, size, 0x1000 }, 0x1000);

	if (row.kind != UNWIND_NO_TABLE && (row.kind != UNWIND_RULES || row.cfa_register > 15))
		abort();
	return 0;
}
