/* What every answer says about the JVM as a whole. */
#pragma once

#include "daemon/runtimes/java/layout.h"

enum {
	JVM_MOST_CODE_HEAPS = 8
};

/* One of the code cache's heaps. It is all zeroes for one that has no compiled methods. */
struct jvm_heap {
	uint64_t first_free, last_insertion; /* addresses of blocks in its free list */
	uint64_t free_segments, free_blocks, compiled_methods, merges;
};

struct jvm_status {
	uint64_t code_start, code_end; /* 0 if the memory is gone */
	uint64_t interpreter_start, interpreter_end;
	uint64_t call_stub_return; /* where Java code returns to its C++ caller */
	/* The rest show, by their changes, when memory may have been given to other code. */
	struct jvm_heap heaps[JVM_MOST_CODE_HEAPS];
	uint64_t collections;
	uint64_t unloadings;    /* rises after a method has last run, and before it is freed */
	uint64_t is_unloading;  /* methods may be freed although that count stays the same */
	uint64_t newest_loader; /* a hash */
	uint64_t has_agent;     /* one that redefines classes, and so may free any method */
};

/* These run in the sandbox. The first returns how many there are. */
size_t jvm_list_code_heaps(struct jvm_reader *reader, uint64_t heaps[JVM_MOST_CODE_HEAPS]);
/* Differs between loaders that had the same address. It is 0 for a hidden class's. */
uint64_t jvm_loader_serial(struct jvm_reader *reader, uint64_t loader);
uint64_t jvm_count_unloadings(struct jvm_reader *reader);
struct jvm_status jvm_read_status(struct jvm_reader *reader);
