#include "daemon/runtimes/python/match.h"

#include <sys/param.h>

#include "lib/base/clock.h"

/*
 * Code that has not been seen for this long may have been freed, and its address used again. It
 * gets longer if it has already lived for long.
 */
#define CODE_TRUST (250 * MILLISECOND)
#define LONGEST_CODE_TRUST (2 * SECOND)
/* How far in time a sighting of the same function in the same frame may be from the sample. */
#define CALLER_TRUST (60 * SECOND)
#define MOVING_TRUST (250 * MILLISECOND)
/* The same where the sample gives only the frame. */
#define FRAME_TRUST (2 * MILLISECOND)
#define WAITING_FRAME_TRUST (250 * MILLISECOND)

enum {
	/*
	 * Every word takes part in the vote during the first matches, and later once in each
	 * period.
	 */
	FIRST_MATCHES = 256,
	VOTING_PERIOD = 17,
	MOST_VOTES = 1024,
	CONCLUSIVE_VOTES = 24,
	CONVINCING_AGREEMENT = 8,
	/* A frame that so many looks in a row saw running one function is taken to run no other. */
	CONVINCING_REPEATS = 8,
	MOST_TWINS = 256,
	NO_WORD = MOST_WORDS,
};

/*
 * A register's votes count double. A stack slot may hold an older copy that was saved for a call,
 * so with equal votes the register is more up to date.
 */
static uint32_t weight_of(const struct ballot *ballot, uint32_t word)
{
	return ballot->votes[word] * (word < NATIVE_REGISTERS ? 2 : 1);
}

static void vote(struct ballot *ballot, uint32_t word)
{
	ballot->votes[word]++;
	if (weight_of(ballot, word) > weight_of(ballot, ballot->leader))
		ballot->leader = word;
	if (ballot->votes[word] == MOST_VOTES)
		for (uint32_t i = 0; i < MOST_WORDS; i++)
			ballot->votes[i] /= 2;
}

static bool is_contender(const struct ballot *ballot, uint32_t word)
{
	return ballot->votes[word] >= ballot->votes[ballot->leader] / 2;
}

static bool has_witness(const struct matcher *matcher)
{
	return matcher->agreement[matcher->witness] >= CONVINCING_AGREEMENT;
}

bool match_may_be_instruction(const struct matcher *matcher, uint32_t word)
{
	const struct ballot *ballot = &matcher->instruction;

	if (word == matcher->witness && has_witness(matcher))
		return true;
	if (ballot->votes[ballot->leader] >= CONCLUSIVE_VOTES)
		return is_contender(ballot, word);
	return word < NATIVE_REGISTERS || word == ballot->leader;
}

static uint32_t code_of_word(const struct matcher *matcher, const struct activation *activation,
			     uint32_t word)
{
	return word < activation->word_count && activation->words[word]
		       ? python_history_code_at(matcher->history, activation->words[word],
						activation->time)
		       : NO_CODE;
}

/*
 * Slots keep pointers into bytecode long after they were used, and some point at its start. The
 * true instruction pointer is the one that keeps changing.
 */
static uint32_t find_instruction(struct matcher *matcher, const struct activation *activation,
				 bool voting)
{
	struct ballot *ballot = &matcher->instruction;
	uint32_t best = NO_WORD;

	if (!voting && ballot->votes[ballot->leader] &&
	    code_of_word(matcher, activation, ballot->leader) != NO_CODE)
		return ballot->leader;
	for (uint32_t word = 0; word < activation->word_count; word++) {
		const uint32_t code = code_of_word(matcher, activation, word);
		const uint64_t value = activation->words[word];

		if (code == NO_CODE)
			continue;
		if (voting && value != matcher->last_words[word] &&
		    value != matcher->history->codes.items[code].bytecode.start) {
			matcher->last_words[word] = value;
			vote(ballot, word);
		}
		if (best == NO_WORD || weight_of(ballot, word) > weight_of(ballot, best))
			best = word;
	}
	return best;
}

static const struct sighting *find_sighting(const struct matcher *matcher,
					    const struct activation *activation, uint64_t frame,
					    uint32_t code, int64_t reach)
{
	return python_history_find(matcher->history, (struct sighting_key){ frame, code },
				   activation->on_stack, activation->time, reach);
}

/*
 * Only a word whose value changes gets a vote. One that never changes points at the right frame
 * only until the next Python call.
 */
static void vote_for_frame(struct matcher *matcher, uint32_t word, uint64_t value)
{
	if (value != matcher->last_frames[word])
		vote(&matcher->frame, word);
	matcher->last_frames[word] = value;
}

struct frame_search {
	uint32_t code;
	uint64_t mark; /* 0, or NEXT_TO_FRAME */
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
		const uint32_t weight = weight_of(ballot, word);
		const bool could_win =
			is_contender(ballot, word) && (!best || weight > best_weight);

		if (!frame || frame % sizeof frame || !(search.voting || could_win))
			continue;
		const struct sighting *seen = find_sighting(
			matcher, activation, frame + search.mark, search.code, search.reach);

		if (seen && search.voting)
			vote_for_frame(matcher, word, frame);
		if (seen && could_win) {
			best = seen;
			best_weight = weight;
		}
	}
	return best;
}

/*
 * The sighting of whatever runs in the sample's frame, if that has long been one function. Other
 * words than the elected one may point at a caller's frame, so they are not tried.
 */
static const struct sighting *find_regular(const struct matcher *matcher,
					   const struct activation *activation)
{
	const uint32_t word = matcher->frame_slot ?: matcher->frame.leader;

	if (word >= activation->word_count ||
	    (!matcher->frame_slot && matcher->frame.votes[word] < CONCLUSIVE_VOTES))
		return NULL;
	const struct sighting *seen =
		find_sighting(matcher, activation, activation->words[word], NO_CODE, MOVING_TRUST);

	return seen && seen->repeats >= CONVINCING_REPEATS ? seen : NULL;
}

static struct match match_by_frame(struct matcher *matcher, const struct activation *activation)
{
	const int64_t reach = activation->is_waiting ? WAITING_FRAME_TRUST : FRAME_TRUST;
	const struct sighting *seen =
		find_frame(matcher, activation,
			   (struct frame_search){ .code = NO_CODE, .reach = reach })
			?: find_regular(matcher, activation);

	return (struct match){
		.call = seen ? seen->call : (struct python_call){ NO_CODE, 0, NO_CALL },
		.has_callers = seen != NULL,
		.is_doubtful = true,
	};
}

static bool may_be_freed(const struct python_code *code, int64_t time)
{
	return time - code->last_seen >
	       MIN(CODE_TRUST + (code->last_seen - code->first_seen) / 2, LONGEST_CODE_TRUST);
}

/* The pointer has already moved past the instruction that is running. */
static struct match match_at(const struct matcher *matcher, const struct activation *activation,
			     uint32_t word, uint32_t number)
{
	const struct python_code *code = &matcher->history->codes.items[number];
	const uint64_t offset = activation->words[word] - code->bytecode.start;

	return (struct match){
		.call = { number, python_function_line(&code->function, offset ? offset - 1 : 0),
			  NO_CALL },
		.instruction = activation->words[word],
		.is_doubtful = !is_contender(&matcher->instruction, word) ||
			       may_be_freed(code, activation->time),
	};
}

static struct match with_callers(struct match match, const struct sighting *seen)
{
	match.call.caller = seen ? seen->call.caller : NO_CALL;
	match.has_callers = seen != NULL;
	return match;
}

/*
 * Whether the word `rival` may be used in place of the elected `word`. While the activation is
 * inside a call, its frame pointer does not move, so any word that agrees with that will do.
 */
static bool may_overrule(const struct matcher *matcher, const struct activation *activation,
			 uint32_t rival, uint32_t word)
{
	return activation->is_calling || (rival < NATIVE_REGISTERS && word >= NATIVE_REGISTERS &&
					  is_contender(&matcher->instruction, rival));
}

/*
 * During some calls, the sample has no pointer to the running code, but only a stale one to its
 * caller's code. If the frame was just seen with that caller, the sighting gives the running code.
 */
static struct match match_stale_pointer(struct matcher *matcher,
					const struct activation *activation, struct match match)
{
	const struct sighting *seen = find_frame(
		matcher, activation, (struct frame_search){ NO_CODE, 0, MOVING_TRUST, false });

	if (seen && seen->call.caller != NO_CALL &&
	    python_history_call(matcher->history, seen->call.caller)->code == match.call.code)
		return (struct match){ .call = seen->call, .has_callers = true };
	return match;
}

/* From 3.11. In the middle of a call or a return, the pointers do not all agree yet. */
static struct match match_inlined(struct matcher *matcher, const struct activation *activation,
				  uint32_t word, bool voting)
{
	const uint32_t code = code_of_word(matcher, activation, word);
	const struct sighting *seen =
		find_frame(matcher, activation,
			   (struct frame_search){ code, 0, CALLER_TRUST, voting })
			?: find_sighting(matcher, activation, ANY_GENERATOR, code, CALLER_TRUST);

	for (uint32_t rival = 0; !seen && rival < activation->word_count; rival++) {
		const uint32_t other = may_overrule(matcher, activation, rival, word)
					       ? code_of_word(matcher, activation, rival)
					       : NO_CODE;

		if (other == NO_CODE || other == code)
			continue;
		const struct sighting *agreed =
			find_frame(matcher, activation,
				   (struct frame_search){ other, 0, MOVING_TRUST, false });

		if (agreed)
			return with_callers(match_at(matcher, activation, rival, other), agreed);
	}
	const struct match own = match_at(matcher, activation, word, code);

	if (seen)
		return with_callers(own, seen);
	if (activation->is_calling)
		return match_stale_pointer(matcher, activation, own);
	/*
	 * While a returning call frees its variables, the pointer may be left from any earlier one.
	 */
	const struct sighting *regular = find_regular(matcher, activation);

	if (regular)
		return (struct match){ .call = regular->call, .has_callers = true };
	seen = find_frame(matcher, activation,
			  (struct frame_search){ code, NEXT_TO_FRAME, MOVING_TRUST, false });
	return with_callers(own, seen);
}

/* Nothing is learnt unless some word leads to code that has been seen in the sample's frame. */
static void score_agreement(struct matcher *matcher, const struct activation *activation)
{
	const uint32_t frame = matcher->frame.leader;
	bool agrees[MOST_WORDS] = { 0 }, any = false;

	for (uint32_t word = 0; frame < activation->word_count && word < activation->word_count;
	     word++) {
		const uint32_t code = code_of_word(matcher, activation, word);

		agrees[word] = code != NO_CODE &&
			       find_sighting(matcher, activation, activation->words[frame], code,
					     CALLER_TRUST);
		any |= agrees[word];
	}
	if (!any)
		return;
	matcher->witness = matcher->instruction.leader;
	for (uint32_t word = 0; word < MOST_WORDS; word++) {
		uint8_t *score = &matcher->agreement[word];

		*score = agrees[word] ? (uint8_t)MIN(*score + 1, UINT8_MAX)
				      : (uint8_t)(*score * 3 / 4);
	}
	for (uint32_t word = 0; word < MOST_WORDS; word++)
		if (matcher->agreement[word] > matcher->agreement[matcher->witness])
			matcher->witness = word;
}

/*
 * Some builds move the instruction pointer between a register and a slot, and leave the other
 * stale. Another word, such as 3.11's pointer to the start of the bytecode, then tells better which
 * code is running. Returns the likeliest pointer into that code, or NO_WORD.
 */
static uint32_t follow_witness(const struct matcher *matcher, const struct activation *activation)
{
	const uint32_t code = has_witness(matcher)
				      ? code_of_word(matcher, activation, matcher->witness)
				      : NO_CODE;
	uint32_t best = matcher->witness;

	if (code == NO_CODE)
		return NO_WORD;
	for (uint32_t word = 0; word < activation->word_count; word++)
		if (weight_of(&matcher->instruction, word) >
			    weight_of(&matcher->instruction, best) &&
		    code_of_word(matcher, activation, word) == code)
			best = word;
	return best;
}

/* Whether the word leads to the one function that has lately run in the sample's frame. */
static bool is_confirmed(const struct matcher *matcher, const struct activation *activation,
			 uint32_t word)
{
	const struct sighting *regular = find_regular(matcher, activation);

	return regular && regular->call.code == code_of_word(matcher, activation, word);
}

static struct match match_elected(struct matcher *matcher, const struct activation *activation,
				  uint32_t elected, bool voting)
{
	if (voting)
		score_agreement(matcher, activation);
	const uint32_t witnessed = is_confirmed(matcher, activation, elected)
					   ? elected
					   : follow_witness(matcher, activation);
	struct match match = match_inlined(matcher, activation,
					   witnessed == NO_WORD ? elected : witnessed, voting);

	if (!match.has_callers && !voting)
		score_agreement(matcher, activation);
	if (witnessed != NO_WORD && match.call.code == code_of_word(matcher, activation, witnessed))
		match.is_doubtful = may_be_freed(&matcher->history->codes.items[match.call.code],
						 activation->time);
	/* A word that lost the vote is mostly left over from earlier, unless a look agrees with it.
	 */
	if (match.has_callers || witnessed != NO_WORD || match_may_be_instruction(matcher, elected))
		return match;
	return (struct match){ .call.code = NO_CODE, .is_doubtful = true };
}

static int64_t time_from_sightings(const struct python_code *code, int64_t time)
{
	return MAX(0, MAX(code->first_seen - time, time - code->last_seen));
}

/*
 * Before 3.11, each call is an activation, but functions with equal bytecode share one copy of it.
 * They are told apart by a pointer to the code object or to its frame.
 */
static struct match match_single(struct matcher *matcher, const struct activation *activation,
				 uint32_t word, bool voting)
{
	const struct python_code *codes = matcher->history->codes.items;
	struct ballot *ballot = &matcher->frame;
	uint32_t code =
		python_history_code_at(matcher->history, activation->words[word], INT64_MAX);
	uint32_t best = NO_CODE, best_weight = 0;

	for (uint32_t step = 0; code != NO_CODE && step < MOST_TWINS;
	     step++, code = codes[code].former) {
		if (activation->words[word] - codes[code].bytecode.start >
		    codes[code].bytecode.size)
			continue;
		for (uint32_t i = 0; i < activation->word_count; i++) {
			const uint64_t value = activation->words[i];

			if (!value ||
			    (value != codes[code].address && value != codes[code].last_frame))
				continue;
			const uint32_t weight = weight_of(ballot, i);
			const bool is_better =
				best == NO_CODE || weight > best_weight ||
				(weight == best_weight &&
				 time_from_sightings(&codes[code], activation->time) <
					 time_from_sightings(&codes[best], activation->time));

			if (is_contender(ballot, i) && is_better) {
				best = code;
				best_weight = weight;
			}
			if (voting)
				vote_for_frame(matcher, i, value);
		}
	}
	if (best == NO_CODE)
		return (struct match){ .call.code = NO_CODE, .is_doubtful = true };
	struct match match = match_at(matcher, activation, word, best);

	match.has_callers = true;
	return match;
}

/* Every activation has the same layout, so any one that holds an anchor gives the slot. */
static void locate_frame_slot(struct matcher *matcher, const struct activation *activation)
{
	const uint64_t anchor = matcher->history->last_anchor;

	if (matcher->anchor_holds_frame && python_range_holds(activation->on_stack, anchor))
		matcher->frame_slot =
			NATIVE_REGISTERS +
			(uint32_t)MIN((anchor - activation->on_stack.start) / sizeof anchor,
				      MOST_SLOTS);
}

struct match match_activation(struct matcher *matcher, const struct activation *activation)
{
	locate_frame_slot(matcher, activation);
	const bool voting =
		++matcher->matches < FIRST_MATCHES || matcher->matches % VOTING_PERIOD == 0;
	const uint32_t word = find_instruction(matcher, activation, voting);

	if (word == NO_WORD)
		return match_by_frame(matcher, activation);
	return matcher->inlines_calls ? match_elected(matcher, activation, word, voting)
				      : match_single(matcher, activation, word, voting);
}
