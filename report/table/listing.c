#include "report/table/listing.h"

#include "report/profile/escape.h"
#include "report/profile/naming.h"

static void judge_changes(struct listing *listing)
{
	listing->changes =
		xcalloc(listing->rows.count * listing->column_count + 1, sizeof *listing->changes);
	for (uint32_t number = 0; number < listing->rows.count; number++) {
		struct row *row = listing_row(listing, number);

		for (uint32_t column = 0; column < listing->column_count; column++) {
			struct change *change =
				&listing->changes[number * listing->column_count + column];

			*change = comparison_judge(listing->report->comparison, column,
						   listing_cells(listing, number, column));
			row->significant |= change_is_real(change);
		}
	}
}

static bool has_several_applications(const struct listing *listing)
{
	AUTO_FREE const char **first = xcalloc(listing_width(listing) + 1, sizeof *first);

	for (uint32_t number = 0; number < listing->rows.count; number++) {
		const struct row_key *key = &listing_row(listing, number)->key;

		for (size_t i = 0; key->role == ROW_MAIN && i < listing_width(listing); i++) {
			const size_t column = i % listing->column_count;

			if (!listing_amounts(listing, number)[i].samples)
				continue;
			if (first[column] && first[column] != key->application)
				return true;
			first[column] = key->application;
		}
	}
	return false;
}

/* A module and the vdso are linked at 0, so their offsets are their addresses. */
static void warn_if_offset(const struct listing *listing, uint32_t number)
{
	const struct row *row = listing_row(listing, number);

	if (row->function == TALLY_NONE)
		return;
	const struct tally_image *image = tally_image(
		&row->profile->tally, profile_function(row->profile, row->function)->build);

	if (image->segments.count)
		return;
	if (image->kind == IMAGE_KERNEL)
		profile_warn(
			row->profile,
			"the addresses of %s are offsets from _stext: for link-time addresses, "
			"install the kernel's debug package or give its vmlinux with --image-path",
			image->key.path);
	else if (image->kind == IMAGE_FILE)
		profile_warn(
			row->profile,
			"the addresses of %s are offsets in its file: for link-time addresses, "
			"give a copy of it with --image-path",
			image->key.path);
}

static void warn_of_offsets(const struct listing *listing)
{
	VECTOR_EACH(number, &listing->shown) {
		warn_if_offset(listing, *number);
		VECTOR_EACH(nested, &listing_row(listing, *number)->nested)
			if (listing_row(listing, *nested)->key.role != ROW_ADDRESS)
				warn_if_offset(listing, *nested);
	}
}

void listing_build(struct listing *listing, const struct report *report, bool by_event)
{
	const struct profile *profile = report->profile;

	*listing = (struct listing){
		.report = report,
		.by_event = by_event,
		.column_count =
			by_event || report->before ? profile->events.count : profile->columns.count,
		.rows = TABLE_OF(struct row),
		.owners = TABLE_OF(struct owner),
	};
	listing->totals = xcalloc(listing_width(listing) + 1, sizeof *listing->totals);
	listing_group(listing);
	listing->several_applications = has_several_applications(listing);
	if (report->before)
		judge_changes(listing);
	listing_arrange(listing);
	if (report->options->show_address)
		warn_of_offsets(listing);
	sources_save(report->profile);
}

void listing_free(struct listing *listing)
{
	TABLE_EACH(struct row, row, &listing->rows)
		VECTOR_FREE(&row->nested);
	table_free(&listing->rows);
	table_free(&listing->owners);
	VECTOR_FREE(&listing->shown);
	VECTOR_FREE(&listing->amounts);
	VECTOR_FREE(&listing->cells);
	free(listing->changes);
	free(listing->totals);
}

static void check_row(const struct listing *listing, uint32_t number, struct gate *gate)
{
	const struct row *row = listing_row(listing, number);
	const char *name = row_name(row) ?: row->key.file ?: row->key.image ?: row->key.application;
	AUTO_FREE char *line =
		row->key.line ? xasprintf("%s at line %u", name, row->key.line) : NULL;
	const uint32_t by = listing->report->options->settings.by;
	AUTO_FREE char *owner = by ? owner_label(listing_owner(listing, row->key.part), by) : NULL;
	AUTO_FREE char *label = !owner || listing->report->grouping->only_owners
					? NULL
					: xasprintf("%s in %s", line ?: name, owner);

	for (size_t column = 0; column < listing->column_count; column++)
		gate_check(gate, label ?: owner ?: line ?: name ?: "a row", listing_changes(listing, number) + column);
}

/* Addresses, callers and callees are parts of their row, and cost may move freely among them. */
bool listing_check_gate(const struct report *report, struct gate *gate, struct error *err)
{
	AUTO(listing_free) struct listing listing;

	listing_build(&listing, report, false);
	if (!listing.tested_count)
		return fail(err,
			    "--fail-above has no row to judge: check the names after -i and -e. "
			    "In a comparison, an inlined function counts in its caller");
	VECTOR_EACH(number, &listing.shown) {
		const struct row *row = listing_row(&listing, *number);

		check_row(&listing, *number, gate);
		VECTOR_EACH(nested, &row->nested)
			if (listing_row(&listing, *nested)->key.role == ROW_IMAGE &&
			    row->nested.count > 1)
				check_row(&listing, *nested, gate);
	}
	return true;
}

const struct amount *listing_base(const struct listing *listing, uint32_t row)
{
	const uint32_t base = listing_row(listing, row)->base;

	return base == TALLY_NONE || listing->report->options->global_percent
		       ? listing->totals
		       : listing_amounts(listing, base);
}

double listing_percent(const struct listing *listing, uint32_t row)
{
	const size_t columns =
		listing->report->profile->events.count == 1 ? listing->column_count : 1;
	uint64_t part = 0, whole = 0;

	for (size_t column = 0; column < columns; column++) {
		part += listing_amounts(listing, row)[column].weight;
		whole += listing_base(listing, row)[column].weight;
	}
	return percent_of(part, whole);
}

enum tone listing_tone(const struct listing *listing, uint32_t row)
{
	if (!listing->report->before)
		return tone_of_share(listing_percent(listing, row));
	for (size_t column = 0; column < listing->column_count; column++) {
		const struct change *change = listing_changes(listing, row) + column;

		if (change_is_real(change))
			return change->verdict == VERDICT_FASTER ? TONE_FASTER : TONE_HOT;
	}
	return TONE_PLAIN;
}

bool listing_is_gone(const struct listing *listing, uint32_t row)
{
	const struct amount *amounts = listing_amounts(listing, row);
	bool was_there = false;

	for (size_t column = 0; listing->report->before && column < listing->column_count;
	     column++) {
		if (amounts[column].samples)
			return false;
		was_there |= amounts[listing->column_count + column].samples > 0;
	}
	return was_there;
}

const char *row_name(const struct row *row)
{
	return row->function == TALLY_NONE || row->profile->request.is_compared
		       ? row->key.symbol
		       : profile_function_name(row->profile, row->function);
}

uint64_t row_address(const struct row *row)
{
	if (row->function == TALLY_NONE)
		return 0;
	const struct profile_function *function = profile_function(row->profile, row->function);

	if (!function->size && row->key.role != ROW_ADDRESS)
		return 0;
	return profile_address(row->profile, function->build, function->offset + row->key.offset);
}

struct source_line row_source(const struct row *row)
{
	if (!row->key.application || row->function == TALLY_NONE)
		return (struct source_line){ row->key.file, row->key.line };
	const struct profile_function *function = profile_function(row->profile, row->function);

	if (row->key.role != ROW_ADDRESS)
		return profile_function_source(row->profile, row->function);
	return profile_source_at(row->profile, function->build, function->offset + row->key.offset);
}
