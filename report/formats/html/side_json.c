/* What belongs to one profile: its runs, events, warnings, tasks, counts and times. */
#include "report/formats/html/page.h"

static void add_runs(const struct profile *profile, struct json *out)
{
	json_open(out, "runs", '[');
	VECTOR_EACH(index, &profile->runs) {
		const struct run *run = &profile->tally.runs.items[*index];

		json_open(out, NULL, '{');
		json_name(out, "target", run->target);
		json_name(out, "host", run->host);
		json_name(out, "kernel", run->kernel_release);
		json_name(out, "machine", run->machine);
		json_name(out, "cpu", run->cpu_name);
		json_count(out, "cpus", run->cpu_count);
		json_name(out, "collector", run->collector);
		json_close(out, '}');
	}
	json_close(out, ']');
}

/* An event that the old side lacks is there with no samples. */
static struct profile_event event_of(const struct page_side *side, size_t index)
{
	const uint32_t own = side->events.items[index].own;

	if (own != TALLY_NONE)
		return side->profile->events.items[own];
	return (struct profile_event){
		.event = side->page->after.profile->events.items[index].event
	};
}

static void add_events(const struct page_side *side, struct json *out)
{
	json_open(out, "events", '[');
	for (size_t i = 0; i < side->events.count; i++) {
		const struct profile_event event = event_of(side, i);

		json_open(out, NULL, '{');
		json_name(out, "name", event.event->name);
		json_count(out, "count", event.event->count);
		json_count(out, "frequency", event.event->frequency);
		json_count(out, "samples", event.samples);
		json_count(out, "weight", event.weight);
		json_count(out, "period", event.period);
		json_count(out, "lost", event.lost);
		json_count(out, "stacks", side->events.items[i].stacks);
		json_count(out, "truncated", side->events.items[i].truncated);
		json_close(out, '}');
	}
	json_close(out, ']');
}

static void add_tasks(const struct page_side *side, struct json *out)
{
	json_open(out, "tasks", '{');
	page_add_column(out, "app", &side->tasks, offsetof(struct page_task, application));
	page_add_column(out, "program", &side->tasks, offsetof(struct page_task, program));
	page_add_column(out, "pid", &side->tasks, offsetof(struct page_task, tgid));
	page_add_column(out, "tid", &side->tasks, offsetof(struct page_task, tid));
	page_add_column(out, "thread", &side->tasks, offsetof(struct page_task, thread));
	page_add_column(out, "command", &side->tasks, offsetof(struct page_task, command));
	page_add_column(out, "run", &side->tasks, offsetof(struct page_task, run));
	page_add_column(out, "process_birth", &side->tasks,
			offsetof(struct page_task, process_birth));
	page_add_column(out, "thread_birth", &side->tasks,
			offsetof(struct page_task, thread_birth));
	page_add_column(out, "state", &side->tasks, offsetof(struct page_task, state));
	json_close(out, '}');
}

static void add_counts(const struct page_side *side, struct json *out)
{
	json_open(out, "counts", '{');
	page_add_column(out, "task", &side->counts, offsetof(struct page_count, key.task));
	json_open(out, "node", '[');
	TABLE_EACH(struct page_count, count, &side->counts)
		json_count(out, NULL, side->page->positions[count->key.node]);
	json_close(out, ']');
	json_open(out, "event", '[');
	TABLE_EACH(struct page_count, count, &side->counts)
		json_count(out, NULL, count->key.event);
	json_close(out, ']');
	json_open(out, "kernel", '[');
	TABLE_EACH(struct page_count, count, &side->counts)
		json_count(out, NULL, count->key.mode == MODE_KERNEL);
	json_close(out, ']');
	json_open(out, "idle", '[');
	TABLE_EACH(struct page_count, count, &side->counts)
		json_count(out, NULL, count->key.is_idle);
	json_close(out, ']');
	json_open(out, "weight", '[');
	TABLE_EACH(struct page_count, count, &side->counts)
		json_count(out, NULL, count->weight);
	json_close(out, ']');
	json_close(out, '}');
}

void page_add_side_json(struct page_side *side, const char *key, struct json *out)
{
	const struct profile *profile = side->profile;
	AUTO(text_list_free) text_list facts = { 0 };

	profile_list_facts(profile, &facts);
	json_open(out, key, '{');
	page_add_texts(out, "facts", &facts);
	json_seconds(out, "start", profile->tally.start);
	page_add_texts(out, "selection", &profile->request.spec->words);
	page_add_texts(out, "warnings", &profile->warnings);
	add_runs(profile, out);
	add_events(side, out);
	add_tasks(side, out);
	add_counts(side, out);
	page_add_times_json(side, "times", out);
	json_close(out, '}');
}
