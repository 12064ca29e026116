#include "daemon/runtimes/python/reliability.h"

#include <sys/param.h>

enum {
	MOST_PLACES = 1024,
	LONGEST_MEMORY = 64 * FULLY_RELIABLE,
	/* What is known of all places counts at one of them for as much as this many trials. */
	WEIGHT_OF_PRIOR = 3,
	COVERAGE_SCALE = 32,
	CONCLUSIVE_HITS = 4, /* times as many as another word has */
};

void reliability_init(struct reliability *reliability)
{
	*reliability = (struct reliability){ .places = TABLE_OF(struct loop_place) };
}

void reliability_free(struct reliability *reliability)
{
	table_free(&reliability->places);
}

struct loop_place *reliability_place(struct reliability *reliability, uint64_t address)
{
	return reliability->places.count < MOST_PLACES
		       ? table_upsert(&reliability->places, &address, NULL)
		       : table_find(&reliability->places, &address);
}

void reliability_begin_trial(struct reliability *reliability, struct loop_place *place,
			     bool any_agrees)
{
	reliability->coverage -= reliability->coverage / COVERAGE_SCALE;
	reliability->coverage += any_agrees ? FULLY_RELIABLE : 0;
	if (place && place->trials < UINT32_MAX)
		place->trials++;
}

static void add_outcome(struct agreement *agreement, uint16_t expected, bool agrees)
{
	agreement->expected += expected;
	agreement->found += agrees ? FULLY_RELIABLE : 0;
	if (MAX(agreement->expected, agreement->found) > LONGEST_MEMORY) {
		agreement->expected /= 2;
		agreement->found /= 2;
	}
}

void reliability_learn(struct reliability *reliability, struct loop_place *place, uint32_t word,
		       bool agrees)
{
	const uint16_t expected = (uint16_t)(reliability->coverage / COVERAGE_SCALE);

	add_outcome(&reliability->overall[word], expected, agrees);
	if (place)
		add_outcome(&place->agreements[word], expected, agrees);
}

void reliability_note_hit(struct loop_place *place, uint32_t word)
{
	place->hits[word]++;
	place->most_hits = MAX(place->most_hits, place->hits[word]);
	if (place->most_hits < UINT8_MAX)
		return;
	place->most_hits /= 2;
	for (uint32_t i = 0; i < MOST_WORDS; i++)
		place->hits[i] /= 2;
}

bool reliability_is_leftover(const struct loop_place *place, uint32_t word)
{
	return place && (place->hits[word] + 1) * CONCLUSIVE_HITS <= place->most_hits;
}

static uint32_t estimate(struct agreement agreement, uint32_t prior)
{
	const uint32_t share = FULLY_RELIABLE * (agreement.found + WEIGHT_OF_PRIOR * prior) /
			       (agreement.expected + WEIGHT_OF_PRIOR * (uint32_t)FULLY_RELIABLE);

	return MIN(share, FULLY_RELIABLE);
}

uint32_t reliability_of(const struct reliability *reliability, const struct loop_place *place,
			uint32_t word, uint32_t guess)
{
	const uint32_t overall = estimate(reliability->overall[word], guess);

	return place ? estimate(place->agreements[word], overall) : overall;
}
