/*
 * A summary is packed like a slice. Its row also says how many samples its slices claim, and how
 * many of those are missing from it because their slices were damaged. Readers use it only if none
 * are, since otherwise they must meet the damage to tell the user of it.
 */
#include "lib/store/rows/summary.h"

enum {
	/* A smaller run is read in about ten milliseconds, so a summary would gain nothing. */
	LEAST_ENTRIES = 1 << 18,
	/* An update holds every image in memory, and generated code can make them without end. */
	MOST_IMAGES = 1 << 15,
};

/* The slices of one run. */
struct share {
	int64_t key; /* the run's id */
	slice_row_list slices;
	int64_t entries;
	uint64_t samples, settled_samples;
	bool has_unsettled;
};

static void shares_free(struct table *shares)
{
	TABLE_EACH(struct share, share, shares)
		VECTOR_FREE(&share->slices);
	table_free(shares);
}

static struct table divide_by_run(const struct slice_row *slices, size_t count)
{
	struct table shares = TABLE_OF(struct share);

	for (const struct slice_row *slice = slices; slice < slices + count; slice++) {
		struct share *share = table_upsert(&shares, &slice->run, NULL);

		VECTOR_PUSH(&share->slices, *slice);
		share->entries += slice->entries;
		share->samples += slice->samples;
		share->settled_samples += slice->in_totals ? slice->samples : 0;
		share->has_unsettled |= !slice->in_totals;
	}
	return shares;
}

static bool load_stored(struct slice_loader *loader, int64_t id, uint32_t run)
{
	SQL_EACH(row, loader->db, "SELECT images, data, checksum FROM summary WHERE run = ?",
		 SQL_INT(id)) {
		const struct cursor images = row_blob(&row);
		const struct cursor data = row_blob(&row);

		if (slice_checksum(images, data) != row_integer(&row))
			return false;
		slice_loader_add_packed(loader, images, data, run);
		return true;
	}
	return false;
}

bool summary_load(struct slice_loader *loader, int64_t id, uint32_t run, uint64_t samples)
{
	return loader->db->format > 1 &&
	       SQL_INTEGER(loader->db,
			   "SELECT 1 FROM summary WHERE run = ? AND samples = ? AND missing = 0",
			   SQL_INT(id), SQL_INT(samples)) &&
	       load_stored(loader, id, run);
}

static void discard(struct database *db, int64_t run)
{
	SQL_RUN(db, "DELETE FROM summary WHERE run = ?", SQL_INT(run));
}

static void store(const struct slice_loader *loader, int64_t run, uint64_t samples)
{
	const struct tally *tally = loader->tally;
	AUTO_FREE int64_t *ids = slice_loader_image_ids(loader);
	AUTO(packed_slice_free) struct packed_slice packed = { 0 };
	AUTO(buffer_free) struct buffer images = { 0 };

	discard(loader->db, run);
	if (loader->db->failed ||
	    !slice_pack(loader->codec, tally, NULL, tally->runs.items, &packed, NULL))
		return;
	VECTOR_EACH(image, &packed.images)
		buffer_add_varint(&images, (uint64_t)ids[*image]);
	SQL_RUN(loader->db, "INSERT INTO summary VALUES (?, ?, ?, ?, ?, ?)", SQL_INT(run),
		SQL_INT(samples), SQL_INT(samples - slice_samples(tally)),
		SQL_INT(slice_checksum(cursor_over(images.bytes, images.size),
				       cursor_over(packed.data.bytes, packed.data.size))),
		SQL_BLOB(images.bytes, images.size), SQL_BLOB(packed.data.bytes, packed.data.size));
}

static void update(struct database *db, struct codec *codec, const struct share *share)
{
	const bool in_step = SQL_INTEGER(
		db, "SELECT 1 FROM summary WHERE run = ? AND samples = ? AND missing >= 0",
		SQL_INT(share->key), SQL_INT(share->settled_samples));

	if (!in_step)
		discard(db, share->key);
	if (in_step ? !share->has_unsettled : share->entries < LEAST_ENTRIES)
		return;
	AUTO(tally_free) struct tally tally;

	slice_tally_init(&tally, db, share->key);
	/* With a task for every thread that ever ran, a summary would grow without bound. */
	if (tally.runs.items->separate & SEPARATE_THREAD)
		return;
	AUTO(slice_loader_free)
	struct slice_loader loader = slice_loader_start(db, codec, &tally, SUMMARY_PARTS);
	const bool has_settled = in_step && load_stored(&loader, share->key, 0);

	VECTOR_EACH(slice, &share->slices)
		if (!has_settled || !slice->in_totals)
			slice_loader_add(&loader, slice, 0);
	store(&loader, share->key, share->samples);
}

void summaries_update(struct database *db, struct codec *codec, const slice_row_list *all)
{
	if (SQL_INTEGER(db, "SELECT 1 FROM image LIMIT 1 OFFSET ?", SQL_INT(MOST_IMAGES))) {
		SQL_RUN(db, "DELETE FROM summary");
		return;
	}
	AUTO(shares_free) struct table shares = divide_by_run(all->items, all->count);

	TABLE_EACH(const struct share, share, &shares)
		update(db, codec, share);
}

/* Sums wrap round, so adding the result subtracts. */
static void negate(struct tally *tally)
{
	TABLE_EACH(struct tally_count, count, &tally->counts)
		*count = (struct tally_count){ count->key, -count->samples, -count->period };
	TABLE_EACH(struct tally_loss, loss, &tally->losses)
		*loss = (struct tally_loss){ loss->key, -loss->lost, -loss->throttles,
					     -loss->enabled_ns, -loss->running_ns };
}

/* A count of nothing would keep referring to an image that is about to be swept. */
static void remove_empty_counts(struct tally *tally)
{
	for (uint32_t i = tally->counts.count; i--;) {
		const struct tally_count count =
			*(const struct tally_count *)table_at(&tally->counts, i);

		if (!count.samples && !count.period)
			table_remove(&tally->counts, &count.key);
	}
}

static void subtract(struct database *db, struct codec *codec, const struct share *share)
{
	const uint64_t samples = (uint64_t)SQL_INTEGER(
		db, "SELECT samples FROM summary WHERE run = ?", SQL_INT(share->key));
	AUTO(tally_free) struct tally tally;

	slice_tally_init(&tally, db, share->key);
	AUTO(slice_loader_free)
	struct slice_loader loader = slice_loader_start(db, codec, &tally, SUMMARY_PARTS);

	for (size_t i = 0; samples && i < share->slices.count; i++)
		slice_loader_add(&loader, &share->slices.items[i], 0);
	negate(&tally);
	/* What a damaged slice once added is unknown, so the next update starts afresh. */
	const bool is_exact = samples > share->samples && !loader.damage.slices &&
			      load_stored(&loader, share->key, 0);

	remove_empty_counts(&tally);
	if (is_exact)
		store(&loader, share->key, samples - share->samples);
	else
		discard(db, share->key);
}

void summaries_subtract(struct database *db, struct codec *codec, const struct slice_row *slices,
			size_t count)
{
	AUTO(shares_free) struct table shares = divide_by_run(slices, count);

	TABLE_EACH(const struct share, share, &shares)
		subtract(db, codec, share);
}
