/* sigmask COUNT: changes its signal mask that often; each change takes one kernel spin lock. */
#include <signal.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	for (long i = 0; i < count; i++)
		sigprocmask(i % 2 ? SIG_UNBLOCK : SIG_BLOCK, &signals, NULL);
	return 0;
}
