#include "report/terminal/help.h"

static const char key_list[] =
	"Enter       a function's source and assembly; on a thread or a time, narrow\n"
	"Esc, Bksp   go back                          q      quit\n"
	"arrows, j k, PgUp PgDn, g G    move          / n N  search, next, previous\n"
	"\n"
	"l   functions by their own samples           i   with all that they call\n"
	"c   callers and callees of this function     d   the tree from it down\n"
	"t   the call tree                            f   flame graph; + and - zoom\n"
	"a   its source and assembly                  s   its source alone\n"
	"T   threads; again for ids, commands, processes, CPUs and states\n"
	"L   the timeline; Space marks the start of a range\n"
	"w   warnings, facts and the whole command line\n"
	"\n"
	"z   narrow to this image, thread or time     u   undo that\n"
	"\n"
	"Live:  p  pause or go on     r  only the last 5 seconds     S  save to a file\n";

const char *help_hints(const struct pane *pane)
{
	switch (pane->subject.kind) {
	case PANE_OWNERS:
		return "Enter narrow  T other division  u undo  Esc back  ? keys  q quit";
	case PANE_TIMELINE:
		return "Space mark  Enter narrow  u undo  Esc back  ? keys  q quit";
	case PANE_FLAME:
		return "arrows move  + - zoom  Enter code  c calls  Esc back  ? keys  q quit";
	case PANE_ASSEMBLY:
	case PANE_SOURCE:
		return "s source  a assembly  c calls  / search  Esc back  ? keys  q quit";
	case PANE_KEYS:
	case PANE_NOTES:
		return "Esc back  q quit";
	default:
		return "Enter code  c calls  t tree  f flame  T threads  L timeline  ? keys  q "
		       "quit";
	}
}

struct pane help_list_keys(size_t width)
{
	struct pane pane;

	pane_init(&pane, &(struct subject){ .kind = PANE_KEYS }, width);
	pane.title = "Keys";
	pane_add_text(&pane, key_list);
	return pane;
}

struct pane help_list_notes(const struct pane *about, size_t width)
{
	struct pane pane;

	pane_init(&pane, &(struct subject){ .kind = PANE_NOTES }, width);
	pane.title = "Warnings and facts";
	VECTOR_EACH(note, &about->notes)
		pane_add_wrapped(&pane, *note);
	pane_add_wrapped(&pane, about->command);
	return pane;
}
