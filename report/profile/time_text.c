#include "report/profile/time_text.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/base/clock.h"

struct time_text time_text(int64_t time, const char *format)
{
	const time_t seconds = time / SECOND;
	struct time_text result = { "?" };
	struct tm fields;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	if (localtime_r(&seconds, &fields))
		strftime(result.text, sizeof result.text, format, &fields);
#pragma GCC diagnostic pop
	return result;
}

struct time_text duration_text(int64_t duration)
{
	static const struct {
		int64_t seconds;
		char name;
	} units[] = { { 86400, 'd' }, { 3600, 'h' }, { 60, 'm' }, { 1, 's' } };
	const int64_t seconds = duration / SECOND + (duration % SECOND >= SECOND / 2);
	struct time_text result;

	for (size_t i = 0; units[i].seconds > 1; i++) {
		const int64_t rest = seconds % units[i].seconds / units[i + 1].seconds;

		if (seconds < units[i].seconds)
			continue;
		const int length = snprintf(result.text, sizeof result.text, "%" PRId64 "%c",
					    seconds / units[i].seconds, units[i].name);

		if (rest)
			snprintf(result.text + length, sizeof result.text - (size_t)length,
				 "%" PRId64 "%c", rest, units[i + 1].name);
		return result;
	}
	snprintf(result.text, sizeof result.text, "%.2gs", (double)duration / SECOND);
	return result;
}

struct time_text exact_time_text(int64_t time, const char *format, const char *zone_format)
{
	struct time_text result;

	snprintf(result.text, sizeof result.text, "%.32s.%03d%.8s", time_text(time, format).text,
		 (int)(time % SECOND / MILLISECOND),
		 *zone_format ? time_text(time, zone_format).text : "");
	return result;
}

struct time_text offset_text(int64_t offset)
{
	struct time_text result;

	snprintf(result.text, sizeof result.text, "%+.3fs", (double)offset / SECOND);
	return result;
}

struct time_text step_text(int64_t duration)
{
	const int64_t milliseconds = (duration + MILLISECOND / 2) / MILLISECOND;
	struct time_text result;

	if (duration >= 60 * SECOND)
		return duration_text(duration);
	if (milliseconds < 1000)
		snprintf(result.text, sizeof result.text, "%" PRId64 "ms", milliseconds);
	else
		snprintf(result.text, sizeof result.text, "%gs", (double)milliseconds / 1000);
	return result;
}
