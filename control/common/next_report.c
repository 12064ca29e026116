#include "control/common/next_report.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/store/directory.h"

char *next_report(const char *directory, const char *view)
{
	struct buffer command = { 0 };

	buffer_add_text(&command, "pcreport");
	if (strcmp(directory, SESSION_LOCAL_DIRECTORY) != 0) {
		buffer_add_text(&command, " --session-dir=");
		text_add_shell_word(&command, directory);
	}
	buffer_printf(&command, " %s", view);
	return buffer_take_text(&command);
}
