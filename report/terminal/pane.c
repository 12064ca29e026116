#include "report/terminal/pane.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/param.h>

#include "report/profile/nearest_names.h"
#include "report/profile/time_text.h"

enum {
	TAB_WIDTH = 8
};

bool subject_is_code(const struct subject *subject)
{
	return subject->kind == PANE_ASSEMBLY || subject->kind == PANE_SOURCE;
}

bool subject_is_help(const struct subject *subject)
{
	return subject->kind == PANE_KEYS || subject->kind == PANE_NOTES;
}

bool subject_needs_stacks(const struct subject *subject)
{
	return subject->kind == PANE_INCLUSIVE || subject->kind == PANE_CALLS ||
	       subject->kind == PANE_TREE || subject->kind == PANE_FLAME;
}

void pane_init(struct pane *pane, const struct subject *subject, size_t width)
{
	*pane = (struct pane){ .title = "", .command = "", .width = width };
	pane->subject = (struct subject){ subject->kind, pane_keep(pane, subject->option),
					  pane_keep(pane, subject->symbol),
					  pane_keep(pane, subject->image) };
}

void pane_free(struct pane *pane)
{
	pool_free(&pane->strings);
	free(pane->message);
	VECTOR_FREE(&pane->lines);
	text_list_free(&pane->verdict);
	text_list_free(&pane->notes);
}

const char *pane_keep(struct pane *pane, const char *text)
{
	return text ? pool_intern(&pane->strings, text) : NULL;
}

const char *pane_printf(struct pane *pane, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return pane_keep(pane, text ?: "");
}

void pane_add_text(struct pane *pane, const char *text)
{
	AUTO(buffer_free) struct buffer line = { 0 };

	while (*text) {
		for (line.size = 0; *text && *text != '\n'; text++) {
			if (*text == '\t')
				buffer_printf(&line, "%*s",
					      (int)(TAB_WIDTH - line.size % TAB_WIDTH), "");
			else
				buffer_add_byte(&line, (uint8_t)*text);
		}
		text += *text == '\n';
		VECTOR_PUSH(&pane->lines,
			    (struct pane_line){ .figures = pane_keep(pane, buffer_text(&line)) });
	}
}

void pane_add_wrapped(struct pane *pane, const char *text)
{
	while (*text) {
		const size_t whole = strcspn(text, "\n");
		const char *space = whole > pane->width ? memrchr(text, ' ', pane->width) : NULL;
		const size_t length = space ? (size_t)(space - text) + 1 : MIN(whole, pane->width);
		AUTO_FREE char *part = xstrndup(text, length);

		pane_add_text(pane, part);
		text += length + (text[length] == '\n');
	}
}

static void add_messages(struct pane *pane, const struct profile *profile, const char *side)
{
	VECTOR_EACH(warning, &profile->warnings)
		VECTOR_PUSH(&pane->notes, xasprintf("Warning: %s%s", side, *warning));
	pane->facts.warning_count += profile->warnings.count;
}

void pane_describe(struct pane *pane, const struct report *report)
{
	const struct profile *profile = report->profile;
	AUTO(buffer_free) struct buffer text = { 0 };

	if (profile->events.count)
		pane->title = pane_printf(
			pane, "%" PRIu64 " samples of %s in %s", profile->events.items[0].samples,
			profile->events.items[0].event->name,
			duration_text(profile->tally.end - profile->tally.start).text);
	pane->session = pane_keep(pane, profile->session_paths.items[0]);
	pane->facts.end = profile->tally.end - profile->tally.origin;
	VECTOR_EACH(run, &profile->tally.runs)
		pane->facts.is_recording |= run->live;
	nearest_names_note_unmatched(report->profile, report->before);
	add_messages(pane, profile, "");
	if (report->before)
		add_messages(pane, report->before, "old profile: ");
	VECTOR_EACH(note, &profile->notes)
		VECTOR_PUSH(&pane->notes, xstrdup(*note));
	report_add_answer(report, &text);
	text_split(&pane->verdict, buffer_text(&text), '\n');
	profile_add_preamble(profile, "", &text);
	report_add_old_facts(report, &text);
	text_split(&pane->notes, buffer_text(&text), '\n');
}

const struct pane_line *pane_chosen_line(const struct pane *pane)
{
	static const struct pane_line none;

	return pane->lines.count ? &pane->lines.items[pane->cursor] : &none;
}

static bool are_same(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

/* The line that stands for the same thing as `wanted` and is nearest to `near`, or else `near`. */
static size_t find_again(const struct pane *pane, const struct pane_line *wanted, size_t near)
{
	size_t best = MIN(near, pane->lines.count - 1), least = SIZE_MAX;

	for (size_t i = 0; wanted->name && i < pane->lines.count; i++) {
		const struct pane_line *line = &pane->lines.items[i];
		const size_t distance = MAX(i, near) - MIN(i, near);

		if (distance < least && line->indent == wanted->indent &&
		    are_same(line->name, wanted->name) && are_same(line->image, wanted->image)) {
			best = i;
			least = distance;
		}
	}
	return best;
}

void pane_keep_position(struct pane *pane, const struct pane *earlier)
{
	if (!earlier->lines.count || !pane->lines.count || !*earlier->title)
		return;
	/* A cursor that is left on the first line stays with whatever is hottest. */
	if (earlier->cursor)
		pane->cursor =
			find_again(pane, &earlier->lines.items[earlier->cursor], earlier->cursor);
	if (earlier->zoom)
		pane->zoom = 1 + find_again(pane, &earlier->lines.items[earlier->zoom - 1],
					    earlier->zoom - 1);
	pane->mark = MIN(earlier->mark, pane->lines.count);
	pane->top = earlier->top;
	pane->shift = earlier->shift;
}

bool pane_search(struct pane *pane, const char *text, bool backwards)
{
	const size_t count = pane->lines.count;

	for (size_t step = 1; step <= count; step++) {
		const size_t at = (pane->cursor + (backwards ? count - step : step)) % count;
		const struct pane_line *line = &pane->lines.items[at];

		if (strcasestr(line->name ?: line->figures, text) ||
		    (pane->facts.shows_images && line->image &&
		     strcasestr(text_base_name(line->image), text))) {
			pane->cursor = at;
			pane->zoom = 0;
			return true;
		}
	}
	return false;
}
