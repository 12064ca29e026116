/* Numbers, sizes, durations and lists, as they are typed on a command line. */
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/base/parse.h"
#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	static const char *const seeds[] = { "4096", "0x1f", "1.5M", "1GiB", "1h30m", "0,2-3" };

	for (size_t i = 0; i < COUNT_OF(seeds); i++)
		add_text_seed(seeds[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = input_as_text(data, size);
	AUTO_VECTOR number_list list = { 0 };
	struct error err = { 0 };
	uint64_t number;
	int64_t duration;

	if (parse_number(text, 10, 1000, &number, &err) && (number < 10 || number > 1000))
		abort();
	if (parse_duration(text, &duration, &err) && duration < 0)
		abort();
	(void)parse_size(text, &number, &err);
	(void)parse_number_list(text, &list, &err);
	free(text);
	return 0;
}
