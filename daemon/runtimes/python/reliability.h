/*
 * How far each word of an activation can be trusted to lead to the code that is running.
 *
 * A register holds the instruction pointer at one place in the loop, and a leftover at another. A
 * true pointer leads to code that looks have seen in the sample's frame, and a leftover does so
 * only by chance. So those agreements are counted, for each word and each place.
 */
#pragma once

#include "daemon/runtimes/python/ballot.h"
#include "lib/base/table.h"

enum {
	FULLY_RELIABLE = 64,
	/* A true pointer fails to agree where looks have not been, and a leftover agrees by chance.
	 */
	RELIABLE = FULLY_RELIABLE * 11 / 16,
	PLAUSIBLE = FULLY_RELIABLE * 6 / 16,
};

/* How often a word has agreed, and how often a true pointer would have, times FULLY_RELIABLE. */
struct agreement {
	uint16_t found, expected;
};

struct loop_place {
	uint64_t key;
	uint32_t trials;
	struct agreement agreements[MOST_WORDS];
	/* How often each word has pointed at the very instruction that a look saw. */
	uint8_t hits[MOST_WORDS], most_hits;
};

/* Of all the places where the loop was interrupted, or of all where it was in a call. */
struct reliability {
	struct agreement overall[MOST_WORDS];
	struct table places;
	/* How often some word has lately agreed. It is low while looks have seen little. */
	uint32_t coverage;
};

void reliability_init(struct reliability *reliability);
void reliability_free(struct reliability *reliability);
/* NULL if there are too many places. Valid until the next call. */
struct loop_place *reliability_place(struct reliability *reliability, uint64_t address);
/* Each sample is one trial. Then come the outcomes of those of its words that led to code. */
void reliability_begin_trial(struct reliability *reliability, struct loop_place *place,
			     bool any_agrees);
void reliability_learn(struct reliability *reliability, struct loop_place *place, uint32_t word,
		       bool agrees);
void reliability_note_hit(struct loop_place *place, uint32_t word);
/*
 * Where functions take turns in one frame, a leftover agrees as often as a true pointer. Only the
 * instructions that it misses show it up.
 */
bool reliability_is_leftover(const struct loop_place *place, uint32_t word);
/* In parts of FULLY_RELIABLE. `guess` stands in until there is evidence. */
uint32_t reliability_of(const struct reliability *reliability, const struct loop_place *place,
			uint32_t word, uint32_t guess);
