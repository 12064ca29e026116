/* A process's arguments, whose first word also stands for the kernel's name of it. */
#include <stdlib.h>

#include "daemon/process/command.h"
#include "lib/base/memory.h"
#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	add_text_seed("bash -eo pipefail +x --norc gen.sh a");
	add_text_seed("python3.12 -W ignore -um http.server");
	add_text_seed("java -cp a --module=b/c.Main");
	add_text_seed("node --new -r hook.js app.js");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *words = xcalloc(size + 1, 1);

	for (size_t i = 0; i < size; i++)
		words[i] = data[i] == ' ' ? 0 : (char)data[i];
	AUTO_FREE char *comm = xasprintf("%.*s", COMM_SIZE - 1, words);
	struct command *command = command_from_exec(comm, cursor_over(words, size), true);

	if (*comm && !*command->name)
		abort();
	command_release(command);
	command_release(command_from_running("main", words, cursor_over(words, size), true));
	return 0;
}
