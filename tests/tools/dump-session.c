/*
 * dump-session [--details] FILE.db...: prints the sum of the sessions, for tests to compare
 * exactly.
 * --details adds whole tasks and each sample's time.
 */
#include <inttypes.h>
#include <stdio.h>

#include "lib/base/memory.h"
#include "lib/base/message.h"
#include "lib/store/reader.h"
#include "tests/tools/describe.h"

static void print_run(const struct run *run)
{
	const char *state = run->live ? "live" : "unclean";

	printf("run %s %s %s %s %u %u %s separate=%u depth=%u %s\n", run->host, run->kernel_release,
	       run->machine, run->cpu_name, run->cpu_mhz, run->cpu_count, run->target,
	       run->separate, run->stack_depth, run->clean ? "clean" : state);
	VECTOR_EACH(event, &run->events)
		printf("event %s %s %s %s %" PRIu64 " %" PRIu64 " %d%d%d\n", run->host, event->name,
		       event->description, event->mask_description, event->count, event->unit_mask,
		       event->kernel, event->user, event->frequency);
	VECTOR_EACH(warning, &run->warnings)
		printf("warning %s %s\n", run->host, *warning);
	VECTOR_EACH(property, &run->properties)
		printf("property %s %s=%s\n", run->host, property->key, property->value);
}

int main(int argc, char **argv)
{
	const bool details = argc > 1 && !strcmp(argv[1], "--details");
	const struct session_query query = { .parts = details ? READ_EVERYTHING
							      : READ_EVERYTHING & ~READ_DETAILS };
	AUTO(tally_free) struct tally tally;
	struct error err;

	tally_init(&tally);
	if (!session_read((const char *const *)argv + 1 + details, (size_t)argc - 1 - details,
			  &query, &tally, &err))
		return message_error("%s", err.message);
	AUTO_FREE char *entries = describe_entries(&tally);

	VECTOR_EACH(run, &tally.runs)
		print_run(run);
	printf("%stime %" PRId64 " %" PRId64 "\n", entries, tally.start, tally.end);
	return 0;
}
