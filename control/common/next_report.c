#include "control/common/next_report.h"

#include <string.h>

#include "lib/base/shell_word.h"
#include "lib/store/directory.h"

char *next_report(const char *directory, const char *view)
{
	struct buffer command = { 0 };

	buffer_add_text(&command, "pcreport");
	if (strcmp(directory, SESSION_LOCAL_DIRECTORY) != 0) {
		buffer_add_text(&command, " --session-dir=");
		shell_word_add(&command, directory);
	}
	buffer_printf(&command, " %s", view);
	return buffer_take_text(&command);
}
