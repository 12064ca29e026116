/* A comparison in words. Text, JSON and the page all show these. */
#pragma once

#include "report/compare/comparison.h"

struct answer_text {
	char text[48];
};

/* "slower", "faster", "no change" or "cannot tell"; NULL where there is no verdict. */
const char *verdict_name(enum verdict verdict);
/* As one word, for a column: "no change" is "same", and "cannot tell" is "unsure". */
const char *verdict_word(enum verdict verdict);

/* 412ms, 1.20s or, for events, 35.1M. */
struct answer_text answer_amount(double amount, bool is_time);
/* The same with a sign. */
struct answer_text answer_difference(double difference, bool is_time);
/* In percent: -57..-43, or +80.. if it has no upper end. */
struct answer_text answer_interval(const struct change *change);

/* What a finding is about: "CPU time", "thread time", "elapsed time" or an event's name. */
const char *answer_measure(const struct comparison *comparison, uint32_t event);

/* Appends lines: comparison_verdict first, the other findings, the times, and the basis. */
void answer_list(const struct comparison *comparison, text_list *lines);
