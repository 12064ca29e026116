#include "report/cli/truncated_binary.h"

#include <signal.h>
#include <unistd.h>

static void explain(int number)
{
	static const char reason[] =
		"error: a binary or debug file was cut short while it was being read, as by a "
		"build or a copy. Try again when that has finished\n";

	_exit(write(STDERR_FILENO, reason, sizeof reason - 1) < 0 ? 128 + number : 1);
}

void truncated_binary_explain_faults(void)
{
	signal(SIGBUS, explain);
}
