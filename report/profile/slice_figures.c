#include "report/profile/slice_figures.h"

void slice_figures_begin(struct slice_figures *figures)
{
	slice_figures_free(figures);
	*figures = (struct slice_figures){ .lock_sums = TABLE_OF(struct tally_lock),
					   .path_sums = TABLE_OF(struct tally_path) };
}

static void take_path(struct slice_figures *figures, const struct tally_path *path,
		      const struct session_slice *slice)
{
	const struct path_figures *own = &path->figures;
	struct path_in_slice part = {
		.start = slice->start,
		.end = slice->end,
		.path = table_intern(&figures->path_sums, &path->key, NULL),
		.count = own->count,
		.discarded = own->discarded,
		.total_ns = own->total_ns,
		.min_ns = own->min_ns,
		.max_ns = own->max_ns,
		.byte_count = own->byte_count,
		.bytes = own->bytes,
		.min_bytes = own->min_bytes,
		.max_bytes = own->max_bytes,
		.first_bucket = figures->buckets.count,
	};
	struct tally_path *sum = table_at(&figures->path_sums, part.path);

	path_figures_add(&sum->figures, own);
	for (uint32_t i = 0; i < PATH_BUCKETS; i++)
		if (own->histogram[i])
			VECTOR_PUSH(&figures->buckets,
				    (struct path_bucket){ i, own->histogram[i] });
	part.bucket_count = figures->buckets.count - part.first_bucket;
	VECTOR_PUSH(&figures->paths, part);
}

void slice_figures_take(struct slice_figures *figures, struct tally *tally,
			const struct session_slice *slice)
{
	VECTOR_PUSH(&figures->spans, *slice);
	TABLE_EACH(const struct tally_lock, lock, &tally->locks) {
		const uint32_t number = table_intern(&figures->lock_sums, &lock->key, NULL);
		struct tally_lock *sum = table_at(&figures->lock_sums, number);

		lock_figures_add(&sum->figures, &lock->figures);
		VECTOR_PUSH(&figures->locks, (struct lock_in_slice){ slice->start, slice->end,
								     number, lock->figures });
	}
	TABLE_EACH(const struct tally_path, path, &tally->paths)
		take_path(figures, path, slice);
	table_clear(&tally->locks);
	table_clear(&tally->paths);
}

static void swap_tables(struct table *a, struct table *b)
{
	const struct table first = *a;

	*a = *b;
	*b = first;
}

void slice_figures_end(struct slice_figures *figures, struct tally *tally)
{
	swap_tables(&tally->locks, &figures->lock_sums);
	swap_tables(&tally->paths, &figures->path_sums);
}

void slice_figures_free(struct slice_figures *figures)
{
	VECTOR_FREE(&figures->spans);
	VECTOR_FREE(&figures->locks);
	VECTOR_FREE(&figures->paths);
	VECTOR_FREE(&figures->buckets);
	table_free(&figures->lock_sums);
	table_free(&figures->path_sums);
}
