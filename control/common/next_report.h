/* The pcreport command that is suggested once a session has been written. */
#pragma once

/* One that shows `view` of the current session in `directory`. The caller frees it. */
char *next_report(const char *directory, const char *view);
