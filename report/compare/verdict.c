#include "report/compare/verdict.h"

static int weight_of(const struct comparison *comparison, const struct finding *finding)
{
	const bool leads = finding->event == comparison->leading_event;
	const bool is_elapsed = finding->event == ELAPSED_TIME;

	if (finding->change.verdict == VERDICT_SLOWER)
		return leads ? 6 : is_elapsed ? 5 : 4;
	if (finding->change.verdict == VERDICT_FASTER && (leads || is_elapsed))
		return leads ? 3 : 2;
	return leads;
}

void comparison_list_findings(const struct comparison *comparison, finding_list *findings)
{
	const struct profile *after = comparison->sides[NEW_SIDE].profile;
	const size_t first = findings->count;

	if (!after->request.reads.samples || !after->events.count)
		return;
	for (uint32_t event = 0; event <= after->events.count; event++) {
		const struct finding finding =
			event == after->events.count
				? (struct finding){ comparison_judge_elapsed(comparison),
						    ELAPSED_TIME, true }
				: (struct finding){ comparison_judge_total(comparison, event),
						    event, comparison_is_time(comparison, event) };

		if (finding.change.verdict == VERDICT_NONE)
			continue;
		VECTOR_PUSH(findings, finding);
		struct finding *best = &findings->items[first];

		if (weight_of(comparison, &finding) > weight_of(comparison, best)) {
			memmove(best + 1, best, (findings->count - first - 1) * sizeof *best);
			*best = finding;
		}
	}
}

struct finding comparison_verdict(const struct comparison *comparison)
{
	AUTO_VECTOR finding_list findings = { 0 };

	comparison_list_findings(comparison, &findings);
	return findings.count ? findings.items[0] : (struct finding){ .change = change_not_judged };
}
