/* Makes panes in the background, before their keys are pressed, and keeps them. */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "report/terminal/message.h"

/* Runs an order's command line of pcreport's, and hands the report to pane_fill_from_report. */
typedef bool pane_filler(void *context, const struct pane_order *order, struct pane *pane,
			 struct error *err);

/* Each class of pane has a worker of its own, so that a slow class never holds up a quick one. */
enum worker_class {
	WORKER_LISTS,
	WORKER_STACKS,
	WORKER_CODE,
	WORKER_COUNT
};

struct worker {
	pid_t pid; /* 0 if it is not running */
	int channel;
	struct buffer task;           /* the order in hand; empty if it is idle */
	int64_t began;                /* on that order */
	VECTOR(struct buffer) wishes; /* the orders that come next */
};

struct kept_answer {
	struct buffer order, answer;
	int64_t cost; /* the time that it took */
};

/* Set `fill` and `context`, and leave the rest zero. */
struct loader {
	pane_filler *fill;
	void *context;
	struct worker workers[WORKER_COUNT];
	VECTOR(struct kept_answer) answers; /* the one that was used last is last */
};

/* Ends the workers. */
void loader_free(struct loader *loader);

/* Answers the order in this process, at once. */
void loader_answer_here(struct loader *loader, const struct pane_order *order);
/* Queues the order, unless its answer is there or on its way. Earlier wishes are served first. */
void loader_wish(struct loader *loader, const struct pane_order *order);
/* Queues an order that the user is waiting for, in place of all wishes. */
void loader_insist(struct loader *loader, const struct pane_order *order);
void loader_drop_wishes(struct loader *loader);
void loader_drop_answers(struct loader *loader);

/* Gives idle workers their next orders, and fills in what to poll for their answers. */
void loader_start_work(struct loader *loader, struct pollfd watched[WORKER_COUNT]);
/* Takes the answers that have come. It does not wait for any. */
void loader_collect(struct loader *loader);
/* The answer, valid until the next call; or NULL if it has not come. */
const struct kept_answer *loader_find(struct loader *loader, const struct pane_order *order);
