#include "report/truncation.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static void explain(int number)
{
	static char reason[] = ": error: a binary or debug file was cut short while it was being "
			       "read, as by a build or a copy. Try again when that has finished\n";
	const struct iovec parts[] = {
		{ program_invocation_short_name, strlen(program_invocation_short_name) },
		{ reason, sizeof reason - 1 },
	};

	_exit(writev(STDERR_FILENO, parts, 2) < 0 ? 128 + number : 1);
}

void truncation_explain_faults(void)
{
	signal(SIGBUS, explain);
}
