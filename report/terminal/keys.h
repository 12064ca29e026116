/* What each key does. */
#pragma once

#include "report/terminal/history.h"

struct keyboard {
	struct history *history;
	struct buffer search;
	bool is_typing;      /* the text to search for */
	struct error status; /* the reply to the last key, if it needs one */
};

void keys_handle(struct keyboard *keyboard, int key);
/* Has the panes that the next key is likely to open made in the background. */
void keys_prepare(struct history *history);
