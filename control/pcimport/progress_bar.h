/* A progress bar on stderr, shown only on a terminal and once the work has proved long. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress_bar {
	bool enabled, shown;
	int64_t next_draw;
};

struct progress_bar progress_bar_start(void);
/* With a `total` of 0 there is no bar, only the amounts. */
void progress_bar_draw(struct progress_bar *bar, uint64_t bytes, uint64_t total, uint64_t samples);
void progress_bar_erase(struct progress_bar *bar);
