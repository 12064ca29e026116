/*
 * The Gecko profile format, version 24, which the Firefox Profiler and Perfetto import. The
 * profiler's own "processed" format changes too often to be a target.
 *
 * Each thread has its own tables: a sample names a stack, a stack is a frame and the stack of its
 * caller, and a frame names a string. That string must carry the function's file or image too, as
 * "name (file:line)" or "name (in image)". Samples have no weights. Times are in milliseconds.
 */
#include <sys/param.h>

#include "lib/base/clock.h"
#include "report/formats/timed/timed_samples.h"
#include "report/profile/escape.h"
#include "report/table/json.h"

#define NO_STACK UINT32_MAX

/* The viewer needs a grey category, for whatever has no other. */
enum category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_WAITING,
};

static const char categories[] =
	"[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
	"{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
	"{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]},"
	"{\"name\":\"Waiting\",\"color\":\"blue\",\"subcategories\":[\"Other\"]}]";

struct gecko_frame {
	uint32_t location, line, category;
};

struct gecko_stack {
	uint32_t caller, frame;
};

struct writer {
	struct timed_samples timed;
	struct json json;
	FILE *out;
	VECTOR(const char *) locations; /* for each function; NULL until it is met */
	uint32_t *sample_stacks;        /* for each of the profile's samples, its stack plus one */
	struct table strings, frames, stacks; /* of the thread being written */
};

static void writer_free(struct writer *writer)
{
	timed_samples_free(&writer->timed);
	buffer_free(&writer->json.text);
	VECTOR_FREE(&writer->locations);
	free(writer->sample_stacks);
	table_free(&writer->strings);
	table_free(&writer->frames);
	table_free(&writer->stacks);
}

static double milliseconds(int64_t nanoseconds)
{
	return (double)nanoseconds / MILLISECOND;
}

static const char *location_of(struct writer *writer, const struct profile_frame *frame)
{
	struct profile *profile = writer->timed.profile;

	while (writer->locations.count <= frame->function)
		VECTOR_PUSH(&writer->locations, NULL);
	const char **location = &writer->locations.items[frame->function];

	if (*location)
		return *location;
	const char *name = stack_function_name(profile, frame->function);
	const struct source_line source = profile_function_source(profile, frame->function);
	const char *image = text_base_name(profile_image_path(profile, frame->image));
	AUTO(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, source.file ? "%s (" : "%s (in ", name);
	timed_add_field(&text, source.file ?: image, "()");
	if (source.file)
		buffer_printf(&text, ":%u", source.line);
	buffer_add_byte(&text, ')');
	return *location = pool_intern(&profile->tally.strings, buffer_text(&text));
}

static uint32_t push_frame(struct writer *writer, uint32_t caller, const char *location,
			   uint32_t line, enum category category)
{
	const struct gecko_frame frame = { table_intern(&writer->strings, &location, NULL), line,
					   category };
	const struct gecko_stack stack = { caller, table_intern(&writer->frames, &frame, NULL) };

	return table_intern(&writer->stacks, &stack, NULL);
}

static uint32_t add_stack(struct writer *writer, const struct profile_sample *sample)
{
	struct profile *profile = writer->timed.profile;
	const char *state = timed_state_frame(profile, sample);
	AUTO_VECTOR frame_list frames = { 0 };
	uint32_t stack = NO_STACK;

	if (!profile_stack(profile, sample->leaf, &frames))
		stack = push_frame(writer, stack, TRUNCATED_FRAME, 0, CATEGORY_OTHER);
	for (size_t i = frames.count; i-- > 0;) {
		const struct profile_frame *frame = &frames.items[i];
		const char *location = location_of(writer, frame);
		const bool in_kernel =
			timed_is_kernel_frame(profile, frame) ||
			(frame->image == sample->leaf.image && !i && sample->mode == MODE_KERNEL);
		/* The viewer would look for the line in the function's own file. */
		const bool has_line =
			frame->source.file &&
			frame->source.file ==
				profile_function_source(profile, frame->function).file;

		stack = push_frame(writer, stack, location, has_line ? frame->source.line : 0,
				   in_kernel ? CATEGORY_KERNEL : CATEGORY_USER);
	}
	return state ? push_frame(writer, stack, state, 0, CATEGORY_WAITING) : stack;
}

/* `columns` is a JSON object that gives the place of each field in a row. */
static void open_table(struct json *json, const char *name, const char *columns)
{
	json_open(json, name, '{');
	buffer_add_text(json_next(json, "schema"), columns);
	json_open(json, "data", '[');
}

static void close_table(struct writer *writer)
{
	json_close(&writer->json, ']');
	json_close(&writer->json, '}');
	flush_buffer(&writer->json.text, writer->out);
}

static void add_samples(struct writer *writer, const struct timed_sample *samples, size_t count)
{
	open_table(&writer->json, "samples", "{\"stack\":0,\"time\":1,\"eventDelay\":2}");
	for (const struct timed_sample *sample = samples; sample < samples + count; sample++) {
		uint32_t *stack = &writer->sample_stacks[sample->sample];

		if (!*stack)
			*stack = 1 +
				 add_stack(writer,
					   &writer->timed.profile->samples.items[sample->sample]);
		buffer_printf(json_next(&writer->json, NULL), "[%u,%.13g,0]", *stack - 1,
			      milliseconds(sample->time));
		flush_buffer(&writer->json.text, writer->out);
	}
	close_table(writer);
}

/* An interval marker (phase 1) spans each slice whose samples have no times of their own. */
static void add_markers(struct writer *writer, const struct timed_sample *samples, size_t count)
{
	static const char *const name =
		"Coarse time: the samples at its start fell somewhere in it";
	int64_t marked = -1;

	open_table(
		&writer->json, "markers",
		"{\"name\":0,\"startTime\":1,\"endTime\":2,\"phase\":3,\"category\":4,\"data\":5}");
	for (const struct timed_sample *sample = samples; sample < samples + count; sample++) {
		if (!sample->slice || sample->time == marked)
			continue;
		marked = sample->time;
		buffer_printf(json_next(&writer->json, NULL), "[%u,%.13g,%.13g,1,%d,null]",
			      table_intern(&writer->strings, &name, NULL), milliseconds(marked),
			      milliseconds(marked + sample->slice), CATEGORY_OTHER);
	}
	close_table(writer);
}

static void add_tables(struct writer *writer)
{
	struct json *json = &writer->json;

	open_table(json, "stackTable", "{\"prefix\":0,\"frame\":1}");
	TABLE_EACH(const struct gecko_stack, stack, &writer->stacks)
		if (stack->caller == NO_STACK)
			buffer_printf(json_next(json, NULL), "[null,%u]", stack->frame);
		else
			buffer_printf(json_next(json, NULL), "[%u,%u]", stack->caller,
				      stack->frame);
	close_table(writer);
	open_table(json, "frameTable",
		   "{\"location\":0,\"relevantForJS\":1,\"innerWindowID\":2,\"implementation\":3,"
		   "\"optimizations\":4,\"line\":5,\"column\":6,\"category\":7,\"subcategory\":8}");
	TABLE_EACH(const struct gecko_frame, frame, &writer->frames) {
		struct buffer *row = json_next(json, NULL);

		buffer_printf(row, "[%u,false,0,null,null,", frame->location);
		if (frame->line)
			buffer_printf(row, "%u", frame->line);
		else
			buffer_add_text(row, "null");
		buffer_printf(row, ",null,%u,0]", frame->category);
	}
	close_table(writer);
	json_open(json, "stringTable", '[');
	TABLE_EACH(const char *, text, &writer->strings)
		json_name(json, NULL, *text);
	json_close(json, ']');
}

static void add_thread(struct writer *writer, const struct timed_thread *thread)
{
	const struct timed_sample *samples = writer->timed.samples.items + thread->first;
	struct json *json = &writer->json;

	json_open(json, NULL, '{');
	json_name(json, "name", thread->name);
	json_name(json, "processName", thread->command);
	json_name(json, "processType", "default");
	json_count(json, "pid", timed_id(thread->key.tgid));
	json_count(json, "tid", timed_id(thread->key.tid));
	json_count(json, "registerTime", 0);
	buffer_add_text(json_next(json, "unregisterTime"), "null");
	add_samples(writer, samples, thread->count);
	add_markers(writer, samples, thread->count);
	add_tables(writer);
	json_close(json, '}');
	table_free(&writer->strings);
	table_free(&writer->frames);
	table_free(&writer->stacks);
}

static int64_t end_of(const struct timed_samples *timed)
{
	int64_t end = timed->profile->tally.end - timed->origin;

	VECTOR_EACH(sample, &timed->samples)
		end = MAX(end, sample->time + MILLISECOND);
	return end;
}

static void add_description(struct writer *writer)
{
	const struct timed_samples *timed = &writer->timed;
	const struct profile_event *event = timed->event;
	const bool has_interval =
		timed_samples_count_time(timed) && event->period && event->samples;
	AUTO_FREE char *product = xasprintf("pcprof %s%s", event->event->name,
					    timed->coarse_notice ? " (coarse times)" : "");
	struct json *json = &writer->json;

	json_open(json, "meta", '{');
	json_count(json, "version", 24);
	json_name(json, "product", product);
	buffer_printf(json_next(json, "interval"), "%g",
		      has_interval ? (double)event->period / (double)event->samples / MILLISECOND
				   : 1);
	buffer_printf(json_next(json, "startTime"), "%.3f", milliseconds(timed->origin));
	/* Without these, the viewer's axis would begin at the first sample and not at +0s. */
	json_count(json, "profilingStartTime", 0);
	buffer_printf(json_next(json, "profilingEndTime"), "%.3f", milliseconds(end_of(timed)));
	buffer_add_text(json_next(json, "shutdownTime"), "null");
	json_count(json, "processType", 0);
	json_count(json, "stackwalk", 1);
	buffer_add_text(json_next(json, "presymbolicated"), "true");
	buffer_add_text(json_next(json, "categories"), categories);
	buffer_add_text(json_next(json, "markerSchema"), "[]");
	json_close(json, '}');
	buffer_add_text(json_next(json, "libs"), "[]");
	buffer_add_text(json_next(json, "processes"), "[]");
	buffer_add_text(json_next(json, "pausedRanges"), "[]");
}

static bool write_firefox(const struct view *view, const struct report *report, FILE *out,
			  struct error *err)
{
	const struct timed_request request = { .one_by_one = true, .by_thread = true };
	AUTO(writer_free)
	struct writer writer = {
		.out = out,
		.sample_stacks = xcalloc(report->profile->samples.count + 1, sizeof(uint32_t)),
		.strings = TABLE_SET_OF(const char *),
		.frames = TABLE_SET_OF(struct gecko_frame),
		.stacks = TABLE_SET_OF(struct gecko_stack),
	};

	(void)view;
	if (!timed_samples_load(&writer.timed, report, request, err))
		return false;
	if (writer.timed.event->weight != writer.timed.event->samples)
		profile_warn(
			report->profile,
			"the periods of %s vary, and this format counts every sample alike, so "
			"its shares will differ from pcreport's: --format=speedscope weighs them",
			writer.timed.event->event->name);
	json_open(&writer.json, NULL, '{');
	add_description(&writer);
	json_open(&writer.json, "threads", '[');
	TABLE_EACH(const struct timed_thread, thread, &writer.timed.threads)
		add_thread(&writer, thread);
	json_close(&writer.json, ']');
	json_close(&writer.json, '}');
	buffer_add_byte(&writer.json.text, '\n');
	flush_buffer(&writer.json.text, out);
	return true;
}

const struct format firefox_format = {
	.name = "firefox",
	.write = write_firefox,
	.accepts = timed_accepts,
	.reads = { TIMED_READS, .lines = true },
};
