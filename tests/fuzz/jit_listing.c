/* Perf maps and jitdump files, from the sandbox's parser to the collector's table. */
#include <fcntl.h>
#include <stdlib.h>

#include "daemon/runtimes/jit/code.h"
#include "lib/base/file.h"
#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	static const uint64_t dump[] = { 0x4A695444 | 1ULL << 32, 40, 0, 0, 0,
					 /* a load, named "abc" */
					 64ULL << 32, 5, 0, 0x1000, 0x1000, 0x20, 0, 0x636261,
					 /* a move onto it */
					 1 | 64ULL << 32, 9, 0, 0x1010, 0x3000, 0x1010, 0x20, 0 };

	add_seed(dump, sizeof dump);
	add_text_seed("1000 20 first one\n0x1010 0x40 second\r\n1000 20 first one\n2000 8 unfini");
}

static void check_entries(struct cursor entries)
{
	struct jit_budget budget = { 0 };
	struct jit_code *code = jit_code_new(NULL, &budget);
	AUTO_VECTOR symbol_list late = { 0 };
	struct jit_entry entry;

	for (int64_t time = 1; jit_listing_next(&entries, &entry); time++) {
		jit_code_place(code, entry.start + 1, time);
		jit_code_add(code, &entry, time);
		const struct place place = jit_code_place(code, entry.start, time);

		if (place.symbol.name && place.offset - place.symbol.offset >= place.symbol.size)
			abort();
	}
	if (entries.left)
		abort();
	jit_code_late_names(code, INT64_MAX, &late);
	jit_code_free(code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = open(input_as_file(data, size), O_RDONLY);

	for (int format = JIT_PERF_MAP; format <= JIT_DUMP; format++) {
		const uint8_t question[1 + sizeof(struct jit_position)] = { (uint8_t)format };
		AUTO(buffer_free) struct buffer answer = { 0 };

		jit_listing_answer(fd, cursor_over(question, sizeof question), &answer);
		struct cursor entries = cursor_over(answer.bytes, answer.size);

		if (cursor_u64(&entries) > size && format == JIT_PERF_MAP)
			abort();
		cursor_u64(&entries);
		check_entries(entries);
	}
	return 0;
}
