#include "report/terminal/keys.h"

#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"
#include "report/profile/time_text.h"
#include "report/terminal/flame.h"
#include "report/terminal/help.h"
#include "report/terminal/screen.h"

enum {
	SHIFT_COLUMNS = 16
};

/* The keys that simply open a pane. Their panes are prepared in this order. */
static const struct pane_key {
	int key;
	enum pane_kind kind;
	bool of_function;
} pane_keys[] = {
	{ 't', PANE_TREE, false },      { 'f', PANE_FLAME, false }, { 'c', PANE_CALLS, true },
	{ 'i', PANE_INCLUSIVE, false }, { 'd', PANE_TREE, true },   { 'l', PANE_FUNCTIONS, false },
	{ 'L', PANE_TIMELINE, false },  { 's', PANE_SOURCE, true },
};

/* The function on the line or, failing that, the one that the pane is about. It may have none. */
static struct subject function_subject(const struct pane *pane, const struct pane_line *line,
				       enum pane_kind kind)
{
	struct subject subject = { kind, NULL, line->symbol, line->image };

	if (!line->symbol)
		return (struct subject){ kind, NULL, pane->subject.symbol, pane->subject.image };
	if (line->host && subject_is_code(&subject))
		subject.symbol = line->host;
	return subject;
}

static struct subject subject_of_key(const struct pane *pane, const struct pane_key *key)
{
	if (key->of_function)
		return function_subject(pane, pane_chosen_line(pane), key->kind);
	return (struct subject){ .kind = key->kind,
				 .option = key->kind == PANE_TIMELINE ? "--timeline" : NULL };
}

static struct subject next_owners(const struct pane *pane)
{
	static const char *const divisions[] = { "--by=thread",  "--by=tid", "--by=command",
						 "--by=process", "--by=cpu", "--by=state" };
	size_t next = 0;

	for (size_t i = 0; pane->subject.kind == PANE_OWNERS && i + 1 < COUNT_OF(divisions); i++)
		if (!strcmp(pane->subject.option, divisions[i]))
			next = i + 1;
	return (struct subject){ .kind = PANE_OWNERS, .option = divisions[next] };
}

static bool open_function(struct keyboard *keyboard, enum pane_kind kind)
{
	const struct pane *pane = history_front(keyboard->history);
	const struct subject subject = function_subject(pane, pane_chosen_line(pane), kind);

	return subject.symbol ? history_open(keyboard->history, subject, &keyboard->status)
			      : fail(&keyboard->status, "Move to a function first");
}

/* Interpreted code has source and no assembly. If there is neither, the first reason is given. */
static void open_code(struct keyboard *keyboard)
{
	if (open_function(keyboard, PANE_ASSEMBLY))
		return;
	const struct error reason = keyboard->status;

	keyboard->status = open_function(keyboard, PANE_SOURCE) ? (struct error){ 0 } : reason;
}

/* One division takes the place of another, so that a single Esc leaves them all. */
static void open_next_owners(struct keyboard *keyboard)
{
	struct pane *pane = history_front(keyboard->history);

	if (pane->subject.kind != PANE_OWNERS) {
		history_open(keyboard->history, next_owners(pane), &keyboard->status);
		return;
	}
	pane->subject = next_owners(pane);
	pane->cursor = 0;
	pane->is_invalid = true;
}

static void open_help(struct history *history, int key)
{
	const struct pane pane = key == '?'
					 ? help_list_keys(screen_width())
					 : help_list_notes(history_front(history), screen_width());

	history_push(history, &pane);
}

static char *terms_of_choice(const struct pane *pane)
{
	const struct pane_line *line = pane_chosen_line(pane);

	if (line->until) {
		const struct pane_line *other =
			pane->mark ? &pane->lines.items[pane->mark - 1] : line;
		AUTO_FREE char *until = query_until(MAX(line->until, other->until));

		return xasprintf("since:%s\n%s", offset_text(MIN(line->since, other->since)).text,
				 until);
	}
	if (line->terms)
		return xstrdup(line->terms);
	return line->image ? query_term("lib-image", text_base_name(line->image)) : NULL;
}

/* Narrowing to a thread or a time also opens the functions, to show what ran there. */
static void narrow(struct keyboard *keyboard)
{
	struct history *history = keyboard->history;
	struct pane *pane = history_front(history);
	AUTO_FREE char *terms = terms_of_choice(pane);

	if (!terms) {
		fail(&keyboard->status, "Move to a function, a thread (T) or a time (L) first");
		return;
	}
	if (!query_narrow(&history->query, terms, &keyboard->status))
		return;
	pane->mark = 0;
	history_invalidate(history);
	if (!pane_chosen_line(pane)->image &&
	    !history_open(history, (struct subject){ .kind = PANE_FUNCTIONS }, &keyboard->status))
		query_widen(&history->query);
}

static void enter(struct keyboard *keyboard)
{
	const struct pane *pane = history_front(keyboard->history);
	const struct pane_line *line = pane_chosen_line(pane);

	if (line->terms || line->until) {
		narrow(keyboard);
		return;
	}
	if (!line->symbol)
		return;
	if (line->only_calls ||
	    (pane->subject.kind == PANE_CALLS && strcmp(line->symbol, pane->subject.symbol) != 0))
		open_function(keyboard, PANE_CALLS);
	else
		open_code(keyboard);
}

/* The recording goes on, and every pane gets an until: term for the time of the pause. */
static void toggle_pause(struct history *history)
{
	history->query.pause = history->query.pause ? 0 : history_front(history)->facts.end;
	history_invalidate(history);
}

static void save(struct keyboard *keyboard)
{
	const struct session_options options = session_default_options();
	const struct time_text name = time_text(clock_wall(), "pcprof-%Y%m%d-%H%M%S.db");
	const char *session = NULL;

	VECTOR_EACH(pane, &keyboard->history->panes)
		session = pane->session ?: session;
	if (!session)
		fail(&keyboard->status, "There is nothing to save yet");
	else if (!access(name.text, F_OK))
		fail(&keyboard->status, "%s exists already", name.text);
	else if (session_copy(session, name.text, &options, &keyboard->status))
		fail(&keyboard->status, "Saved. To read it: pcreport --tui %s", name.text);
}

static void search(struct keyboard *keyboard, bool backwards)
{
	const char *text = buffer_text(&keyboard->search);

	if (*text && !pane_search(history_front(keyboard->history), text, backwards))
		fail(&keyboard->status, "Not found: %s", text);
}

static void type(struct keyboard *keyboard, int key)
{
	struct buffer *text = &keyboard->search;

	keyboard->is_typing = key != PRESS_ENTER && key != PRESS_ESCAPE;
	if (key == PRESS_ENTER)
		search(keyboard, false);
	else if (key >= ' ' && key <= UINT8_MAX)
		buffer_add_byte(text, (uint8_t)key);
	/* A character may have several bytes. */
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

static bool handle_pane_key(struct keyboard *keyboard, int pressed)
{
	for (const struct pane_key *key = pane_keys; key < pane_keys + COUNT_OF(pane_keys); key++) {
		if (key->key != pressed)
			continue;
		if (key->of_function)
			open_function(keyboard, key->kind);
		else
			history_open(keyboard->history,
				     subject_of_key(history_front(keyboard->history), key),
				     &keyboard->status);
		return true;
	}
	return false;
}

static bool handle_live_key(struct keyboard *keyboard, int key)
{
	struct history *history = keyboard->history;

	if (!history->request->interval)
		return false;
	if (key == 'p')
		toggle_pause(history);
	else if (key == 'S')
		save(keyboard);
	else if (key == 'r' && query_narrow(&history->query, QUERY_RECENT, &keyboard->status))
		history_invalidate(history);
	return key == 'p' || key == 'S' || key == 'r';
}

static void handle_command(struct keyboard *keyboard, int key)
{
	struct history *history = keyboard->history;
	struct pane *pane = history_front(history);

	switch (key) {
	case PRESS_ENTER:
		enter(keyboard);
		break;
	case PRESS_ESCAPE:
	case PRESS_BACKSPACE:
		history_go_back(history);
		break;
	case 'a':
		open_code(keyboard);
		break;
	case 'T':
		open_next_owners(keyboard);
		break;
	case '?':
	case 'w':
		open_help(history, key);
		break;
	case 'z':
		narrow(keyboard);
		break;
	case 'u':
		if (query_widen(&history->query))
			history_invalidate(history);
		else
			fail(&keyboard->status, "There is nothing to undo");
		break;
	case '/':
		keyboard->is_typing = true;
		keyboard->search.size = 0;
		break;
	case 'n':
	case 'N':
		search(keyboard, key == 'N');
		break;
	default:
		if (handle_pane_key(keyboard, key) || handle_live_key(keyboard, key) ||
		    !pane->lines.count)
			break;
		key = key == 'j' ? PRESS_DOWN : key == 'k' ? PRESS_UP : key;
		(pane->subject.kind == PANE_FLAME ? move_in_flame : move_in_list)(pane, key);
	}
}

void keys_handle(struct keyboard *keyboard, int key)
{
	*keyboard->status.message = '\0';
	(keyboard->is_typing ? type : handle_command)(keyboard, key);
}

static void prepare_assembly(struct history *history, size_t line)
{
	const struct pane *pane = history_front(history);

	if (line >= pane->lines.count || pane->lines.items[line].only_calls)
		return;
	const struct subject subject =
		function_subject(pane, &pane->lines.items[line], PANE_ASSEMBLY);

	if (subject.symbol)
		history_prepare(history, subject);
}

/* Calls are left out, since their worker would give up the profile that it keeps. */
static void prepare_narrowing(struct history *history)
{
	const struct pane *pane = history_front(history);
	const struct subject subject = pane_chosen_line(pane)->image
					       ? pane->subject
					       : (struct subject){ .kind = PANE_FUNCTIONS };
	AUTO_FREE char *terms = terms_of_choice(pane);

	if (!terms || subject_needs_stacks(&subject) || !query_narrow(&history->query, terms, NULL))
		return;
	history_prepare(history, subject);
	query_widen(&history->query);
}

/* Assembly is the slowest to make, so that of the next two lines is prepared as well. */
void keys_prepare(struct history *history)
{
	const struct pane *pane = history_front(history);

	prepare_assembly(history, pane->cursor);
	prepare_narrowing(history);
	history_prepare(history, next_owners(pane));
	for (const struct pane_key *key = pane_keys; key < pane_keys + COUNT_OF(pane_keys); key++) {
		const struct subject subject = subject_of_key(pane, key);

		if (subject.symbol || !key->of_function)
			history_prepare(history, subject);
	}
	if (subject_is_code(&pane->subject))
		return;
	prepare_assembly(history, pane->cursor + 1);
	prepare_assembly(history, pane->cursor + 2);
}
