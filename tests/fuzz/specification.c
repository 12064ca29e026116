/* Profile specifications, one word on each line, and the times in them. */
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "report/profile/spec.h"
#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	static const char *const seeds[] = {
		"session:a,b.db\nsession-exclude:c*\narchive:/x\nhost:web*",
		"image:a\\,b\nlib-image:*.so\nimage-exclude:[vdso]\n./prog",
		"event:cycles\ncount:100003\nunit-mask:0x1\ncpu:0,2-3\ntgid:7\ntid:all\nmode:user",
		"{\nsince:+30s\nuntil:+1m\n}\n{\nsince:5m\n}\nprog",
		"since:2026-01-31T03:10:00.5+01:00\nuntil:20260201T0310Z",
		"since:3:10\nuntil:@1800000000",
	};

	for (size_t i = 0; i < COUNT_OF(seeds); i++)
		add_text_seed(seeds[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_as_text(data, size);
	AUTO(text_list_free) text_list words = { 0 };
	AUTO(spec_pair_free) struct spec_pair pair = { 0 };
	struct error err = { 0 };

	text_split(&words, text, '\n');
	const bool parsed =
		spec_pair_parse(&pair, words.items, words.count, 1700000000 * SECOND, &err);

	if (parsed ? !pair.differential && pair.after.words.count != words.count : !*err.message)
		abort();
	return 0;
}
