#include "report/terminal/history.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "report/terminal/screen.h"

/* The user is told of a wait that lasts longer than this. */
#define PATIENCE (150 * MILLISECOND)

enum {
	MOST_PANES = 64,
	/* A live pane rests this many times as long as it took to make, to stay a small load. */
	REST_FACTOR = 4,
};

static struct pane_order order_for(const struct history *history, const struct subject *subject)
{
	struct pane_order order = { *subject, { 0 }, screen_width(), history->reading };

	query_list_arguments(&history->query, subject, &order.arguments);
	return order;
}

/*
 * Keys that are pressed during the wait stay unread, and take effect on the new pane. Returns NULL
 * if a signal ends the wait.
 */
static const struct kept_answer *wait_for_answer(struct loader *loader,
						 const struct pane_order *order)
{
	int64_t deadline = clock_monotonic() + PATIENCE;
	struct pollfd watched[WORKER_COUNT];

	loader_collect(loader);
	loader_insist(loader, order);
	for (;;) {
		loader_start_work(loader, watched);
		const struct kept_answer *kept = loader_find(loader, order);

		if (kept || !screen_wait(deadline, watched, WORKER_COUNT))
			return kept;
		loader_collect(loader);
		if (clock_monotonic() >= deadline) {
			screen_show_status("Working...");
			deadline = INT64_MAX;
		}
	}
}

/* Free the pane after a failure too. */
static bool load(struct history *history, const struct subject *subject, struct pane *pane,
		 struct error *err)
{
	AUTO(pane_order_free) struct pane_order order = order_for(history, subject);
	AUTO_FREE char *command = query_command(&order.arguments);
	const struct kept_answer *kept = wait_for_answer(&history->loader, &order);

	pane_init(pane, subject, order.width);
	pane->command = pane_printf(pane, "$ %s", command);
	if (!kept)
		return fail(err, "Interrupted");
	history->next_reading =
		clock_monotonic() + MAX(history->request->interval, REST_FACTOR * kept->cost);
	return answer_unpack(&kept->answer, pane, err);
}

/* This pane is made before the screen is taken over, so that its errors can be printed. */
bool history_init(struct history *history, const struct browser_request *request, struct error *err)
{
	struct pane first;

	*history = (struct history){
		.request = request, .loader = { .fill = request->fill, .context = request->context }
	};
	query_init(&history->query, request->shared_options, request->report_options,
		   request->words);
	AUTO(pane_order_free) struct pane_order order = order_for(history, &request->first);

	loader_answer_here(&history->loader, &order);
	const bool loaded = load(history, &request->first, &first, err);

	first.is_invalid = !loaded;
	history_push(history, &first);
	/* A live session may well be empty at first. */
	return loaded || request->interval;
}

void history_free(struct history *history)
{
	loader_free(&history->loader);
	VECTOR_EACH(pane, &history->panes)
		pane_free(pane);
	VECTOR_FREE(&history->panes);
	query_free(&history->query);
}

struct pane *history_front(const struct history *history)
{
	return &history->panes.items[history->panes.count - 1];
}

void history_push(struct history *history, const struct pane *pane)
{
	/* The first pane stays, so that going back always ends where the user began. */
	if (history->panes.count == MOST_PANES) {
		pane_free(&history->panes.items[1]);
		VECTOR_SPLICE(&history->panes, 1, 1, 0);
	}
	VECTOR_PUSH(&history->panes, *pane);
}

void history_go_back(struct history *history)
{
	if (history->panes.count > 1)
		pane_free(&history->panes.items[--history->panes.count]);
}

bool history_open(struct history *history, struct subject subject, struct error *err)
{
	struct pane pane;
	const bool loaded = load(history, &subject, &pane, err);

	if (loaded)
		history_push(history, &pane);
	else
		pane_free(&pane);
	return loaded;
}

void history_invalidate(struct history *history)
{
	VECTOR_EACH(pane, &history->panes)
		pane->is_invalid = !subject_is_help(&pane->subject);
}

bool history_is_live(const struct history *history)
{
	return history->request->interval && !history->query.pause;
}

/* If the pane can no longer be made, it holds the reason. */
static void reload(struct history *history)
{
	struct pane *old = history_front(history), pane;
	struct error err;

	if (load(history, &old->subject, &pane, &err))
		pane_keep_position(&pane, old);
	else if (history->request->interval && text_starts_with(err.message, "No sample found"))
		pane_add_text(&pane, "No samples yet.");
	else
		pane_add_wrapped(&pane, err.message);
	pane_free(old);
	*old = pane;
}

static void begin_reading(struct history *history)
{
	history->reading++;
	history->next_reading = clock_monotonic() + history->request->interval;
	loader_drop_answers(&history->loader);
	VECTOR_EACH(pane, &history->panes)
		pane->is_outdated = !subject_is_help(&pane->subject);
}

/* An outdated pane stays on the screen, and takes keys, until its successor is ready. */
static bool has_successor(struct history *history, const struct pane *pane)
{
	AUTO(pane_order_free) struct pane_order order = order_for(history, &pane->subject);

	loader_wish(&history->loader, &order);
	return loader_find(&history->loader, &order);
}

int64_t history_update(struct history *history)
{
	const struct pane *front = history_front(history);
	const bool is_live = history_is_live(history);

	loader_drop_wishes(&history->loader);
	loader_collect(&history->loader);
	if (is_live && !front->is_outdated && clock_monotonic() >= history->next_reading)
		begin_reading(history);
	/* The width decides which of a comparison's columns are shown. */
	if (front->is_invalid || (front->verdict.count && front->width != screen_width()) ||
	    (front->is_outdated && has_successor(history, front)))
		reload(history);
	return is_live && !front->is_outdated ? history->next_reading : INT64_MAX;
}

void history_prepare(struct history *history, struct subject subject)
{
	AUTO(pane_order_free) struct pane_order order = order_for(history, &subject);

	loader_wish(&history->loader, &order);
}
