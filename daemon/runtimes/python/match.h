/*
 * Finds the Python calls in one activation of the interpreter's loop, from what a sample holds.
 *
 * The loop keeps its instruction pointer and its frame pointer in registers or in its native frame.
 * The first names the function and the line at the very instant of the sample. Where in the native
 * frame the compiler put each is not recorded anywhere, so it is learnt by vote.
 */
#pragma once

#include "daemon/runtimes/native_frame.h"
#include "daemon/runtimes/python/history.h"

enum {
	MOST_SLOTS = 96,
	MOST_WORDS = NATIVE_REGISTERS + MOST_SLOTS,
};

struct activation {
	struct python_range on_stack;
	int64_t time;
	bool is_waiting; /* its thread was off the CPU */
	bool is_calling; /* another activation runs beneath it */
	uint32_t word_count;
	uint64_t words[MOST_WORDS]; /* its registers, and then the slots of its native frame */
};

struct ballot {
	uint32_t votes[MOST_WORDS];
	uint32_t leader;
};

struct matcher {
	const struct python_history *history;
	bool inlines_calls;
	bool anchor_holds_frame; /* see log.h */
	uint32_t frame_slot;     /* the word at the anchor, or 0 if that is not known */
	struct ballot instruction, frame;
	uint64_t last_words[MOST_WORDS], last_frames[MOST_WORDS]; /* as each last voted */
	/* For how many votes in a row, roughly, each word's code has agreed with the frame. */
	uint8_t agreement[MOST_WORDS];
	uint32_t witness; /* the word that has agreed for longest */
	uint32_t matches;
};

struct match {
	struct python_call call; /* the innermost; its code is NO_CODE if it is not known */
	uint64_t instruction;    /* the pointer that named it, or 0 */
	bool has_callers;        /* `call.caller` leads through all the others */
	bool is_doubtful;        /* a look at the program's memory now could improve on this */
};

/* Whether the word may hold the instruction pointer, as far as the votes so far can tell. */
bool match_may_be_instruction(const struct matcher *matcher, uint32_t word);
struct match match_activation(struct matcher *matcher, const struct activation *activation);
