#include "daemon/live/sources.h"

#include "daemon/sources/libpc/counters.h"
#include "daemon/sources/locks/locks.h"
#include "daemon/sources/paths/paths.h"
#include "daemon/sources/perf/perf.h"
#include "daemon/sources/waits/waits.h"

/*
 * A source may use those above it. They are started and closed from the bottom up, so that sampling
 * begins only when the slower set-up of the others is done.
 */
static const struct source_type *const types[] = {
	&waits_source, &perf_source, &locks_source, &libpc_source, &paths_source,
};

bool sources_open(struct source_host *host, text_list *warnings, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		const struct source_type *type = types[i];

		if (type->is_wanted && !type->is_wanted(host->options->setup))
			continue;
		struct source *source = type->open(host, err);

		if (source) {
			source->type = type;
			VECTOR_PUSH(&host->sources, source);
		} else if (type->if_refused) {
			VECTOR_PUSH(warnings, xasprintf("%s: %s", type->if_refused, err->message));
		} else {
			return false;
		}
	}
	return true;
}

void sources_close(struct source_host *host)
{
	while (host->sources.count) {
		struct source *source = host->sources.items[--host->sources.count];

		source->type->close(source);
	}
	VECTOR_FREE(&host->sources);
}

static void stop_from(struct source_host *host, size_t first)
{
	for (size_t i = first; i < host->sources.count; i++)
		if (host->sources.items[i]->type->stop)
			host->sources.items[i]->type->stop(host->sources.items[i]);
}

bool sources_start(struct source_host *host, struct collector *collector, struct error *err)
{
	for (size_t i = host->sources.count; i--;) {
		struct source *source = host->sources.items[i];
		const struct source_type *type = source->type;

		if (!type->start || type->start(source, collector, err))
			continue;
		if (!type->if_refused) {
			stop_from(host, i + 1);
			return false;
		}
		collector_warn(collector, "%s: %s", type->if_refused, err->message);
		type->close(source);
		VECTOR_SPLICE(&host->sources, i, 1, 0);
	}
	return true;
}

bool sources_need_all_records(const struct source_host *host)
{
	VECTOR_EACH(source, &host->sources)
		if ((*source)->type->needs_all_records)
			return true;
	return false;
}
