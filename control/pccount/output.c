#include "control/pccount/output.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"

enum {
	COLUMN_WIDTH = 25,
	OWNER_WIDTH = 12,
	LEAST_GAP = 4
};

void count_add_duration(struct buffer *out, const struct count_layout *layout, uint64_t active_ns)
{
	if (!layout->brief)
		buffer_printf(out, "\nEvents were actively counted for %" PRIu64 " nanoseconds.\n",
			      active_ns);
}

void count_add_timestamp(struct buffer *out, const struct count_layout *layout, int64_t now,
			 int64_t interval)
{
	buffer_printf(out, "%s%" PRId64,
		      layout->brief ? "timestamp," : "\nCurrent time (seconds since epoch): ",
		      now / SECOND);
	if (interval % (SECOND / 10))
		buffer_printf(out, ".%03" PRId64, now % SECOND / MILLISECOND);
	else if (interval % SECOND)
		buffer_printf(out, ".%" PRId64, now % SECOND / (SECOND / 10));
	buffer_add_byte(out, '\n');
}

static void add_count(struct buffer *out, struct reading total, bool grouped)
{
	char digits[24];
	const int length = snprintf(digits, sizeof digits, "%" PRIu64, total.value);

	if (total.enabled_ns && !total.running_ns) {
		buffer_add_text(out, "not counted");
		return;
	}
	for (int i = 0; i < length; i++)
		buffer_printf(out, "%s%c", grouped && i && (length - i) % 3 == 0 ? "," : "",
			      digits[i]);
}

static double percent_counted(struct reading total)
{
	return reading_is_whole(total)
		       ? 100
		       : 100.0 * (double)total.running_ns / (double)total.enabled_ns;
}

static void add_brief(struct buffer *out, const struct count_layout *layout, const count_rows *rows)
{
	VECTOR_EACH(row, rows) {
		if (layout->owner)
			buffer_printf(out, "%" PRId32 ",", row->owner);
		buffer_printf(out, "%s,", row->event);
		add_count(out, row->total, false);
		buffer_printf(out, ",%.2f\n", percent_counted(row->total));
	}
}

static void add_table(struct buffer *out, const struct count_layout *layout, const count_rows *rows)
{
	int width = COLUMN_WIDTH;
	bool whole = true;

	VECTOR_EACH(row, rows) {
		const int needed = (int)strlen(row->event) + LEAST_GAP;

		width = needed > width ? needed : width;
		whole &= reading_is_whole(row->total);
	}
	buffer_printf(out, "Event counts (%s) for %s\n\t%-*s", whole ? "actual" : "scaled",
		      layout->subject, width, "Event");
	if (layout->owner)
		buffer_printf(out, "%-*s", OWNER_WIDTH, layout->owner);
	buffer_printf(out, "%-*s%% time counted\n", COLUMN_WIDTH, "Count");
	VECTOR_EACH(row, rows) {
		AUTO(buffer_free) struct buffer count = { 0 };

		buffer_printf(out, "\t%-*s", width, row->event);
		if (layout->owner)
			buffer_printf(out, "%-*" PRId32, OWNER_WIDTH, row->owner);
		add_count(&count, row->total, true);
		buffer_printf(out, "%-*s %.2f\n", COLUMN_WIDTH - 1, buffer_text(&count),
			      percent_counted(row->total));
	}
}

void count_add_rows(struct buffer *out, const struct count_layout *layout, const count_rows *rows)
{
	(layout->brief ? add_brief : add_table)(out, layout, rows);
}
