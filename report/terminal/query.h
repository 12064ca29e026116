/*
 * The command line behind each pane. A pane is made by running that very line, so a user who copies
 * it from the screen gets the same figures.
 */
#pragma once

#include "report/terminal/pane.h"

/* The term for the last seconds of a live session. */
#define QUERY_RECENT "since:5s"

struct query {
	/* Options in their long form: those that pcannotate takes too, and pcreport's own. */
	const text_list *shared_options, *report_options;
	VECTOR(text_list) specifications; /* the one that was typed, and one for each narrowing */
	int64_t pause;                    /* where a live session is held, from its start; or 0 */
};

void query_init(struct query *query, const text_list *shared_options,
		const text_list *report_options, const text_list *words);
void query_free(struct query *query);

/* `terms` have newlines between them. Each replaces any term of its kind. */
bool query_narrow(struct query *query, const char *terms, struct error *err);
/* Undoes the last narrowing; false if there is none. */
bool query_widen(struct query *query);
/* A term that matches exactly this name, such as "thread:a\*b". The caller frees it. */
char *query_term(const char *tag, const char *name);
/* The until: term for a time from the session's start. The caller frees it. */
char *query_until(int64_t end);

/* Appends the program's name and its arguments. */
void query_list_arguments(const struct query *query, const struct subject *subject,
			  text_list *arguments);
/* As a shell would take them. The caller frees it. */
char *query_command(const text_list *arguments);
