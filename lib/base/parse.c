#include "lib/base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"

enum {
	LONGEST_LIST = 1 << 16
};

bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *value,
		  struct error *err)
{
	char *end;

	errno = 0;
	const uint64_t number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	if (!isdigit((uint8_t)*text) || *end)
		return fail(err, "\"%s\" is not a whole number", text);
	if (errno || number < least || number > most)
		return fail(err, "%s is out of range: give %" PRIu64 " to %" PRIu64, text, least,
			    most);
	*value = number;
	return true;
}

/* Reads digits with an optional fraction, and steps over them and any spaces. */
static bool take_decimal(const char **text, double *value)
{
	const size_t length = strspn(*text, "0123456789.");
	char *end;

	*value = strtod(*text, &end);
	if (!length || end != *text + length)
		return false;
	*text = end + strspn(end, " ");
	return true;
}

bool parse_size(const char *text, uint64_t *bytes, struct error *err)
{
	static const char units[] = "kmgt";
	const char *at = text;
	double value;

	if (take_decimal(&at, &value)) {
		const char *unit = *at ? strchr(units, tolower((uint8_t)*at)) : NULL;

		if (unit) {
			value *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
			at += strcasecmp(at + 1, "ib") ? 1 : 2;
		}
		if ((!*at || !strcasecmp(at, "b")) && value < 0x1p63) {
			*bytes = (uint64_t)value;
			return true;
		}
	}
	return fail(err, "\"%s\" is not a size: write it like 4096, 64k, 200M or 1G", text);
}

/* Reads a unit of time and returns its nanoseconds, or 0. */
static double take_time_unit(const char **text)
{
	static const struct {
		const char *name;
		double nanoseconds;
	} units[] = {
		{ "ns", 1 },      { "us", 1e3 },     { "ms", 1e6 },   { "s", 1e9 },
		{ "sec", 1e9 },   { "m", 60e9 },     { "min", 60e9 }, { "h", 3600e9 },
		{ "d", 86400e9 }, { "w", 604800e9 },
	};
	size_t length = 0;

	while (isalpha((uint8_t)(*text)[length]))
		length++;
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (strlen(units[i].name) == length && !strncasecmp(*text, units[i].name, length)) {
			*text += length;
			return units[i].nanoseconds;
		}
	}
	return 0;
}

bool parse_duration(const char *text, int64_t *nanoseconds, struct error *err)
{
	double total = 0, value;

	for (const char *at = text; take_decimal(&at, &value);) {
		const double unit = !*at && total == 0 ? 1e9 : take_time_unit(&at);

		total += value * unit;
		if (unit == 0 || total >= 0x1p62)
			break;
		if (!*at) {
			*nanoseconds = (int64_t)(total + 0.5);
			return true;
		}
	}
	return fail(err, "\"%s\" is not a duration: write it like 500ms, 90s, 5m, 2h or 1d", text);
}

static bool add_range(char *item, number_list *list, struct error *err)
{
	char *dash = *item ? strchr(item + 1, '-') : NULL;
	uint64_t first = 0, last = 0;

	if (dash)
		*dash = '\0';
	if (!parse_number(item, 0, INT32_MAX, &first, err) ||
	    !parse_number(dash ? dash + 1 : item, first, INT32_MAX, &last, err))
		return false;
	if (list->count + (last - first) >= LONGEST_LIST)
		return fail(err, "a list holds at most %d numbers", LONGEST_LIST);
	for (; first <= last; first++)
		VECTOR_PUSH(list, (uint32_t)first);
	return true;
}

bool parse_number_list(const char *text, number_list *list, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = NULL;
	char *item = strtok_r(copy, ", \t\n", &rest);

	if (!item)
		return fail(err, "the list is empty: write it like 12,34");
	for (; item; item = strtok_r(NULL, ", \t\n", &rest))
		if (!add_range(item, list, err))
			return false;
	return true;
}

bool number_list_has(const number_list *list, uint32_t number)
{
	VECTOR_EACH(item, list)
		if (*item == number)
			return true;
	return false;
}
