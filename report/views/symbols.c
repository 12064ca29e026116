/* -l: a row for each function; with -d its addresses, and with --inclusive all that it calls. */
#include "report/table/grouping.h"
#include "report/views/view.h"

static void count_leaf(struct grouper *grouper)
{
	const uint32_t function = grouper_function(grouper);
	struct row_key key = grouper_symbol_key(grouper, function);

	key.parent = grouper_count(grouper, grouper_row(grouper, &key, function, TALLY_NONE));
	if (!grouper->listing->report->options->details)
		return;
	key.role = ROW_ADDRESS;
	key.offset =
		grouper->sample->leaf.offset - profile_function(grouper->profile, function)->offset;
	grouper_count(grouper, grouper_row(grouper, &key, function, key.parent));
}

static void count_stack(struct grouper *grouper, frame_list *frames)
{
	grouper_stack(grouper, frames);
	VECTOR_EACH(frame, frames) {
		const struct row_key key = grouper_symbol_key(grouper, frame->function);

		grouper_count_once(grouper,
				   grouper_row(grouper, &key, frame->function, TALLY_NONE));
	}
}

static void count_samples(struct grouper *grouper)
{
	AUTO_VECTOR frame_list frames = { 0 };

	while (grouper_next(grouper))
		if (grouper->listing->report->options->inclusive)
			count_stack(grouper, &frames);
		else
			count_leaf(grouper);
}

const struct view symbols_view = {
	.option = { 'l', "symbols", NULL, "list symbols" },
	.reads = { .samples = true, .symbols = true },
	.grouping = &(const struct grouping){ .count_samples = count_samples },
	.lists_symbols = true,
	.write_text = listing_write_text,
	.write_records = listing_write_records,
	.add_stacks = sample_stacks_add,
};
