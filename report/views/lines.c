/* --lines: a row for each source line of each function. */
#include "report/table/grouping.h"
#include "report/views/view.h"

static void count_samples(struct grouper *grouper)
{
	while (grouper_next(grouper)) {
		const struct source_line source = grouper_source(grouper);
		const uint32_t function = grouper_function(grouper);
		struct row_key key = grouper_symbol_key(grouper, function);

		key.application = NULL;
		key.image = grouper_path(grouper, grouper->sample->leaf.image);
		key.file = source.file;
		key.line = source.line;
		grouper_count(grouper, grouper_row(grouper, &key, function, TALLY_NONE));
	}
}

const struct view lines_view = {
	.option = { 0, "lines", NULL, "list source lines" },
	.reads = { .samples = true, .symbols = true, .addresses = true, .lines = true },
	.grouping = &(const struct grouping){ count_samples, .by_file = true, .by_line = true },
	.write_text = listing_write_text,
	.write_records = listing_write_records,
	.add_stacks = sample_stacks_add,
};
