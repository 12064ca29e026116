/* A tree's pane as a flame graph: the root on top, and each function as wide as its share. */
#pragma once

#include "report/terminal/pane.h"

struct flame_box {
	size_t column, width; /* `width` is 0 if it is out of sight or too thin to draw */
};

struct flame_box flame_box_of(const struct pane *pane, size_t line, size_t columns);
/* Moves the cursor to the caller or the heaviest callee, or to a neighbour at the same depth. */
void flame_move_vertically(struct pane *pane, bool down);
void flame_move_sideways(struct pane *pane, bool right);
