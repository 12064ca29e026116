/* --files: a row for each source file of each image. */
#include "report/table/grouping.h"
#include "report/views/view.h"

static void count_samples(struct grouper *grouper)
{
	while (grouper_next(grouper)) {
		const struct row_key key = {
			.image = grouper_path(grouper, grouper->sample->leaf.image),
			.file = grouper_source(grouper).file,
			.part = grouper->part,
			.parent = TALLY_NONE,
		};

		grouper_count(grouper, grouper_row(grouper, &key, TALLY_NONE, TALLY_NONE));
	}
}

const struct view files_view = {
	.option = { 0, "files", NULL, "list source files" },
	.reads = { .samples = true, .addresses = true, .lines = true },
	.grouping = &(const struct grouping){ count_samples, .by_file = true },
	.write_text = listing_write_text,
	.write_records = listing_write_records,
	.add_stacks = sample_stacks_add,
};
