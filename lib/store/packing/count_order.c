#include "lib/store/packing/count_order.h"

#include "lib/base/memory.h"
#include "lib/base/sort.h"

uint64_t rank_by_offset(const struct tally *tally, const struct tally_count_key *key)
{
	(void)tally;
	return key->leaf.offset;
}

uint64_t rank_by_image(const struct tally *tally, const struct tally_count_key *key)
{
	(void)tally;
	return key->leaf.image;
}

struct ordered_count *order_counts(const struct tally *tally, count_ranking *const *rankings,
				   size_t ranking_count)
{
	const uint32_t count = tally->counts.count;
	struct ordered_count *ordered = xcalloc(count, sizeof *ordered);

	for (uint32_t i = 0; i < count; i++)
		ordered[i].count = table_at(&tally->counts, i);
	for (size_t pass = 0; pass < ranking_count; pass++) {
		for (uint32_t i = 0; i < count; i++)
			ordered[i].key = rankings[pass](tally, &ordered[i].count->key);
		sort_by_key(ordered, count, sizeof *ordered);
	}
	return ordered;
}
