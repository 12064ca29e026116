/* From options and a specification to a finished report. */
#pragma once

#include "report/table/report.h"

/* A report with all that it refers to. */
struct job {
	struct report report;
	struct spec_pair specs;
	renderer *render;
};

/* Parses the specification and finds the renderer. It reads no session. */
bool job_plan(struct job *job, const struct report_options *options, const text_list *words,
	      struct error *err);
/* Reads the sessions, after which `render` may be called. */
bool job_load(struct job *job, struct error *err);
/* The notes and warnings, a line each, once the report is rendered. */
void job_list_messages(const struct job *job, text_list *lines);
/* Accepts a zeroed job, and one that failed. */
void job_free(struct job *job);
