#include "lib/store/tally.h"

#include <sys/param.h>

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

uint32_t tally_add_task(struct tally *tally, struct tally_task task)
{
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
