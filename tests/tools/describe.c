#include "tests/tools/describe.h"

#include <inttypes.h>

#include "lib/base/memory.h"
#include "lib/store/packing/slice.h"

static void add_place(struct buffer *out, const struct tally *tally,
		      const struct tally_frame *place)
{
	for (;; place = tally_frame(tally, place->caller)) {
		const struct tally_image *image = tally_image(tally, place->image);
		const struct image_symbol *symbol = tally_find_symbol(image, place->offset);

		buffer_printf(out, " %s(%s,%d)!%s@%" PRIx64, image->key.path, image->key.identity,
			      image->kind, symbol ? symbol->name : "?",
			      segment_list_address(&image->segments, place->offset));
		if (!tally_is_frame(place->caller))
			break;
	}
	buffer_add_text(out, place->caller == TALLY_TRUNCATED ? " [truncated]" : "");
}

static void add_task(struct buffer *out, const char *word, const struct tally *tally,
		     uint32_t number)
{
	const struct tally_task *task = tally_task(tally, number);

	buffer_printf(out, "%s %s %s %d/%d/%d", word, tally->runs.items[task->run].host,
		      task->executable == TALLY_NONE
			      ? "none"
			      : tally_image(tally, task->executable)->key.path,
		      (int)task->tgid, (int)task->tid, (int)task->cpu);
	const char *const texts[] = { task->thread, task->command, task->command_line,
				      task->waker };
	static const char *const keys[] = { "thread", "command", "command_line", "waker" };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (texts[i])
			buffer_printf(out, " %s=%s", keys[i], texts[i]);
	if (task->state)
		buffer_printf(out, " state=%s", task_state_name(task->state));
	if (task->process_birth || task->thread_birth)
		buffer_printf(out, " births=%u/%u", task->process_birth, task->thread_birth);
	if (task->waker_tgid || task->waker_tid)
		buffer_printf(out, " woken_by=%u/%u", task->waker_tgid, task->waker_tid);
}

static void add_figures(struct buffer *out, const uint64_t *const *figures, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buffer_printf(out, " %" PRIu64, *figures[i]);
}

static char *describe_count(const struct tally *tally, const struct tally_count *count)
{
	const struct run *run = &tally->runs.items[tally_task(tally, count->key.task)->run];
	struct buffer out = { 0 };

	add_task(&out, "count", tally, count->key.task);
	add_place(&out, tally, &count->key.leaf);
	buffer_printf(&out, " %s mode=%d period=%" PRIu64 " %" PRIu64,
		      run->events.items[count->key.event].name, count->key.mode, count->period,
		      count->samples);
	return buffer_take_text(&out);
}

static char *describe_moment(const struct tally *tally, const struct tally_moment *moment)
{
	struct tally_count part =
		*(const struct tally_count *)table_at(&tally->counts, moment->count);

	part.samples = moment->samples;
	part.period = moment->period;
	AUTO_FREE char *count = describe_count(tally, &part);

	return xasprintf("moment %" PRId64 " %" PRId64 "%s", moment->time, moment->length,
			 count + strlen("count"));
}

static char *describe_loss(const struct tally *tally, const struct tally_loss *loss)
{
	const struct run *run = &tally->runs.items[loss->key.run];

	return xasprintf("loss %s %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, run->host,
			 run->events.items[loss->key.event].name, loss->lost, loss->throttles,
			 loss->enabled_ns, loss->running_ns);
}

static char *describe_lock(const struct tally *tally, const struct tally_lock *lock)
{
	const uint64_t *const figures[] = { LOCK_FIGURE_FIELDS(&lock->figures) };
	struct buffer out = { 0 };

	add_task(&out, "lock", tally, lock->key.task);
	add_place(&out, tally, &lock->key.site);
	buffer_printf(&out, " %s id=%" PRIu64 " type=%u", lock->key.name, lock->key.id,
		      lock->key.type);
	add_figures(&out, figures, COUNT_OF(figures));
	return buffer_take_text(&out);
}

static char *describe_path(const struct tally *tally, const struct tally_path *path)
{
	const uint64_t *const figures[] = { PATH_FIGURE_FIELDS(&path->figures) };
	struct buffer out = { 0 };

	add_task(&out, "path", tally, path->key.task);
	buffer_printf(&out, " %s source=%u", path->key.name, path->key.source);
	add_figures(&out, figures, COUNT_OF(figures));
	for (size_t i = 0; i < PATH_BUCKETS; i++)
		if (path->figures.histogram[i])
			buffer_printf(&out, " %zu:%" PRIu64, i, path->figures.histogram[i]);
	return buffer_take_text(&out);
}

static int compare_lines(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

char *describe_entries(const struct tally *tally)
{
	AUTO(text_list_free) text_list lines = { 0 };
	struct buffer out = { 0 };

	TABLE_EACH(const struct tally_count, count, &tally->counts)
		VECTOR_PUSH(&lines, describe_count(tally, count));
	VECTOR_EACH(moment, &tally->moments)
		if (!moment->coarse)
			VECTOR_PUSH(&lines, describe_moment(tally, moment));
	TABLE_EACH(const struct tally_loss, loss, &tally->losses)
		VECTOR_PUSH(&lines, describe_loss(tally, loss));
	TABLE_EACH(const struct tally_lock, lock, &tally->locks)
		VECTOR_PUSH(&lines, describe_lock(tally, lock));
	TABLE_EACH(const struct tally_path, path, &tally->paths)
		VECTOR_PUSH(&lines, describe_path(tally, path));
	VECTOR_SORT(&lines, compare_lines);
	VECTOR_EACH(line, &lines) {
		text_add_printable(&out, *line);
		buffer_add_byte(&out, '\n');
	}
	return buffer_take_text(&out);
}
