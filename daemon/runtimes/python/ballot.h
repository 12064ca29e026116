/* An election among the words of an activation, for the one that holds a certain pointer. */
#pragma once

#include <stdbool.h>

#include "daemon/runtimes/native_frame.h"

enum {
	MOST_SLOTS = 96,
	MOST_WORDS = NATIVE_REGISTERS + MOST_SLOTS,
	NO_WORD = MOST_WORDS,
};

struct ballot {
	uint32_t votes[MOST_WORDS];
	uint64_t last_values[MOST_WORDS]; /* as each word last voted */
	uint32_t leader;
};

void ballot_vote(struct ballot *ballot, uint32_t word);
/* A word whose value never changes is mostly left over from earlier, and gets no vote this way. */
void ballot_vote_if_changed(struct ballot *ballot, uint32_t word, uint64_t value);
bool ballot_is_decided(const struct ballot *ballot);

/*
 * A register's votes count double. A stack slot may hold an older copy that was saved for a call,
 * so with equal votes the register is more up to date.
 */
static inline uint32_t ballot_weight(const struct ballot *ballot, uint32_t word)
{
	return ballot->votes[word] * (word < NATIVE_REGISTERS ? 2 : 1);
}

static inline bool ballot_is_contender(const struct ballot *ballot, uint32_t word)
{
	return ballot->votes[word] >= ballot->votes[ballot->leader] / 2;
}
