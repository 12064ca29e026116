/* pcrecord's live line on a terminal, which it shares with the command that it profiles. */
#pragma once

#include "daemon/collector/collector.h"

/* All zeroes is a line that has not been drawn. */
struct progress_line {
	int width;
};

/* Whether stderr is a terminal that can show the line. */
bool progress_wanted(void);
void progress_draw(struct progress_line *line, const char *title, int64_t elapsed,
		   const struct collector_progress *progress);
void progress_erase(struct progress_line *line);
