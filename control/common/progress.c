/*
 * The line is drawn at the right edge and the cursor is put back, so that the command's own output
 * and prompts come out as they would without it.
 */
#include "control/common/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "lib/base/clock.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define TO_RIGHT_EDGE "\033[999C"
#define LEFT_BY "\033[%dD"

bool progress_wanted(void)
{
	const char *terminal = getenv("TERM");

	return isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
}

/* Not from the background, and not over an editor or another full-screen program. */
static bool terminal_is_free(void)
{
	const pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct termios modes;

	return (foreground < 0 || foreground == getpgrp()) && !tcgetattr(STDERR_FILENO, &modes) &&
	       modes.c_lflag & ICANON;
}

static void put(int width, const char *text)
{
	fprintf(stderr, SAVE_CURSOR TO_RIGHT_EDGE LEFT_BY "%*s" RESTORE_CURSOR, width, width, text);
}

void progress_draw(struct progress_line *line, const char *title, int64_t elapsed,
		   const struct collector_progress *progress)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	if (!terminal_is_free())
		return;
	buffer_printf(&text, "[%s: %" PRId64 " s, %" PRIu64 " samples", title, elapsed / SECOND,
		      progress->samples);
	if (progress->lost)
		buffer_printf(&text, ", %" PRIu64 " lost", progress->lost);
	buffer_add_byte(&text, ']');
	line->width = (int)text.size;
	put(line->width, buffer_text(&text));
}

void progress_erase(struct progress_line *line)
{
	if (line->width && terminal_is_free())
		put(line->width, "");
	line->width = 0;
}
