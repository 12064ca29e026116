/*
 * A function that one build calls and the other inlines would look gone, and its caller slower. The
 * old build's DWARF is usually no longer there to ask, so the stacks are asked instead.
 *
 * Take the stacks down to the functions that both sides have. Each step in them leads from a caller
 * to a callee or to the caller's own code, either directly or through functions that only one side
 * has. If the cost of a step goes through such a function on one side, and about as much more goes
 * directly on the other, that function was inlined. It is then counted as part of its callers. A
 * wrong guess loses no cost, which only shows one frame higher up.
 */
#include <math.h>

#include "report/compare/matching_state.h"

enum {
	LEAST_SAMPLES = 10,
	MOST_NAMED = 5,
};

/* How much of a function's cost must turn up in its callers on the other side. */
#define LEAST_MOVED 0.6
/*
 * A caller's gain is not taken as a sign of inlining if it is less than this share of the caller's
 * cost, or more than this multiple of the cost that has gone missing.
 */
#define LEAST_GAIN 0.15
#define MOST_GAIN 3

struct function {
	struct shared_function key;
	bool is_on[SIDE_COUNT];
	double cost, moved, samples; /* for one that is on one side only */
};

struct step {
	struct step_key {
		uint32_t caller, callee; /* the callee is TALLY_NONE for the caller's own code */
	} key;
	double direct[SIDE_COUNT], indirect[SIDE_COUNT];
};

/* The cost of a step that goes through a function which only one side has. */
struct detour {
	struct detour_key {
		uint32_t step, function;
	} key;
	double cost;
};

struct search {
	struct comparison *comparison;
	struct table functions, steps, detours;
	number_list
		numbers[SIDE_COUNT];  /* for each of a profile's functions, the above's plus one */
	uint32_t *frames[SIDE_COUNT]; /* the same for each of its frames */
	number_list stack;            /* leaf first */
};

static struct function *function_at(const struct search *search, uint32_t number)
{
	return table_at(&search->functions, number);
}

static uint32_t number_of(struct search *search, enum side_index side, uint32_t own)
{
	number_list *numbers = &search->numbers[side];

	while (numbers->count <= own)
		VECTOR_PUSH(numbers, 0);
	if (!numbers->items[own]) {
		const struct shared_function key = matching_shared_function(
			search->comparison, search->comparison->sides[side].profile, own);

		numbers->items[own] = table_intern(&search->functions, &key, NULL) + 1;
		function_at(search, numbers->items[own] - 1)->is_on[side] = true;
	}
	return numbers->items[own] - 1;
}

static void read_stack(struct search *search, enum side_index side,
		       const struct profile_sample *sample)
{
	struct profile *profile = search->comparison->sides[side].profile;

	search->stack.count = 0;
	VECTOR_PUSH(&search->stack, number_of(search, side, sample->function));
	for (uint32_t caller = sample->leaf.caller; tally_is_frame(caller);) {
		const struct tally_frame *frame = tally_frame(&profile->tally, caller);
		uint32_t *known = &search->frames[side][caller];

		if (!*known)
			*known = 1 + number_of(search, side,
					       profile_function_at(profile, frame->image,
								   frame->offset));
		VECTOR_PUSH(&search->stack, *known - 1);
		caller = frame->caller;
	}
}

static void count_step(struct search *search, enum side_index side, struct step_key key,
		       size_t first, size_t end, double cost)
{
	const uint32_t number = table_intern(&search->steps, &key, NULL);
	struct step *step = table_at(&search->steps, number);

	(first == end ? step->direct : step->indirect)[side] += cost;
	for (size_t i = first; i < end; i++) {
		const struct detour_key detour = { number, search->stack.items[i] };

		if (function_at(search, detour.function)->key.image ==
		    function_at(search, key.caller)->key.image)
			((struct detour *)table_upsert(&search->detours, &detour, NULL))->cost +=
				cost;
	}
}

static void count_stack(struct search *search, enum side_index side, double samples, double cost)
{
	uint32_t callee = TALLY_NONE;
	size_t first = 0;

	for (size_t i = 0; i < search->stack.count; i++) {
		struct function *function = function_at(search, search->stack.items[i]);

		if (!function->is_on[!side]) {
			function->cost += cost;
			function->samples += samples;
			continue;
		}
		count_step(search, side, (struct step_key){ search->stack.items[i], callee }, first,
			   i, cost);
		callee = search->stack.items[i];
		first = i + 1;
	}
}

static void count_side(struct search *search, enum side_index index)
{
	const struct comparison *comparison = search->comparison;
	const struct comparison_side *side = &comparison->sides[index];
	const struct evidence all = comparison_evidence(
		comparison, comparison->wholes,
		comparison->wholes + comparison->leading_event * comparison_width(comparison));
	double divisor = all.by_share ? 0 : (double)side->trial_count;

	for (size_t trial = 0; all.by_share && trial < side->trial_count; trial++)
		divisor += all.whole[index].values[trial];
	VECTOR_EACH(sample, &side->profile->samples) {
		const uint32_t run = tally_task(&side->profile->tally, sample->task)->run;

		if (side->events[sample->event] != comparison->leading_event)
			continue;
		read_stack(search, index, sample);
		count_stack(search, index, (double)sample->samples,
			    comparison_amount(side->profile, sample) *
				    side->weights[side->trial_of_run[run]] / divisor);
	}
}

static void find_moved_costs(struct search *search)
{
	TABLE_EACH(const struct detour, detour, &search->detours) {
		const struct step *step = table_at(&search->steps, detour->key.step);
		struct function *function = function_at(search, detour->key.function);
		const enum side_index side = function->is_on[NEW_SIDE] ? NEW_SIDE : OLD_SIDE;
		const double gain = step->direct[!side] - step->direct[side];

		if (gain >= LEAST_GAIN * step->direct[!side] &&
		    gain <= MOST_GAIN * step->indirect[side])
			function->moved += fmin(gain, detour->cost);
	}
}

static bool was_inlined(const struct function *function)
{
	return function->samples >= LEAST_SAMPLES &&
	       function->moved >= LEAST_MOVED * function->cost;
}

static void announce(const struct search *search)
{
	AUTO(buffer_free) struct buffer names = { 0 };
	size_t count = 0;

	TABLE_EACH(const struct function, function, &search->functions)
		if (was_inlined(function) && count++ < MOST_NAMED)
			buffer_printf(&names, "%s%s", names.size ? ", " : "", function->key.name);
	if (count > MOST_NAMED)
		buffer_printf(&names, " and %zu more", count - MOST_NAMED);
	if (count)
		profile_fact(search->comparison->sides[NEW_SIDE].profile,
			     "Counted in their callers, as one build seems to inline them: %s",
			     buffer_text(&names));
}

void match_inlined_functions(struct comparison *comparison)
{
	struct search search = { .comparison = comparison,
				 .functions = TABLE_OF(struct function),
				 .steps = TABLE_OF(struct step),
				 .detours = TABLE_OF(struct detour) };

	if (!comparison->matching->rebuilt.count)
		return;
	for (enum side_index side = OLD_SIDE; side < SIDE_COUNT; side++) {
		const struct profile *profile = comparison->sides[side].profile;

		search.frames[side] = xcalloc(profile->tally.frames.count + 1, sizeof(uint32_t));
		VECTOR_EACH(sample, &profile->samples)
			read_stack(&search, side, sample);
	}
	count_side(&search, OLD_SIDE);
	count_side(&search, NEW_SIDE);
	find_moved_costs(&search);
	announce(&search);
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		VECTOR_EACH(number, &search.numbers[side])
			VECTOR_PUSH(&comparison->matching->inlined[side],
				    *number && was_inlined(function_at(&search, *number - 1)));
		VECTOR_FREE(&search.numbers[side]);
		free(search.frames[side]);
	}
	table_free(&search.functions);
	table_free(&search.steps);
	table_free(&search.detours);
	VECTOR_FREE(&search.stack);
}

bool matching_is_inlined(const struct comparison *comparison, const struct profile *profile,
			 uint32_t function)
{
	const number_list *inlined =
		&comparison->matching->inlined[comparison_side_of(comparison, profile)];

	return function < inlined->count && inlined->items[function];
}

uint32_t matching_leaf(const struct comparison *comparison, struct profile *profile,
		       const struct profile_sample *sample)
{
	uint32_t function = sample->function, caller = sample->leaf.caller;

	while (matching_is_inlined(comparison, profile, function) && tally_is_frame(caller)) {
		const struct tally_frame *frame = tally_frame(&profile->tally, caller);

		function = profile_function_at(profile, frame->image, frame->offset);
		caller = frame->caller;
	}
	return function;
}
