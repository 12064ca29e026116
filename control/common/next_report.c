#include "control/common/next_report.h"

#include "control/common/shell_word.h"
#include "daemon/pcprofd/shared/protocol.h"
#include "lib/base/file.h"
#include "lib/base/file_name.h"
#include "lib/store/directory.h"

static bool daemon_is_up(void)
{
	AUTO_FREE char *stored = daemonrc_session_directory();
	AUTO_FREE char *directory = file_name_real(stored);
	struct ucred daemon;
	struct error ignored;
	AUTO_CLOSE int fd = socket_connect(directory, &daemon, &ignored);

	return fd >= 0;
}

char *next_report(const char *directory, const char *view)
{
	struct buffer command = { 0 };

	buffer_add_text(&command, "pcreport");
	/* pcreport takes the directory that was written last, and a daemon writes every second. */
	if (strcmp(directory, SESSION_LOCAL_DIRECTORY) != 0 || daemon_is_up()) {
		buffer_add_text(&command, " --session-dir=");
		shell_word_add(&command, directory);
	}
	buffer_printf(&command, " %s", view);
	return buffer_take_text(&command);
}
