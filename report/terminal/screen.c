/*
 * From the top: the title, a comparison's verdict, the headings, the lines, the equivalent command
 * and the status. All of it is ASCII, except for names if the locale is UTF-8.
 */
#include "report/terminal/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <fcntl.h>
#include <inttypes.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "report/style/short_names.h"
#include "report/terminal/flame.h"

enum {
	/* A signal that comes just before a wait is noticed after this many milliseconds. */
	LONGEST_WAIT = 250,
	ESCAPE_DELAY = 25,
	IMAGE_WIDTH = 18,
	LEAST_NAME_WIDTH = 30,
	FOOTER_ROWS = 2,
};

static volatile sig_atomic_t was_signalled;
static struct {
	SCREEN *terminal;
	int saved_stderr;
	bool colour, utf8;
} screen;

static void note_signal(int number)
{
	(void)number;
	was_signalled = true;
}

static void choose_colours(void)
{
	screen.colour = terminal_style_detect().colour && has_colors() && start_color() == OK &&
			use_default_colors() == OK;
	if (!screen.colour)
		return;
	init_pair(TONE_WARM, COLOR_YELLOW, -1);
	init_pair(TONE_HOT, COLOR_RED, -1);
	init_pair(TONE_FASTER, COLOR_GREEN, -1);
}

bool screen_open(struct error *err)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	const char *type = getenv("TERM");

	setlocale(LC_CTYPE, "");
	screen.utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		sigaction(endings[i], &(struct sigaction){ .sa_handler = note_signal }, NULL);
	screen.terminal = type && strcmp(type, "dumb") != 0 ? newterm(NULL, stdout, stdin) : NULL;
	if (!screen.terminal)
		return fail(err, "cannot draw on a terminal of type \"%s\": try TERM=xterm",
			    type ?: "");
	/* Messages from objdump or a library would be written over the pane, so they are dropped.
	 */
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	screen.saved_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	dup2(nowhere, STDERR_FILENO);
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY);
	curs_set(0);
	choose_colours();
	return true;
}

void screen_close(void)
{
	endwin();
	delscreen(screen.terminal);
	dup2(screen.saved_stderr, STDERR_FILENO);
	file_close(&screen.saved_stderr);
}

size_t screen_width(void)
{
	return screen.terminal ? (size_t)COLS : terminal_style_detect().width ?: 80;
}

static size_t header_rows(const struct pane *pane)
{
	return 1 + MIN(pane->verdict.count, 1) + (pane->heading != NULL);
}

size_t screen_rows(const struct pane *pane)
{
	const size_t around = header_rows(pane) + FOOTER_ROWS;

	return MAX((size_t)LINES, around + 1) - around;
}

static int attributes_of(enum tone tone)
{
	if (tone == TONE_HEADING)
		return A_BOLD;
	if (screen.colour)
		return COLOR_PAIR((int)tone);
	return tone == TONE_HOT ? A_BOLD : A_NORMAL;
}

/* Draws the text from its column `skipped` on, cut or padded to `width`. */
static void put(size_t row, size_t column, size_t width, const char *text, size_t skipped,
		int attributes)
{
	AUTO(buffer_free) struct buffer safe = { 0 };
	AUTO(buffer_free) struct buffer shown = { 0 };
	size_t used = 0;

	if (column >= screen_width())
		return;
	width = MIN(width, screen_width() - column);
	text_add_printable(&safe, text);
	for (const char *at = buffer_text(&safe); *at;) {
		uint32_t character = 0;
		const size_t length = text_decode_utf8(at, &character) ?: 1;
		const int cells =
			character < 0x80 || screen.utf8 ? wcwidth((wchar_t)character) : -1;

		if (skipped) {
			skipped--;
		} else if (used + (size_t)abs(cells) > width) {
			break;
		} else {
			buffer_add(&shown, cells < 0 ? "?" : at, cells < 0 ? 1 : length);
			used += (size_t)abs(cells);
		}
		at += length;
	}
	buffer_printf(&shown, "%*s", (int)(width - used), "");
	attrset(attributes);
	mvaddstr((int)row, (int)column, buffer_text(&shown));
}

static void put_name(size_t row, size_t column, size_t width, const char *name, int attributes)
{
	AUTO(buffer_free) struct buffer fitted = { 0 };

	name_add_fitted(&fitted, name, width);
	put(row, column, width, buffer_text(&fitted), 0, attributes);
}

/* Where the images' column starts: at the screen's edge if names need the room. */
static size_t image_column(const struct pane *pane)
{
	const size_t width = screen_width();

	if (!pane->facts.shows_images || !pane->lines.count ||
	    strlen(pane->lines.items[0].figures) + LEAST_NAME_WIDTH + IMAGE_WIDTH > width)
		return width;
	return width - IMAGE_WIDTH;
}

/* `margin` goes between the figures and the name. */
static void draw_line(const struct pane *pane, const struct pane_line *line, size_t row,
		      const char *margin, int emphasis)
{
	const size_t width = screen_width(), images = image_column(pane);
	const size_t figures = name_columns(line->figures), start = figures + strlen(margin);

	put(row, 0, width, line->figures, line->name ? 0 : pane->shift,
	    emphasis ?: attributes_of(line->tone));
	if (!line->name || start >= images)
		return;
	put(row, figures, strlen(margin), margin, 0, emphasis);
	put_name(row, start, images - start - (images < width), line->name,
		 emphasis
			 ?: line->tone == TONE_HEADING ? (int)A_BOLD
						       : 0);
	put(row, images, IMAGE_WIDTH, text_base_name(line->image ?: ""), 0, emphasis);
}

/* The levels of a tree that indentation can tell apart on this screen. */
struct levels {
	size_t first, last;
	size_t step; /* columns for each */
};

/*
 * Indentation takes at most half of the room for names. What all lines on the screen share is left
 * out. If the rest is still too deep for one column a level, the levels are those near the cursor.
 */
static struct levels choose_levels(const struct pane *pane, size_t end)
{
	const struct pane_line *chosen = pane_chosen_line(pane);
	const size_t figures = chosen->name ? name_columns(chosen->figures) : 0;
	const size_t room = (MAX(screen_width(), figures) - figures) / 2;
	size_t least = chosen->indent, most = chosen->indent;

	for (size_t i = pane->top; i < end; i++) {
		least = MIN(least, pane->lines.items[i].indent);
		most = MAX(most, pane->lines.items[i].indent);
	}
	if (most - least <= room)
		return (struct levels){ least, most, 2 * (most - least) <= room ? 2 : 1 };
	const size_t first = MIN(MAX(chosen->indent, least + room / 2) - room / 2, most - room);

	return (struct levels){ first, first + room, 1 };
}

/* A line outside those levels shows the number of its own. The caller frees the result. */
static char *margin_of(const struct levels *levels, uint32_t indent)
{
	const size_t shown = MIN(MAX(indent, levels->first), levels->last);
	const int columns = (int)((shown - levels->first) * levels->step);

	return shown == indent ? xasprintf("%*s", columns, "")
			       : xasprintf("%*s[%" PRIu32 "] ", columns, "", indent);
}

static void scroll_to(struct pane *pane, size_t wanted, size_t rows)
{
	pane->top = MIN(pane->top, wanted);
	if (wanted >= pane->top + rows)
		pane->top = wanted + 1 - rows;
}

static void draw_list(struct pane *pane)
{
	const size_t rows = screen_rows(pane), mark = pane->mark ? pane->mark - 1 : pane->cursor;

	pane->top = MIN(pane->top, MAX(pane->lines.count, rows) - rows);
	scroll_to(pane, pane->cursor, rows);
	const size_t end = MIN(pane->top + rows, pane->lines.count);
	const struct levels levels = choose_levels(pane, end);

	for (size_t i = pane->top; i < end; i++) {
		const bool is_chosen = i >= MIN(mark, pane->cursor) && i <= MAX(mark, pane->cursor);
		AUTO_FREE char *margin = margin_of(&levels, pane->lines.items[i].indent);

		draw_line(pane, &pane->lines.items[i], header_rows(pane) + i - pane->top, margin,
			  is_chosen ? A_REVERSE : 0);
	}
}

/* The first row has the figures of the box that is chosen. */
static void draw_flame(struct pane *pane)
{
	const size_t rows = MAX(screen_rows(pane), 2) - 1, first = header_rows(pane) + 1;
	const struct pane_line *chosen = &pane->lines.items[pane->cursor];

	scroll_to(pane, chosen->indent, rows);
	draw_line(pane, chosen, first - 1, "", 0);
	for (size_t i = 0; i < pane->lines.count; i++) {
		const struct pane_line *line = &pane->lines.items[i];

		if (line->indent < pane->top || line->indent >= pane->top + rows)
			continue;
		const struct flame_box box = flame_box_of(pane, i, screen_width());
		const size_t row = first + line->indent - pane->top;
		const int attributes = line == chosen ? (int)(A_REVERSE | A_BOLD)
				       : screen.colour
					       ? attributes_of(line->tone) | (int)A_UNDERLINE
					       : (int)A_UNDERLINE;

		if (!box.width)
			continue;
		put(row, box.column, 1, "|", 0, attributes);
		put_name(row, box.column + 1, box.width - 1, line->name, attributes);
	}
}

void screen_draw(struct pane *pane, const char *state, const char *status)
{
	const size_t width = screen_width(), height = (size_t)LINES;
	AUTO_FREE char *title = xasprintf("%s%s", pane->title, state);

	erase();
	put(0, 0, width, title, 0, A_REVERSE);
	if (pane->verdict.count)
		put(1, 0, width, pane->verdict.items[0], 0, A_BOLD);
	if (pane->heading) {
		put(header_rows(pane) - 1, 0, width, pane->heading, 0, A_BOLD);
		put(header_rows(pane) - 1, image_column(pane), IMAGE_WIDTH, "image", 0, A_BOLD);
	}
	if (pane->subject.kind == PANE_FLAME && pane->lines.count && pane->lines.items[0].name)
		draw_flame(pane);
	else
		draw_list(pane);
	if (height > FOOTER_ROWS)
		put(height - 2, 0, width, pane->command, 0, A_NORMAL);
	screen_show_status(status);
}

void screen_show_status(const char *status)
{
	if (LINES > FOOTER_ROWS)
		put((size_t)LINES - 1, 0, screen_width(), status, 0, A_REVERSE);
	refresh();
}

static int translate(int key)
{
	static const int keys[][2] = {
		{ KEY_UP, PRESS_UP },         { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ KEY_ENTER, PRESS_ENTER },   { KEY_BACKSPACE, PRESS_BACKSPACE },
		{ '\b', PRESS_BACKSPACE },    { 0x7f, PRESS_BACKSPACE },
		{ KEY_RESIZE, PRESS_RESIZE },
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (keys[i][0] == key)
			return keys[i][1];
	return key <= UINT8_MAX ? key : PRESS_NOTHING;
}

/* A resize is a signal, and so ends the wait as well. */
static bool wait_for_event(int64_t deadline, const struct pollfd *watched, size_t count,
			   bool for_keys)
{
	const int64_t left = (deadline - clock_monotonic()) / MILLISECOND + 1;
	AUTO_FREE struct pollfd *all = xcalloc(count + 1, sizeof *all);

	memcpy(all, watched, count * sizeof *all);
	all[count] = (struct pollfd){ for_keys ? STDIN_FILENO : -1, POLLIN, 0 };
	if (!was_signalled)
		poll(all, count + 1, (int)MAX(MIN(left, LONGEST_WAIT), 0));
	return !was_signalled && isatty(STDIN_FILENO);
}

bool screen_wait(int64_t deadline, const struct pollfd *watched, size_t count)
{
	return wait_for_event(deadline, watched, count, false);
}

/* ncurses may hold keys that it has read already, so it is asked before the wait too. */
int screen_read_key(int64_t deadline, const struct pollfd *watched, size_t count)
{
	int key = was_signalled ? ERR : getch();

	if (key == ERR && !wait_for_event(deadline, watched, count, true))
		return PRESS_QUIT;
	key = key == ERR ? getch() : key;
	return key == ERR ? PRESS_NOTHING : translate(key);
}
