#include "report/formats/both_sides.h"

#include <math.h>

#include "report/compare/compare.h"
#include "report/compare/matching.h"

/* Fractions are carried from stack to stack, so that many small ones keep their sum. */
static void copy_measure(struct stack_set *to, size_t measure, const struct stack_set *from,
			 size_t own, double factor)
{
	double carried = 0.5;

	for (uint32_t stack = 0; stack < from->stacks.count; stack++) {
		const uint64_t value = stack_set_values(from, stack)[own];

		carried += (double)value * factor;
		const double whole = fmin(floor(carried), 0x1p62);

		carried = fmod(carried, 1);
		if (whole > 0)
			stack_set_add(to, *stack_set_key(from, stack), measure,
				      factor == 1 ? value : (uint64_t)whole);
	}
}

static double factor_between(const struct comparison *comparison, const struct stack_measure *old,
			     const struct stack_measure *new)
{
	const double factor = old->worth * comparison_weight(comparison, OLD_SIDE) /
			      (new->worth *comparison_weight(comparison, NEW_SIDE));

	return comparison->basis != BASIS_SHARE && isnormal(factor) ? factor : 1;
}

/* A listing has a measure for each event; other views have the same on both sides. */
static uint32_t old_measure(const struct view *view, const struct report *report, uint32_t measure)
{
	return view->grouping ? compare_event(report->before, report->profile, measure) : measure;
}

bool both_sides_build(struct both_sides *sides, const struct view *view,
		      const struct report *report, struct error *err)
{
	AUTO(both_sides_free) struct both_sides own = { 0 };
	const struct stack_set *old = &own.sets[OLD_SIDE], *new = &own.sets[NEW_SIDE];
	AUTO_VECTOR number_list shared = { 0 };

	*sides = (struct both_sides){ 0 };
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		stack_set_init(&own.sets[side], report->comparison->sides[side].profile);
		stack_set_init(&sides->sets[side], own.sets[side].profile);
		if (!view->add_stacks(report, &own.sets[side], err))
			return false;
	}
	for (uint32_t measure = 0; measure < new->measures.count; measure++) {
		if (old_measure(view, report, measure) == TALLY_NONE)
			continue;
		VECTOR_PUSH(&shared, measure);
		for (size_t side = 0; side < SIDE_COUNT; side++)
			VECTOR_PUSH(&sides->sets[side].measures, new->measures.items[measure]);
	}
	for (size_t i = 0; i < shared.count; i++) {
		const uint32_t now = shared.items[i], then = old_measure(view, report, now);

		copy_measure(&sides->sets[NEW_SIDE], i, new, now, 1);
		copy_measure(&sides->sets[OLD_SIDE], i, old, then,
			     factor_between(report->comparison, &old->measures.items[then],
					    &new->measures.items[now]));
	}
	return shared.count || fail(err, "the two profiles have no event in common");
}

void both_sides_free(struct both_sides *sides)
{
	for (size_t side = 0; side < SIDE_COUNT; side++)
		stack_set_free(&sides->sets[side]);
}

bool both_sides_stack(const struct comparison *comparison, struct profile *profile,
		      struct tally_frame leaf, number_list *functions)
{
	functions->count = 0;
	for (const struct tally_frame *frame = &leaf;;
	     frame = tally_frame(&profile->tally, frame->caller)) {
		const uint32_t function = profile_function_at(profile, frame->image, frame->offset);
		const bool is_outermost = !tally_is_frame(frame->caller);

		if (is_outermost || !matching_is_inlined(comparison, profile, function))
			VECTOR_PUSH(functions, function);
		if (is_outermost)
			return frame->caller != TALLY_TRUNCATED;
	}
}
