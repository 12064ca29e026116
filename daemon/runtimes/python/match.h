/*
 * Finds the Python calls in one activation of the interpreter's loop, from what a sample holds.
 *
 * The loop keeps its instruction pointer and its frame pointer in registers or in its native frame.
 * The first names the function and the line at the very instant of the sample. Where in the native
 * frame the compiler put each is not recorded anywhere, so it is learnt by vote.
 */
#pragma once

#include "daemon/runtimes/python/history.h"
#include "daemon/runtimes/python/reliability.h"

struct activation {
	struct python_range on_stack;
	uint64_t address; /* in the loop */
	int64_t time;
	bool is_interrupted; /* the sample is in the loop itself, and not in what it called */
	bool is_waiting;     /* its thread was off the CPU */
	bool is_snapshot;    /* of a wait, from procfs, which gives hardly any registers */
	bool is_calling;     /* another activation runs beneath it */
	uint32_t word_count;
	uint64_t words[MOST_WORDS]; /* its registers, and then the slots of its native frame */
};

/* Which words hold the instruction pointer. A call leaves it in other places than an interrupt. */
struct pointer_words {
	struct ballot ballot;
	struct reliability reliability;
	uint32_t matches;
};

struct matcher {
	const struct python_history *history;
	bool inlines_calls;
	bool anchor_holds_frame; /* see log.h */
	uint32_t code_header;    /* from 3.11: how far past a code object its bytecode starts */
	struct pointer_words interrupted, calling;
	struct ballot frame, anchor;
};

struct match {
	struct python_call call; /* the innermost; its code is NO_CODE if it is not known */
	uint64_t instruction;    /* the pointer that named it, or 0 */
	int64_t seen_at;         /* see struct stack_timing */
	bool has_callers;        /* `call.caller` leads through all the others */
	bool is_empty;           /* the activation has yet to start its first call, or is ending */
	bool is_doubtful;        /* a look at the program's memory now could improve on this */
};

#define UNMATCHED ((struct match){ .call.code = NO_CODE, .is_doubtful = true })

static inline struct pointer_words *matcher_pointers(struct matcher *matcher,
						     const struct activation *activation)
{
	return activation->is_interrupted ? &matcher->interrupted : &matcher->calling;
}

void matcher_init(struct matcher *matcher, const struct python_history *history, uint64_t minor);
void matcher_free(struct matcher *matcher);
/* Whether the word may hold the instruction pointer, as far as the votes so far can tell. */
bool match_may_be_instruction(struct matcher *matcher, const struct activation *activation,
			      uint32_t word);
struct match match_activation(struct matcher *matcher, const struct activation *activation);
