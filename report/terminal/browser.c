#include "report/terminal/browser.h"

#include <unistd.h>

#include "report/terminal/help.h"
#include "report/terminal/keys.h"
#include "report/terminal/screen.h"

static void add_state(const struct history *history, struct buffer *out)
{
	const struct pane *pane = history_front(history);
	const size_t warnings = pane->facts.warning_count;

	if (history->request->interval && pane->session)
		buffer_add_text(out, history->query.pause       ? "  [paused]"
				     : pane->facts.is_recording ? "  [live]"
								: "  [ended]");
	if (history->query.specifications.count > 1)
		buffer_add_text(out, "  [narrowed: u]");
	if (warnings)
		buffer_printf(out, "  [%zu warning%s: w]", warnings, warnings > 1 ? "s" : "");
}

static void draw(struct keyboard *keyboard)
{
	struct pane *pane = history_front(keyboard->history);
	const char *reply = keyboard->status.message;
	AUTO_FREE char *status = keyboard->is_typing
					 ? xasprintf("/%s", buffer_text(&keyboard->search))
				 : *reply ? xstrndup(reply, strcspn(reply, "\n"))
					  : xstrdup(help_hints(pane));
	AUTO(buffer_free) struct buffer state = { 0 };

	add_state(keyboard->history, &state);
	screen_draw(pane, buffer_text(&state), status);
}

static void run(struct history *history)
{
	struct keyboard keyboard = { .history = history };

	for (;;) {
		const int64_t deadline = history_update(history);
		struct pollfd watched[WORKER_COUNT];

		draw(&keyboard);
		/*
		 * Panes are not prepared ahead for a live session. It changes each second, and the
		 * work would disturb what is being recorded.
		 */
		if (!history_is_live(history))
			keys_prepare(history);
		loader_start_work(&history->loader, watched);
		const int key = screen_read_key(deadline, watched, WORKER_COUNT);

		if (key == PRESS_QUIT || (key == 'q' && !keyboard.is_typing))
			break;
		if (key != PRESS_NOTHING && key != PRESS_RESIZE)
			keys_handle(&keyboard, key);
	}
	buffer_free(&keyboard.search);
}

bool browse(const struct browser_request *request, struct error *err)
{
	AUTO(history_free) struct history history = { 0 };

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(err, "--tui needs a terminal: over ssh, use ssh -t");
	if (!history_init(&history, request, err) || !screen_open(err))
		return false;
	run(&history);
	screen_close();
	return true;
}
