#include "report/views/locks/ranking.h"

#include <inttypes.h>
#include <math.h>

#include "lib/image/demangle.h"
#include "lib/store/lock_properties.h"
#include "report/compare/matching.h"
#include "report/profile/escape.h"
#include "report/stacks/stack_set.h"

/* Waits vary from run to run more than CPU time does. */
#define WAIT_NOISINESS 2

struct caller_sum {
	struct caller_key {
		const struct lock_kind *kind;
		uint32_t lock; /* TALLY_NONE for the sum over all locks */
		uint32_t function;
	} key;
	struct lock_figures figures;
};

/* Many locks share a site, and matching its frames against names is slow. */
struct known_use {
	struct use_key {
		struct tally_frame site;
		uint64_t type;
	} key;
	struct lock_use use;
	uint32_t function;
};

static void add_to_caller(struct table *sums, struct caller_key key,
			  const struct lock_figures *figures)
{
	struct caller_sum *sum = table_upsert(sums, &key, NULL);

	lock_figures_add(&sum->figures, figures);
}

static const struct known_use *find_use(struct table *uses, struct profile *profile,
					const struct tally_lock *lock)
{
	bool added;
	struct known_use *known =
		table_upsert(uses, &(struct use_key){ lock->key.site, lock->key.type }, &added);

	if (added) {
		known->use = lock_use_of(profile, lock);
		known->function =
			profile_function_at(profile, known->use.site.image, known->use.site.offset);
	}
	return known;
}

static void move_to_lower_half(struct lock_row_key *key, struct pool *strings)
{
	const char *plus = strrchr(key->symbol, '+');
	const uint64_t offset = plus ? strtoull(plus + 1, NULL, 0) : 0;

	key->id &= ~(uint64_t)LOCK_ID_UPPER_HALF;
	if (!(offset & LOCK_ID_UPPER_HALF))
		return;
	AUTO_FREE char *lower = xasprintf("%.*s+0x%" PRIx64, (int)(plus - key->symbol), key->symbol,
					  offset - LOCK_ID_UPPER_HALF);

	key->symbol = pool_intern(strings, lower);
}

/* Its strings are in the new profile's pool. */
static struct lock_row_key key_of(const struct report *report, struct profile *profile,
				  const struct tally_lock *lock, const struct known_use *known)
{
	struct pool *strings = &report->profile->tally.strings;
	const uint32_t executable = tally_task(&profile->tally, lock->key.task)->executable;
	struct lock_row_key key = {
		.kind = known->use.kind,
		.symbol = pool_intern(strings, lock->key.name),
		.id = report->before ? 0 : lock->key.id,
	};

	if (known->use.two_futexes)
		move_to_lower_half(&key, strings);
	if (key.kind->user && executable != TALLY_NONE)
		key.application = report->before
					  ? matching_image(report->comparison, profile, executable)
					  : profile_image_path(profile, executable);
	if (report->before && !*key.symbol)
		key.caller = matching_function(report->comparison, profile, known->function);
	return key;
}

/*
 * Locks may have been watched for only part of a recording, and shares of waiting mean little. So
 * unless totals are compared, waits go by the second for which locks were watched.
 */
double lock_ranking_scale(const struct lock_ranking *ranking, const struct comparison *comparison,
			  enum side_index index)
{
	const struct lock_collection *collection =
		index == OLD_SIDE ? &ranking->collection_before : &ranking->collection;
	const struct comparison_side *side = &comparison->sides[index];
	const double watched =
		collection->duration_ns ? (double)collection->duration_ns / 1e9 : side->seconds;

	if (comparison->basis == BASIS_TOTAL || watched <= 0)
		return 1;
	if (comparison->basis == BASIS_RATE)
		return side->seconds / watched;
	return (double)(side->is_repeated ? side->runs.count : 1) / watched;
}

/* The samples are filled in by judge_changes. */
static void count_wait(const struct lock_ranking *ranking, const struct comparison *comparison,
		       enum side_index side, const struct tally_lock *lock, struct lock_row *row)
{
	const double scale = lock_ranking_scale(ranking, comparison, side);

	if (!row->cells)
		row->cells = xcalloc(comparison_width(comparison), sizeof *row->cells);
	comparison_add(comparison, comparison->sides[side].profile, lock->key.task, 0,
		       scale * (double)lock->figures.wait_ns, row->cells);
}

static void add_locks(struct lock_ranking *ranking, const struct report *report, struct table *sums)
{
	AUTO(table_free) struct table uses = TABLE_OF(struct known_use);

	VECTOR_EACH(lock, &report->profile->locks) {
		const struct lock_figures *figures = &(*lock)->figures;
		const struct known_use *known = find_use(&uses, report->profile, *lock);
		const struct lock_row_key key = key_of(report, report->profile, *lock, known);
		const uint32_t number = table_intern(&ranking->locks, &key, NULL);
		struct lock_row *row = table_at(&ranking->locks, number);

		lock_figures_add(&row->figures, figures);
		if (report->before)
			count_wait(ranking, report->comparison, NEW_SIDE, *lock, row);
		VECTOR_PUSH(&row->waits,
			    (struct lock_wait){ report->profile, known->use.site, *lock });
		add_to_caller(sums, (struct caller_key){ key.kind, number, known->function },
			      figures);
	}
}

static void add_old_locks(struct lock_ranking *ranking, const struct report *report)
{
	AUTO(table_free) struct table uses = TABLE_OF(struct known_use);

	VECTOR_EACH(lock, &report->before->locks) {
		const struct known_use *known = find_use(&uses, report->before, *lock);
		const struct lock_row_key key = key_of(report, report->before, *lock, known);
		struct lock_row *row = table_upsert(&ranking->locks, &key, NULL);

		lock_figures_add(&row->before, &(*lock)->figures);
		count_wait(ranking, report->comparison, OLD_SIDE, *lock, row);
		VECTOR_PUSH(&row->waits,
			    (struct lock_wait){ report->before, known->use.site, *lock });
	}
}

double lock_ranking_sampled(const struct lock_ranking *ranking, enum side_index side)
{
	double sampled = 0;

	TABLE_EACH(const struct lock_row, row, &ranking->locks)
		sampled +=
			(double)(side == OLD_SIDE ? row->before : row->figures).contentions_sampled;
	return sampled;
}

/* The wait that a side lacks if all its lost events were this lock's, and like its others. */
static double wait_lost(const struct lock_ranking *ranking, const struct lock_row *row,
			const struct evidence *evidence, enum side_index side)
{
	const uint64_t lost[] = { ranking->collection_before.lost, ranking->collection.lost };
	const uint64_t sampled[] = { row->before.contentions_sampled,
				     row->figures.contentions_sampled };
	const enum side_index like = sampled[side] ? side : !side;

	return (double)lost[side] * series_mean(&evidence->part[like]) /
	       fmax((double)sampled[like], 1);
}

/*
 * Each lock is judged alone. Waits for the other locks say nothing about how fast the machine was.
 */
static void judge_changes(struct lock_ranking *ranking, const struct comparison *comparison)
{
	TABLE_EACH(struct lock_row, row, &ranking->locks) {
		row->cells[OLD_SIDE] = lock_effective_samples(&row->before);
		row->cells[NEW_SIDE] = lock_effective_samples(&row->figures);
		struct evidence evidence = comparison_evidence(comparison, row->cells, row->cells);

		evidence.by_share = false;
		evidence.slack[OLD_SIDE].more = wait_lost(ranking, row, &evidence, OLD_SIDE);
		evidence.slack[NEW_SIDE].more = wait_lost(ranking, row, &evidence, NEW_SIDE);
		evidence.noisiness = WAIT_NOISINESS;
		evidence.peers = ranking->locks.count - 1;
		row->change = noise_judge(&evidence);
	}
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

static uint64_t longer_wait(const struct lock_row *row)
{
	return row->figures.wait_ns > row->before.wait_ns ? row->figures.wait_ns
							  : row->before.wait_ns;
}

static double change_in_wait(const struct lock_row *row)
{
	return fabs(row->change.after - row->change.before);
}

static int compare_rows(const void *left, const void *right)
{
	const struct lock_row *a = *(const struct lock_row *const *)left;
	const struct lock_row *b = *(const struct lock_row *const *)right;
	const int order = compare_figures(&a->figures, &b->figures);

	if (a->key.kind->idle != b->key.kind->idle)
		return COMPARE(a->key.kind->idle, b->key.kind->idle);
	if (change_in_wait(a) != change_in_wait(b))
		return COMPARE(change_in_wait(b), change_in_wait(a));
	if (longer_wait(a) != longer_wait(b))
		return COMPARE(longer_wait(b), longer_wait(a));
	return order ? order : strcmp(a->name, b->name);
}

static char *name_global(const struct lock_row *row, const struct settings *settings)
{
	const char *symbol = row->key.symbol, *plus = strrchr(symbol, '+');
	AUTO_FREE char *variable = xstrndup(symbol, plus ? (size_t)(plus - symbol) : SIZE_MAX);
	AUTO_FREE char *readable = demangle(variable, settings->demangle);
	const bool whole = !plus || strtoull(plus + 1, NULL, 0) < row->key.kind->futexes_end;

	return xasprintf("%s%s", readable, whole ? "" : plus);
}

static char *name_row(const struct lock_row *row, const struct settings *settings)
{
	if (*row->key.symbol)
		return name_global(row, settings);
	if (row->key.caller)
		return xasprintf("(locks in %s)", row->key.caller);
	if (row->key.id == LOCK_ID_OTHERS)
		return xstrdup("(other locks)");
	return xasprintf("#%08" PRIx64 " in %s", row->key.id, row->callers.items[0].name);
}

/* By its name as shown, its symbol as stored, its id alone, or its type in brackets. */
static bool is_listed(const text_list *names, const struct lock_row *row)
{
	AUTO_FREE char *id = xstrndup(row->name, *row->name == '#' ? strcspn(row->name, " ") : 0);
	AUTO_FREE char *type = xasprintf("[%s]", row->key.kind->name);

	return text_list_has(names, row->name) || (*id && text_list_has(names, id)) ||
	       (*row->key.symbol && text_list_has(names, row->key.symbol)) ||
	       text_list_has(names, type) ||
	       (row->key.kind->idle && text_list_has(names, IDLE_WAITS));
}

static bool is_wanted(const struct lock_row *row, const struct settings *settings)
{
	return (!settings->included_symbols.count || is_listed(&settings->included_symbols, row)) &&
	       !is_listed(&settings->excluded_symbols, row);
}

static bool check_types(const text_list *names, struct error *err)
{
	AUTO(text_list_free) text_list types = { 0 };
	AUTO(buffer_free) struct buffer known = { 0 };

	lock_kinds_list(&types);
	VECTOR_PUSH(&types, xstrdup(IDLE_WAITS));
	VECTOR_EACH(type, &types)
		buffer_printf(&known, " %s", *type);
	VECTOR_EACH(name, names)
		if (**name == '[' && !text_list_has(&types, *name))
			return fail(err, "%s is not a type of lock; choose from%s", *name,
				    buffer_text(&known));
	return true;
}

static struct lock_caller caller_of(struct profile *profile, const struct caller_sum *sum)
{
	const char *name = stack_function_name(profile, sum->key.function);

	return (struct lock_caller){ name, profile_function(profile, sum->key.function)->key.image,
				     sum->key.kind, sum->figures };
}

static void sum_callers(struct lock_ranking *ranking, struct profile *profile,
			const struct table *by_lock, const bool *wanted)
{
	AUTO(table_free) struct table sums = TABLE_OF(struct caller_sum);

	TABLE_EACH(const struct caller_sum, sum, by_lock)
		if (wanted[sum->key.lock] && !sum->key.kind->idle)
			add_to_caller(
				&sums,
				(struct caller_key){ sum->key.kind, TALLY_NONE, sum->key.function },
				&sum->figures);
	TABLE_EACH(const struct caller_sum, sum, &sums)
		VECTOR_PUSH(&ranking->callers, caller_of(profile, sum));
	VECTOR_SORT(&ranking->callers, compare_callers);
}

static void gather(struct lock_ranking *ranking, const struct report *report)
{
	const struct settings *settings = &report->options->settings;
	struct profile *profile = report->profile;
	AUTO(table_free) struct table sums = TABLE_OF(struct caller_sum);

	add_locks(ranking, report, &sums);
	if (report->before) {
		add_old_locks(ranking, report);
		judge_changes(ranking, report->comparison);
	}
	TABLE_EACH(const struct caller_sum, sum, &sums) {
		struct lock_row *row = table_at(&ranking->locks, sum->key.lock);

		VECTOR_PUSH(&row->callers, caller_of(profile, sum));
	}
	AUTO_FREE bool *wanted = xcalloc(ranking->locks.count, sizeof *wanted);

	for (uint32_t i = 0; i < ranking->locks.count; i++) {
		struct lock_row *row = table_at(&ranking->locks, i);

		VECTOR_SORT(&row->callers, compare_callers);
		AUTO_FREE char *name = name_row(row, settings);

		row->name = pool_intern(&profile->tally.strings, name);
		wanted[i] = is_wanted(row, settings);
		if (wanted[i])
			VECTOR_PUSH(&ranking->rows, row);
	}
	VECTOR_SORT(&ranking->rows, compare_rows);
	sum_callers(ranking, profile, &sums, wanted);
}

/* Idle waits are measured against each other, or they would push every lock below the threshold. */
static void cut(struct lock_ranking *ranking, const struct report_options *options)
{
	uint64_t totals[2] = { 0 };
	size_t kept = 0;

	VECTOR_EACH(row, &ranking->rows)
		totals[(*row)->key.kind->idle] += longer_wait(*row);
	VECTOR_EACH(row, &ranking->rows)
		if ((!options->top || kept < options->top) &&
		    (!options->significant_only || change_is_real(&(*row)->change)) &&
		    percent_of(longer_wait(*row), totals[(*row)->key.kind->idle]) >=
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

static bool read_collection(struct lock_collection *collection, const struct profile *profile,
			    const char *which, struct error *err)
{
	lock_collection_read(collection, profile);
	return collection->samplings.count || profile->locks.count ||
	       fail(err,
		    "no lock data was collected in %s: record with "
		    "'sudo pcrecord --locks' or 'sudo pcontrol --setup --locks'",
		    which);
}

bool lock_ranking_build(struct lock_ranking *ranking, const struct report *report,
			struct error *err)
{
	const struct settings *settings = &report->options->settings;

	*ranking = (struct lock_ranking){ .locks = TABLE_OF(struct lock_row) };
	if (!check_types(&settings->included_symbols, err) ||
	    !check_types(&settings->excluded_symbols, err))
		return false;
	if (!read_collection(&ranking->collection, report->profile, "this profile", err) ||
	    (report->before &&
	     !read_collection(&ranking->collection_before, report->before, "the old profile", err)))
		return false;
	gather(ranking, report);
	if (ranking->locks.count && !ranking->rows.count)
		profile_warn(report->profile, "no lock passes -i and -e, which take whole names");
	cut(ranking, report->options);
	return true;
}

void lock_ranking_free(struct lock_ranking *ranking)
{
	TABLE_EACH(struct lock_row, row, &ranking->locks) {
		VECTOR_FREE(&row->callers);
		VECTOR_FREE(&row->waits);
		free(row->cells);
	}
	table_free(&ranking->locks);
	text_list_free(&ranking->collection.samplings);
	text_list_free(&ranking->collection_before.samplings);
	VECTOR_FREE(&ranking->rows);
	VECTOR_FREE(&ranking->callers);
}
