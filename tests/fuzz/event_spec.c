/* Event specifications. Whatever is accepted must mean the same once written out in full. */
#include "events/lookup.h"
#include "lib/base/memory.h"
#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	static const char *const seeds[] = {
		"default",
		"CPU_CLK_UNHALTED:100000:0:1:1",
		"cpu-clock::0:0:1",
		"r1c2:777",
		"faults:u",
		"skl::INST_RETIRED:ANY_P",
		"L2_RQSTS:1001:0x21",
		"UOPS_RETIRED.STALL_CYCLES:999",
	};

	for (size_t i = 0; i < COUNT_OF(seeds); i++)
		add_text_seed(seeds[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct machine machine = { .mhz = 2000 };
	AUTO_FREE char *text = input_as_text(data, size);
	AUTO(event_free) struct event counted = { 0 };
	AUTO(event_free) struct event first = { 0 };
	AUTO(event_free) struct event second = { 0 };
	struct error err = { 0 };

#ifdef __x86_64__
	setenv("LIBPFM_FORCE_PMU", "skl", 0);
#endif
	(void)event_look_up(&machine, text, EVENT_COUNT, &counted, &err);
	if (!event_look_up(&machine, text, EVENT_SAMPLE, &first, &err))
		return 0;
	AUTO_FREE char *full = event_spec(&first);

	if (!event_look_up(&machine, full, EVENT_SAMPLE, &second, &err) ||
	    first.about.count != second.about.count ||
	    event_attr_for_cpu(&first, 0)->config != event_attr_for_cpu(&second, 0)->config)
		abort();
	return 0;
}
