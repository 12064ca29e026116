#include "report/table/grouping.h"

#include "report/compare/matching.h"

static const struct comparison *comparison_of(const struct grouper *grouper)
{
	return grouper->listing->report->comparison;
}

const char *grouper_path(const struct grouper *grouper, uint32_t image)
{
	return comparison_of(grouper)
		       ? matching_image(comparison_of(grouper), grouper->profile, image)
		       : profile_image_path(grouper->profile, image);
}

uint32_t grouper_function(const struct grouper *grouper)
{
	if (!comparison_of(grouper) || grouper->listing->report->options->details)
		return grouper->sample->function;
	return matching_leaf(comparison_of(grouper), grouper->profile, grouper->sample);
}

static void add_cells(struct listing *listing)
{
	const size_t count = listing->column_count * comparison_width(listing->report->comparison);
	const size_t end = listing->cells.count;

	VECTOR_SPLICE(&listing->cells, end, 0, count);
	memset(listing->cells.items + end, 0, count * sizeof *listing->cells.items);
}

uint32_t grouper_row(struct grouper *grouper, const struct row_key *key, uint32_t function,
		     uint32_t base)
{
	struct listing *listing = grouper->listing;
	const size_t width = listing_width(listing);
	bool added;
	const uint32_t number = table_intern(&listing->rows, key, &added);

	if (added) {
		struct row *row = listing_row(listing, number);

		row->profile = grouper->profile;
		row->function = function;
		row->base = base;
		row->self = row->inclusive = TALLY_NONE;
		VECTOR_SPLICE(&listing->amounts, number * width, 0, width);
		memset(listing_amounts(listing, number), 0, width * sizeof(struct amount));
		if (comparison_of(grouper))
			add_cells(listing);
	}
	return number;
}

uint32_t grouper_sum(struct grouper *grouper, uint32_t parent, enum row_role role)
{
	const struct row_key key = { .part = grouper->part, .parent = parent, .role = role };

	return grouper_row(grouper, &key, TALLY_NONE, TALLY_NONE);
}

static void add_amount(const struct grouper *grouper, struct amount *amounts)
{
	amounts[grouper->slot].samples += grouper->sample->samples;
	amounts[grouper->slot].weight += grouper->sample->weight;
	amounts[grouper->slot].period += grouper->sample->period;
}

uint32_t grouper_count(const struct grouper *grouper, uint32_t row)
{
	const struct listing *listing = grouper->listing;

	add_amount(grouper, listing_amounts(listing, row));
	if (comparison_of(grouper))
		comparison_count(
			comparison_of(grouper), grouper->profile, grouper->sample,
			listing_cells(listing, row, grouper->slot % listing->column_count));
	return row;
}

struct row_key grouper_main_key(const struct grouper *grouper)
{
	return (struct row_key){
		.application = grouper_path(grouper, grouper->sample->application),
		.part = grouper->part,
		.parent = TALLY_NONE,
	};
}

/* Where addresses are listed, a clone has its own, and so stays apart from its parent. */
static const char *compared_name(const struct grouper *grouper, uint32_t function)
{
	const struct report *report = grouper->listing->report;

	if (!report->options->details)
		return matching_function(report->comparison, grouper->profile, function);
	return pool_intern(&report->profile->tally.strings,
			   profile_function_name(grouper->profile, function));
}

/* Only names carry over from one build to the next, so a comparison goes by them alone. */
struct row_key grouper_symbol_key(const struct grouper *grouper, uint32_t function)
{
	const struct profile_function_key *identity =
		&profile_function(grouper->profile, function)->key;
	struct row_key key = grouper_main_key(grouper);

	key.image = grouper_path(grouper, identity->image);
	key.symbol = comparison_of(grouper) ? compared_name(grouper, function) : identity->symbol;
	/* A caller's image is not the sample's. */
	if (grouper->profile->request.settings->merge & MERGE_LIBRARY)
		key.application = key.image;
	if (grouper->listing->report->before)
		return key;
	key.twin = identity->twin;
	if (grouper->listing->report->options->show_address)
		key.build = identity->image;
	return key;
}

void grouper_count_once(const struct grouper *grouper, uint32_t number)
{
	struct row *row = listing_row(grouper->listing, number);

	if (row->last_sample == grouper->serial)
		return;
	row->last_sample = grouper->serial;
	grouper_count(grouper, number);
	if (row->base != TALLY_NONE)
		grouper_count(grouper, row->base);
}

struct source_line grouper_source(struct grouper *grouper)
{
	const struct tally_frame *leaf = &grouper->sample->leaf;

	return comparison_of(grouper)
		       ? matching_source(comparison_of(grouper), grouper->profile, grouper->sample)
		       : profile_source_at(grouper->profile, leaf->image, leaf->offset);
}

bool grouper_stack(const struct grouper *grouper, frame_list *frames)
{
	const bool is_whole = profile_stack(grouper->profile, grouper->sample->leaf, frames);
	size_t kept = 0;

	if (!grouper->listing->report->before)
		return is_whole;
	/* An old build's DWARF is usually gone, and the sides of a comparison must have like
	 * frames. */
	VECTOR_EACH(frame, frames)
		if (!frame->inlined && (frame == &frames->items[frames->count - 1] ||
					!matching_is_inlined(comparison_of(grouper),
							     grouper->profile, frame->function)))
			frames->items[kept++] = *frame;
	frames->count = kept;
	return is_whole;
}

/* The sample's place in a row's amounts; TALLY_NONE if it has none. */
static uint32_t slot_of(const struct grouper *grouper, const struct profile_sample *sample)
{
	const struct listing *listing = grouper->listing;

	if (grouper->profile != listing->report->before)
		return listing->by_event ? sample->event : sample->column;
	const uint32_t event = comparison_of(grouper)->sides[OLD_SIDE].events[sample->event];

	return event == TALLY_NONE ? TALLY_NONE : (uint32_t)listing->column_count + event;
}

bool grouper_next(struct grouper *grouper)
{
	const struct listing *listing = grouper->listing;

	while (grouper->next < grouper->profile->samples.count) {
		const struct profile_sample *sample =
			&grouper->profile->samples.items[grouper->next++];

		grouper->slot = slot_of(grouper, sample);
		if (grouper->slot == TALLY_NONE)
			continue;
		grouper->sample = sample;
		grouper->serial++;
		grouper->part = listing->by_event
					? profile_task_part(grouper->profile, sample->task)
					: whole_profile;
		add_amount(grouper, listing->totals);
		if (memcmp(&grouper->part, &whole_profile, sizeof whole_profile) != 0)
			grouper_count(grouper, grouper_sum(grouper, TALLY_NONE, ROW_PART));
		return true;
	}
	return false;
}

void listing_group(struct listing *listing)
{
	const struct report *report = listing->report;
	struct grouper new_side = { .listing = listing, .profile = report->profile };
	struct grouper old_side = { .listing = listing, .profile = report->before };

	report->grouping->count_samples(&new_side);
	old_side.serial = new_side.serial;
	if (report->before)
		report->grouping->count_samples(&old_side);
}
