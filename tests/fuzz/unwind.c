/*
 * Call frame sections and code become rows, and stacks are walked with them. Rows also cross from
 * the sandbox, so the walker is given arbitrary ones too.
 */
#include "daemon/unwind/unwind.h"

#include <elf.h>

#include "lib/base/buffer.h"
#include "lib/image/unwind/unwind_idioms.h"
#include "tests/fuzz/support/fuzz.h"

enum {
	BASE = 0x1000,
	CODE_SIZE = 1024,
	DEEPEST = 64
};

/* The input is this, then the section, then its header, then a stack. */
struct prefix {
	uint8_t machine, debug_frame;
	uint16_t section_size;
	uint32_t header_size;
	uint64_t registers[33], chain[4];
	struct unwind_row row;
};

void write_seeds(void)
{
	static const uint8_t section[] = {
		/* "zR": the CFA is rsp + 8, and the return address is below it. */
		20,
		0,
		0,
		0,
		0,
		0,
		0,
		0,
		1,
		'z',
		'R',
		0,
		1,
		0x78,
		16,
		1,
		0x1b,
		12,
		7,
		8,
		0x90,
		1,
		0,
		0,
		/* 256 bytes at BASE that set up a frame pointer, then realign the stack. */
		32,
		0,
		0,
		0,
		28,
		0,
		0,
		0,
		0xe0,
		0xff,
		0xff,
		0xff,
		0,
		1,
		0,
		0,
		0,
		0x41,
		14,
		16,
		0x86,
		2,
		0x43,
		13,
		6,
		10,
		0x44,
		15,
		3,
		0x76,
		0x78,
		6,
		0x48,
		11,
		0,
		0,
	};
	static const uint8_t header[] = { 1, 3, 3, 0x3b, 0, 0x10, 0,  0, 1, 0,
					  0, 0, 0, 0,    0, 0,    24, 0, 0, 0 };
	static const uint64_t stack[] = { 0x8010, BASE + 6, 0, BASE + 0x200 };

	for (uint8_t machine = 0; machine < 3; machine++) {
		const struct prefix prefix = {
			.machine = machine,
			.section_size = sizeof section,
			.header_size = machine == 1 ? 0 : sizeof header,
			.registers = { [6] = 0x8000,
				       0x8000,
				       BASE + 5,
				       [29] = 0x8000,
				       BASE + 8,
				       0x8000,
				       BASE },
			.chain = { (uint64_t)PERF_CONTEXT_USER, BASE + 5, BASE + 6 },
		};
		AUTO(buffer_free) struct buffer seed = { 0 };

		buffer_add(&seed, &prefix, sizeof prefix);
		buffer_add(&seed, section, sizeof section);
		buffer_add(&seed, header, prefix.header_size);
		buffer_add(&seed, stack, sizeof stack);
		add_seed(seed.bytes, seed.size);
	}
}

static struct unwind_code look_up(void *context, uint64_t address)
{
	const unwind_row_list *rows = context;

	VECTOR_EACH(row, rows)
		if (address >= row->start && address < row->end)
			return (struct unwind_code){ true, row };
	return (struct unwind_code){ address & 1, NULL };
}

static struct call_site call_site(void *context, uint64_t address)
{
	(void)context;
	return (struct call_site){ .evidence = address / 2 % 3 };
}

/* The last row is the arbitrary one. */
static struct unwind_row way_out(void *context, uint64_t address)
{
	const unwind_row_list *rows = context;

	(void)address;
	return rows->items[rows->count - 1];
}

static struct cfi_bytes take(struct cursor *input, size_t size)
{
	const struct cursor part = cursor_part(input, size);

	return (struct cfi_bytes){ part.at, part.left, BASE };
}

static void build_rows(struct cfi_table *table, struct cfi_bytes header, unwind_row_list *rows)
{
	struct cfi_output output = { rows, BASE, BASE + CODE_SIZE };
	struct cfi_function function;
	uint64_t next = BASE;

	cfi_table_index(table, header);
	for (size_t i = cfi_table_search(table, BASE); i < table->index.count; i++)
		if (cfi_table_function(table, i, &function))
			cfi_run(table->machine, &function, &output);
	idioms_cover_init(table->machine, table->section, output.from + 16, &output);
	idioms_cover_plt(table->machine, table->section, output.from + 64, &output);
	idioms_cover_arm64(table->machine, table->section, output.from + 64, &output);
	idioms_cover_code(table->machine, table->section, output.to, &output);
	VECTOR_FREE(&table->index);
	VECTOR_EACH(row, rows) {
		if (row->start != next || row->end <= next)
			abort();
		next = row->end;
	}
	if (next != output.to)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386, EM_AARCH64 };
	struct cursor input = cursor_over(data, size);
	AUTO_VECTOR unwind_row_list rows = { 0 };
	struct prefix prefix;

	cursor_copy(&input, &prefix, sizeof prefix);
	const uint16_t machine = machines[prefix.machine % COUNT_OF(machines)];
	struct cfi_table table = { .machine = cfi_machine_of(machine),
				   .section = take(&input, prefix.section_size),
				   .debug_frame = prefix.debug_frame };

	build_rows(&table, take(&input, prefix.header_size), &rows);
	VECTOR_PUSH(&rows, prefix.row);

	const struct unwinder unwinder = { .machine = machine == EM_AARCH64 ? UNWIND_ARM64
									    : UNWIND_X86_64,
					   .look_up = look_up,
					   .context = &rows,
					   .call_site = call_site,
					   .way_out = way_out,
					   .shortfall = &(struct unwind_shortfall){ 0 } };
	const struct record_sample sample = {
		.register_abi =
			machine == EM_386 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
		.register_mask = UINT64_MAX,
		.registers = cursor_over(prefix.registers, sizeof prefix.registers),
		.chain = cursor_over(prefix.chain, sizeof prefix.chain),
		.stack = input,
	};
	uint64_t frames[DEEPEST];
	bool whole;

	if (unwind_user_stack(&unwinder, &sample, frames, DEEPEST, &whole) > DEEPEST)
		abort();
	return 0;
}
