/* The table of sources, and each operation of daemon/sources/source.h applied to all of them. */
#pragma once

#include "daemon/sources/source.h"

/* Close them even after a failure. There is no collector yet, so `warnings` gets any. */
bool sources_open(struct source_host *host, text_list *warnings, struct error *err);
void sources_close(struct source_host *host);

/* On failure, none is left running. */
bool sources_start(struct source_host *host, struct collector *collector, struct error *err);
bool sources_need_all_records(const struct source_host *host);

/* Calls an operation of every source that has it, with the source and the further arguments. */
#define SOURCES_CALL(host, operation, ...)                                                         \
	do {                                                                                       \
		VECTOR_EACH(source, &(host)->sources)                                              \
			if ((*source)->type->operation)                                            \
				(*source)->type->operation(*source, ##__VA_ARGS__);                \
	} while (0)
