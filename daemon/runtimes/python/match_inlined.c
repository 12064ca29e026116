#include "daemon/runtimes/python/match_inlined.h"

#include "daemon/runtimes/python/log.h"

/* As LOOK_TRUST, where the sample gives only the frame. */
#define MOVING_TRUST (250 * MILLISECOND)
/* A look that follows the start of a wait this closely is better than any before it. */
#define WAIT_REACH (5 * MILLISECOND)

enum {
	/* An instruction and its caches. The pointer may already be past them. */
	LONGEST_INSTRUCTION = 20,
	FIRST_TRIALS = 12, /* at each place in the loop */
	PLACE_SIZE = 32,   /* interrupts this near to each other count as one place */
	/* A frame that so many looks in a row saw running one function is taken to run no other. */
	CONVINCING_REPEATS = 8,
	CONVINCING_CALLS = 1, /* the same, where it was calling one certain function */
	/* An epilogue has already given up part of the native frame. */
	LARGEST_NATIVE_FRAME = 1024,
};

static const struct sighting *find_sighting(const struct matcher *matcher,
					    const struct activation *activation, uint64_t frame,
					    uint64_t code, int64_t reach)
{
	const struct sighting_key key = { frame, code };
	const struct sighting *next =
		activation->is_waiting
			? python_history_next(matcher->history, key, activation->on_stack)
			: NULL;

	return next && next->time - activation->time <= WAIT_REACH
		       ? next
		       : python_history_find(matcher->history, key, activation->on_stack,
					     activation->time, reach);
}

struct frame_search {
	uint32_t code;
	int64_t reach;
	bool voting;
};

/*
 * Frames are stacked in one block, so a frame's address is the sum of its callers' sizes. A look
 * that saw the same code at the same address therefore very likely saw the same callers.
 */
static const struct sighting *
find_frame(struct matcher *matcher, const struct activation *activation, struct frame_search search)
{
	struct ballot *ballot = &matcher->frame;
	const struct sighting *best = NULL;
	uint32_t best_weight = 0;

	for (uint32_t word = 0; word < activation->word_count; word++) {
		const uint64_t frame = activation->words[word];
		const uint32_t weight = ballot_weight(ballot, word);
		const bool could_win =
			ballot_is_contender(ballot, word) && (!best || weight > best_weight);

		if (!frame || frame % sizeof frame || !(search.voting || could_win))
			continue;
		const struct sighting *seen =
			find_sighting(matcher, activation, frame, search.code, search.reach);

		if (seen && search.voting)
			ballot_vote_if_changed(ballot, word, frame);
		if (seen && could_win) {
			best = seen;
			best_weight = weight;
		}
	}
	return best;
}

/* The address of the activation's running frame, or 0 if the word for that is not yet known. */
static uint64_t frame_of(const struct matcher *matcher, const struct activation *activation)
{
	const struct ballot *ballot =
		ballot_is_decided(&matcher->anchor) ? &matcher->anchor : &matcher->frame;

	return ballot_is_decided(ballot) && ballot->leader < activation->word_count
		       ? activation->words[ballot->leader]
		       : 0;
}

/* A sighting under the address of the running frame plus a mark from history.h, or plus 0. */
static const struct sighting *find_at_frame(const struct matcher *matcher,
					    const struct activation *activation, uint64_t mark,
					    uint32_t code, int64_t reach)
{
	const uint64_t frame = frame_of(matcher, activation);

	return frame ? find_sighting(matcher, activation, frame + mark, code, reach) : NULL;
}

/*
 * The sighting of whatever runs in the sample's frame, or with BENEATH_FRAME in its caller's, if
 * that has long been one function.
 */
static const struct sighting *find_regular(const struct matcher *matcher,
					   const struct activation *activation, uint64_t mark)
{
	const struct sighting *seen =
		find_at_frame(matcher, activation, mark, NO_CODE, MOVING_TRUST);

	return seen && seen->repeats >= CONVINCING_REPEATS ? seen : NULL;
}

/* A sample with no pointer to code is mostly of a call that is starting or returning. */
static struct match match_by_frame(struct matcher *matcher, const struct activation *activation)
{
	const struct frame_search waiting = { .code = NO_CODE, .reach = MOVING_TRUST };
	const struct sighting *seen =
		activation->is_waiting ? find_frame(matcher, activation, waiting) : NULL;

	if (!seen)
		seen = find_regular(matcher, activation, 0)
			       ?: find_regular(matcher, activation, BENEATH_FRAME);

	return (struct match){
		.call = seen ? seen->call : (struct python_call){ NO_CODE, 0, NO_CALL },
		.has_callers = seen != NULL,
		.is_doubtful = true,
	};
}

/*
 * A module's body is freed as soon as it has run, and functions of a later import take its place.
 * So code from a file that was not in use before the sample may not be its own.
 */
static bool may_be_successor(const struct python_history *history, uint32_t code, int64_t time)
{
	return history->codes.items[code].file_first_seen > time;
}

/*
 * During some calls, the sample has no pointer to the running code, but only a stale one to its
 * caller's code. If the frame was just seen with that caller, the sighting gives the running code.
 */
static struct match match_stale_pointer(struct matcher *matcher,
					const struct activation *activation, struct match match)
{
	const struct sighting *seen = find_frame(
		matcher, activation, (struct frame_search){ NO_CODE, MOVING_TRUST, false });

	if (seen && seen->call.caller != NO_CALL &&
	    python_history_call(matcher->history, seen->call.caller)->code == match.call.code)
		return (struct match){ .call = seen->call, .has_callers = true };
	return match;
}

/* A word that leads to code. */
struct candidate {
	uint32_t word, code;
	bool has_instruction; /* and not just the start of the code */
	bool is_hit;          /* in a call, at the instruction that `seen` has */
	uint32_t reliability;
	const struct sighting *seen; /* of that code in the sample's frame, or NULL */
	const struct sighting *near; /* failing that, as a generator, or next to that frame */
};

struct candidates {
	struct pointer_words *pointers;
	struct loop_place *place;
	size_t count;
	struct candidate items[MOST_WORDS];
};

/* A generator's frame is anywhere on the heap, so looks may have seen it only at other addresses.
 */
static const struct sighting *find_generator(const struct matcher *matcher,
					     const struct activation *activation, uint32_t code)
{
	const struct python_code *codes = matcher->history->codes.items;

	if (!codes[code].is_generator)
		return NULL;
	const struct sighting *there = find_at_frame(matcher, activation, 0, NO_CODE, LOOK_TRUST);

	return !there || codes[there->call.code].is_generator
		       ? find_sighting(matcher, activation, ANY_GENERATOR, code, LOOK_TRUST)
		       : NULL;
}

static const struct sighting *find_running(struct matcher *matcher,
					   const struct activation *activation, uint32_t code,
					   bool voting)
{
	const struct sighting *seen = NULL;

	if (voting || !frame_of(matcher, activation))
		seen = find_frame(matcher, activation,
				  (struct frame_search){ code, LOOK_TRUST, voting });
	return seen ?: find_at_frame(matcher, activation, 0, code, LOOK_TRUST);
}

static void add_candidate(struct matcher *matcher, const struct activation *activation,
			  struct candidates *all, uint32_t word, bool voting)
{
	const struct ballot *ballot = &all->pointers->ballot;
	const uint32_t code =
		word < activation->word_count && activation->words[word] > UINT16_MAX
			? python_history_code_in(matcher->history, activation->words[word],
						 matcher->code_header, activation->time)
			: NO_CODE;
	const uint32_t guess =
		ballot->votes[word] && ballot_is_contender(ballot, word) ? FULLY_RELIABLE : 0;

	if (code == NO_CODE)
		return;
	const uint64_t start = matcher->history->codes.items[code].bytecode.start;
	const bool has_instruction = activation->words[word] > start;

	/* A slot may keep the start of whatever was last called, and a common function agrees
	 * often. */
	if (!has_instruction && all->count && all->items[0].word == ballot->leader &&
	    all->items[0].has_instruction && !reliability_is_leftover(all->place, ballot->leader))
		return;
	struct candidate *added = &all->items[all->count++];

	*added = (struct candidate){
		.word = word,
		.code = code,
		.has_instruction = has_instruction,
		.reliability = reliability_of(&all->pointers->reliability, all->place, word, guess),
		.seen = find_running(matcher, activation, code, voting && word == ballot->leader),
	};
	added->is_hit =
		has_instruction && added->seen && !activation->is_interrupted &&
		activation->words[word] - start - added->seen->offset <= LONGEST_INSTRUCTION;
	if (has_instruction && reliability_is_leftover(all->place, word))
		added->reliability = 0;
	if (!added->seen)
		added->near = find_generator(matcher, activation, code);
	/* As a call starts or returns, the frame and the pointer may be of caller and callee. */
	if (!added->seen && !added->near && !activation->is_calling)
		added->near = find_at_frame(matcher, activation, NEXT_TO_FRAME, code, LOOK_TRUST);
}

enum evidence {
	UNSEEN,
	SEEN_NEAR,
	SEEN
};

static enum evidence evidence_for(const struct candidate *candidate)
{
	return candidate->seen ? SEEN : candidate->near ? SEEN_NEAR : UNSEEN;
}

/* Of the candidates that reach both minimums, that with the best evidence, and then the most votes.
 */
static const struct candidate *choose(const struct candidates *all, uint32_t reliability,
				      enum evidence evidence)
{
	const struct ballot *ballot = &all->pointers->ballot;
	const struct candidate *best = NULL;

	for (const struct candidate *next = all->items; next < all->items + all->count; next++)
		if (next->reliability >= reliability && evidence_for(next) >= evidence &&
		    (!best || (COMPARE(evidence_for(next), evidence_for(best))
				       ?: COMPARE(ballot_weight(ballot, next->word),
						  ballot_weight(ballot, best->word))) > 0))
			best = next;
	return best;
}

/*
 * `only` is the one word that was sure to be tried, or NO_WORD if all were. A leftover is often
 * near the frame, so that counts only if no word leads to what was seen in it.
 */
static void learn_from(const struct candidates *all, uint32_t only)
{
	struct reliability *reliability = &all->pointers->reliability;
	const enum evidence needed = choose(all, PLAUSIBLE, SEEN) ? SEEN : SEEN_NEAR;

	reliability_begin_trial(reliability, all->place, choose(all, 0, SEEN_NEAR));
	for (const struct candidate *next = all->items; next < all->items + all->count; next++) {
		if (only == NO_WORD || next->word == only)
			reliability_learn(reliability, all->place, next->word,
					  evidence_for(next) >= needed);
		if (only == NO_WORD && next->is_hit && all->place)
			reliability_note_hit(all->place, next->word);
	}
}

/* A word may give only the code, such as by its start. Another then gives the line. */
static struct match match_candidate(const struct matcher *matcher,
				    const struct activation *activation,
				    const struct candidates *all, const struct candidate *chosen)
{
	const struct python_code *code = &matcher->history->codes.items[chosen->code];
	const struct ballot *ballot = &all->pointers->ballot;
	uint32_t word = NO_WORD;

	for (const struct candidate *next = all->items; next < all->items + all->count; next++)
		if (next->code == chosen->code && next->has_instruction &&
		    !reliability_is_leftover(all->place, next->word) &&
		    (word == NO_WORD ||
		     ballot_weight(ballot, next->word) > ballot_weight(ballot, word)))
			word = next->word;
	const uint64_t instruction = word == NO_WORD ? 0 : activation->words[word];
	const struct sighting *seen = chosen->seen ?: chosen->near;

	return (struct match){
		.call = { chosen->code, python_code_line(code, instruction ?: code->bytecode.start),
			  seen ? seen->call.caller : NO_CALL },
		.instruction = instruction,
		.has_callers = seen != NULL,
		.is_doubtful = python_code_may_be_freed(code, activation->time),
	};
}

static struct match match_candidates(struct matcher *matcher, const struct activation *activation,
				     const struct candidates *all)
{
	const struct candidate *chosen =
		choose(all, RELIABLE, UNSEEN) ?: choose(all, PLAUSIBLE, SEEN_NEAR);

	if (!chosen) {
		const struct match match = match_by_frame(matcher, activation);

		chosen = match.has_callers ? NULL : choose(all, PLAUSIBLE, UNSEEN);
		if (!chosen)
			return match;
	}
	/* If the pointer is a callee's, that may have returned long ago. Its caller has not. */
	const struct sighting *caller =
		chosen->near ? find_at_frame(matcher, activation, CALLER_IN_FRAME, chosen->code,
					     LOOK_TRUST)
			     : NULL;

	if (caller && caller->repeats >= CONVINCING_CALLS)
		return (struct match){ .call = caller->call, .has_callers = true };
	const struct match match = match_candidate(matcher, activation, all, chosen);
	const bool was_known =
		matcher->history->codes.items[chosen->code].first_seen <= activation->time;

	/* With no look to confirm it, any word but the elected one may well be a leftover. */
	if (!match.has_callers && chosen->word != all->pointers->ballot.leader &&
	    (!match.instruction || !was_known))
		return UNMATCHED;
	return chosen->seen || !activation->is_calling
		       ? match
		       : match_stale_pointer(matcher, activation, match);
}

/* Mostly the elected word is all that need be tried. */
static struct match match_by_words(struct matcher *matcher, const struct activation *activation,
				   bool voting)
{
	struct candidates all; /* too large to clear for each sample */

	all.pointers = matcher_pointers(matcher, activation);
	all.place = reliability_place(&all.pointers->reliability,
				      activation->address /
					      (activation->is_interrupted ? PLACE_SIZE : 1));
	all.count = 0;
	const uint32_t elected = all.pointers->ballot.leader;
	const bool is_trial = voting || (all.place && all.place->trials < FIRST_TRIALS);

	add_candidate(matcher, activation, &all, elected, voting);
	if (is_trial || !choose(&all, RELIABLE, SEEN))
		for (uint32_t word = 0; word < activation->word_count; word++)
			if (word != elected &&
			    (is_trial ||
			     reliability_of(&all.pointers->reliability, all.place, word, 0)))
				add_candidate(matcher, activation, &all, word, voting);
	const struct match match = match_candidates(matcher, activation, &all);

	learn_from(&all, is_trial ? NO_WORD : elected);
	return match;
}

/*
 * Every activation has the same layout, so any one that holds an anchor gives the slot. It takes a
 * vote, since an anchor may be from an activation that has since made way for another.
 */
static void locate_frame_slot(struct matcher *matcher, const struct activation *activation)
{
	const uint64_t anchor = matcher->history->last_anchor;
	const uint64_t slot = (anchor - activation->on_stack.start) / sizeof anchor;

	if (!matcher->anchor_holds_frame || !python_range_holds(activation->on_stack, anchor) ||
	    slot >= MOST_SLOTS)
		return;
	ballot_vote(&matcher->anchor, NATIVE_REGISTERS + (uint32_t)slot);
}

/* From 3.12, the frame before the first call and after the last is on the C stack. */
static bool is_empty(const struct matcher *matcher, const struct activation *activation)
{
	const struct python_range near = { activation->on_stack.start - LARGEST_NATIVE_FRAME,
					   activation->on_stack.size + LARGEST_NATIVE_FRAME };

	return !activation->is_calling && python_range_holds(near, frame_of(matcher, activation));
}

static struct match match_sample(struct matcher *matcher, const struct activation *activation,
				 bool voting)
{
	locate_frame_slot(matcher, activation);
	if (is_empty(matcher, activation))
		return (struct match){ .call.code = NO_CODE, .is_empty = true };
	const struct match match = match_by_words(matcher, activation, voting);

	if (match.call.code != NO_CODE && !match.has_callers &&
	    may_be_successor(matcher->history, match.call.code, activation->time))
		return (struct match){ .call.code = NO_CODE };
	return match;
}

/*
 * A blocked thread's frames stand still, so the next look is exact if the wait lasts until then. If
 * not, the wait loses its stack. So up to 3.12, where a slot gives the frame, the snapshot's own
 * words are preferred unless a look soon contradicts them. Later versions keep it in a register.
 */
static struct match match_snapshot(struct matcher *matcher, const struct activation *activation,
				   bool voting)
{
	const struct match own =
		matcher->anchor_holds_frame ? match_sample(matcher, activation, voting) : UNMATCHED;
	const struct sighting *next =
		python_history_next_in(matcher->history, activation->on_stack);

	if (!next)
		return own;
	if (own.has_callers &&
	    (next->time - activation->time > WAIT_REACH ||
	     (own.call.code == next->call.code && own.call.caller == next->call.caller)))
		return own;
	return (struct match){ .call = next->call, .seen_at = next->time, .has_callers = true };
}

struct match match_inlined(struct matcher *matcher, const struct activation *activation,
			   bool voting)
{
	return activation->is_snapshot ? match_snapshot(matcher, activation, voting)
				       : match_sample(matcher, activation, voting);
}
