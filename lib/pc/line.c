#include "lib/pc/line.h"

#include <inttypes.h>

/* Each is a thousand of the one before. */
static const char *const time_units[] = { "ns", "us", "ms", "s", NULL };
static const char *const byte_units[] = { "b", "kb", "mb", "gb", "tb", "pb", NULL };

static uint64_t divide_rounding(uint64_t value, uint64_t divisor)
{
	return value / divisor + (value % divisor >= divisor - divisor / 2);
}

static struct quantity_text quantity_text(uint64_t value, const char *const *units)
{
	uint64_t whole = value, tenths = 0;
	struct quantity_text result;

	for (uint64_t tenth = 100; whole >= 1000 && units[1]; tenth *= 1000, units++) {
		whole = divide_rounding(value, tenth) / 10;
		tenths = divide_rounding(value, tenth) % 10;
	}
	if (tenths)
		snprintf(result.text, sizeof result.text, "%" PRIu64 ".%c%s", whole,
			 (char)('0' + tenths), *units);
	else
		snprintf(result.text, sizeof result.text, "%" PRIu64 "%s", whole, *units);
	return result;
}

struct quantity_text libpc_time_text(uint64_t nanoseconds)
{
	return quantity_text(nanoseconds, time_units);
}

static void print_amount(FILE *file, const struct path_amount *amount, const char *const *units)
{
	if (amount->count)
		fprintf(file, " %s(%s/%s/%s)", quantity_text(amount->total, units).text,
			quantity_text(amount->min, units).text,
			quantity_text(divide_rounding(amount->total, amount->count), units).text,
			quantity_text(amount->max, units).text);
}

void libpc_print_line(FILE *file, const char *name, const struct path_line *line)
{
	fprintf(file, "%-30s %10" PRIu64, name, line->time.count);
	print_amount(file, &line->time, time_units);
	print_amount(file, &line->bytes, byte_units);
	if (line->discarded)
		fprintf(file, " %" PRIu64 " discarded", line->discarded);
	if (line->unfinished)
		fprintf(file, " %" PRIu64 " unfinished", line->unfinished);
	fputc('\n', file);
}
