#include "daemon/runtimes/python/match.h"

#include <sys/param.h>

#include "daemon/runtimes/python/match_inlined.h"

enum {
	/* Every word takes part in the vote during the first matches, and later once in a period.
	 */
	FIRST_MATCHES = 256,
	VOTING_PERIOD = 17,
	MOST_TWINS = 256,
};

bool match_may_be_instruction(struct matcher *matcher, const struct activation *activation,
			      uint32_t word)
{
	const struct pointer_words *pointers = matcher_pointers(matcher, activation);
	const struct ballot *ballot = &pointers->ballot;

	if (reliability_of(&pointers->reliability, NULL, word, 0) >= RELIABLE)
		return true;
	if (ballot_is_decided(ballot))
		return ballot_is_contender(ballot, word);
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
	struct ballot *ballot = &matcher_pointers(matcher, activation)->ballot;
	uint32_t best = NO_WORD;

	if (!voting && ballot->votes[ballot->leader] &&
	    code_of_word(matcher, activation, ballot->leader) != NO_CODE)
		return ballot->leader;
	for (uint32_t word = 0; word < activation->word_count; word++) {
		const uint32_t code = code_of_word(matcher, activation, word);
		const uint64_t value = activation->words[word];

		if (code == NO_CODE)
			continue;
		if (voting && value != matcher->history->codes.items[code].bytecode.start)
			ballot_vote_if_changed(ballot, word, value);
		if (best == NO_WORD || ballot_weight(ballot, word) > ballot_weight(ballot, best))
			best = word;
	}
	return best;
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
			const uint32_t weight = ballot_weight(ballot, i);
			const bool is_better =
				best == NO_CODE || weight > best_weight ||
				(weight == best_weight &&
				 time_from_sightings(&codes[code], activation->time) <
					 time_from_sightings(&codes[best], activation->time));

			if (ballot_is_contender(ballot, i) && is_better) {
				best = code;
				best_weight = weight;
			}
			if (voting)
				ballot_vote_if_changed(ballot, i, value);
		}
	}
	if (best == NO_CODE)
		return UNMATCHED;
	return (struct match){
		.call = { best, python_code_line(&codes[best], activation->words[word]), NO_CALL },
		.instruction = activation->words[word],
		.has_callers = true,
		.is_doubtful = !ballot_is_contender(&matcher_pointers(matcher, activation)->ballot,
						    word) ||
			       python_code_may_be_freed(&codes[best], activation->time),
	};
}

struct match match_activation(struct matcher *matcher, const struct activation *activation)
{
	const uint32_t number = ++matcher_pointers(matcher, activation)->matches;
	const bool voting = number < FIRST_MATCHES || number % VOTING_PERIOD == 0;
	const uint32_t word = voting || !matcher->inlines_calls
				      ? find_instruction(matcher, activation, voting)
				      : NO_WORD;

	if (matcher->inlines_calls)
		return match_inlined(matcher, activation, voting);
	return word == NO_WORD ? UNMATCHED : match_single(matcher, activation, word, voting);
}

void matcher_init(struct matcher *matcher, const struct python_history *history, uint64_t minor)
{
	const struct python_layout *layout = python_layout(minor);

	*matcher = (struct matcher){ .history = history,
				     .inlines_calls = minor >= PYTHON_INLINES_CALLS,
				     .anchor_holds_frame = layout->thread.cframe,
				     .code_header = layout->code.bytecode };
	reliability_init(&matcher->interrupted.reliability);
	reliability_init(&matcher->calling.reliability);
}

void matcher_free(struct matcher *matcher)
{
	reliability_free(&matcher->interrupted.reliability);
	reliability_free(&matcher->calling.reliability);
}
