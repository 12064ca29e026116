#include "daemon/runtimes/python/ballot.h"

enum {
	MOST_VOTES = 1024,
	CONCLUSIVE_VOTES = 24,
};

void ballot_vote(struct ballot *ballot, uint32_t word)
{
	ballot->votes[word]++;
	if (ballot_weight(ballot, word) > ballot_weight(ballot, ballot->leader))
		ballot->leader = word;
	if (ballot->votes[word] == MOST_VOTES)
		for (uint32_t i = 0; i < MOST_WORDS; i++)
			ballot->votes[i] /= 2;
}

void ballot_vote_if_changed(struct ballot *ballot, uint32_t word, uint64_t value)
{
	if (value != ballot->last_values[word])
		ballot_vote(ballot, word);
	ballot->last_values[word] = value;
}

bool ballot_is_decided(const struct ballot *ballot)
{
	return ballot->votes[ballot->leader] >= CONCLUSIVE_VOTES;
}
