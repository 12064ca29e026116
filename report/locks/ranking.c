#include "report/locks/ranking.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/clock.h"
#include "lib/image/demangle.h"
#include "lib/store/lock_properties.h"
#include "report/escape.h"
#include "report/export/stacks.h"

enum {
	/* A glibc condition variable's size: its futex lies somewhere inside. */
	CONDITION_SIZE = 48
};

struct caller_sum {
	struct caller_key {
		const struct lock_kind *kind;
		uint32_t lock; /* TALLY_NONE for the sum over all locks */
		uint32_t function;
	} key;
	struct lock_figures figures;
};

static uint64_t number_property(const struct run *run, const char *key)
{
	const char *text = run_property(run, key);

	return text ? strtoull(text, NULL, 10) : 0;
}

static void add_samplings(text_list *known, const char *text)
{
	AUTO(text_list_free) text_list used = { 0 };

	text_split(&used, text, ' ');
	VECTOR_EACH(setting, &used) {
		bool seen = false;

		VECTOR_EACH(other, known)
			seen |= !strcmp(*other, *setting);
		if (!seen)
			VECTOR_PUSH(known, xstrdup(*setting));
	}
}

/* The run's time of collection, less what since: and until: leave out. */
static uint64_t selected_ns(const struct profile *profile, const struct run *run, uint64_t whole)
{
	const struct spec *spec = profile->request.spec;
	const struct tally *tally = &profile->tally;
	const int64_t start = run->started > tally->start ? run->started : tally->start;
	const int64_t end = run->ended < tally->end ? run->ended : tally->end;
	const uint64_t overlap = end > start ? (uint64_t)end - (uint64_t)start : 0;

	return (spec->since.kind || spec->until.kind) && overlap < whole ? overlap : whole;
}

static void describe_runs(struct lock_ranking *ranking, const struct profile *profile)
{
	VECTOR_EACH(number, &profile->runs) {
		const struct run *run = &profile->tally.runs.items[*number];
		const char *sampling = run_property(run, LOCK_PROPERTY_SAMPLING);

		if (!sampling)
			continue;
		const uint64_t duration =
			selected_ns(profile, run, number_property(run, LOCK_PROPERTY_ACTIVE_NS));

		add_samplings(&ranking->samplings, sampling);
		ranking->cpus = run->cpu_count > ranking->cpus ? run->cpu_count : ranking->cpus;
		ranking->duration_ns += duration;
		ranking->cpu_ns += (double)duration * run->cpu_count;
		ranking->acquisitions_ns += selected_ns(
			profile, run, number_property(run, LOCK_PROPERTY_ACQUISITIONS_NS));
		ranking->lost += number_property(run, LOCK_PROPERTY_LOST);
	}
}

static void add_to_caller(struct table *sums, struct caller_key key,
			  const struct lock_figures *figures)
{
	struct caller_sum *sum = table_upsert(sums, &key, NULL);

	lock_figures_add(&sum->figures, figures);
}

static void add_lock(struct lock_ranking *ranking, struct profile *profile,
		     const struct tally_lock *lock, struct table *sums)
{
	const struct lock_use use = lock_use_of(profile, lock);
	const uint32_t function = profile_function_at(profile, use.site.image, use.site.offset);
	const uint32_t executable = tally_task(&profile->tally, lock->key.task)->executable;
	const struct lock_row_key key = {
		.kind = use.kind,
		.symbol = lock->key.name,
		.id = (uint32_t)lock->key.id,
		.application = use.kind->user && executable != TALLY_NONE
				       ? profile_canonical_image(profile, executable)
				       : TALLY_NONE,
	};

	const uint32_t number = table_intern(&ranking->locks, &key, NULL);
	struct lock_row *row = table_at(&ranking->locks, number);

	lock_figures_add(&row->figures, &lock->figures);
	VECTOR_PUSH(&row->waits, (struct lock_wait){ use.site, lock });
	add_to_caller(sums, (struct caller_key){ use.kind, number, function }, &lock->figures);
	if (!use.kind->idle)
		add_to_caller(sums, (struct caller_key){ use.kind, TALLY_NONE, function },
			      &lock->figures);
}

static int compare_figures(const struct lock_figures *a, const struct lock_figures *b)
{
	if (a->wait_ns != b->wait_ns)
		return COMPARE(b->wait_ns, a->wait_ns);
	return COMPARE(b->hold_ns, a->hold_ns);
}

static int compare_callers(const void *left, const void *right)
{
	const struct lock_caller *a = left, *b = right;
	const int order = compare_figures(&a->figures, &b->figures);

	return order ? order : strcmp(a->name, b->name);
}

static int compare_rows(const void *left, const void *right)
{
	const struct lock_row *a = *(const struct lock_row *const *)left;
	const struct lock_row *b = *(const struct lock_row *const *)right;
	const int order = a->key.kind->idle != b->key.kind->idle
				  ? COMPARE(a->key.kind->idle, b->key.kind->idle)
				  : compare_figures(&a->figures, &b->figures);

	return order ? order : strcmp(a->name, b->name);
}

static char *name_global(const struct lock_row *row, const struct settings *settings)
{
	const char *symbol = row->key.symbol, *plus = strrchr(symbol, '+');
	AUTO_FREE char *variable = xstrndup(symbol, plus ? (size_t)(plus - symbol) : SIZE_MAX);
	AUTO_FREE char *readable = demangle(variable, settings->demangle);
	const bool whole = !plus || (row->key.kind == lock_kind_of(LOCK_USER_CONDITION) &&
				     strtoull(plus + 1, NULL, 0) < CONDITION_SIZE);

	return xasprintf("%s%s", readable, whole ? "" : plus);
}

static char *name_row(const struct lock_row *row, const struct settings *settings)
{
	if (*row->key.symbol)
		return name_global(row, settings);
	if (row->key.id == LOCK_ID_OTHERS)
		return xstrdup("(other locks)");
	return xasprintf("#%08" PRIx32 " in %s", row->key.id, row->callers.items[0].name);
}

static void gather(struct lock_ranking *ranking, const struct report *report)
{
	struct profile *profile = report->profile;
	AUTO(table_free) struct table sums = TABLE_OF(struct caller_sum);

	VECTOR_EACH(lock, &profile->locks)
		add_lock(ranking, profile, *lock, &sums);
	TABLE_EACH(const struct caller_sum, sum, &sums) {
		struct lock_row *row = sum->key.lock == TALLY_NONE
					       ? NULL
					       : table_at(&ranking->locks, sum->key.lock);
		lock_callers *callers = row ? &row->callers : &ranking->callers;
		const char *name = stack_function_name(profile, sum->key.function);

		VECTOR_PUSH(callers,
			    (struct lock_caller){
				    name, profile_function(profile, sum->key.function)->key.image,
				    sum->key.kind, sum->figures });
	}
	VECTOR_SORT(&ranking->callers, compare_callers);
	TABLE_EACH(struct lock_row, row, &ranking->locks) {
		VECTOR_SORT(&row->callers, compare_callers);
		AUTO_FREE char *name = name_row(row, &report->options->settings);

		row->name = pool_intern(&profile->tally.strings, name);
		VECTOR_PUSH(&ranking->rows, row);
	}
	VECTOR_SORT(&ranking->rows, compare_rows);
}

/* Idle waits are measured against each other, or they would push every lock below the threshold. */
static void cut(struct lock_ranking *ranking, const struct report_options *options)
{
	uint64_t totals[2] = { 0 };
	size_t kept = 0;

	VECTOR_EACH(row, &ranking->rows)
		totals[(*row)->key.kind->idle] += (*row)->figures.wait_ns;
	VECTOR_EACH(row, &ranking->rows)
		if ((!options->top || kept < options->top) &&
		    percent_of((*row)->figures.wait_ns, totals[(*row)->key.kind->idle]) >=
			    options->settings.threshold)
			ranking->rows.items[kept++] = *row;
	ranking->rows.count = kept;
	kept = 0;
	VECTOR_EACH(caller, &ranking->callers)
		kept += (!options->top || kept < options->top) &&
			percent_of(caller->figures.wait_ns, totals[0]) >=
				options->settings.threshold;
	ranking->callers.count = kept;
}

bool lock_ranking_build(struct lock_ranking *ranking, const struct report *report,
			struct error *err)
{
	*ranking = (struct lock_ranking){ .locks = TABLE_OF(struct lock_row) };
	describe_runs(ranking, report->profile);
	if (!ranking->samplings.count && !report->profile->locks.count)
		return fail(err, "no lock data was collected in this session: record with "
				 "'sudo pcrecord --locks' or 'sudo pcontrol --setup --locks'");
	gather(ranking, report);
	cut(ranking, report->options);
	return true;
}

void lock_ranking_free(struct lock_ranking *ranking)
{
	TABLE_EACH(struct lock_row, row, &ranking->locks) {
		VECTOR_FREE(&row->callers);
		VECTOR_FREE(&row->waits);
	}
	table_free(&ranking->locks);
	text_list_free(&ranking->samplings);
	VECTOR_FREE(&ranking->rows);
	VECTOR_FREE(&ranking->callers);
}

static double quotient(double part, double whole)
{
	return whole > 0 ? part / whole : NAN;
}

struct lock_rates lock_rates_of(const struct lock_ranking *ranking, const struct lock_kind *kind,
				const struct lock_figures *figures)
{
	const double contentions = (double)figures->contentions, wait = (double)figures->wait_ns;
	/* With no sample, all that is known is that they were few. */
	const bool acquired = figures->acquisitions_sampled;
	const bool throughout = ranking->acquisitions_ns >= ranking->duration_ns / 100 * 99;

	return (struct lock_rates){
		.per_second = quotient(contentions * SECOND, (double)ranking->duration_ns),
		.mean_wait_ns = quotient(wait, contentions),
		.spin_percent = kind->spins ? quotient(100 * wait, ranking->cpu_ns) : NAN,
		.acquisitions = acquired ? (double)figures->acquisitions : NAN,
		.collision_percent =
			acquired && throughout
				? quotient(100 * contentions, (double)figures->acquisitions)
				: NAN,
		.mean_hold_ns = quotient((double)figures->hold_ns, (double)figures->holds),
		.max_hold_ns = figures->holds ? (double)figures->max_hold_ns : NAN,
	};
}
