/* What passes between the browser and its workers: orders for panes, and the panes in answer. */
#pragma once

#include "report/terminal/pane.h"

/* All that decides what a pane holds, so equal orders have the same answer. */
struct pane_order {
	struct subject subject;
	text_list arguments; /* a command line of pcreport's or pcannotate's, from its name on */
	size_t width;        /* the screen's */
	uint64_t reading;    /* it changes whenever a live session is to be read again */
};

/* Frees the arguments. The subject's text is not the order's own. */
void pane_order_free(struct pane_order *order);
void pane_order_pack(const struct pane_order *order, struct buffer *out);
/* The subject points into the message. */
void pane_order_unpack(struct pane_order *order, const struct buffer *message);

/* An answer is a pane, or the reason why there is none. */
void answer_pack_pane(const struct pane *pane, struct buffer *out);
void answer_pack_failure(const struct error *err, struct buffer *out);
/* Fills an empty pane, or fails with the reason. */
bool answer_unpack(const struct buffer *message, struct pane *pane, struct error *err);

/* Both wait until the whole message has passed, and return false if the other end is gone. */
bool message_send(int channel, const struct buffer *message);
bool message_receive(int channel, struct buffer *message);
