/* A pane of the browser: its lines, copied from a report so that the profile can be freed. */
#pragma once

#include "lib/base/pool.h"
#include "report/table/report.h"

enum pane_kind {
	PANE_FUNCTIONS,
	PANE_INCLUSIVE,
	PANE_CALLS,
	PANE_TREE,
	PANE_FLAME,
	PANE_OWNERS,
	PANE_TIMELINE,
	PANE_ASSEMBLY, /* with its source */
	PANE_SOURCE,
	PANE_TEXT, /* any other view, as pcreport prints it */
	PANE_KEYS,
	PANE_NOTES,
};

/* What a pane shows. Text that does not apply is NULL. */
struct subject {
	enum pane_kind kind;
	const char *option;         /* the view, for PANE_OWNERS, PANE_TIMELINE and PANE_TEXT */
	const char *symbol, *image; /* the function, as -i takes it */
};

bool subject_is_code(const struct subject *subject);
bool subject_is_help(const struct subject *subject);
/* Whether it is one of the panes that show calls, and so read every stack. */
bool subject_needs_stacks(const struct subject *subject);

/* message.c lists the text in this structure and in struct pane. */
struct pane_line {
	const char *figures; /* aligned with the pane's heading */
	const char *name;    /* it is shortened to fit; NULL for a line of plain text */
	const char *symbol, *image;
	const char *host;     /* for an inlined function, the symbol that holds its code */
	const char *terms;    /* what narrows to it, with newlines between terms */
	int64_t since, until; /* of an interval, from the session's start */
	double left, share;   /* percentages: where it lies in a flame graph */
	uint32_t indent;
	enum tone tone;
	bool only_calls; /* it has no samples of its own */
};

struct pane_facts {
	size_t warning_count;
	int64_t end; /* of the time covered, from the session's start */
	bool is_recording, shows_images;
};

struct pane {
	struct subject subject;
	struct pool strings;
	void *message; /* the answer that it was unpacked from, which holds its text */
	VECTOR(struct pane_line) lines;
	const char *title, *heading, *command;
	const char *session; /* its path */
	text_list verdict;   /* on a comparison */
	text_list notes;     /* the report's heading and its messages */
	struct pane_facts facts;

	size_t width; /* the screen's, when it was filled */
	size_t cursor, top, shift;
	size_t zoom;      /* the line that fills a flame graph, plus one; or 0 */
	size_t mark;      /* the line at which a range of time starts, plus one; or 0 */
	bool is_invalid;  /* it no longer fits the query, and must not be shown */
	bool is_outdated; /* a live session has grown since it was made */
};

/* An empty pane with its own copy of the subject. */
void pane_init(struct pane *pane, const struct subject *subject, size_t width);
void pane_free(struct pane *pane);

/* Copies that last as long as the pane. The first accepts NULL. */
const char *pane_keep(struct pane *pane, const char *text);
const char *pane_printf(struct pane *pane, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a plain line for each line of the text. */
void pane_add_text(struct pane *pane, const char *text);
/* The same, but long lines are broken at spaces to fit the width. */
void pane_add_wrapped(struct pane *pane, const char *text);
/* Takes the title, the verdict, the facts and the warnings, once the lines have been made. */
void pane_describe(struct pane *pane, const struct report *report);
/* An empty line if the pane has none. */
const struct pane_line *pane_chosen_line(const struct pane *pane);
/* Puts the cursor where it was on an earlier filling of the same subject. */
void pane_keep_position(struct pane *pane, const struct pane *earlier);
/* Moves the cursor to the next line that holds the text, in either direction and around the end. */
bool pane_search(struct pane *pane, const char *text, bool backwards);

/* Each fills an empty pane. `write_text` is that of the report's view. */
bool pane_fill_from_report(struct pane *pane, const struct report *report, renderer *write_text,
			   struct error *err);
/* `arguments` are pcannotate's, from its name on. */
bool pane_fill_with_code(struct pane *pane, const text_list *arguments, struct error *err);
