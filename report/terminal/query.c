#include "report/terminal/query.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "report/profile/time_text.h"

#define RECENT_TIME (5 * SECOND) /* as in QUERY_RECENT */
#define INCLUDE_OPTION "--include-symbols="
#define THRESHOLD_OPTION "--threshold="
/* A whole tree can have a million nodes, nearly all too small to matter. */
#define TREE_THRESHOLD "-t0.1"

static const text_list *current_words(const struct query *query)
{
	return &query->specifications.items[query->specifications.count - 1];
}

void query_init(struct query *query, const text_list *shared_options,
		const text_list *report_options, const text_list *words)
{
	text_list copy = { 0 };

	*query = (struct query){ .shared_options = shared_options,
				 .report_options = report_options };
	VECTOR_EACH(word, words)
		VECTOR_PUSH(&copy, xstrdup(*word));
	VECTOR_PUSH(&query->specifications, copy);
}

void query_free(struct query *query)
{
	VECTOR_EACH(words, &query->specifications)
		text_list_free(words);
	VECTOR_FREE(&query->specifications);
}

static bool has_start(const text_list *words, const char *start)
{
	VECTOR_EACH(word, words)
		if (text_starts_with(*word, start))
			return true;
	return false;
}

bool query_narrow(struct query *query, const char *terms, struct error *err)
{
	AUTO(text_list_free) text_list added = { 0 };
	text_list words = { 0 };
	bool in_side = false;

	text_split(&added, terms, '\n');
	VECTOR_EACH(word, current_words(query)) {
		AUTO_FREE char *tag = xstrndup(*word, strcspn(*word, ":") + 1);
		const bool is_replaced = text_ends_with(tag, ":") && has_start(&added, tag);

		in_side = !strcmp(*word, "{") || (in_side && strcmp(*word, "}") != 0);
		if (is_replaced && in_side) {
			text_list_free(&words);
			return fail(err, "The sides of this comparison are already chosen by %s",
				    tag);
		}
		if (!is_replaced)
			VECTOR_PUSH(&words, xstrdup(*word));
	}
	VECTOR_EACH(term, &added)
		VECTOR_PUSH(&words, TAKE(*term));
	VECTOR_PUSH(&query->specifications, words);
	return true;
}

bool query_widen(struct query *query)
{
	if (query->specifications.count == 1)
		return false;
	text_list_free(&query->specifications.items[--query->specifications.count]);
	return true;
}

char *query_term(const char *tag, const char *name)
{
	struct buffer term = { 0 };

	buffer_printf(&term, "%s:", tag);
	for (; *name; name++)
		buffer_printf(&term, "%s%c", strchr("*?[\\,", *name) ? "\\" : "",
			      *name == '\n' ? '?' : *name);
	return buffer_take_text(&term);
}

/* Terms take whole milliseconds, and an end is rounded up so that it loses no sample. */
char *query_until(int64_t end)
{
	return xasprintf("until:%s", offset_text(roundup(end, MILLISECOND)).text);
}

/* In a pause the last seconds are those before it, however long it lasts. */
static char *copy_word(const struct query *query, const char *word)
{
	return query->pause && !strcmp(word, QUERY_RECENT)
		       ? xasprintf("since:%s", offset_text(MAX(query->pause - RECENT_TIME, 0)).text)
		       : xstrdup(word);
}

static bool is_tree(const struct subject *subject)
{
	return subject->kind == PANE_TREE || subject->kind == PANE_FLAME;
}

static bool finds_sources(const char *option)
{
	return text_starts_with(option, "--search-dirs=") ||
	       text_starts_with(option, "--base-dirs=");
}

/* Whether an option that the user gave has a meaning on this pane. */
static bool applies(const char *option, const struct subject *subject)
{
	const bool is_list = subject->kind == PANE_FUNCTIONS || subject->kind == PANE_INCLUSIVE ||
			     subject->kind == PANE_OWNERS || subject->kind == PANE_TEXT;

	if (finds_sources(option))
		return false;
	if (text_starts_with(option, INCLUDE_OPTION))
		return !subject->symbol;
	if (text_starts_with(option, THRESHOLD_OPTION))
		return is_list || is_tree(subject);
	if (text_starts_with(option, "--top=") || text_starts_with(option, "--sort=") ||
	    !strcmp(option, "--reverse-sort") || !strcmp(option, "--significant"))
		return is_list;
	if (!strcmp(option, "--error-bars") || !strcmp(option, "--ratio"))
		return subject->kind != PANE_TIMELINE;
	return true;
}

/* pcannotate takes one profile, so for a comparison it gets the terms of the new side. */
static void add_words(const struct query *query, const struct subject *subject,
		      text_list *arguments)
{
	size_t braces = 0;

	VECTOR_EACH(word, current_words(query)) {
		const bool is_brace = !strcmp(*word, "{") || !strcmp(*word, "}");

		braces += is_brace;
		if (!subject_is_code(subject) || (!is_brace && braces != 1))
			VECTOR_PUSH(arguments, copy_word(query, *word));
	}
	if (query->pause && !has_start(current_words(query), "until:"))
		VECTOR_PUSH(arguments, query_until(query->pause));
	if (subject_is_code(subject) && subject->image && !braces)
		VECTOR_PUSH(arguments, query_term("lib-image", text_base_name(subject->image)));
}

void query_list_arguments(const struct query *query, const struct subject *subject,
			  text_list *arguments)
{
	static const char *const beginnings[PANE_NOTES + 1] = {
		[PANE_FUNCTIONS] = "pcreport -l",
		[PANE_INCLUSIVE] = "pcreport --inclusive",
		[PANE_CALLS] = "pcreport -c --inclusive",
		[PANE_TREE] = "pcreport --tree",
		[PANE_FLAME] = "pcreport --tree",
		[PANE_ASSEMBLY] = "pcannotate -sa",
		[PANE_SOURCE] = "pcannotate",
	};

	text_split(arguments, beginnings[subject->kind] ?: "pcreport", ' ');
	if (subject->option)
		text_split(arguments, subject->option, ' ');
	if (is_tree(subject) && !has_start(query->shared_options, THRESHOLD_OPTION))
		VECTOR_PUSH(arguments, xstrdup(TREE_THRESHOLD));
	if (subject->symbol) {
		VECTOR_PUSH(arguments, xstrdup("-i"));
		VECTOR_PUSH(arguments, xstrdup(subject->symbol));
	}
	add_words(query, subject, arguments);
	VECTOR_EACH(option, query->report_options)
		if (subject_is_code(subject) ? finds_sources(*option) : applies(*option, subject))
			VECTOR_PUSH(arguments, xstrdup(*option));
	VECTOR_EACH(option, query->shared_options)
		if (applies(*option, subject))
			VECTOR_PUSH(arguments, xstrdup(*option));
}

char *query_command(const text_list *arguments)
{
	struct buffer line = { 0 };

	VECTOR_EACH(word, arguments) {
		buffer_add_text(&line, line.size ? " " : "");
		if (!strcmp(*word, "{") || !strcmp(*word, "}"))
			buffer_add_text(&line, *word);
		else
			text_add_shell_word(&line, *word);
	}
	return buffer_take_text(&line);
}
