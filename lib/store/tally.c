#include "lib/store/tally.h"

#include <sys/param.h>

#include "lib/base/memory.h"
#include "lib/store/digest.h"
#include "lib/store/limits.h"

void tally_init(struct tally *tally)
{
	*tally = (struct tally){
		.images = TABLE_OF(struct tally_image),
		.tasks = TABLE_SET_OF(struct tally_task),
		.frames = frame_tree_empty(),
		.counts = TABLE_OF(struct tally_count),
		.losses = TABLE_OF(struct tally_loss),
		.locks = TABLE_OF(struct tally_lock),
		.paths = TABLE_OF(struct tally_path),
	};
}

void tally_free(struct tally *tally)
{
	VECTOR_EACH(run, &tally->runs)
		run_free(run);
	TABLE_EACH(struct tally_image, image, &tally->images) {
		VECTOR_FREE(&image->segments);
		VECTOR_FREE(&image->symbols);
	}
	VECTOR_FREE(&tally->runs);
	VECTOR_FREE(&tally->moments);
	table_free(&tally->images);
	table_free(&tally->tasks);
	frame_tree_free(&tally->frames);
	table_free(&tally->counts);
	table_free(&tally->losses);
	table_free(&tally->locks);
	table_free(&tally->paths);
	pool_free(&tally->strings);
}

bool tally_is_empty(const struct tally *tally)
{
	return !tally->counts.count && !tally->losses.count && !tally->locks.count &&
	       !tally->paths.count;
}

uint32_t tally_add_image(struct tally *tally, enum image_kind kind, const char *path,
			 const char *identity)
{
	const struct tally_image_key key = {
		.path = pool_intern(&tally->strings, path),
		.identity = pool_intern(&tally->strings, identity),
	};
	const uint32_t image = table_intern(&tally->images, &key, NULL);

	tally_image(tally, image)->kind = kind;
	return image;
}

const char *task_state_name(enum task_state state)
{
	static const char *const names[TASK_STATES] = { "running", "runnable", "io", "lock",
							"sleeping" };

	return names[state];
}

uint64_t tally_task_digest(const struct tally_task *task, const char *salt)
{
	const uint32_t numbers[] = { task->tgid,       task->tid,           task->cpu,
				     task->state,      task->process_birth, task->thread_birth,
				     task->waker_tgid, task->waker_tid };
	const char *const texts[] = { salt, task->thread, task->command, task->command_line,
				      task->waker };
	uint64_t digest = STABLE_DIGEST_START;
	uint8_t bytes[sizeof numbers];

	memcpy(bytes, numbers, sizeof bytes);
	digest = stable_digest(digest, bytes, sizeof bytes);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		digest = stable_digest(digest, texts[i] ?: "", strlen(texts[i] ?: "") + 1);
	return digest;
}

uint32_t tally_add_task(struct tally *tally, struct tally_task task)
{
	const char **const texts[] = { &task.thread, &task.command, &task.command_line,
				       &task.waker };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = *texts[i] && **texts[i] ? pool_intern_bytes(&tally->strings, *texts[i],
									SESSION_LONGEST_TEXT)
						    : NULL;
	return table_intern(&tally->tasks, &task, NULL);
}

uint32_t tally_add_frame(struct tally *tally, struct tally_frame frame)
{
	return frame_tree_add(&tally->frames, frame);
}

void tally_add_count(struct tally *tally, struct tally_count_key key, uint64_t samples,
		     uint64_t period)
{
	struct tally_count *count = table_upsert(&tally->counts, &key, NULL);

	count->samples += samples;
	count->period += period;
}

void tally_add_wait(struct tally *tally, struct tally_count_key key, struct tally_moment wait)
{
	wait.count = table_intern(&tally->counts, &key, NULL);
	struct tally_count *count = table_at(&tally->counts, wait.count);

	count->samples += wait.samples;
	count->period += wait.period;
	VECTOR_PUSH(&tally->moments, wait);
	tally->timed |= !wait.coarse;
}

void tally_add_sample(struct tally *tally, struct tally_count_key key, uint64_t period,
		      int64_t time)
{
	tally_add_wait(tally, key,
		       (struct tally_moment){ .time = time, .samples = 1, .period = period });
}

static uint64_t share_before(const struct tally_moment *moment, uint64_t amount, int64_t time)
{
	return (uint64_t)((__uint128_t)amount * (uint64_t)(time - moment->time) /
			  (uint64_t)moment->length);
}

struct tally_moment tally_moment_within(struct tally_moment moment, int64_t since, int64_t until)
{
	const int64_t start = MAX(moment.time, since),
		      end = MIN(moment.time + moment.length, until);
	struct tally_moment part = { .time = start,
				     .count = moment.count,
				     .coarse = moment.coarse };

	if (!moment.length)
		return moment.time >= since && moment.time < until ? moment : part;
	if (start < end) {
		part.length = end - start;
		part.samples = share_before(&moment, moment.samples, end) -
			       share_before(&moment, moment.samples, start);
		part.period = share_before(&moment, moment.period, end) -
			      share_before(&moment, moment.period, start);
	}
	return part;
}

void tally_add_loss(struct tally *tally, const struct tally_loss *loss)
{
	struct tally_loss *sum = table_upsert(&tally->losses, &loss->key, NULL);

	sum->lost += loss->lost;
	sum->throttles += loss->throttles;
	sum->enabled_ns += loss->enabled_ns;
	sum->running_ns += loss->running_ns;
}

void lock_figures_add(struct lock_figures *sum, const struct lock_figures *more)
{
	sum->contentions_sampled += more->contentions_sampled;
	sum->contentions += more->contentions;
	sum->wait_ns += more->wait_ns;
	sum->max_wait_ns = MAX(sum->max_wait_ns, more->max_wait_ns);
	sum->acquisitions_sampled += more->acquisitions_sampled;
	sum->acquisitions += more->acquisitions;
	sum->holds += more->holds;
	sum->hold_ns += more->hold_ns;
	sum->max_hold_ns = MAX(sum->max_hold_ns, more->max_hold_ns);
}

void tally_add_lock(struct tally *tally, struct tally_lock_key key,
		    const struct lock_figures *figures)
{
	key.name = pool_intern(&tally->strings, key.name);
	struct tally_lock *lock = table_upsert(&tally->locks, &key, NULL);

	lock_figures_add(&lock->figures, figures);
}

void path_figures_add(struct path_figures *sum, const struct path_figures *more)
{
	if (more->count && (!sum->count || more->min_ns < sum->min_ns))
		sum->min_ns = more->min_ns;
	if (more->byte_count && (!sum->byte_count || more->min_bytes < sum->min_bytes))
		sum->min_bytes = more->min_bytes;
	sum->count += more->count;
	sum->discarded += more->discarded;
	sum->total_ns += more->total_ns;
	sum->max_ns = MAX(sum->max_ns, more->max_ns);
	sum->byte_count += more->byte_count;
	sum->bytes += more->bytes;
	sum->max_bytes = MAX(sum->max_bytes, more->max_bytes);
	for (size_t i = 0; i < PATH_BUCKETS; i++)
		sum->histogram[i] += more->histogram[i];
}

void tally_add_path(struct tally *tally, struct tally_path_key key,
		    const struct path_figures *figures)
{
	key.name = pool_intern(&tally->strings, key.name);
	struct tally_path *path = table_upsert(&tally->paths, &key, NULL);

	path_figures_add(&path->figures, figures);
}

void tally_add_symbol(struct tally *tally, uint32_t image, struct image_symbol symbol)
{
	symbol.name = pool_intern(&tally->strings, symbol.name);
	symbol_list_insert(&tally_image(tally, image)->symbols, symbol);
}

const struct image_symbol *tally_find_symbol(const struct tally_image *image, uint64_t offset)
{
	return symbol_list_find(&image->symbols, offset);
}

bool tally_is_nested(enum cpu_mode mode, enum image_kind kind, uint32_t separate)
{
	return separate & SEPARATE_KERNEL ||
	       (mode == MODE_USER && (separate & SEPARATE_LIBRARY || kind != IMAGE_FILE));
}

uint32_t tally_application(const struct tally *tally, const struct tally_count_key *key,
			   uint32_t separate)
{
	const uint32_t executable = tally_task(tally, key->task)->executable;
	const bool nested =
		tally_is_nested(key->mode, tally_image(tally, key->leaf.image)->kind, separate);

	return nested && executable != TALLY_NONE ? executable : key->leaf.image;
}
