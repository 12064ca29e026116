/* From options and a specification to a finished report. */
#pragma once

#include "report/cli/command_line.h"

/* A report with all that it refers to. */
struct job {
	struct report report;
	struct spec_pair specs;
	const struct command_line *line;
};

/* Parses the specification and checks that the format can write the view. It reads no session. */
bool job_plan(struct job *job, const struct command_line *line, struct error *err);
/* Reads the sessions, after which the report may be written. */
bool job_load(struct job *job, struct error *err);
bool job_write(const struct job *job, FILE *out, struct error *err);
/* Fills in a zeroed gate with what --fail-above finds; nothing without that option. */
bool job_check_gate(const struct job *job, struct gate *gate, struct error *err);
/* The notes and warnings, a line each, once the report is rendered. */
void job_list_messages(const struct job *job, text_list *lines);
/* Accepts a zeroed job, and one that failed. */
void job_free(struct job *job);
