#include "lib/image/code/blocks.h"

#include "lib/image/code/boundaries.h"
#include "lib/image/elf/image_state.h"

static void list_blocks(const struct function_code *code, block_listing *listing)
{
	AUTO_VECTOR instruction_list instructions = { 0 };
	AUTO_FREE bool *is_target = xcalloc(code->size + 1, sizeof *is_target);
	uint64_t continues_at = UINT64_MAX;

	function_code_instructions(code, &instructions);
	VECTOR_EACH(placed, &instructions) {
		const struct instruction *decoded = &placed->decoded;

		if (decoded->is_direct && decoded->target - code->address < code->size)
			is_target[decoded->target - code->address] = true;
	}
	VECTOR_EACH(placed, &instructions) {
		const uint64_t offset = placed->address - code->address;
		const enum control_flow flow = placed->decoded.flow;
		const struct block_instruction instruction = {
			.offset = offset,
			.target = placed->decoded.target - code->address,
			.length = placed->decoded.length,
			.starts_block = offset != continues_at || is_target[offset],
			.calls_pointer = flow == FLOW_CALL && !placed->decoded.is_direct,
			.continues = flow == FLOW_NEXT || flow == FLOW_CALL || flow == FLOW_BRANCH,
			.jumps = placed->decoded.is_direct && flow != FLOW_CALL,
		};

		VECTOR_PUSH(listing, instruction);
		continues_at = flow == FLOW_NEXT || flow == FLOW_CALL
				       ? offset + placed->decoded.length
				       : UINT64_MAX;
	}
}

void elf_image_blocks(struct elf_image *image, uint64_t offset, uint64_t size,
		      block_listing *listing)
{
	AUTO(buffer_free) struct buffer bytes = { 0 };

	if (!elf_file_read(image->file, offset, size, &bytes))
		return;
	const struct function_code code = { instruction_set_of(image->file->header.e_machine),
					    bytes.bytes, bytes.size,
					    segment_list_address(&image->segments, offset), true };

	list_blocks(&code, listing);
}
