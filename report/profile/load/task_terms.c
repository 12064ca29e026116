#include "report/profile/load/task_terms.h"

#include <fnmatch.h>

#include "lib/base/memory.h"

enum {
	LONGEST_KERNEL_NAME = 15,
	MOST_NAMES_LISTED = 8,
};

typedef VECTOR(const struct tally_task *) task_list;

static const struct name_term {
	const char *tag;
	size_t patterns, name; /* offsets in struct spec and struct tally_task */
	uint32_t by;
} name_terms[] = {
	{ "thread", offsetof(struct spec, threads), offsetof(struct tally_task, thread),
	  BY_THREAD | BY_TID },
	{ "command", offsetof(struct spec, commands), offsetof(struct tally_task, command),
	  BY_COMMAND | BY_PROCESS },
};

static const text_list *patterns_of(const struct name_term *term, const struct spec *spec)
{
	return (const text_list *)((const char *)spec + term->patterns);
}

static const char *name_of(const struct name_term *term, const struct tally_task *task)
{
	return *(const char *const *)((const char *)task + term->name);
}

uint32_t task_terms_parts_to_read(const struct spec *spec)
{
	return (spec->threads.count ? READ_THREAD_NAMES : 0) |
	       (spec->commands.count ? READ_COMMANDS : 0) | (spec->states ? READ_STATES : 0) |
	       (spec->tids.count ? READ_TIDS : 0) | (spec->cpus.count ? READ_CPUS : 0);
}

/* The kernel cuts a name short, and people type it as their program has it. */
static bool name_matches(const char *pattern, const char *name)
{
	return name && (!strcmp(pattern, name) || !fnmatch(pattern, name, 0) ||
			(strlen(name) == LONGEST_KERNEL_NAME && text_starts_with(pattern, name)));
}

static bool allows_name(const text_list *patterns, const char *name)
{
	VECTOR_EACH(pattern, patterns)
		if (name_matches(*pattern, name))
			return true;
	return !patterns->count;
}

static bool allows_id(const number_list *ids, uint32_t id)
{
	return !ids->count || number_list_has(ids, id);
}

bool task_terms_allow(const struct spec *spec, const struct tally_task *task)
{
	return allows_id(&spec->cpus, task->cpu) && allows_id(&spec->tgids, task->tgid) &&
	       allows_id(&spec->tids, task->tid) &&
	       (!spec->states || spec->states & 1U << task->state) &&
	       allows_name(&spec->threads, task->thread) &&
	       allows_name(&spec->commands, task->command);
}

/* The tally also holds each task as it was before its details were added, so not all are in use. */
static task_list list_tasks_in_use(const struct tally *tally)
{
	AUTO_FREE bool *used = xcalloc(tally->tasks.count + 1, sizeof *used);
	task_list tasks = { 0 };

	TABLE_EACH(const struct tally_count, count, &tally->counts)
		used[count->key.task] = true;
	TABLE_EACH(const struct tally_lock, lock, &tally->locks)
		used[lock->key.task] = true;
	TABLE_EACH(const struct tally_path, path, &tally->paths)
		used[path->key.task] = true;
	for (uint32_t task = 0; task < tally->tasks.count; task++)
		if (used[task])
			VECTOR_PUSH(&tasks, tally_task(tally, task));
	return tasks;
}

static bool any_matches(const struct name_term *term, const char *pattern, const task_list *tasks)
{
	VECTOR_EACH(task, tasks)
		if (name_matches(pattern, name_of(term, *task)))
			return true;
	return false;
}

/* Whether the task lacks something that a term, or --by, asks about and a recording always has. */
static bool lacks_details(const struct profile *profile, const struct tally_task *task)
{
	const struct spec *spec = profile->request.spec;
	const uint32_t by = profile->request.settings->by;

	for (size_t i = 0; i < COUNT_OF(name_terms); i++)
		if ((patterns_of(&name_terms[i], spec)->count || by & name_terms[i].by) &&
		    !name_of(&name_terms[i], task))
			return true;
	return ((spec->cpus.count || by & BY_CPU) && task->cpu == TALLY_NONE) ||
	       (spec->tids.count && task->tid == TALLY_NONE);
}

static void warn_of_gaps(struct profile *profile, const task_list *tasks)
{
	const struct spec *spec = profile->request.spec;
	const uint32_t by = profile->request.settings->by;
	const char *missing = NULL;
	bool forgotten = false, unnamed = false;

	VECTOR_EACH(entry, tasks) {
		const struct tally_task *task = *entry;
		const char *why =
			lacks_details(profile, task)
				? run_missing_details(&profile->tally.runs.items[task->run])
				: NULL;

		missing = missing ?: why;
		if (why || task->executable == TALLY_NONE)
			continue;
		forgotten |= (spec->tids.count || by & BY_TID) && task->tid == TALLY_NONE;
		unnamed |= (spec->threads.count && !task->thread) ||
			   (spec->commands.count && !task->command);
	}
	if (missing)
		profile_warn(profile, "%s", missing);
	if (forgotten && spec->tids.count)
		profile_warn(profile, "some older samples have kept only their thread's name, and "
				      "tid: leaves them out: select with thread:");
	else if (forgotten)
		profile_fact(profile, "Some older samples have kept only their thread's name.");
	if (unnamed)
		profile_warn(profile, "some of the data has no name for its thread or process, and "
				      "thread: and command: leave that out");
}

void task_terms_warn(const struct selection *selection)
{
	struct profile *profile = selection->profile;
	const struct spec *spec = profile->request.spec;

	if (!task_terms_parts_to_read(spec) && !profile->request.settings->by)
		return;
	AUTO_VECTOR task_list tasks = list_tasks_in_use(&profile->tally);

	warn_of_gaps(profile, &tasks);
	for (const struct name_term *term = name_terms; term < name_terms + COUNT_OF(name_terms);
	     term++)
		VECTOR_EACH(pattern, patterns_of(term, spec))
			if (!any_matches(term, *pattern, &tasks))
				profile_warn(profile, "no %s matches %s", term->tag, *pattern);
}

static void explain_name(const struct name_term *term, const char *pattern, const task_list *tasks,
			 struct buffer *out)
{
	AUTO(table_free) struct table listed = TABLE_SET_OF(const char *);

	buffer_printf(out, "\nNo %s matches %s", term->tag, pattern);
	VECTOR_EACH(task, tasks) {
		const char *name = name_of(term, *task);

		if (!name || table_find(&listed, &name))
			continue;
		if (listed.count == MOST_NAMES_LISTED) {
			buffer_printf(out, " and more, which 'pcreport --by=%s' lists", term->tag);
			return;
		}
		buffer_add_text(out, listed.count ? ", " : "; there are ");
		text_add_printable(out, name);
		table_intern(&listed, &name, NULL);
	}
}

void task_terms_explain(const struct selection *selection, struct buffer *out)
{
	const struct profile *profile = selection->profile;
	const struct spec *spec = profile->request.spec;
	AUTO_VECTOR task_list tasks = list_tasks_in_use(&profile->tally);
	const char *missing = NULL;
	bool any_cpu = false, any_tid = false, any_wait = false;

	VECTOR_EACH(task, &tasks) {
		missing = missing ?: run_missing_details(&profile->tally.runs.items[(*task)->run]);
		any_cpu |= (*task)->cpu != TALLY_NONE;
		any_tid |= (*task)->tid != TALLY_NONE;
		any_wait |= (*task)->state != STATE_RUNNING;
	}
	for (const struct name_term *term = name_terms; term < name_terms + COUNT_OF(name_terms);
	     term++)
		VECTOR_EACH(pattern, patterns_of(term, spec))
			if (!any_matches(term, *pattern, &tasks))
				explain_name(term, *pattern, &tasks, out);
	if (missing && (spec->threads.count || spec->commands.count))
		buffer_printf(out, "\nNote that %s", missing);
	if (missing && spec->cpus.count && !any_cpu)
		buffer_add_text(out,
				"\nA session of format 1 has CPUs only if it was recorded with "
				"--separate=cpu or --separate-cpu");
	if (missing && spec->tids.count && !any_tid)
		buffer_add_text(out, "\nA session of format 1 has threads only if it was recorded "
				     "with --separate=thread or --separate-thread");
	if (spec->states && !(spec->states & 1U << STATE_RUNNING) && !any_wait)
		buffer_add_text(out, "\nEvery sample is of a running thread: record with --wall to "
				     "see those that wait");
}
