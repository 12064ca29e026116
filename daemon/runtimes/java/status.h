/* What every answer says about the JVM as a whole. */
#pragma once

#include "daemon/runtimes/java/layout.h"

enum {
	JVM_MOST_CODE_HEAPS = 8
};

struct jvm_status {
	uint64_t code_start, code_end; /* 0 if the memory is gone */
	uint64_t interpreter_start, interpreter_end;
	uint64_t call_stub_return; /* where Java code returns to its C++ caller */
	/* The rest show, by their changes, when memory may have been given to other code. */
	uint64_t free_lists; /* a hash of their state, in the heaps that hold compiled methods */
	uint64_t free_segments, compiled_methods, merges;
	uint64_t collections;
	uint64_t newest_loader; /* a hash */
};

/* Both run in the sandbox. The first returns how many there are. */
size_t jvm_list_code_heaps(struct jvm_reader *reader, uint64_t heaps[JVM_MOST_CODE_HEAPS]);
struct jvm_status jvm_read_status(struct jvm_reader *reader);
