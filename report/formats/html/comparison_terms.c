/*
 * The filters under which a comparison's page has verdicts. They are all worked out when the page
 * is written, so they are the single terms that a reader is likely to choose.
 */
#include "report/formats/html/page.h"

enum {
	MOST_NAMES = 12
};

/* Samples of both sides, by the value of each term. Names are numbered as the page's are. */
struct census {
	uint64_t *threads, *commands;
	uint64_t states[TASK_STATES];
	uint64_t modes[2];
};

static void count_side(struct census *census, const struct page_side *side)
{
	TABLE_EACH(const struct page_count, count, &side->counts) {
		const struct page_task *task = table_at(&side->tasks, count->key.task);

		if (task->thread != TALLY_NONE)
			census->threads[task->thread] += count->samples;
		if (task->command != TALLY_NONE)
			census->commands[task->command] += count->samples;
		census->states[task->state] += count->samples;
		census->modes[count->key.mode == MODE_KERNEL] += count->samples;
	}
}

/* Overwrites `samples`. */
static void list_busiest(const struct page *page, const char *tag, uint64_t *samples,
			 text_list *terms)
{
	for (size_t listed = 0; listed < MOST_NAMES; listed++) {
		uint32_t busiest = 0;

		for (uint32_t name = 1; name < page->names.count; name++)
			if (samples[name] > samples[busiest])
				busiest = name;
		if (!samples[busiest])
			return;
		samples[busiest] = 0;
		VECTOR_PUSH(terms, xasprintf("%s:%s", tag,
					     *(const char **)table_at(&page->names, busiest)));
	}
}

void page_list_terms(const struct page *page, text_list *terms)
{
	AUTO_FREE uint64_t *threads = xcalloc(page->names.count + 1, sizeof *threads);
	AUTO_FREE uint64_t *commands = xcalloc(page->names.count + 1, sizeof *commands);
	struct census census = { .threads = threads, .commands = commands };

	count_side(&census, &page->before);
	count_side(&census, &page->after);
	list_busiest(page, "thread", threads, terms);
	list_busiest(page, "command", commands, terms);
	for (enum task_state state = STATE_RUNNING; state < TASK_STATES; state++)
		if (census.states[state])
			VECTOR_PUSH(terms, xasprintf("state:%s", task_state_name(state)));
	if (census.modes[0])
		VECTOR_PUSH(terms, xstrdup("mode:user"));
	if (census.modes[1])
		VECTOR_PUSH(terms, xstrdup("mode:kernel"));
}
