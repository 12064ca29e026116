/* Remembers what looks have seen, so as to tell what is news and to log no more than has changed.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/vector.h"

struct seen_frame {
	uint64_t address, offset, anchor;
	uint32_t code, flags;
};

struct look_result {
	uint64_t calls, offsets; /* digests, of its functions and of where they stand; 0 if none */
	bool has_news;           /* some code ran in a frame where no earlier look saw it */
};

/* All zeroes has seen nothing. */
struct look_log {
	VECTOR(struct seen_frame) last; /* as it was logged, outermost first */
	int64_t last_time;
	uint64_t *met; /* a bit for the hash of each frame that has been seen */
	uint32_t met_count;
	int64_t met_since;
};

void look_log_free(struct look_log *looks);
/* In both, the frames come innermost first. This one adds to the result. */
void look_log_sum_up(struct look_log *looks, const struct seen_frame *frames, size_t count,
		     int64_t now, struct look_result *result);
/* Appends what follows the time in a LOG_LOOK. */
void look_log_write(struct look_log *looks, const struct seen_frame *frames, size_t count,
		    int64_t now, struct buffer *log);
