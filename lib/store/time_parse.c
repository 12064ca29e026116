#include "lib/store/time_parse.h"

#include <ctype.h>

#include "lib/base/clock.h"
#include "lib/base/parse.h"

/* Nanoseconds since 1970 fit 63 bits until 2262. */
enum {
	FIRST_YEAR = 1970,
	LAST_YEAR = 2200,
};

static bool skip(const char **at, char character)
{
	const bool found = toupper((uint8_t) * *at) == character;

	*at += found;
	return found;
}

static bool take_number(const char **at, int digits, int least, int most, int *value)
{
	*value = 0;
	for (int i = 0; i < digits; i++) {
		if (!isdigit((uint8_t)(*at)[i]))
			return false;
		*value = *value * 10 + (*at)[i] - '0';
	}
	*at += digits;
	return *value >= least && *value <= most;
}

static bool take_date(const char **at, struct tm *fields)
{
	int year, month, day;

	if (!take_number(at, 4, FIRST_YEAR, LAST_YEAR, &year))
		return false;
	const bool dashed = skip(at, '-');

	if (!take_number(at, 2, 1, 12, &month) || skip(at, '-') != dashed ||
	    !take_number(at, 2, 1, 31, &day))
		return false;
	*fields = (struct tm){ .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
	timegm(fields);
	return fields->tm_mday == day;
}

static bool take_time_of_day(const char **at, struct tm *fields, int64_t *fraction)
{
	fields->tm_sec = 0;
	if (!take_number(at, **at && (*at)[1] == ':' ? 1 : 2, 0, 23, &fields->tm_hour))
		return false;
	skip(at, ':');
	if (!take_number(at, 2, 0, 59, &fields->tm_min))
		return false;
	if ((skip(at, ':') || isdigit((uint8_t) * *at)) &&
	    !take_number(at, 2, 0, 60, &fields->tm_sec))
		return false;
	if (skip(at, '.') || skip(at, ','))
		for (int64_t place = SECOND / 10; isdigit((uint8_t) * *at); place /= 10)
			*fraction += place * (*(*at)++ - '0');
	return true;
}

/* What follows the time decides its zone: nothing for local time, Z, or an offset. */
static bool to_seconds(const char *zone, struct tm fields, int64_t *seconds)
{
	const int sign = *zone == '-' ? -1 : 1;
	int hours = 0, minutes = 0;

	if (!*zone) {
		fields.tm_isdst = -1;
		*seconds = mktime(&fields);
		return true;
	}
	if (skip(&zone, '+') || skip(&zone, '-')) {
		if (!take_number(&zone, 2, 0, 23, &hours))
			return false;
		if ((skip(&zone, ':') || *zone) && !take_number(&zone, 2, 0, 59, &minutes))
			return false;
	} else if (!skip(&zone, 'Z')) {
		return false;
	}
	*seconds = timegm(&fields) - (int64_t)sign * (hours * 3600 + minutes * 60);
	return !*zone;
}

static bool parse_date_and_time(const char *at, int64_t *time)
{
	struct tm fields;
	int64_t seconds, fraction = 0;

	if (!take_date(&at, &fields))
		return false;
	if ((skip(&at, 'T') || skip(&at, ' ')) && !take_time_of_day(&at, &fields, &fraction))
		return false;
	if (!to_seconds(at, fields, &seconds))
		return false;
	*time = seconds * SECOND + fraction;
	return true;
}

static bool parse_time_of_day(const char *at, int64_t now, struct session_time *time)
{
	const time_t today = now / SECOND;
	struct tm fields;
	int64_t seconds = 0, next, fraction = 0;

	if (!strchr(at, ':') || !localtime_r(&today, &fields) ||
	    !take_time_of_day(&at, &fields, &fraction))
		return false;
	/*
	 * In another time zone it may be tomorrow already, so the search starts from a later day.
	 */
	fields.tm_mday += 2;
	do {
		next = seconds;
		if (!to_seconds(at, fields, &seconds))
			return false;
		fields.tm_mday--;
	} while (seconds > today);
	time->nanoseconds = seconds * SECOND + fraction;
	time->next = next * SECOND + fraction;
	return true;
}

bool time_parse(const char *text, int64_t now, struct session_time *time, struct error *err)
{
	int64_t *value = &time->nanoseconds;

	*time = (struct session_time){ .kind = *text == '+' ? TIME_FROM_START : TIME_ABSOLUTE };
	if (*text == '+' || *text == '@')
		return parse_duration(text + 1, value, err);
	if (parse_date_and_time(text, value) || parse_time_of_day(text, now, time))
		return true;
	if (!parse_duration(text, value, NULL))
		return fail(
			err,
			"\"%s\" is not a time: write it like 5m (ago), +30s (from the session's "
			"start), 03:10 or 2026-01-31T03:10:00Z",
			text);
	*value = now - *value;
	return true;
}

bool time_order_range(struct session_time since, struct session_time *until, struct error *err)
{
	if (since.kind == TIME_UNSET || since.kind != until->kind)
		return true;
	if (until->next && until->nanoseconds < since.nanoseconds)
		until->nanoseconds = until->next;
	return since.nanoseconds < until->nanoseconds ||
	       fail(err,
		    "since: is not earlier than until: (a duration counts back from now, as in "
		    "since:10m until:5m)");
}
