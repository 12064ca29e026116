/* The terms that select by who ran: thread:, command:, state:, tgid:, tid: and cpu:. */
#pragma once

#include "report/profile/load/selection.h"

/* The bits of enum session_part that the terms need. */
uint32_t task_terms_parts_to_read(const struct spec *spec);
bool task_terms_allow(const struct spec *spec, const struct tally_task *task);

/* Warns of names that match nothing, and of data that lacks what a term or --by asks about. */
void task_terms_warn(const struct selection *selection);
/* Appends a line, with the newline before it, for each term that could match nothing. */
void task_terms_explain(const struct selection *selection, struct buffer *out);
