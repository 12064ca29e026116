/*
 * The code of one running JVM, as far as samples have led to it.
 *
 * A sample is handled a tenth of a second or so after it was taken, and by then the JVM may have
 * given its address to another method. Code that was read before a sample, and is still there after
 * it, was there at the time. Code that is first read afterwards was too, unless something may have
 * been freed in between (history.h); then it names only later samples.
 */
#pragma once

#include "daemon/runtimes/java/history.h"
#include "daemon/runtimes/java/known.h"
#include "daemon/runtimes/jit/budget.h"

struct jvm {
	const struct runtime_host *host;
	struct jit_budget *budget;
	struct shared_file *memory; /* NULL once the JVM is gone */
	struct jvm_request request; /* has the layout */
	struct jvm_status status;
	struct jvm_history history;
	/* The times of the status, of the sample in hand, and of the last question. */
	int64_t looked, sampled, asked;
	int64_t waits_repaid_at;
	bool has_withheld_name; /* from the stack in hand, which a later one like it would get */
	uint8_t misses[1021];   /* by a hash of the address */
	/* Both are by subject. The second counts single checks since all stamps were checked. */
	struct known_list known[JVM_BYTECODE + 1];
	size_t checks[JVM_BYTECODE + 1];
	size_t bytes; /* as the budget has them */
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
