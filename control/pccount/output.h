/* pccount's two layouts. */
#pragma once

#include "control/pccount/reading.h"
#include "lib/base/buffer.h"

struct count_layout {
	const char *subject; /* what was counted, with its punctuation */
	const char *owner;   /* the heading for separated rows; else NULL */
	bool brief;
};

void count_add_duration(struct buffer *out, const struct count_layout *layout, uint64_t active_ns);
/* `now` is in Unix nanoseconds. It is shown with the tenths or thousandths that `interval` has. */
void count_add_timestamp(struct buffer *out, const struct count_layout *layout, int64_t now,
			 int64_t interval);
void count_add_rows(struct buffer *out, const struct count_layout *layout, const count_rows *rows);
