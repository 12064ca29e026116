#include "report/views/sample_stacks.h"

#include "report/compare/compare.h"
#include "report/compare/matching.h"
#include "report/views/view.h"

struct kept_row {
	const char *application, *image, *symbol;
	uint64_t twin;
};

void cutoff_init(struct cutoff *cutoff, const struct report *report)
{
	struct report_options options = *report->options;
	const struct report symbols = { &options, report->profile, report->before,
					symbols_view.grouping, report->comparison };
	struct listing listing;

	*cutoff = (struct cutoff){
		.comparison = report->comparison,
		.keeps_all = options.settings.threshold <= 0 && !options.top &&
			     !options.significant_only,
		.rows = TABLE_SET_OF(struct kept_row),
	};
	if (cutoff->keeps_all)
		return;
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
}

static struct kept_row compared_row(const struct comparison *comparison, struct profile *profile,
				    const struct profile_sample *sample)
{
	const uint32_t function = matching_leaf(comparison, profile, sample);

	return (struct kept_row){
		.application = matching_image(comparison, profile, sample->application),
		.image = matching_image(comparison, profile,
					profile_function(profile, function)->key.image),
		.symbol = matching_function(comparison, profile, function),
	};
}

static struct kept_row own_row(const struct profile *profile, const struct profile_sample *sample)
{
	const struct profile_function_key *function =
		&profile_function(profile, sample->function)->key;

	return (struct kept_row){ profile_image_path(profile, sample->application),
				  profile_image_path(profile, function->image), function->symbol,
				  function->twin };
}

bool cutoff_keeps(const struct cutoff *cutoff, struct profile *profile,
		  const struct profile_sample *sample)
{
	if (cutoff->keeps_all)
		return true;
	const struct kept_row row = cutoff->comparison
					    ? compared_row(cutoff->comparison, profile, sample)
					    : own_row(profile, sample);

	return table_find(&cutoff->rows, &row);
}

/* The sides of a comparison must be in one unit, so periods that vary on either weigh both. */
static bool weighs_by_period(const struct report *report, const struct profile *profile,
			     uint32_t event)
{
	const struct profile *other = profile == report->profile ? report->before : report->profile;
	const uint32_t twin = other ? compare_event(other, profile, event) : TALLY_NONE;
	const struct profile_event *own = &profile->events.items[event];

	return own->weight != own->samples ||
	       (twin != TALLY_NONE &&
		other->events.items[twin].weight != other->events.items[twin].samples);
}

static double worth_of(const struct report *report, const struct profile *profile, uint32_t event,
		       bool by_period)
{
	const struct comparison *comparison = report->comparison;
	const struct profile_event *own = &profile->events.items[event];

	if (!comparison)
		return 1;
	const struct gap *gaps = comparison->sides[comparison_side_of(comparison, profile)].gaps;
	const double period =
		by_period || !own->period ? 1 : (double)own->period / (double)own->samples;

	return own->samples ? period * own->scale * gaps[event].scale : 0;
}

bool sample_stacks_add(const struct report *report, struct stack_set *set, struct error *err)
{
	struct profile *profile = set->profile;
	AUTO_FREE bool *by_period = xcalloc(profile->events.count + 1, sizeof *by_period);
	AUTO(cutoff_free) struct cutoff cutoff;

	(void)err;
	cutoff_init(&cutoff, report);
	for (uint32_t event = 0; event < profile->events.count; event++) {
		const char *name = profile->events.items[event].event->name;

		by_period[event] = weighs_by_period(report, profile, event);
		VECTOR_PUSH(&set->measures, (struct stack_measure){ name, "count",
								    worth_of(report, profile, event,
									     by_period[event]) });
		if (by_period[event])
			profile_fact(
				profile,
				"The periods of %s vary, so its values are events and not samples.",
				name);
	}
	VECTOR_EACH(sample, &profile->samples) {
		const struct weighted_stack_key key = { .leaf = sample->leaf,
							.application = sample->application,
							.task = sample->task };

		if (cutoff_keeps(&cutoff, profile, sample))
			stack_set_add(set, key, sample->event,
				      by_period[sample->event] && sample->period ? sample->period
										 : sample->samples);
	}
	return true;
}
