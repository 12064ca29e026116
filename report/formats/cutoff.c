#include "report/formats/cutoff.h"

#include "report/compare/compare.h"
#include "report/table/listing.h"

struct kept_row {
	const char *application, *image, *symbol;
	uint64_t twin;
};

void cutoff_init(struct cutoff *cutoff, const struct report *report)
{
	struct report_options options = *report->options;
	const struct report symbols = { &options, report->profile, report->before };
	struct listing listing;

	*cutoff = (struct cutoff){
		.profile = report->profile,
		.keeps_all = options.settings.threshold <= 0 && !options.top &&
			     !options.significant_only,
		.rows = TABLE_SET_OF(struct kept_row),
	};
	if (cutoff->keeps_all)
		return;
	if (report->before)
		cutoff->old_paths = compare_image_paths(report->before, report->profile);
	options.view = VIEW_SYMBOLS;
	options.details = options.show_address = false;
	listing_build(&listing, &symbols, false);
	VECTOR_EACH(row, &listing.shown) {
		const struct row_key *key = &listing_row(&listing, *row)->key;
		const struct kept_row kept = { key->application, key->image, key->symbol,
					       key->twin };

		table_intern(&cutoff->rows, &kept, NULL);
	}
	listing_free(&listing);
}

void cutoff_free(struct cutoff *cutoff)
{
	table_free(&cutoff->rows);
	free(cutoff->old_paths);
}

static const char *listed_path(const struct cutoff *cutoff, const struct profile *profile,
			       uint32_t image)
{
	return profile == cutoff->profile ? profile_image_path(profile, image)
					  : cutoff->old_paths[image];
}

bool cutoff_keeps(const struct cutoff *cutoff, const struct profile *profile,
		  const struct profile_sample *sample)
{
	if (cutoff->keeps_all)
		return true;
	const struct profile_function_key *function =
		&profile_function(profile, sample->function)->key;
	const struct kept_row row = {
		.application = listed_path(cutoff, profile, sample->application),
		.image = listed_path(cutoff, profile, function->image),
		.symbol = pool_intern(&cutoff->profile->tally.strings, function->symbol),
		.twin = cutoff->old_paths ? 0 : function->twin, /* comparisons go by name */
	};

	return table_find(&cutoff->rows, &row);
}
