#include "daemon/runtimes/python/layout.h"

#include <stddef.h>

// clang-format off
static const struct python_layout layouts[PYTHON_NEWEST + 1] = {
	[9] = {
		.lists = { .interpreters_head = 32, .threads_head = 8 },
		.thread = { .thread_id = 176, .current_frame = 24 },
		.frame = { .code = 32, .previous = 24, .globals = 48 },
		.code = { .flags = 36, .first_line = 40, .file = 104, .name = 112,
			  .line_table = 120, .bytecode = 48, .constants = 56 },
		.function = { .code = 16, .closure = 48, .qualname = 104 },
		.ascii_data = 48, .compact_data = 72,
	},
	[10] = {
		.lists = { .interpreters_head = 32, .threads_head = 8 },
		.thread = { .thread_id = 176, .current_frame = 24 },
		.frame = { .code = 32, .previous = 24, .globals = 48 },
		.code = { .flags = 36, .first_line = 40, .file = 104, .name = 112,
			  .line_table = 120, .bytecode = 48, .constants = 56 },
		.function = { .code = 48, .closure = 72, .qualname = 40 },
		.ascii_data = 48, .compact_data = 72,
	},
	[11] = {
		.lists = { .interpreters_head = 40, .threads_head = 16 },
		.thread = { .thread_id = 152, .cframe = 56 },
		.cframe = { .current_frame = 8, .previous = 16 },
		.frame = { .code = 32, .previous = 48, .instruction = 56, .stacktop = 64,
			   .is_entry = 68, .owner = 69 },
		.code = { .flags = 48, .first_line = 72, .file = 112, .name = 128,
			  .line_table = 136, .first_traceable = 168, .bytecode = 184,
			  .frame_words = 76, .stack_words = 68 },
		.ascii_data = 48, .compact_data = 72,
	},
	[12] = {
		.lists = { .interpreters_head = 40, .threads_head = 72 },
		.thread = { .thread_id = 136, .cframe = 56 },
		.cframe = { .current_frame = 0, .previous = 8 },
		.frame = { .previous = 8, .instruction = 56, .stacktop = 64, .owner = 70 },
		.code = { .flags = 48, .first_line = 68, .file = 112, .name = 128,
			  .line_table = 136, .first_traceable = 176, .bytecode = 192,
			  .frame_words = 76 },
		.ascii_data = 40, .compact_data = 56,
	},
	[13] = {
		.thread = { .thread_id = 152, .current_frame = 72 },
		.frame = { .previous = 8, .instruction = 56, .stacktop = 64, .owner = 70 },
		.code = { .flags = 48, .first_line = 68, .file = 112, .name = 128,
			  .line_table = 136, .first_traceable = 184, .bytecode = 200,
			  .frame_words = 76 },
		.ascii_data = 40, .compact_data = 56,
	},
	[14] = {
		.thread = { .thread_id = 152, .current_frame = 72 },
		.frame = { .previous = 8, .instruction = 56, .owner = 74 },
		.code = { .flags = 48, .first_line = 68, .file = 112, .name = 128,
			  .line_table = 136, .first_traceable = 192, .bytecode = 208,
			  .frame_words = 76 },
		.ascii_data = 40, .compact_data = 56,
	},
};
// clang-format on

const struct python_layout *python_layout(__u64 minor)
{
	return minor >= PYTHON_OLDEST && minor <= PYTHON_NEWEST ? &layouts[minor] : NULL;
}
