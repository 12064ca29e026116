/* A --path specification, and the texts that tell where a marker's arguments are. */
#include <stdlib.h>

#include "daemon/sources/paths/operand.h"
#include "daemon/sources/paths/spec.h"
#include "lib/base/memory.h"
#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	static const char *const seeds[] = {
		"kfree",
		"/bin/prog:work,bytes=ret",
		"read,begin=tp:syscalls:sys_enter_read,end=usdt:/bin/a:b:c,bytes=arg3",
		"-4@%edi 8@-16(%rbp) 2@$7 8@(%rax,%rdx,8)",
		"8@x0 -4@[sp, 12] 4@5",
		"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n",
		"\tfield:long ret;\toffset:16;\tsize:8;\tsigned:1;\n",
	};

	for (size_t i = 0; i < COUNT_OF(seeds); i++)
		add_text_seed(seeds[i]);
}

static void check(struct operand operand)
{
	if (operand.kind && __builtin_popcount(operand.size & 15) != 1)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_as_text(data, size);
	AUTO(path_spec_free) struct path_spec spec;
	struct error err;

	if (path_spec_parse(&spec, text, &err) &&
	    (!*spec.name || !*spec.begin.name || !*spec.end.name || spec.bytes > BYTES_RETURNED))
		abort();
	for (uint32_t argument = 1; argument <= BYTES_RETURNED; argument++) {
		check(operand_of_usdt(text, argument));
		check(operand_of_tracepoint(text, argument));
	}
	return 0;
}
