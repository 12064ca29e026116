#include "report/views/locks/rates.h"

#include <math.h>

#include "lib/base/clock.h"
#include "lib/store/lock_properties.h"

static uint64_t number_property(const struct run *run, const char *key)
{
	const char *text = run_property(run, key);

	return text ? strtoull(text, NULL, 10) : 0;
}

static void add_samplings(text_list *known, const char *text)
{
	AUTO(text_list_free) text_list used = { 0 };

	text_split(&used, text, ' ');
	VECTOR_EACH(setting, &used)
		if (!text_list_has(known, *setting))
			VECTOR_PUSH(known, xstrdup(*setting));
}

void lock_collection_read(struct lock_collection *collection, const struct profile *profile)
{
	VECTOR_EACH(number, &profile->runs) {
		const struct run *run = &profile->tally.runs.items[*number];
		const char *sampling = run_property(run, LOCK_PROPERTY_SAMPLING);

		if (!sampling)
			continue;
		const uint64_t duration = number_property(run, LOCK_PROPERTY_ACTIVE_NS);

		add_samplings(&collection->samplings, sampling);
		collection->cpus =
			run->cpu_count > collection->cpus ? run->cpu_count : collection->cpus;
		collection->duration_ns += duration;
		collection->cpu_ns += (double)duration * run->cpu_count;
		collection->acquisitions_ns += number_property(run, LOCK_PROPERTY_ACQUISITIONS_NS);
		collection->lost += number_property(run, LOCK_PROPERTY_LOST);
	}
}

static double quotient(double part, double whole)
{
	return whole > 0 ? part / whole : NAN;
}

struct lock_rates lock_rates_of(const struct lock_collection *collection,
				const struct lock_kind *kind, const struct lock_figures *figures)
{
	const double contentions = (double)figures->contentions, wait = (double)figures->wait_ns;
	/* With no sample, all that is known is that they were few. */
	const bool acquired = figures->acquisitions_sampled;
	const bool throughout = collection->acquisitions_ns >= collection->duration_ns / 100 * 99;

	return (struct lock_rates){
		.per_second = quotient(contentions * SECOND, (double)collection->duration_ns),
		.mean_wait_ns = quotient(wait, contentions),
		.spin_percent = kind->spins ? quotient(100 * wait, collection->cpu_ns) : NAN,
		.acquisitions = acquired ? (double)figures->acquisitions : NAN,
		.collision_percent =
			acquired && throughout
				? quotient(100 * contentions, (double)figures->acquisitions)
				: NAN,
		.mean_hold_ns = quotient((double)figures->hold_ns, (double)figures->holds),
		.max_hold_ns = figures->holds ? (double)figures->max_hold_ns : NAN,
	};
}

double lock_effective_samples(const struct lock_figures *figures)
{
	if (!figures->wait_ns || !figures->contentions)
		return 0;
	const double sampled = (double)figures->contentions_sampled / (double)figures->contentions;
	const double longest = (double)(figures->max_wait_ns ?: figures->wait_ns);

	/* The variance of a sum of random waits is the sum of their squares, which this bounds. */
	return fmax(1, sampled * (double)figures->wait_ns / longest);
}
