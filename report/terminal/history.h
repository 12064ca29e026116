/* The open panes: the one on the screen, and those that led to it. */
#pragma once

#include "report/terminal/loader.h"
#include "report/terminal/query.h"

struct browser_request {
	struct subject first;
	const text_list *shared_options, *report_options, *words; /* as in struct query */
	int64_t interval; /* between readings of a live session; 0 to read it once */
	pane_filler *fill;
	void *context; /* for `fill` */
};

struct history {
	const struct browser_request *request;
	struct query query;
	struct loader loader;
	VECTOR(struct pane) panes; /* the last is in front */
	uint64_t reading;          /* as in struct pane_order */
	int64_t next_reading;      /* on the monotonic clock */
};

/* Makes the first pane. Free the history after a failure too. */
bool history_init(struct history *history, const struct browser_request *request,
		  struct error *err);
void history_free(struct history *history);

struct pane *history_front(const struct history *history);
/* Puts a new pane in front, and waits for it if it was not made ahead of time. */
bool history_open(struct history *history, struct subject subject, struct error *err);
/* Takes a finished pane over, and puts it in front. */
void history_push(struct history *history, const struct pane *pane);
void history_go_back(struct history *history);
/* Call it when the query has changed. Each pane is made again when it is next in front. */
void history_invalidate(struct history *history);

/* Whether the session is being read again and again. */
bool history_is_live(const struct history *history);
/* Brings the front pane up to date. Returns when to call it again, if no key or answer comes. */
int64_t history_update(struct history *history);
/* Has the pane made in the background, in case the user asks for it. */
void history_prepare(struct history *history, struct subject subject);
