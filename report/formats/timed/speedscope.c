/*
 * speedscope's own format, with a "sampled" profile for each thread.
 *
 * Such a profile has no times: its samples lie end to end, each as wide as its weight. Where the
 * weights are nanoseconds, an empty stack fills each gap, which keeps every sample at its time.
 */
#include <inttypes.h>

#include "report/formats/timed/timed_samples.h"
#include "report/profile/escape.h"
#include "report/table/json.h"

struct shared_frame {
	const char *label; /* or NULL for a function */
	uint64_t function;
};

struct writer {
	struct timed_samples timed;
	struct json json;
	struct table frames;
	FILE *out;
};

static void writer_free(struct writer *writer)
{
	timed_samples_free(&writer->timed);
	buffer_free(&writer->json.text);
	table_free(&writer->frames);
}

static void add_frame(struct writer *writer, struct shared_frame frame)
{
	json_count(&writer->json, NULL, table_intern(&writer->frames, &frame, NULL));
}

static void add_stack(struct writer *writer, const struct profile_sample *sample)
{
	AUTO_VECTOR frame_list frames = { 0 };
	const char *state = timed_state_frame(writer->timed.profile, sample);

	json_open(&writer->json, NULL, '[');
	if (!profile_stack(writer->timed.profile, sample->leaf, &frames))
		add_frame(writer, (struct shared_frame){ .label = TRUNCATED_FRAME });
	for (size_t i = frames.count; i-- > 0;)
		add_frame(writer, (struct shared_frame){ .function = frames.items[i].function });
	if (state)
		add_frame(writer, (struct shared_frame){ .label = state });
	json_close(&writer->json, ']');
	flush_buffer(&writer->json.text, writer->out);
}

static void add_thread_name(struct writer *writer, const struct timed_thread *thread, bool coarse)
{
	AUTO(buffer_free) struct buffer name = { 0 };

	buffer_printf(&name, "%s (%s", thread->name, thread->command);
	if (thread->key.tid != TALLY_NONE)
		buffer_printf(&name, " %u/%u", timed_id(thread->key.tgid), thread->key.tid);
	buffer_add_text(&name, coarse ? "; coarse times: the order is not real)" : ")");
	json_name(&writer->json, "name", buffer_text(&name));
}

static void add_thread(struct writer *writer, const struct timed_thread *thread)
{
	const struct timed_samples *timed = &writer->timed;
	const bool counts_time = timed_samples_count_time(timed);
	struct json *json = &writer->json;
	AUTO_VECTOR VECTOR(uint64_t) weights = { 0 };
	uint64_t end = 0;
	bool coarse = false;

	json_open(json, NULL, '{');
	json_name(json, "type", "sampled");
	json_name(json, "unit", counts_time ? "nanoseconds" : "none");
	json_open(json, "samples", '[');
	for (size_t i = 0; i < thread->count; i++) {
		const struct timed_sample *sample = &timed->samples.items[thread->first + i];

		if (counts_time && (uint64_t)sample->time > end) {
			buffer_add_text(json_next(json, NULL), "[]");
			VECTOR_PUSH(&weights, (uint64_t)sample->time - end);
			end = (uint64_t)sample->time;
		}
		add_stack(writer, &timed->profile->samples.items[sample->sample]);
		VECTOR_PUSH(&weights, sample->period);
		end += sample->period;
		coarse |= sample->slice > 0;
	}
	json_close(json, ']');
	json_open(json, "weights", '[');
	VECTOR_EACH(weight, &weights)
		json_count(json, NULL, *weight);
	json_close(json, ']');
	json_count(json, "startValue", 0);
	json_count(json, "endValue", end);
	add_thread_name(writer, thread, coarse);
	json_close(json, '}');
}

static void add_shared_frames(struct writer *writer)
{
	struct profile *profile = writer->timed.profile;
	struct json *json = &writer->json;

	json_open(json, "shared", '{');
	json_open(json, "frames", '[');
	TABLE_EACH(const struct shared_frame, frame, &writer->frames) {
		const uint32_t function = (uint32_t)frame->function;
		const struct source_line source =
			frame->label ? (struct source_line){ 0 }
				     : profile_function_source(profile, function);

		json_open(json, NULL, '{');
		json_name(json, "name", frame->label ?: stack_function_name(profile, function));
		if (source.file) {
			json_name(json, "file", source.file);
			json_count(json, "line", source.line);
		}
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static uint32_t busiest_thread(const struct table *threads)
{
	const struct timed_thread *all = threads->entries;
	uint32_t busiest = 0;

	for (uint32_t i = 1; i < threads->count; i++)
		if (all[i].period > all[busiest].period)
			busiest = i;
	return busiest;
}

static bool write_speedscope(const struct view *view, const struct report *report, FILE *out,
			     struct error *err)
{
	AUTO(writer_free)
	struct writer writer = { .frames = TABLE_SET_OF(struct shared_frame), .out = out };
	struct json *json = &writer.json;

	(void)view;
	if (!timed_samples_load(&writer.timed, report, (struct timed_request){ .by_thread = true },
				err))
		return false;
	const char *event = writer.timed.event->event->name;

	if (!timed_samples_count_time(&writer.timed))
		profile_note(report->profile,
			     "speedscope's axis will count %s, in their order. For times, use "
			     "--format=firefox.",
			     event);
	json_open(json, NULL, '{');
	json_name(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_name(json, "exporter", "pcprof");
	json_name(json, "name", event);
	json_count(json, "activeProfileIndex", busiest_thread(&writer.timed.threads));
	json_open(json, "profiles", '[');
	TABLE_EACH(const struct timed_thread, thread, &writer.timed.threads)
		add_thread(&writer, thread);
	json_close(json, ']');
	add_shared_frames(&writer);
	json_close(json, '}');
	buffer_add_byte(&json->text, '\n');
	flush_buffer(&json->text, out);
	return true;
}

const struct format speedscope_format = {
	.name = "speedscope",
	.write = write_speedscope,
	.accepts = timed_accepts,
	.reads = { TIMED_READS, .lines = true },
};
