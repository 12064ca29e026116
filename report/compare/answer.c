#include "report/compare/answer.h"

#include <math.h>
#include <stdio.h>

#include "report/compare/verdict.h"

/* A smaller allowance for the machine's load hardly widens an interval. */
#define NOTABLE_DRIFT 0.05

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { [VERDICT_CANNOT_TELL] = "cannot tell",
					     [VERDICT_NO_CHANGE] = "no change",
					     [VERDICT_FASTER] = "faster",
					     [VERDICT_SLOWER] = "slower" };

	return names[verdict];
}

const char *verdict_word(enum verdict verdict)
{
	if (verdict == VERDICT_NO_CHANGE)
		return "same";
	return verdict == VERDICT_CANNOT_TELL ? "unsure" : verdict_name(verdict) ?: "n/a";
}

static struct answer_text format_amount(const char *sign, double amount, bool is_time)
{
	static const char *const times[] = { "ns", "us", "ms", "s", NULL };
	static const char *const counts[] = { "", "k", "M", "G", "T", NULL };
	const char *const *unit = is_time ? times : counts;
	struct answer_text result = { "0" };

	if (isnan(amount))
		return (struct answer_text){ "n/a" };
	for (; amount >= 999.5 && unit[1]; unit++)
		amount /= 1000;
	if (amount > 0)
		snprintf(result.text, sizeof result.text, "%s%.*f%s", sign,
			 (amount < 99.95) + (amount < 9.995), amount, *unit);
	return result;
}

struct answer_text answer_amount(double amount, bool is_time)
{
	return format_amount("", amount, is_time);
}

struct answer_text answer_difference(double difference, bool is_time)
{
	return format_amount(difference < 0 ? "-" : "+", fabs(difference), is_time);
}

struct answer_text answer_interval(const struct change *change)
{
	struct answer_text result = { "n/a" };

	/* Rounding outwards keeps 0 inside an interval that holds it. */
	if (change->high < 1e4)
		snprintf(result.text, sizeof result.text, "%+.0f..%+.0f", floor(change->low),
			 ceil(change->high));
	else if (!isnan(change->low))
		snprintf(result.text, sizeof result.text, "%+.0f..", floor(change->low));
	return result;
}

static size_t fewest_trials(const struct comparison *comparison)
{
	const size_t old = comparison->sides[OLD_SIDE].trial_count;
	const size_t new = comparison->sides[NEW_SIDE].trial_count;

	return old < new ? old : new;
}

static const char *remedy(const struct comparison *comparison)
{
	if (comparison->basis != BASIS_TOTAL)
		return "Commands recorded with pcrecord --repeat=10 can tell more.";
	return fewest_trials(comparison) < 10
		       ? "Record both sides with pcrecord --repeat=10 to see smaller changes."
		       : "A higher --repeat, or a quieter machine, may settle it.";
}

static const char *event_name(const struct comparison *comparison, uint32_t event)
{
	return comparison->sides[NEW_SIDE].profile->events.items[event].event->name;
}

static bool is_wall_clock(const struct comparison *comparison, uint32_t event)
{
	return !strcmp(event_name(comparison, event), "WALL_CLOCK");
}

const char *answer_measure(const struct comparison *comparison, uint32_t event)
{
	if (event == ELAPSED_TIME)
		return "elapsed time";
	if (!comparison_is_time(comparison, event))
		return event_name(comparison, event);
	return is_wall_clock(comparison, event) ? "thread time" : "CPU time";
}

static void add_movement(struct buffer *line, double before, double after, bool is_time)
{
	buffer_printf(line, "%s -> %s", answer_amount(before, is_time).text,
		      answer_amount(after, is_time).text);
	if (before > 0)
		buffer_printf(line, " (%+.1f%%", 100 * (after - before) / before);
	else
		buffer_add_text(line, " (new");
}

static void list_finding(const struct comparison *comparison, const struct finding *finding,
			 text_list *lines)
{
	static const char *const openings[] = { [VERDICT_CANNOT_TELL] = "Cannot tell",
						[VERDICT_NO_CHANGE] = "No change",
						[VERDICT_FASTER] = "Faster",
						[VERDICT_SLOWER] = "Slower" };
	const struct change *change = &finding->change;
	const bool is_elapsed = finding->event == ELAPSED_TIME;
	struct buffer line = { 0 };

	buffer_add_text(&line, openings[change->verdict]);
	if (change_is_real(change))
		buffer_printf(
			&line, " by %s",
			answer_amount(fabs(change->after - change->before), finding->is_time).text);
	buffer_add_text(&line, comparison->basis == BASIS_TOTAL && !is_elapsed ? ": total " : ": ");
	text_add_printable(&line, answer_measure(comparison, finding->event));
	buffer_add_text(&line, comparison->basis == BASIS_RATE ? " per second " : " ");
	add_movement(&line, change->before, change->after, finding->is_time);
	if (!comparison->obstacle)
		buffer_printf(&line, ", interval %s%%", answer_interval(change).text);
	buffer_add_byte(&line, ')');
	VECTOR_PUSH(lines, buffer_take_text(&line));
}

/* Where the total has not changed, says how sharp the test was and what would sharpen it. */
static void list_advice(const struct comparison *comparison, const struct change *total,
			text_list *lines)
{
	struct buffer line = { 0 };

	if (change_is_real(total) || comparison->obstacle || comparison->blind_spot)
		return;
	if (isfinite(total->detectable))
		buffer_printf(&line, "A change of %.0f%% in the total would have been seen.",
			      ceil(total->detectable));
	if (total->verdict == VERDICT_CANNOT_TELL ||
	    (comparison->basis == BASIS_TOTAL && fewest_trials(comparison) == 1))
		buffer_printf(&line, "%s%s", line.size ? " " : "", remedy(comparison));
	if (line.size)
		VECTOR_PUSH(lines, buffer_take_text(&line));
}

/* Elapsed time has a line when the samples, which see only time on a CPU, tell another story. */
static void list_findings(const struct comparison *comparison, text_list *lines)
{
	AUTO_VECTOR finding_list findings = { 0 };

	comparison_list_findings(comparison, &findings);
	if (!findings.count)
		return;
	const struct change total = comparison_judge_total(comparison, comparison->leading_event);
	const struct change elapsed = comparison_judge_elapsed(comparison);
	const bool waits_changed = change_is_real(&elapsed) && elapsed.verdict != total.verdict;
	const char *caveat = comparison->obstacle ?: comparison->blind_spot;

	VECTOR_EACH(finding, &findings) {
		if (finding->event != ELAPSED_TIME || waits_changed || finding == findings.items)
			list_finding(comparison, finding, lines);
		if (finding->event == comparison->leading_event)
			list_advice(comparison, &total, lines);
	}
	if (caveat) {
		struct buffer line = { 0 };

		buffer_add_text(&line, "Note that ");
		text_add_printable(&line, caveat);
		buffer_add_byte(&line, '.');
		VECTOR_PUSH(lines, buffer_take_text(&line));
	} else if (waits_changed && !is_wall_clock(comparison, comparison->leading_event)) {
		VECTOR_PUSH(lines, xstrdup("pcrecord --wall shows where a command waits."));
	}
}

static void list_times(const struct comparison *comparison, text_list *lines)
{
	const struct comparison_side *old = &comparison->sides[OLD_SIDE];
	const struct comparison_side *new = &comparison->sides[NEW_SIDE];
	struct buffer line = { 0 };

	if (isnan(old->elapsed) || isnan(new->elapsed))
		return;
	buffer_add_text(&line, "Elapsed ");
	add_movement(&line, old->elapsed, new->elapsed, true);
	buffer_add_byte(&line, ')');
	if (!isnan(old->cpu) && !isnan(new->cpu)) {
		buffer_add_text(&line, ", user and system time ");
		add_movement(&line, old->cpu, new->cpu, true);
		buffer_add_byte(&line, ')');
	}
	VECTOR_PUSH(lines, buffer_take_text(&line));
}

static char *describe_runs(const struct comparison_side *side)
{
	if (side->runs.count == 1)
		return xstrdup("1 run");
	return xasprintf("the %s of %zu runs", side->is_repeated ? "mean" : "sum",
			 side->runs.count);
}

static char *answer_basis(const struct comparison *comparison)
{
	AUTO_FREE char *old = describe_runs(&comparison->sides[OLD_SIDE]);
	AUTO_FREE char *new = describe_runs(&comparison->sides[NEW_SIDE]);

	if (comparison->basis == BASIS_TOTAL)
		return xasprintf("Basis: total, %s against %s", old, new);
	if (comparison->basis == BASIS_RATE)
		return xstrdup("Basis: rate, for each second recorded");
	return xasprintf("Basis: share, which cannot show whether the whole is slower%s",
			 comparison->basis_was_asked
				 ? ""
				 : ". If both sides hold whole commands, add --basis=total");
}

void answer_list(const struct comparison *comparison, text_list *lines)
{
	const struct profile *after = comparison->sides[NEW_SIDE].profile;

	list_findings(comparison, lines);
	list_times(comparison, lines);
	/* Paths alone are compared by the time of one pass, on any basis. */
	if (after->request.reads.samples || after->request.reads.locks)
		VECTOR_PUSH(lines, answer_basis(comparison));
	if (after->request.reads.samples && comparison_drift(comparison) >= NOTABLE_DRIFT)
		VECTOR_PUSH(lines,
			    xasprintf("Other work kept the machine %.0f%% busy, then %.0f%%, "
				      "which widens the intervals.",
				      100 * comparison->sides[OLD_SIDE].load,
				      100 * comparison->sides[NEW_SIDE].load));
}
