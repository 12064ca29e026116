/* The terminal, through ncurses. No other file calls that library. */
#pragma once

#include <poll.h>

#include "report/terminal/pane.h"

/* What screen_read_key returns besides characters. */
enum {
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_NOTHING = 256, /* no key was pressed */
	PRESS_UP,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACKSPACE,
	PRESS_RESIZE,
	PRESS_QUIT, /* a signal, or the terminal is gone */
};

bool screen_open(struct error *err);
/* Puts the terminal back as it was. */
void screen_close(void);

size_t screen_width(void);
/* How many of the pane's lines fit. */
size_t screen_rows(const struct pane *pane);
/* Scrolls the pane to its cursor. `state` ends the title, and `status` is the last line. */
void screen_draw(struct pane *pane, const char *state, const char *status);
/* Changes the last line alone. */
void screen_show_status(const char *status);

/*
 * Both wait until `deadline` on the monotonic clock or until one of `watched` is ready, and may
 * return sooner. The first leaves keys unread, and is false where the second gives PRESS_QUIT.
 */
bool screen_wait(int64_t deadline, const struct pollfd *watched, size_t count);
int screen_read_key(int64_t deadline, const struct pollfd *watched, size_t count);
