/* Goes into the background as a daemon does, and only then runs the command in its arguments. */
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 2 || daemon(1, 0))
		return 1;
	execvp(argv[1], argv + 1);
	return 1;
}
