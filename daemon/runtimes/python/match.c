#include "daemon/runtimes/python/match.h"

#include "lib/base/clock.h"

/* Code that has not been seen for this long may have been freed, and its address used again. */
#define CODE_TRUST (250 * MILLISECOND)
/* How far in time a sighting of the same function in the same frame may be from the sample. */
#define CALLER_TRUST (10 * SECOND)
/* The same where the sample gives only the frame. */
#define FRAME_TRUST (2 * MILLISECOND)
#define WAITING_FRAME_TRUST (250 * MILLISECOND)

enum {
	/* Every word is examined in the first matches, and later in one of so many. */
	FIRST_MATCHES = 256,
	VOTING_PERIOD = 17,
	MOST_VOTES = 1024,
	NO_WORD = MOST_WORDS,
};

static void vote(struct ballot *ballot, uint32_t word)
{
	if (++ballot->votes[word] > ballot->votes[ballot->leader])
		ballot->leader = word;
	if (ballot->votes[word] == MOST_VOTES)
		for (uint32_t i = 0; i < MOST_WORDS; i++)
			ballot->votes[i] /= 2;
}

static bool is_contender(const struct ballot *ballot, uint32_t word)
{
	return ballot->votes[word] >= ballot->votes[ballot->leader] / 2;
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
		if (best == NO_WORD || ballot->votes[word] > ballot->votes[best])
			best = word;
	}
	return best;
}

static const struct sighting *find_sighting(const struct matcher *matcher,
					    const struct activation *activation, uint64_t frame,
					    uint32_t code, int64_t reach)
{
	return frame && (frame % sizeof frame == 0 || frame == ANY_GENERATOR)
		       ? python_history_find(matcher->history, (struct sighting_key){ frame, code },
					     activation->on_stack, activation->time, reach)
		       : NULL;
}

/*
 * Frames are stacked in one block, so a frame's address is the sum of its callers' sizes. A look
 * that saw the same code at the same address therefore very likely saw the same callers.
 */
static const struct sighting *find_frame(struct matcher *matcher,
					 const struct activation *activation, uint32_t code,
					 int64_t reach, bool voting)
{
	struct ballot *ballot = &matcher->frame;
	const struct sighting *best = NULL;
	uint32_t best_votes = 0;

	for (uint32_t word = 0; word < activation->word_count; word++) {
		const uint32_t votes = ballot->votes[word];
		const bool could_win = is_contender(ballot, word) && (!best || votes > best_votes);
		const struct sighting *seen =
			voting || could_win ? find_sighting(matcher, activation,
							    activation->words[word], code, reach)
					    : NULL;

		if (seen && voting)
			vote(ballot, word);
		if (seen && could_win) {
			best = seen;
			best_votes = votes;
		}
	}
	return best;
}

static struct match match_by_frame(struct matcher *matcher, const struct activation *activation)
{
	const struct sighting *seen =
		find_frame(matcher, activation, NO_CODE,
			   activation->is_waiting ? WAITING_FRAME_TRUST : FRAME_TRUST, false);

	return (struct match){
		.call = seen ? seen->call : (struct python_call){ NO_CODE, 0, NO_CALL },
		.has_callers = seen != NULL,
		.is_doubtful = true,
	};
}

struct match match_activation(struct matcher *matcher, const struct activation *activation)
{
	const bool voting =
		++matcher->matches < FIRST_MATCHES || matcher->matches % VOTING_PERIOD == 0;
	const uint32_t word = find_instruction(matcher, activation, voting);

	if (word == NO_WORD)
		return match_by_frame(matcher, activation);
	const uint32_t number = code_of_word(matcher, activation, word);
	const struct python_code *code = &matcher->history->codes.items[number];
	const uint64_t offset = activation->words[word] - code->bytecode.start;
	struct match match = {
		/* The pointer has already moved past the instruction that is running. */
		.call = { number, python_code_line(code, offset ? offset - 1 : 0), NO_CALL },
		.instruction = activation->words[word],
		.has_callers = true,
		.is_doubtful = !is_contender(&matcher->instruction, word) ||
			       activation->time - code->last_seen > CODE_TRUST,
	};

	if (!matcher->inlines_calls)
		return match;
	const struct sighting *seen =
		find_frame(matcher, activation, number, CALLER_TRUST, voting)
			?: find_sighting(matcher, activation, ANY_GENERATOR, number, CALLER_TRUST);

	match.call.caller = seen ? seen->call.caller : NO_CALL;
	match.has_callers = seen != NULL;
	return match;
}
