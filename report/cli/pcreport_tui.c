/*
 * The terminal browser, which pcreport runs in its own place for --tui. It is a program of its own
 * because loading ncurses would add a tenth to the time of a short report.
 */
#include "lib/base/message.h"
#include "report/cli/browse.h"
#include "report/cli/truncated_binary.h"

int main(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	struct error err;

	truncated_binary_explain_faults();
	if (!command_line_parse(&line, argc, argv, &err))
		return message_error("%s", err.message);
	if (!line.browses)
		return message_error("this program is run by pcreport --tui");
	return browse_command_line(&line, &err) ? 0 : message_error("%s", err.message);
}
