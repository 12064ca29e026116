#include "report/formats/compiler/callees.h"

struct call {
	struct call_key {
		uint64_t site;
		const struct linked_function *symbol;
	} key;
	double weight;
};

static int compare_callees(const void *left, const void *right)
{
	const struct callee *a = left, *b = right;

	return (a->site > b->site) - (a->site < b->site)
		       ?: (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

void callees_list(const struct training *training, callee_list *callees)
{
	const struct linked_function *symbols = training->program.functions.items;
	AUTO(table_free) struct table calls = TABLE_OF(struct call);
	AUTO_FREE double *totals = xcalloc(training->program.functions.count + 1, sizeof *totals);

	VECTOR_EACH(sample, &training->profile->samples) {
		const double weight = training_weight(training, sample);

		if (!(weight > 0) || !tally_is_frame(sample->leaf.caller) ||
		    !training_is_build(training, sample->leaf.image))
			continue;
		const struct tally_frame *caller =
			tally_frame(&training->profile->tally, sample->leaf.caller);
		const struct call_key key = {
			caller->offset, linked_program_find(&training->program, sample->leaf.offset)
		};

		if (!key.symbol || !training_can_write(key.symbol->name))
			continue;
		totals[key.symbol - symbols] += weight;
		if (training_is_build(training, caller->image))
			((struct call *)table_upsert(&calls, &key, NULL))->weight += weight;
	}
	TABLE_EACH(const struct call, call, &calls)
		VECTOR_PUSH(callees,
			    (struct callee){ call->key.site, call->key.symbol,
					     call->weight / totals[call->key.symbol - symbols] });
	VECTOR_SORT(callees, compare_callees);
}
