#include "report/table/grouping.h"

#include "report/compare/compare.h"

const char *grouper_path(const struct grouper *grouper, uint32_t image)
{
	return grouper->paths ? grouper->paths[image] : profile_image_path(grouper->profile, image);
}

static const char *shared_text(const struct grouper *grouper, const char *text)
{
	return grouper->pool && text ? pool_intern(grouper->pool, text) : text;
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
	add_amount(grouper, listing_amounts(grouper->listing, row));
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

/* Only names carry over from one build to the next, so a comparison goes by them alone. */
struct row_key grouper_symbol_key(const struct grouper *grouper, uint32_t function)
{
	const struct profile_function_key *identity =
		&profile_function(grouper->profile, function)->key;
	struct row_key key = grouper_main_key(grouper);

	key.image = grouper_path(grouper, identity->image);
	key.symbol = shared_text(grouper, identity->symbol);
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
	struct source_line source = profile_source_at(grouper->profile, leaf->image, leaf->offset);
	const char *path = grouper_path(grouper, leaf->image);

	if (source.file && table_find(grouper->lineless, &path)) {
		if (!grouper->warned)
			profile_warn(grouper->listing->report->profile,
				     "an image whose lines are known for only one of its builds is "
				     "compared without them");
		grouper->warned = true;
		return (struct source_line){ 0 };
	}
	source.file = shared_text(grouper, source.file);
	return source;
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
		if (!frame->inlined)
			frames->items[kept++] = *frame;
	frames->count = kept;
	return is_whole;
}

bool grouper_next(struct grouper *grouper)
{
	const struct listing *listing = grouper->listing;

	while (grouper->next < grouper->profile->samples.count) {
		const struct profile_sample *sample =
			&grouper->profile->samples.items[grouper->next++];

		grouper->slot = listing->by_event ? sample->event : sample->column;
		grouper->slot = grouper->slots ? grouper->slots[sample->event] : grouper->slot;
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

/* Lines that only one side can read would all pass for new, or for gone. */
static void find_lineless(const struct grouper *grouper, struct table *paths)
{
	VECTOR_EACH(sample, &grouper->profile->samples) {
		const char *path = grouper_path(grouper, sample->leaf.image);

		if (!profile_image_file(grouper->profile, sample->leaf.image))
			table_intern(paths, &path, NULL);
	}
}

static void group_both_sides(struct grouper *new_side, struct table *lineless)
{
	struct listing *listing = new_side->listing;
	struct profile *before = listing->report->before, *after = listing->report->profile;
	const struct grouping *grouping = listing->report->grouping;
	AUTO_FREE const char **paths = compare_image_paths(before, after);
	AUTO_FREE uint32_t *slots = xcalloc(before->events.count + 1, sizeof *slots);
	struct grouper old_side = { .listing = listing,
				    .profile = before,
				    .pool = &after->tally.strings,
				    .paths = paths,
				    .slots = slots,
				    .lineless = lineless };

	memset(slots, 0xff, before->events.count * sizeof *slots);
	for (uint32_t event = (uint32_t)after->events.count; event--;) {
		const uint32_t old = compare_event(before, after, event);

		if (old != TALLY_NONE)
			slots[old] = (uint32_t)listing->column_count + event;
	}
	if (grouping->by_file) {
		find_lineless(new_side, lineless);
		find_lineless(&old_side, lineless);
	}
	grouping->count_samples(new_side);
	old_side.serial = new_side->serial;
	grouping->count_samples(&old_side);
}

void listing_group(struct listing *listing)
{
	AUTO(table_free) struct table lineless = TABLE_SET_OF(const char *);
	struct grouper grouper = { .listing = listing,
				   .profile = listing->report->profile,
				   .lineless = &lineless };

	if (listing->report->before)
		group_both_sides(&grouper, &lineless);
	else
		listing->report->grouping->count_samples(&grouper);
}
