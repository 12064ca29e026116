#include "report/terminal/flame.h"

#include <math.h>

/* The span that fills the screen, in percent: the box that is zoomed to, or all of the roots. */
static void find_span(const struct pane *pane, double *left, double *share)
{
	*left = pane->zoom ? pane->lines.items[pane->zoom - 1].left : 0;
	*share = pane->zoom ? pane->lines.items[pane->zoom - 1].share : 0;
	for (size_t i = pane->lines.count; !pane->zoom && i-- > 0 && *share == 0;)
		if (!pane->lines.items[i].indent)
			*share = pane->lines.items[i].left + pane->lines.items[i].share;
}

struct flame_box flame_box_of(const struct pane *pane, size_t line, size_t columns)
{
	const struct pane_line *box = &pane->lines.items[line];
	double left, share;

	find_span(pane, &left, &share);
	if (share <= 0)
		return (struct flame_box){ 0 };
	const double scale = (double)columns / share;
	const double start = fmax(round((box->left - left) * scale), 0);
	const double end = fmin(round((box->left + box->share - left) * scale), (double)columns);

	return end > start ? (struct flame_box){ (size_t)start, (size_t)(end - start) }
			   : (struct flame_box){ 0 };
}

void flame_move_vertically(struct pane *pane, bool down)
{
	const struct pane_line *lines = pane->lines.items;
	const uint32_t depth = lines[pane->cursor].indent;

	if (down && pane->cursor + 1 < pane->lines.count && lines[pane->cursor + 1].indent > depth)
		pane->cursor++;
	while (!down && depth && lines[pane->cursor].indent >= depth)
		pane->cursor--;
}

void flame_move_sideways(struct pane *pane, bool right)
{
	const struct pane_line *lines = pane->lines.items;
	const size_t step = right ? 1 : SIZE_MAX;

	for (size_t at = pane->cursor + step; at < pane->lines.count; at += step) {
		if (lines[at].indent == lines[pane->cursor].indent) {
			pane->cursor = at;
			if (pane->zoom && !flame_box_of(pane, at, pane->width).width)
				pane->zoom = at + 1;
			return;
		}
	}
}
