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
	/*
	 * With --merge=lib, the application is the function's own image, which for a caller is not
	 * the sample's.
	 */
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
	/*
	 * An old build's DWARF is usually gone, and the sides of a comparison must have like
	 * frames.
	 */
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

static const char *shared_text(const struct grouper *grouper, const char *text)
{
	struct profile *profile = grouper->listing->report->profile;

	return text && grouper->profile != profile ? pool_intern(&profile->tally.strings, text)
						   : text;
}

static uint32_t add_part(const struct grouper *grouper, uint32_t task)
{
	struct listing *listing = grouper->listing;
	struct owner owner = profile_task_owner(grouper->profile, task);
	bool added;

	if (owner.image != TALLY_NONE)
		owner.names.application = grouper_path(grouper, owner.image);
	/*
	 * The application is kept only if rows are nothing but owners. Other rows have one in their
	 * own key.
	 */
	owner.key.application = owner.key.application && listing->report->grouping->only_owners
					? owner.names.application
					: NULL;
	owner.key.run = shared_text(grouper, owner.key.run);
	owner.key.thread = shared_text(grouper, owner.key.thread);
	owner.key.command = shared_text(grouper, owner.key.command);
	const uint32_t part = table_intern(&listing->owners, &owner.key, &added);

	if (added)
		*(struct owner *)table_at(&listing->owners, part) = owner;
	return part;
}

static void find_part(struct grouper *grouper)
{
	uint32_t *known = &grouper->parts[grouper->sample->task];

	if (!*known)
		*known = add_part(grouper, grouper->sample->task) + 1;
	grouper->part = *known - 1;
	if (grouper->part && !grouper->profile->task_owners)
		grouper_count(grouper, grouper_sum(grouper, TALLY_NONE, ROW_PART));
}

bool grouper_next(struct grouper *grouper)
{
	const struct listing *listing = grouper->listing;

	while (grouper->next < grouper->samples->count) {
		const struct profile_sample *sample = &grouper->samples->items[grouper->next++];

		grouper->slot = slot_of(grouper, sample);
		if (grouper->slot == TALLY_NONE)
			continue;
		grouper->sample = sample;
		grouper->serial++;
		add_amount(grouper, listing->totals);
		if (grouper->parts)
			find_part(grouper);
		return true;
	}
	return false;
}

/* Returns the serial number of the last sample. */
static size_t group_side(struct listing *listing, struct profile *profile, size_t serial)
{
	AUTO_FREE uint32_t *parts = listing->by_event || profile->task_owners
					    ? xcalloc(profile->tally.tasks.count + 1, sizeof *parts)
					    : NULL;
	struct grouper grouper = { .listing = listing,
				   .profile = profile,
				   .samples = &profile->samples,
				   .serial = serial,
				   .parts = parts };

	listing->report->grouping->count_samples(&grouper);
	return grouper.serial;
}

void listing_group(struct listing *listing)
{
	const struct report *report = listing->report;
	const struct owner everything = owner_of_everything();

	/*
	 * The owner of everything is entered only without --by. With --by, an owner of which
	 * nothing is known has the same key, and must be entered with its own names.
	 */
	if (!report->profile->task_owners)
		table_intern(&listing->owners, &everything.key, NULL);
	const size_t serial = group_side(listing, report->profile, 0);

	if (report->before)
		group_side(listing, report->before, serial);
}
