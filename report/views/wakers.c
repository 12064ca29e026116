/* --wakers: for how long each thread waited, by the thread and function that ended the wait. */
#include <inttypes.h>

#include "lib/config/wall_clock.h"
#include "report/profile/escape.h"
#include "report/profile/load/wall_clock.h"
#include "report/views/view.h"

enum {
	USUAL_ROWS = 30
};

struct waker_row {
	struct waker_key {
		const char *thread, *waker;
		uint32_t state, function; /* the function is TALLY_NONE if it is not known */
	} key;
	uint64_t samples, period;
	uint32_t waker_tid; /* 0 unless the row is of one waker */
};

struct wakers {
	VECTOR(struct waker_row) rows;
	uint64_t total;
	size_t omitted;
};

static void wakers_free(struct wakers *wakers)
{
	VECTOR_FREE(&wakers->rows);
}

static bool is_of_waker(const struct profile *profile, const struct profile_sample *sample)
{
	return !strcmp(profile->events.items[sample->event].event->name, WAKER_CLOCK);
}

static int compare_rows(const void *left, const void *right)
{
	const struct waker_row *a = left, *b = right;

	return COMPARE(b->samples, a->samples)   ?: strcmp(a->key.thread, b->key.thread)
						 ?: strcmp(a->key.waker, b->key.waker);
}

static bool gather(struct wakers *wakers, const struct report *report, size_t usual_rows,
		   struct error *err)
{
	const struct report_options *options = report->options;
	struct profile *profile = report->profile;
	AUTO(table_free) struct table rows = TABLE_OF(struct waker_row);

	if (report->before)
		return fail(
			err,
			"--wakers shows one profile. To compare two, use -c event:" WAKER_CLOCK);
	VECTOR_EACH(sample, &profile->samples) {
		const struct tally_task *task = tally_task(&profile->tally, sample->task);
		bool added;

		if (!is_of_waker(profile, sample))
			continue;
		const struct waker_key key = { task->thread ?: "", task->waker ?: "", task->state,
					       profile_is_unsampled(profile, sample->leaf.image)
						       ? TALLY_NONE
						       : wall_clock_caller(profile, sample->leaf) };
		struct waker_row *row = table_upsert(&rows, &key, &added);

		row->waker_tid = added || row->waker_tid == task->waker_tid ? task->waker_tid : 0;
		row->samples += sample->samples;
		row->period += sample->period;
		wakers->total += sample->samples;
	}
	TABLE_EACH(const struct waker_row, row, &rows)
		if (percent_of(row->samples, wakers->total) >= options->settings.threshold)
			VECTOR_PUSH(&wakers->rows, *row);
	VECTOR_SORT(&wakers->rows, compare_rows);
	const size_t most = options->top ?: options->settings.threshold > 0 ? SIZE_MAX : usual_rows;

	wakers->omitted = wakers->rows.count > most ? wakers->rows.count - most : 0;
	wakers->rows.count -= wakers->omitted;
	return rows.count ||
	       fail(err, "no wait was seen to end. Wakers need a recording with privilege: sudo "
			 "pcrecord --wall. For waits that never ended, use -c");
}

static const char *function_of(const struct report *report, const struct waker_row *row)
{
	return row->key.function == TALLY_NONE
		       ? NULL
		       : profile_function_name(report->profile, row->key.function);
}

static void add_cell(struct buffer *line, const char *text)
{
	AUTO(buffer_free) struct buffer cell = { 0 };

	text_add_printable(&cell, text);
	buffer_printf(line, "%-16s ", buffer_text(&cell));
}

static bool write_text(const struct report *report, FILE *out, struct error *err)
{
	AUTO(wakers_free) struct wakers wakers = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };

	if (!gather(&wakers, report, USUAL_ROWS, err))
		return false;
	if (!report->options->no_header) {
		report_add_facts(report, &text);
		buffer_printf(&text, "%10s %7s  %-9s%-17s%-17s%s\n", "waited ms", "%", "state",
			      "thread", "woken by", "in function");
	}
	VECTOR_EACH(row, &wakers.rows) {
		buffer_printf(&text, "%10" PRIu64 " %7.2f  %-9s", row->samples,
			      percent_of(row->samples, wakers.total),
			      task_state_name(row->key.state));
		add_cell(&text, row->key.thread);
		add_cell(&text, row->key.waker);
		text_add_printable(&text, function_of(report, row) ?: "-");
		buffer_add_byte(&text, '\n');
	}
	if (wakers.omitted && !report->options->top)
		buffer_printf(&text, "... and %zu more: --top=%zu shows them all\n", wakers.omitted,
			      wakers.rows.count + wakers.omitted);
	flush_buffer(&text, out);
	return true;
}

static bool write_records(struct record_writer *writer, struct error *err)
{
	AUTO(wakers_free) struct wakers wakers = { 0 };

	if (!gather(&wakers, writer->report, SIZE_MAX, err))
		return false;
	VECTOR_EACH(row, &wakers.rows) {
		record_begin_row(writer);
		record_text(writer, "thread", row->key.thread);
		record_text(writer, "state", task_state_name(row->key.state));
		record_text(writer, "waker", row->key.waker);
		record_number_if_known(writer, "waker_tid", row->waker_tid != 0, row->waker_tid);
		record_text(writer, "waker_function", function_of(writer->report, row));
		record_number(writer, "wait_ns", row->period);
		record_end_row(writer);
	}
	return true;
}

const struct view wakers_view = {
	.option = { 0, "wakers", NULL, "list who ended the waits of a recording with --wall" },
	.reads = { .samples = true,
		   .symbols = true,
		   .addresses = true,
		   .callers = true,
		   .wakers = true,
		   .tasks = READ_THREAD_NAMES | READ_TIDS | READ_STATES | READ_WAKERS },
	.write_text = write_text,
	.write_records = write_records,
};
