/*
 * The code of one running JVM, as far as samples have led to it.
 *
 * A sample is handled a tenth of a second or so after it was taken, and by then the JVM may have
 * given its address to another method. Code that was read before a sample, and is still there after
 * it, was there at the time. Code that is first read afterwards was too, unless something may have
 * been freed in between (status.h); then it names only later samples.
 */
#pragma once

#include "daemon/runtimes/java/questions.h"
#include "daemon/runtimes/jit/budget.h"
#include "daemon/runtimes/runtime.h"

struct known_code {
	uint64_t start, end; /* the addresses by which it is found */
	struct java_code code;
	int64_t trusted_from;
	int64_t asked; /* it was last seen in the JVM after this; how long after is not known */
	size_t bytes;
	struct place *functions; /* by method; each is filled in when it is first needed */
};

/* The times by which the JVM was last seen to have changed its code, and perhaps freed some. */
struct jvm_history {
	int64_t changed, freed;
};

struct jvm {
	const struct runtime_host *host;
	struct jit_budget *budget;
	struct shared_file *memory; /* NULL once the JVM is gone */
	struct jvm_request request; /* has the layout */
	struct jvm_status status;
	int64_t looked, collected; /* the second is when a garbage collection was last noticed */
	int64_t sampled, asked;    /* the times of the sample in hand, and of the last question */
	int64_t waits_repaid_at;
	uint8_t misses[1021]; /* by a hash of the address */
	struct jvm_history machine_code, bytecode;
	void *trees[JVM_BYTECODE + 1]; /* by subject */
	struct known_code
		*recent[JVM_BYTECODE + 1][1021]; /* what the trees last gave, by address */
	VECTOR(struct known_code *) dropped;
	size_t bytes;
};

/* `jvm` has its host and budget. False, perhaps with a warning, if the tables cannot be read. */
bool jvm_open(struct jvm *jvm, const struct process *process, struct map_source *library);
void jvm_close(struct jvm *jvm);
/* Frees what is no longer needed, so nothing that was found before may be in use. */
void jvm_tidy(struct jvm *jvm);
/* Call it with each sample's time. It makes the status at least that recent. */
void jvm_look(struct jvm *jvm, int64_t time);
/* What is at the address now, or NULL. It may be younger than a sample: see `trusted_from`. */
struct known_code *jvm_find(struct jvm *jvm, enum jvm_subject subject, uint64_t address);
/* The place of a scope's line. */
struct place jvm_source_place(struct jvm *jvm, struct known_code *known, uint32_t scope);

static inline bool jvm_holds(const struct jvm *jvm, uint64_t address)
{
	return address >= jvm->status.code_start && address < jvm->status.code_end;
}

static inline bool jvm_interprets_at(const struct jvm *jvm, uint64_t address)
{
	return address >= jvm->status.interpreter_start && address < jvm->status.interpreter_end;
}
