#include "daemon/collector/stack_holes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/config/sampling.h"

enum {
	PAGE = 4096,
	MOST_FILLED_IN_A_SLICE = 250
};

struct filled_hole {
	uint64_t tid, start;
};

void stack_holes_init(struct stack_holes *holes)
{
	*holes = (struct stack_holes){ .filled = TABLE_SET_OF(struct filled_hole) };
}

void stack_holes_free(struct stack_holes *holes)
{
	table_free(&holes->filled);
}

bool stack_hole_explains(const struct record *record, struct unwind_shortfall shortfall)
{
	const struct record_sample *sample = &record->sample;

	/* A stack that was not copied on a CPU was read by a system call, which crosses holes. */
	return record->cpu != RECORD_NO_ID && sample->stack.left < sample->stack_limit &&
	       shortfall.size && shortfall.size <= LARGEST_STACK_COPY - sample->stack.left;
}

static bool touch_pages(int fd, struct cursor question, struct buffer *answer)
{
	uint64_t address = cursor_varint(&question);
	const uint64_t end = address + cursor_varint(&question);
	char unused;

	(void)answer;
	while (address < end && pread(fd, &unused, 1, (off_t)address) == 1)
		address += PAGE - address % PAGE;
	return true;
}

SANDBOX_QUESTION(touch_question, .about_file = touch_pages)

/* The sandbox reads the memory, since a process can keep a reader of that waiting for ever. */
void stack_holes_fill(struct stack_holes *holes, struct sandbox *sandbox, uint64_t slice,
		      uint32_t tid, struct unwind_shortfall hole)
{
	bool added = false;

	if (holes->slice != slice)
		table_clear(&holes->filled);
	holes->slice = slice;
	if (holes->filled.count < MOST_FILLED_IN_A_SLICE)
		table_intern(&holes->filled, &(struct filled_hole){ tid, hole.start / PAGE },
			     &added);
	if (!added)
		return;
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/mem", tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct buffer *question = sandbox_question(sandbox);
	struct cursor answer;

	buffer_add_varint(question, hole.start);
	buffer_add_varint(question, hole.size);
	if (fd >= 0)
		sandbox_ask(sandbox, &touch_question, fd, path, &answer);
}
