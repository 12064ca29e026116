#include "control/pcrecord/repeat_input.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/file.h"

bool repeat_input_open(struct repeat_input *input, struct error *err)
{
	struct stat status;

	if (fstat(STDIN_FILENO, &status))
		return true;
	if (S_ISREG(status.st_mode))
		input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode))
		return true;
	AUTO_CLOSE int empty = open("/dev/null", O_RDONLY | O_CLOEXEC);

	input->pipe = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	return (empty >= 0 && input->pipe >= 0 && dup2(empty, STDIN_FILENO) >= 0) ||
	       fail_errno(err, "cannot set the standard input aside");
}

bool repeat_input_reset(const struct repeat_input *input, struct error *err)
{
	int waiting = 0;

	if (input->pipe >= 0 && !ioctl(input->pipe, FIONREAD, &waiting) && waiting)
		return fail(err, "--repeat cannot give every run the same input from a pipe: "
				 "redirect the input from a file, or from /dev/null");
	return input->start < 0 || lseek(STDIN_FILENO, input->start, SEEK_SET) >= 0 ||
	       fail_errno(err, "cannot rewind the standard input");
}

void repeat_input_close(struct repeat_input *input)
{
	file_close(&input->pipe);
}
