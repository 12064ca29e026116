#include "control/pcimport/progress_bar.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "control/common/progress.h"
#include "lib/base/clock.h"

#define FIRST_DRAW (300 * MILLISECOND)
#define BETWEEN_DRAWS (100 * MILLISECOND)
#define ERASE_TO_END "\033[K"

struct progress_bar progress_bar_start(void)
{
	return (struct progress_bar){ .enabled = progress_wanted(),
				      .next_draw = clock_monotonic() + FIRST_DRAW };
}

void progress_bar_draw(struct progress_bar *bar, uint64_t bytes, uint64_t total, uint64_t samples)
{
	static const char full[] = "##############################";
	const int width = sizeof full - 1;

	if (!bar->enabled || clock_monotonic() < bar->next_draw)
		return;
	bar->next_draw = clock_monotonic() + BETWEEN_DRAWS;
	bar->shown = true;
	fputs("\rImporting ", stderr);
	if (total) {
		const double share = (double)MIN(bytes, total) / (double)total;

		fprintf(stderr, "[%-*.*s] %3.0f%% ", width, (int)(share * width), full,
			share * 100);
	}
	fprintf(stderr, "%" PRIu64 " MB, %" PRIu64 " samples" ERASE_TO_END, bytes >> 20, samples);
}

void progress_bar_erase(struct progress_bar *bar)
{
	if (bar->shown)
		fputs("\r" ERASE_TO_END, stderr);
	bar->shown = false;
}
