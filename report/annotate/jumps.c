/*
 * Each arrow takes the innermost lane that is free over its whole length, and short arrows choose
 * first, so that inner loops lie inside outer ones. Targets are read from objdump's text, which
 * serves every architecture alike.
 */
#include "report/annotate/jumps.h"

#include <ctype.h>
#include <sys/param.h>

#include "lib/base/memory.h"

enum {
	/* Longer arrows that find no lane are left out. */
	MOST_LANES = 8
};

struct jump {
	size_t from, to; /* the numbers of the lines that it joins */
	size_t lane;
};

struct place {
	uint64_t address;
	size_t line;
};

typedef VECTOR(struct jump) jump_list;

/* As in "  4011a3:\tjne    401190 <leaf+0x20>". Calls, and addresses in comments, are no jumps. */
static bool find_target(const char *line, uint64_t *target)
{
	static const char *const starts[] = { "j",  "loop", "bnd j", "b.",  "b\t",
					      "b ", "cbz",  "cbnz",  "tbz", "tbnz" };
	const char *code = line + strcspn(line, ":"), *label = strstr(line, " <");
	bool jumps = false;

	code += strspn(code, ": \t");
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		jumps |= text_starts_with(code, starts[i]);
	if (!jumps || strstr(code, "# "))
		return false;
	const char *digits = label ?: code + strlen(code);

	while (digits > code && isxdigit((uint8_t)digits[-1]))
		digits--;
	*target = strtoull(digits, NULL, 16);
	return isxdigit((uint8_t)*digits) && strchr(" \tx", digits[-1]);
}

static void list_jumps(const char *const *lines, size_t count, jump_list *jumps)
{
	AUTO_VECTOR VECTOR(struct place) places = { 0 };

	for (size_t i = 0; i < count; i++)
		if (lines[i])
			VECTOR_PUSH(&places, (struct place){ strtoull(lines[i], NULL, 16), i });
	VECTOR_EACH(place, &places) {
		uint64_t target;

		if (!find_target(lines[place->line], &target))
			continue;
		const size_t up_to = COUNT_UP_TO(places.items, places.count, address, target);

		if (up_to && places.items[up_to - 1].address == target)
			VECTOR_PUSH(jumps, (struct jump){ .from = place->line,
							  .to = places.items[up_to - 1].line });
	}
}

static size_t length_of(const struct jump *jump)
{
	return MAX(jump->from, jump->to) - MIN(jump->from, jump->to);
}

static int compare_lengths(const void *left, const void *right)
{
	const struct jump *a = left, *b = right;

	return COMPARE(length_of(a), length_of(b)) ?: COMPARE(a->from, b->from);
}

/* `taken` has a bit for each lane of each line. Returns how many lanes are used. */
static size_t choose_lanes(jump_list *jumps, uint8_t *taken)
{
	size_t lanes = 0;

	VECTOR_SORT(jumps, compare_lengths);
	VECTOR_EACH(jump, jumps) {
		uint8_t *first = taken + MIN(jump->from, jump->to);
		uint32_t busy = 0;

		for (size_t i = 0; i <= length_of(jump) && busy != UINT8_MAX; i++)
			busy |= first[i];
		jump->lane = (size_t)__builtin_ctz(~busy);
		if (jump->lane == MOST_LANES)
			continue;
		for (size_t i = 0; i <= length_of(jump); i++)
			first[i] |= (uint8_t)(1U << jump->lane);
		lanes = MAX(lanes, jump->lane + 1);
	}
	return lanes;
}

static void draw_end(char *gutter, size_t lanes, size_t lane, char corner, bool is_target)
{
	gutter[lanes - 1 - lane] = corner;
	for (size_t i = lanes - lane; i <= lanes; i++)
		if (gutter[i] == ' ')
			gutter[i] = '-';
	if (is_target)
		gutter[lanes] = '>';
}

void jumps_draw(const char *const *lines, size_t count, text_list *gutters)
{
	AUTO_VECTOR jump_list jumps = { 0 };
	AUTO_FREE uint8_t *taken = xcalloc(count + 1, 1);

	list_jumps(lines, count, &jumps);
	const size_t lanes = choose_lanes(&jumps, taken);

	for (size_t i = 0; i < count; i++) {
		char *gutter = xasprintf("%*s", (int)(lanes ? lanes + 1 : 0), "");

		for (size_t lane = 0; lane < lanes; lane++)
			if (taken[i] >> lane & 1)
				gutter[lanes - 1 - lane] = '|';
		VECTOR_PUSH(gutters, gutter);
	}
	VECTOR_EACH(jump, &jumps) {
		const bool back = jump->to < jump->from;

		if (jump->lane == MOST_LANES)
			continue;
		draw_end(gutters->items[jump->from], lanes, jump->lane, back ? '`' : ',', false);
		draw_end(gutters->items[jump->to], lanes, jump->lane, back ? ',' : '`', true);
	}
}
