/* Small questions about one session, which commands ask before they keep or drop it. */
#include "lib/base/memory.h"
#include "lib/store/reader.h"

static bool skip_slice(void *context, const struct tally *tally, const struct session_slice *slice)
{
	(void)context, (void)tally, (void)slice;
	return false;
}

bool session_read_runs(const char *path, struct tally *tally, struct error *err)
{
	return session_read(&path, 1, &(struct session_query){ .want_slice = skip_slice }, tally,
			    err);
}

bool session_lacks(const char *path, uint32_t parts)
{
	AUTO(tally_free) struct tally tally;

	tally_init(&tally);
	return session_read(&path, 1, &(struct session_query){ .parts = parts }, &tally, NULL) &&
	       !tally.counts.count && !tally.locks.count && !tally.paths.count;
}

uint64_t session_dropped_samples(const char *path, const uint64_t *taken, size_t runs)
{
	AUTO(tally_free) struct tally tally;
	uint64_t dropped = 0;

	tally_init(&tally);
	if (!session_read_runs(path, &tally, NULL))
		return 0;
	for (size_t i = tally.runs.count; i-- && runs; runs--)
		dropped += strtoull(run_property(&tally.runs.items[i], RUN_PROPERTY_DROPPED) ?: "0",
				    NULL, 10);
	while (runs)
		dropped += taken[--runs];
	return dropped;
}
