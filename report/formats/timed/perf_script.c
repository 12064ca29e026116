/*
 * The text of `perf script -F +pid`, in the layout that it has for call stacks, which is the only
 * one that most readers know:
 *
 *   THREAD PID/TID [CPU] SECONDS: PERIOD EVENT:
 *   <tab>ADDRESS SYMBOL+0xOFFSET (IMAGE)
 */
#include <inttypes.h>

#include "lib/base/clock.h"
#include "report/formats/timed/timed_samples.h"
#include "report/profile/escape.h"

#define HEADING_RULE "# ========\n"

/*
 * Readers find the time by looking for a word that ends in a colon. So a colon is escaped in a name
 * that also has a space; "kworker/0:1" and "pool 2" stay as they are.
 */
static void add_thread_name(struct buffer *out, const char *name)
{
	const bool has_space = strchr(name, ' ');

	timed_add_field(out, name, *name == ' ' ? " #:" : has_space ? "#:" : "#");
}

static void add_header(struct buffer *out, const struct profile *profile,
		       const struct timed_sample *timed)
{
	const struct profile_sample *sample = &profile->samples.items[timed->sample];
	const struct tally_task *task = tally_task(&profile->tally, sample->task);

	add_thread_name(out, timed_thread_name(profile, sample));
	buffer_printf(out, " %7u/%-7u ", timed_id(task->tgid), timed_id(task->tid));
	if (task->cpu != TALLY_NONE)
		buffer_printf(out, "[%03u] ", task->cpu);
	buffer_printf(out, "%5" PRId64 ".%06" PRId64 ": %10" PRIu64 " ", timed->time / SECOND,
		      timed->time % SECOND / 1000, timed->period);
	timed_add_field(out, profile->events.items[sample->event].event->name, " ");
	buffer_add_text(out, ": \n");
}

static void add_frame(struct buffer *out, struct profile *profile,
		      const struct profile_frame *frame)
{
	const struct profile_function function = *profile_function(profile, frame->function);
	const struct tally_image *image = tally_image(&profile->tally, frame->image);

	buffer_printf(out, "\t%16" PRIx64 " ",
		      profile_address(profile, frame->image, frame->offset));
	text_add_printable(out, function.unnamed ? "[unknown]"
						 : profile_function_name(profile, frame->function));
	if (!function.unnamed && !frame->inlined && frame->offset - function.offset < function.size)
		buffer_printf(out, "+0x%" PRIx64, frame->offset - function.offset);
	buffer_add_text(out, " (");
	timed_add_field(out,
			frame->inlined                ? "inlined"
			: image->kind == IMAGE_KERNEL ? "[kernel.kallsyms]"
						      : image->key.path,
			" ()");
	buffer_add_text(out, ")\n");
}

static void add_stack(struct buffer *out, struct profile *profile, struct tally_frame leaf)
{
	AUTO_VECTOR frame_list frames = { 0 };
	const bool is_whole = profile_stack(profile, leaf, &frames);

	VECTOR_EACH(frame, &frames)
		add_frame(out, profile, frame);
	if (!is_whole)
		buffer_printf(out, "\t%16x " TRUNCATED_FRAME " ([unknown])\n", 0);
	buffer_add_byte(out, '\n');
}

static void add_heading(struct buffer *out, const struct timed_samples *timed)
{
	buffer_add_text(out, HEADING_RULE);
	profile_add_preamble(timed->profile, "# ", out);
	buffer_printf(out, "# Times are seconds after Unix time %" PRId64 ".%06" PRId64 "\n",
		      timed->origin / SECOND, timed->origin % SECOND / 1000);
	if (timed->coarse_notice)
		buffer_printf(out, "# %s\n", timed->coarse_notice);
	buffer_add_text(out, HEADING_RULE "#\n");
}

static bool write_perf_script(const struct view *view, const struct report *report, FILE *out,
			      struct error *err)
{
	const struct timed_request request = { .one_by_one = true, .every_event = true };
	AUTO(timed_samples_free) struct timed_samples timed = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };
	struct profile *profile = report->profile;

	(void)view;
	if (!timed_samples_load(&timed, report, request, err))
		return false;
	if (!report->options->no_header)
		add_heading(&text, &timed);
	VECTOR_EACH(sample, &timed.samples) {
		add_header(&text, profile, sample);
		add_stack(&text, profile, profile->samples.items[sample->sample].leaf);
		flush_buffer(&text, out);
	}
	flush_buffer(&text, out);
	return true;
}

const struct format perf_script_format = {
	.name = "perf-script",
	.write = write_perf_script,
	.accepts = timed_accepts,
	.reads = { TIMED_READS | READ_CPUS, .builds_apart = true },
	.has_heading = true,
};
