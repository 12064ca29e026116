/* --by with no other view: a row for each thread, command, process, CPU or state. */
#include "report/table/grouping.h"
#include "report/views/view.h"

static void count_samples(struct grouper *grouper)
{
	while (grouper_next(grouper)) {
		const struct owner *owner = listing_owner(grouper->listing, grouper->part);
		const bool is_one_program = owner->key.application || owner->key.tgid != TALLY_NONE;
		const struct row_key key = {
			.application = is_one_program ? owner->names.application : NULL,
			.part = grouper->part,
			.parent = TALLY_NONE,
		};

		grouper_count(grouper, grouper_row(grouper, &key, TALLY_NONE, TALLY_NONE));
	}
}

const struct view owners_view = {
	.option = { .name = "by" },
	.reads = { .samples = true },
	.grouping = &(const struct grouping){ count_samples, .only_owners = true },
	.write_text = listing_write_text,
	.write_records = listing_write_records,
	.add_stacks = sample_stacks_add,
};
