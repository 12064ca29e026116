/* Standard output that goes through $PAGER if it is a terminal and the text is too long for it. */
#pragma once

#include <stdio.h>

#include "lib/base/error.h"
#include "report/style/terminal_style.h"

struct pager {
	FILE *stream; /* write here */
	size_t height;
	char *text;
	size_t size;
};

void pager_open(struct pager *pager, const struct terminal_style *style);
/* Shows what was written, and returns once the reader has left the pager. */
bool pager_show(struct pager *pager, struct error *err);
void pager_close(struct pager *pager);
