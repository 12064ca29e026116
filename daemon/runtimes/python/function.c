#include "daemon/runtimes/python/function.h"

#include <sys/param.h>

#include "daemon/runtimes/python/memory.h"
#include "lib/image/source_code.h"

#define LANGUAGE "python"

enum {
	LONGEST_TEXT = 4 * LONGEST_PYTHON_STRING
};

bool python_function_read(struct python_function *function, struct cursor *description,
			  struct binaries *binaries)
{
	const uint64_t first_line = cursor_varint(description);
	const char *name = cursor_string(description);
	const char *file = cursor_string(description);
	struct cursor lines = cursor_part(description, cursor_varint(description));

	*function = (struct python_function){ 0 };
	if (description->overrun || !*name || !*file ||
	    MAX(strlen(name), strlen(file)) > LONGEST_TEXT)
		return false;
	while (lines.left) {
		struct line_run run = { .offset = (uint32_t)cursor_varint(&lines) };

		run.line = (uint32_t)source_stored_line(cursor_varint(&lines));
		VECTOR_PUSH(&function->lines, run);
	}
	function->name = xstrdup(name);
	function->symbol = source_function(function->name, first_line);
	function->file = binaries_use(binaries, IMAGE_SOURCE, file, LANGUAGE);
	function->bytes = sizeof *function + sizeof(struct binary) + strlen(name) + strlen(file) +
			  function->lines.capacity * sizeof(struct line_run);
	return true;
}

void python_function_free(struct python_function *function)
{
	binary_end_use(function->file);
	free(function->name);
	VECTOR_FREE(&function->lines);
}

uint32_t python_function_line(const struct python_function *function, uint64_t offset)
{
	const struct line_run *runs = function->lines.items;
	const size_t after = COUNT_UP_TO(runs, function->lines.count, offset, offset);

	return after && runs[after - 1].line ? runs[after - 1].line
					     : source_first_line_of(function->symbol.offset);
}

struct place python_function_place(const struct python_function *function, uint32_t line)
{
	return (struct place){ function->file, source_offset(&function->symbol, line),
			       function->symbol };
}
