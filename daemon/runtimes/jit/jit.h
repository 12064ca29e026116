/* Follows the files in which a process lists its generated code. */
#pragma once

#include "daemon/process/finder.h"
#include "daemon/runtimes/jit/code.h"

#define JIT_IMAGE "[anon]"

struct jit;

/* `identity` tells this process's code from any other's. */
struct jit *jit_new(const struct finder *finder, const struct process *process,
		    const char *identity, struct jit_budget *budget, struct warnings *warnings);
void jit_free(struct jit *jit);

/* Brings the code up to date as of a sample's time, and returns it. */
struct jit_code *jit_follow(struct jit *jit, const struct finder *finder,
			    const struct process *process, int64_t time);
/* The code as far as it has been read. */
struct jit_code *jit_code_of(const struct jit *jit);
