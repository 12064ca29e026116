/*
 * The rows behind the SQL views of threads, commands and times. A program's text is stored once,
 * under a hash of it, so storing one that is there already changes no page. Threads of one name
 * share a row in each slice, as a JSON list, because a row for each of thousands of short threads
 * would outweigh their samples.
 */
#include <inttypes.h>

#include "lib/base/text.h"
#include "lib/store/rows/rows.h"

enum {
	DIGEST_BITS = 41 /* what a kernel's 22-bit ids leave of a positive integer */
};

struct thread_group {
	struct thread_group_key {
		int64_t process;
		const char *thread;
		uint32_t state, event;
	} key;
	struct buffer members;
};

/* A thread's sums over its CPUs and wakers. */
struct group_member {
	struct group_member_key {
		uint32_t group, tid, birth;
	} key;
	uint64_t samples, period;
};

/*
 * A name may be any bytes, and the kernel cuts one even in the middle of a character. Most SQL
 * clients fail on text that is not UTF-8, so the views spell it as reports do. The caller frees it.
 */
static char *printable(const char *name)
{
	struct buffer text = { 0 };

	if (!name)
		return NULL;
	text_add_printable(&text, name);
	return buffer_take_text(&text);
}

/* The pid comes first, so that processes that start together are stored in the same pages. */
static int64_t process_id(const struct tally_task *task, const char *app)
{
	const uint64_t digest =
		tally_task_digest(&(struct tally_task){ .tgid = task->tgid,
							.process_birth = task->process_birth,
							.command = task->command,
							.command_line = task->command_line },
				  app);

	return (int64_t)(task->tgid == TALLY_NONE ? digest
						  : (uint64_t)task->tgid << DIGEST_BITS ^
							    digest >> (64 - DIGEST_BITS));
}

/* Many processes share one: each fork does, until it calls exec. */
static int64_t put_program(struct database *db, const struct tally_task *task, const char *app)
{
	const int64_t id = (int64_t)tally_task_digest(
		&(struct tally_task){ .command = task->command,
				      .command_line = task->command_line },
		app);
	AUTO_FREE char *command = printable(task->command), *line = printable(task->command_line);

	SQL_RUN(db, "INSERT OR IGNORE INTO program VALUES (?, ?, ?, ?)", SQL_INT(id), SQL_TEXT(app),
		SQL_TEXT(command), SQL_TEXT(line));
	return id;
}

static int64_t put_process(struct database *db, const struct tally *tally,
			   const struct tally_task *task, struct table *stored)
{
	const char *app = task->executable == TALLY_NONE
				  ? NULL
				  : tally_image(tally, task->executable)->key.path;
	const int64_t id = process_id(task, app);
	bool is_new;

	table_intern(stored, &id, &is_new);
	if (!is_new)
		return id;
	const int64_t program = put_program(db, task, app);

	SQL_RUN(db, "INSERT OR IGNORE INTO process VALUES (?2, ?3, nullif(?4, ?1), ?5)",
		SQL_INT(TALLY_NONE), SQL_INT(id), SQL_INT(program), SQL_INT(task->tgid),
		SQL_INT(task->process_birth));
	return id;
}

/* Appends [tid, samples, amount], with the thread's birth after them if that is not 0. */
static void add_member(struct buffer *list, const struct group_member *member)
{
	buffer_add_text(list, list->size ? ",[" : "[[");
	if (member->key.tid == TALLY_NONE)
		buffer_add_text(list, "null");
	else
		buffer_printf(list, "%" PRIu32, member->key.tid);
	buffer_printf(list, ",%" PRId64 ",%" PRId64, (int64_t)member->samples,
		      (int64_t)member->period);
	if (member->key.birth)
		buffer_printf(list, ",%" PRIu32, member->key.birth);
	buffer_add_byte(list, ']');
}

void task_rows_put(struct database *db, int64_t slice, const struct tally *tally,
		   const struct table *totals)
{
	AUTO(table_free) struct table processes = TABLE_SET_OF(int64_t);
	AUTO(table_free) struct table groups = TABLE_OF(struct thread_group);
	AUTO(table_free) struct table members = TABLE_OF(struct group_member);
	int64_t number = 0;

	SQL_RUN(db, "DELETE FROM task_total WHERE slice = ?", SQL_INT(slice));
	TABLE_EACH(const struct task_total, total, totals) {
		const struct tally_task *task = tally_task(tally, total->key.task);
		const struct thread_group_key group = { put_process(db, tally, task, &processes),
							task->thread, task->state,
							total->key.event };
		struct group_member *member = table_upsert(
			&members,
			&(struct group_member_key){ table_intern(&groups, &group, NULL), task->tid,
						    task->thread_birth },
			NULL);

		member->samples += total->samples;
		member->period += total->period;
	}
	TABLE_EACH(const struct group_member, member, &members)
		add_member(&((struct thread_group *)table_at(&groups, member->key.group))->members,
			   member);
	TABLE_EACH(struct thread_group, group, &groups) {
		AUTO_FREE char *thread = printable(group->key.thread);

		buffer_add_byte(&group->members, ']');
		SQL_RUN(db, "INSERT INTO task_total VALUES (?, ?, ?, ?, ?, ?, ?)", SQL_INT(slice),
			SQL_INT(number++), SQL_INT(group->key.process), SQL_INT(group->key.event),
			SQL_TEXT(thread), SQL_TEXT(task_state_name(group->key.state)),
			SQL_TEXT(buffer_text(&group->members)));
		buffer_free(&group->members);
	}
}

void task_rows_list_threads(struct database *db, int64_t slice, thread_sample_list *threads)
{
	SQL_EACH(row, db, "SELECT members FROM task_total WHERE slice = ?", SQL_INT(slice)) {
		for (const char *at = row_text(&row); (at = strchr(at, '['));) {
			char *end;
			const uint32_t tid = (uint32_t)strtoul(++at, &end, 10);

			if (end != at && *end == ',')
				VECTOR_PUSH(threads, (struct thread_samples){
							     tid, strtoull(end + 1, NULL, 10) });
		}
	}
}
