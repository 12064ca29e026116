/* What a runtime says of the stack of a wait, which has to stand for all of that wait's time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stack_timing {
	/* Unless this is 0, its calls were seen then, and are right only if the wait lasts so long.
	 */
	int64_t seen_at;
	bool is_early; /* taken again now, it would have more names or more frames */
};
