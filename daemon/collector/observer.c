#include "daemon/collector/observer.h"

#include "daemon/collector/attribution.h"
#include "daemon/collector/collector_state.h"

void collector_observe(struct collector *collector, struct observer *observer)
{
	collector->observer = observer;
}

struct stack_timing collector_stack_timing(const struct collector *collector)
{
	return collector->stack_timing;
}

void collector_add_time(struct collector *collector, struct tally_task who,
			struct tally_count_key key, struct tally_moment when)
{
	key.task = collector_describe_task(collector,
					   processes_find(&collector->processes, who.tgid), who);
	tally_add_wait(&collector->slice.tally, key, when);
	collector->samples += key.event ? 0 : when.samples;
}

static uint64_t address_in(const struct kallsyms_table *table, const char *name)
{
	VECTOR_EACH(entry, &table->entries)
		if (!strcmp((const char *)table->text.bytes + entry->name, name))
			return entry->address;
	return 0;
}

uint64_t collector_kernel_address(struct collector *collector, const char *name)
{
	struct kallsyms *kallsyms = &collector->kernel.kallsyms;

	kallsyms_locate(kallsyms);
	return address_in(&kallsyms->core, name) ?: address_in(kallsyms_loadable(kallsyms), name);
}
