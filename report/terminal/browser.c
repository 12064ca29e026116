/*
 * The panes that lead to the present one are kept, so going back costs nothing. Narrowing applies
 * to them all: each is made again when it next comes to the front.
 */
#include "report/terminal/browser.h"

#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"
#include "report/profile/time_text.h"
#include "report/terminal/flame.h"
#include "report/terminal/query.h"
#include "report/terminal/screen.h"

enum {
	MOST_PANES = 64,
	SHIFT_COLUMNS = 16,
	/* A live pane waits this many times as long as it took to make, to stay a small load. */
	REST_FACTOR = 4,
};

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

struct browser {
	const struct browser_request *request;
	struct query query;
	VECTOR(struct pane) panes;
	struct buffer search;
	bool is_typing;
	struct error status; /* shown until the next key */
	int64_t next_reading;
};

static void browser_free(struct browser *browser)
{
	VECTOR_EACH(pane, &browser->panes)
		pane_free(pane);
	VECTOR_FREE(&browser->panes);
	query_free(&browser->query);
	buffer_free(&browser->search);
}

static struct pane *front(const struct browser *browser)
{
	return &browser->panes.items[browser->panes.count - 1];
}

static const struct pane_line *chosen_line(const struct browser *browser)
{
	static const struct pane_line none;
	const struct pane *pane = front(browser);

	return pane->lines.count ? &pane->lines.items[pane->cursor] : &none;
}

/* Free the pane after a failure too. */
static bool load(struct browser *browser, const struct subject *subject, struct pane *pane,
		 struct error *err)
{
	const int64_t start = clock_monotonic();
	AUTO(text_list_free) text_list arguments = { 0 };

	pane_init(pane, subject, screen_width());
	query_list_arguments(&browser->query, subject, &arguments);
	AUTO_FREE char *command = query_command(&arguments);

	pane->command = pane_printf(pane, "$ %s", command);
	const bool loaded = subject->kind == PANE_ASSEMBLY || subject->kind == PANE_SOURCE
				    ? pane_fill_with_code(pane, &arguments, err)
				    : browser->request->load(pane, &arguments, err);
	const int64_t now = clock_monotonic();

	browser->next_reading = now + MAX(browser->request->interval, REST_FACTOR * (now - start));
	return loaded;
}

static void push(struct browser *browser, const struct pane *pane)
{
	if (browser->panes.count == MOST_PANES) {
		pane_free(&browser->panes.items[1]);
		VECTOR_SPLICE(&browser->panes, 1, 1, 0);
	}
	VECTOR_PUSH(&browser->panes, *pane);
}

static void go_back(struct browser *browser)
{
	if (browser->panes.count > 1)
		pane_free(&browser->panes.items[--browser->panes.count]);
}

static bool open_pane(struct browser *browser, struct subject subject)
{
	struct pane pane;
	struct error err;

	if (load(browser, &subject, &pane, &err)) {
		push(browser, &pane);
		return true;
	}
	pane_free(&pane);
	browser->status = err;
	return false;
}

/* If the pane can no longer be made, it holds the reason. */
static void reload(struct browser *browser)
{
	struct pane *old = front(browser), pane;
	struct error err;

	old->is_stale = false;
	if (old->subject.kind == PANE_KEYS || old->subject.kind == PANE_NOTES)
		return;
	if (load(browser, &old->subject, &pane, &err)) {
		pane_keep_position(&pane, old);
	} else {
		const bool is_early = browser->request->interval &&
				      text_starts_with(err.message, "No sample found");

		pane.lines.count = pane.cursor = 0;
		pane_add_text(&pane, is_early ? "No samples yet." : err.message);
	}
	pane_free(old);
	*old = pane;
}

static void outdate_panes(struct browser *browser)
{
	VECTOR_EACH(pane, &browser->panes)
		pane->is_stale = true;
}

/* The function on the cursor's line or, failing that, the one that the pane is about. */
static bool open_function(struct browser *browser, enum pane_kind kind)
{
	const struct pane_line *line = chosen_line(browser);
	const struct subject *present = &front(browser)->subject;
	const struct subject subject = { .kind = kind,
					 .symbol = line->symbol ?: present->symbol,
					 .image = line->symbol ? line->image : present->image };

	return subject.symbol ? open_pane(browser, subject)
			      : fail(&browser->status, "Move to a function first");
}

/* Interpreted code has source and no assembly. If it has neither, the first reason is given. */
static bool open_code(struct browser *browser)
{
	if (open_function(browser, PANE_ASSEMBLY))
		return true;
	const struct error reason = browser->status;
	const bool opened = open_function(browser, PANE_SOURCE);

	browser->status = opened ? (struct error){ 0 } : reason;
	return opened;
}

static void open_next_owners(struct browser *browser)
{
	static const char *const divisions[] = { "--by=thread",  "--by=tid", "--by=command",
						 "--by=process", "--by=cpu", "--by=state" };
	const struct subject *present = &front(browser)->subject;
	const bool replaces = present->kind == PANE_OWNERS;
	size_t next = 0;

	for (size_t i = 0; replaces && i + 1 < COUNT_OF(divisions); i++)
		if (!strcmp(present->option, divisions[i]))
			next = i + 1;
	if (!replaces) {
		open_pane(browser, (struct subject){ .kind = PANE_OWNERS, .option = *divisions });
		return;
	}
	front(browser)->subject.option = divisions[next];
	front(browser)->cursor = 0;
	reload(browser);
}

static void add_wrapped(struct pane *pane, const char *text)
{
	while (*text) {
		size_t length = strnlen(text, pane->width);
		const char *space = text[length] ? memrchr(text, ' ', length) : NULL;

		length = space ? (size_t)(space - text) + 1 : length;
		AUTO_FREE char *part = xstrndup(text, length);

		pane_add_text(pane, part);
		text += length;
	}
}

static void open_help(struct browser *browser, enum pane_kind kind)
{
	const struct pane *about = front(browser);
	struct pane pane;

	pane_init(&pane, &(struct subject){ .kind = kind }, screen_width());
	pane.title = kind == PANE_KEYS ? "Keys" : "Warnings and facts";
	if (kind == PANE_KEYS) {
		pane_add_text(&pane, key_list);
	} else {
		VECTOR_EACH(note, &about->notes)
			add_wrapped(&pane, *note);
		add_wrapped(&pane, about->command);
	}
	push(browser, &pane);
}

/* Terms take whole milliseconds, and an end is rounded up so that it loses no sample. */
static char *until_term(int64_t end)
{
	return xasprintf("until:%s", offset_text(roundup(end, MILLISECOND)).text);
}

static char *terms_of_choice(const struct browser *browser)
{
	const struct pane *pane = front(browser);
	const struct pane_line *line = chosen_line(browser);

	if (line->until) {
		const struct pane_line *other =
			pane->mark ? &pane->lines.items[pane->mark - 1] : line;
		AUTO_FREE char *until = until_term(MAX(line->until, other->until));

		return xasprintf("since:%s\n%s", offset_text(MIN(line->since, other->since)).text,
				 until);
	}
	if (line->terms)
		return xstrdup(line->terms);
	return line->image ? query_term("lib-image", text_base_name(line->image)) : NULL;
}

/* From a thread or a time, the next question is what ran there. */
static void narrow(struct browser *browser)
{
	AUTO_FREE char *terms = terms_of_choice(browser);
	const bool leads_on = !chosen_line(browser)->image;

	if (!terms) {
		fail(&browser->status, "Move to a function, a thread (T) or a time (L) first");
		return;
	}
	if (!query_narrow(&browser->query, terms, &browser->status))
		return;
	front(browser)->mark = 0;
	outdate_panes(browser);
	if (leads_on && !open_pane(browser, (struct subject){ .kind = PANE_FUNCTIONS }))
		query_widen(&browser->query);
}

static void enter(struct browser *browser)
{
	const struct pane_line *line = chosen_line(browser);
	const struct subject *present = &front(browser)->subject;

	if (line->terms || line->until) {
		narrow(browser);
		return;
	}
	if (!line->symbol)
		return;
	if (line->only_calls ||
	    (present->kind == PANE_CALLS && strcmp(line->symbol, present->symbol) != 0))
		open_function(browser, PANE_CALLS);
	else
		open_code(browser);
}

/* The recording goes on. Every pane is held at the time of the pause. */
static void toggle_pause(struct browser *browser)
{
	const bool pauses = !browser->query.pause;

	free(browser->query.pause);
	browser->query.pause =
		pauses && front(browser)->end ? until_term(front(browser)->end) : NULL;
	outdate_panes(browser);
}

static void save(struct browser *browser)
{
	const struct session_options options = session_default_options();
	const struct time_text name = time_text(clock_wall(), "pcprof-%Y%m%d-%H%M%S.db");
	const char *session = NULL;

	VECTOR_EACH(pane, &browser->panes)
		session = pane->session ?: session;
	if (!session)
		fail(&browser->status, "There is nothing to save yet");
	else if (!access(name.text, F_OK))
		fail(&browser->status, "%s exists already", name.text);
	else if (session_copy(session, name.text, &options, &browser->status))
		fail(&browser->status, "Saved. To read it: pcreport --tui %s", name.text);
}

static void search(struct browser *browser, bool backwards)
{
	const char *text = buffer_text(&browser->search);

	if (*text && !pane_search(front(browser), text, backwards))
		fail(&browser->status, "Not found: %s", text);
}

static void type(struct browser *browser, int key)
{
	struct buffer *text = &browser->search;

	browser->is_typing = key != PRESS_ENTER && key != PRESS_ESCAPE;
	if (key == PRESS_ENTER)
		search(browser, false);
	else if (key >= ' ' && key <= UINT8_MAX)
		buffer_add_byte(text, (uint8_t)key);
	while (key == PRESS_BACKSPACE && text->size && (text->bytes[--text->size] & 0xc0) == 0x80)
		continue;
}

static void move_in_flame(struct pane *pane, int key)
{
	if (key == PRESS_UP || key == PRESS_DOWN)
		flame_move_vertically(pane, key == PRESS_DOWN);
	else if (key == PRESS_LEFT || key == PRESS_RIGHT)
		flame_move_sideways(pane, key == PRESS_RIGHT);
	else if (key == '+' || key == '-')
		pane->zoom = key == '+' ? pane->cursor + 1 : 0;
}

static void move_in_list(struct pane *pane, int key)
{
	const size_t last = pane->lines.count - 1;
	const size_t step = key == PRESS_UP || key == PRESS_DOWN ? 1 : screen_rows(pane);

	if (key == ' ' && pane->subject.kind == PANE_TIMELINE)
		pane->mark = pane->mark ? 0 : pane->cursor + 1;
	else if (key == PRESS_UP || key == PRESS_PAGE_UP)
		pane->cursor -= MIN(step, pane->cursor);
	else if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN || key == ' ')
		pane->cursor = MIN(pane->cursor + step, last);
	else if (key == PRESS_HOME || key == 'g')
		pane->cursor = 0;
	else if (key == PRESS_END || key == 'G')
		pane->cursor = last;
	else if (key == PRESS_LEFT)
		pane->shift -= MIN(pane->shift, SHIFT_COLUMNS);
	else if (key == PRESS_RIGHT)
		pane->shift += SHIFT_COLUMNS;
}

static bool handle_pane_key(struct browser *browser, int key)
{
	static const struct {
		int key;
		struct subject subject;
		bool of_function;
	} panes[] = {
		{ 'l', { .kind = PANE_FUNCTIONS }, false },
		{ 'i', { .kind = PANE_INCLUSIVE }, false },
		{ 't', { .kind = PANE_TREE }, false },
		{ 'f', { .kind = PANE_FLAME }, false },
		{ 'L', { .kind = PANE_TIMELINE, .option = "--timeline" }, false },
		{ 'c', { .kind = PANE_CALLS }, true },
		{ 'd', { .kind = PANE_TREE }, true },
		{ 's', { .kind = PANE_SOURCE }, true },
	};

	for (size_t i = 0; i < COUNT_OF(panes); i++) {
		if (panes[i].key != key)
			continue;
		if (panes[i].of_function)
			open_function(browser, panes[i].subject.kind);
		else
			open_pane(browser, panes[i].subject);
		return true;
	}
	return false;
}

static bool handle_live_key(struct browser *browser, int key)
{
	if (!browser->request->interval)
		return false;
	if (key == 'p')
		toggle_pause(browser);
	else if (key == 'S')
		save(browser);
	else if (key == 'r' && query_narrow(&browser->query, "since:5s", &browser->status))
		outdate_panes(browser);
	return key == 'p' || key == 'S' || key == 'r';
}

static void handle_key(struct browser *browser, int key)
{
	struct pane *pane = front(browser);

	switch (key) {
	case PRESS_ENTER:
		enter(browser);
		break;
	case PRESS_ESCAPE:
	case PRESS_BACKSPACE:
		go_back(browser);
		break;
	case 'a':
		open_code(browser);
		break;
	case 'T':
		open_next_owners(browser);
		break;
	case '?':
	case 'w':
		open_help(browser, key == '?' ? PANE_KEYS : PANE_NOTES);
		break;
	case 'z':
		narrow(browser);
		break;
	case 'u':
		if (query_widen(&browser->query))
			outdate_panes(browser);
		else
			fail(&browser->status, "There is nothing to undo");
		break;
	case '/':
		browser->is_typing = true;
		browser->search.size = 0;
		break;
	case 'n':
	case 'N':
		search(browser, key == 'N');
		break;
	default:
		if (handle_pane_key(browser, key) || handle_live_key(browser, key) ||
		    !pane->lines.count)
			break;
		key = key == 'j' ? PRESS_DOWN : key == 'k' ? PRESS_UP : key;
		(pane->subject.kind == PANE_FLAME ? move_in_flame : move_in_list)(pane, key);
	}
}

static const char *hints_for(const struct pane *pane)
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

static void draw(struct browser *browser)
{
	struct pane *pane = front(browser);
	const char *said = browser->status.message;
	AUTO_FREE char *status = browser->is_typing
					 ? xasprintf("/%s", buffer_text(&browser->search))
				 : *said ? xstrndup(said, strcspn(said, "\n"))
					 : xstrdup(hints_for(pane));
	AUTO(buffer_free) struct buffer state = { 0 };

	if (browser->request->interval && pane->session)
		buffer_add_text(&state, browser->query.pause ? "  [paused]"
					: pane->is_recording ? "  [live]"
							     : "  [ended]");
	if (browser->query.specifications.count > 1)
		buffer_add_text(&state, "  [narrowed: u]");
	if (pane->warning_count)
		buffer_printf(&state, "  [%zu warning%s: w]", pane->warning_count,
			      pane->warning_count > 1 ? "s" : "");
	screen_draw(pane, buffer_text(&state), status);
}

static void run(struct browser *browser)
{
	for (;;) {
		const bool is_live = browser->request->interval && !browser->query.pause;

		if (is_live && clock_monotonic() >= browser->next_reading) {
			browser->next_reading = clock_monotonic() + browser->request->interval;
			outdate_panes(browser);
		}
		/* Which of a comparison's columns are shown depends on the width. */
		if (front(browser)->is_stale ||
		    (front(browser)->answer.count && front(browser)->width != screen_width()))
			reload(browser);
		draw(browser);
		const int key = screen_read_key(is_live ? browser->next_reading : INT64_MAX);

		if (key == PRESS_QUIT || (key == 'q' && !browser->is_typing))
			return;
		if (key == PRESS_NOTHING || key == PRESS_RESIZE)
			continue;
		*browser->status.message = '\0';
		(browser->is_typing ? type : handle_key)(browser, key);
	}
}

bool browse(const struct browser_request *request, struct error *err)
{
	AUTO(browser_free) struct browser browser = { .request = request };
	struct pane first;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(err, "--tui needs a terminal: over ssh, use ssh -t");
	query_init(&browser.query, request->shared_options, request->report_options,
		   request->words);
	const bool loaded = load(&browser, &request->first, &first, err);

	first.is_stale = !loaded;
	push(&browser, &first);
	/* A live session may well be empty at first. */
	if ((!loaded && !request->interval) || !screen_open(err))
		return false;
	run(&browser);
	screen_close();
	return true;
}
