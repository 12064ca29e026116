/*
 * Each slice has a row for every thread and event in it, which the SQL views add up. A task's text
 * is stored once, under a hash of it, so storing one that is there already changes no page.
 */
#include "lib/store/rows/rows.h"

enum {
	DIGEST_BITS = 41 /* what a kernel's 22-bit ids leave of a positive integer */
};

/* The thread's id comes first, so that threads that start together are stored in the same pages. */
static int64_t task_id(const struct tally_task *task, const char *app)
{
	const uint64_t digest = tally_task_digest(task, app);
	const uint64_t leader = task->tid != TALLY_NONE ? task->tid : task->tgid;

	return (int64_t)(leader == TALLY_NONE
				 ? digest
				 : leader << DIGEST_BITS ^ digest >> (64 - DIGEST_BITS));
}

static int64_t put_task(struct database *db, const struct tally *tally, uint32_t number)
{
	struct tally_task task = *tally_task(tally, number);
	const char *app = task.executable == TALLY_NONE
				  ? NULL
				  : tally_image(tally, task.executable)->key.path;

	task.cpu = task.waker_tgid = task.waker_tid = 0;
	task.waker = NULL;
	const int64_t id = task_id(&task, app);

	SQL_RUN(db,
		"INSERT OR IGNORE INTO slice_task VALUES (?2, ?3, nullif(?4, ?1), ?5, nullif(?6, "
		"?1), ?7, ?8, ?9, ?10)",
		SQL_INT(TALLY_NONE), SQL_INT(id), SQL_TEXT(app), SQL_INT(task.tgid),
		SQL_INT(task.process_birth), SQL_INT(task.tid), SQL_TEXT(task.thread),
		SQL_TEXT(task.command), SQL_TEXT(task.command_line),
		SQL_TEXT(task_state_name(task.state)));
	return id;
}

void task_rows_put(struct database *db, int64_t slice, const struct tally *tally,
		   const struct table *totals)
{
	SQL_RUN(db, "DELETE FROM task_total WHERE slice = ?", SQL_INT(slice));
	TABLE_EACH(const struct task_total, total, totals) {
		if (db->failed)
			return;
		const int64_t task = put_task(db, tally, total->key.task);

		SQL_RUN(db,
			"INSERT INTO task_total VALUES (?, ?, ?, ?, ?) ON CONFLICT (slice, task, "
			"event) DO UPDATE"
			" SET samples = samples + excluded.samples, amount = amount + "
			"excluded.amount",
			SQL_INT(slice), SQL_INT(task), SQL_INT(total->key.event),
			SQL_INT(total->samples), SQL_INT(total->period));
	}
}
