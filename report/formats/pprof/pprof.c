/*
 * pprof's profile.proto.
 *
 * Strings, functions and locations are written as they are first met; repeated fields may
 * interleave. Ids count from 1. Sessions hold no load addresses, so each image gets a mapping of
 * its own, in which an address is the start plus the file offset. That is all that a reader needs
 * to find the instruction in the binary.
 *
 * A comparison is what `pprof -diff_base` saves: the old side's samples are negative, and have the
 * label pprof::base. Addresses mean nothing across builds, so its locations are names alone.
 */
#include <sys/param.h>

#include "report/compare/answer.h"
#include "report/compare/matching.h"
#include "report/formats/both_sides.h"
#include "report/formats/format.h"
#include "report/formats/gzip.h"
#include "report/formats/pprof/go.h"
#include "report/formats/protobuf.h"
#include "report/profile/escape.h"
#include "report/stacks/stack_set.h"

enum profile_field {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
};

enum part_field {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,
};

#define MAPPING_ALIGNMENT UINT64_C(0x10000)

struct mapping {
	uint32_t key;         /* an image */
	uint64_t first, last; /* the offsets that it must hold */
	uint64_t start;
	bool has_lines;
};

/* An address, or a frame that has only a label. */
struct location {
	uint64_t offset, image;
	const char *label;
};

struct function_location {
	uint32_t key; /* a function of the side being written */
	uint64_t id;
};

/* Its strings, by number. */
struct function {
	uint64_t name, system_name, file, first_line;
};

struct encoder {
	const struct stack_set *set; /* in a comparison, the side being written */
	struct profile *profile;
	const struct comparison *comparison; /* or NULL */
	struct buffer out;
	struct pool texts;
	struct table strings, mappings, locations, functions;
	uint32_t *frame_locations; /* for each of the tally's frames; 0 until it is met */
	uint64_t *go_values;       /* for each stack, or NULL */
};

static void encoder_free(struct encoder *encoder)
{
	buffer_free(&encoder->out);
	pool_free(&encoder->texts);
	table_free(&encoder->strings);
	table_free(&encoder->mappings);
	table_free(&encoder->locations);
	table_free(&encoder->functions);
	free(encoder->frame_locations);
	free(encoder->go_values);
}

/* Readers may refuse a whole profile over one string that is not UTF-8. */
static uint64_t string_id(struct encoder *encoder, const char *text)
{
	const char *key = pool_intern(&encoder->texts, text ? text : "");
	bool added;
	const uint32_t id = table_intern(&encoder->strings, &key, &added);

	if (added) {
		AUTO(buffer_free) struct buffer printable = { 0 };

		text_add_printable(&printable, key);
		protobuf_add_part(&encoder->out, PROFILE_STRING, &printable);
	}
	return id;
}

/* Adds a message whose fields, from 1 up, are all numbers. */
static void add_record(struct buffer *out, uint32_t field, const uint64_t *values, size_t count)
{
	AUTO(buffer_free) struct buffer record = { 0 };

	for (uint32_t i = 0; i < count; i++)
		protobuf_add_number(&record, i + 1, values[i]);
	protobuf_add_part(out, field, &record);
}

#define ADD_RECORD(out, field, ...)                                                                \
	do {                                                                                       \
		const uint64_t values_[] = { __VA_ARGS__ };                                        \
		add_record(out, field, values_, COUNT_OF(values_));                                \
	} while (0)

static uint64_t function_id(struct encoder *encoder, struct function function)
{
	bool added;
	const uint64_t id = table_intern(&encoder->functions, &function, &added) + 1;

	if (added)
		ADD_RECORD(&encoder->out, PROFILE_FUNCTION, id, function.name, function.system_name,
			   function.file, function.first_line);
	return id;
}

/* A line has no file of its own, so a function whose lines are in two files is two. */
static uint64_t frame_function_id(struct encoder *encoder, const struct profile_frame *frame)
{
	struct profile *profile = encoder->profile;
	const struct source_line start = profile_function_source(profile, frame->function);
	struct function function = { 0 };

	function.name = string_id(encoder, stack_function_name(profile, frame->function));
	if (!profile_function(profile, frame->function)->unnamed)
		function.system_name =
			string_id(encoder, profile_function(profile, frame->function)->key.symbol);
	function.file = string_id(encoder, frame->source.file);
	if (function.file == string_id(encoder, start.file))
		function.first_line = start.line;
	return function_id(encoder, function);
}

static uint64_t location_id(struct encoder *encoder, const struct tally_frame *frame)
{
	const struct location location = { .offset = frame->offset, .image = frame->image };
	bool added;
	struct mapping *mapping = table_upsert(&encoder->mappings, &frame->image, &added);

	mapping->first = added ? frame->offset : MIN(mapping->first, frame->offset);
	mapping->last = MAX(mapping->last, frame->offset);
	return table_intern(&encoder->locations, &location, NULL) + 1;
}

static uint64_t label_location_id(struct encoder *encoder, const char *label)
{
	return table_intern(&encoder->locations, &(struct location){ .label = label }, NULL) + 1;
}

static void add_stack(struct encoder *encoder, const struct weighted_stack_key *key,
		      struct buffer *ids)
{
	uint32_t caller = key->leaf.caller;

	if (key->label)
		buffer_add_varint(ids, label_location_id(encoder, key->label));
	buffer_add_varint(ids, location_id(encoder, &key->leaf));
	while (tally_is_frame(caller)) {
		const struct tally_frame *frame = tally_frame(&encoder->profile->tally, caller);

		if (!encoder->frame_locations[caller])
			encoder->frame_locations[caller] = (uint32_t)location_id(encoder, frame);
		buffer_add_varint(ids, encoder->frame_locations[caller]);
		caller = frame->caller;
	}
	if (caller == TALLY_TRUNCATED)
		buffer_add_varint(ids, label_location_id(encoder, TRUNCATED_FRAME));
}

static void add_compared_stack(struct encoder *encoder, const struct weighted_stack_key *key,
			       struct table *known, struct buffer *ids)
{
	struct profile *profile = encoder->set->profile;
	AUTO_VECTOR number_list functions = { 0 };
	const bool is_whole = both_sides_stack(encoder->comparison, profile, key->leaf, &functions);

	if (key->label)
		buffer_add_varint(ids, label_location_id(encoder, key->label));
	VECTOR_EACH(function, &functions) {
		struct function_location *place = table_upsert(known, function, NULL);

		if (!place->id)
			place->id =
				label_location_id(encoder, matching_frame_name(encoder->comparison,
									       profile, *function));
		buffer_add_varint(ids, place->id);
	}
	if (!is_whole)
		buffer_add_varint(ids, label_location_id(encoder, TRUNCATED_FRAME));
}

static void add_label(struct encoder *encoder, struct buffer *sample, const char *name,
		      const char *text)
{
	const uint64_t key = string_id(encoder, name);

	ADD_RECORD(sample, SAMPLE_LABEL, key, string_id(encoder, text));
}

/* As text: readers drop a numeric label of 0, which is a CPU like any other. */
static void add_id_label(struct encoder *encoder, struct buffer *sample, const char *name,
			 uint32_t id)
{
	char text[16];

	if (id == TALLY_NONE)
		return;
	snprintf(text, sizeof text, "%u", id);
	add_label(encoder, sample, name, text);
}

static void add_samples(struct encoder *encoder)
{
	const struct stack_set *set = encoder->set;
	const struct comparison *comparison = encoder->comparison;
	const bool is_base = comparison && comparison_side_of(comparison, set->profile) == OLD_SIDE;
	AUTO(table_free) struct table known = TABLE_OF(struct function_location);
	AUTO(buffer_free) struct buffer sample = { 0 };
	AUTO(buffer_free) struct buffer packed = { 0 };

	for (uint32_t stack = 0; stack < set->stacks.count; stack++) {
		const struct weighted_stack_key *key = stack_set_key(set, stack);
		const struct tally_task *task = tally_task(&set->profile->tally, key->task);

		if (comparison)
			add_compared_stack(encoder, key, &known, &packed);
		else
			add_stack(encoder, key, &packed);
		protobuf_add_part(&sample, SAMPLE_LOCATIONS, &packed);
		for (size_t i = 0; i < set->measures.count; i++)
			buffer_add_varint(&packed, is_base ? -stack_set_values(set, stack)[i]
							   : stack_set_values(set, stack)[i]);
		if (encoder->go_values)
			buffer_add_varint(&packed, encoder->go_values[stack]);
		protobuf_add_part(&sample, SAMPLE_VALUES, &packed);
		add_label(encoder, &sample, "app",
			  comparison ? matching_image(comparison, set->profile, key->application)
				     : profile_image_path(set->profile, key->application));
		if (is_base)
			add_label(encoder, &sample, "pprof::base", "true");
		add_id_label(encoder, &sample, "tgid", task->tgid);
		add_id_label(encoder, &sample, "tid", task->tid);
		add_id_label(encoder, &sample, "cpu", task->cpu);
		if (task->thread)
			add_label(encoder, &sample, "thread", task->thread);
		if (task->command)
			add_label(encoder, &sample, "command", task->command);
		if (encoder->profile->request.settings->by & BY_STATE)
			add_label(encoder, &sample, "state",
				  task_state_name((enum task_state)task->state));
		protobuf_add_part(&encoder->out, PROFILE_SAMPLE, &sample);
	}
}

/* Readers take the first mapping for the main program. */
static void map_main_program(struct encoder *encoder)
{
	const struct stack_set *set = encoder->set;
	const struct tally *tally = &encoder->profile->tally;
	AUTO_FREE uint64_t *sums = xcalloc(tally->images.count + 1, sizeof *sums);
	uint32_t hottest = TALLY_NONE;

	for (uint32_t stack = 0; stack < set->stacks.count; stack++) {
		const uint32_t image =
			tally_task(tally, stack_set_key(set, stack)->task)->executable;

		if (image == TALLY_NONE)
			continue;
		sums[image] += stack_set_values(set, stack)[0];
		if (hottest == TALLY_NONE || sums[image] > sums[hottest])
			hottest = image;
	}
	if (hottest != TALLY_NONE)
		table_intern(&encoder->mappings, &hottest, NULL);
}

static uint64_t mapping_size(const struct mapping *mapping)
{
	return ((mapping->last - mapping->first) | (MAPPING_ALIGNMENT - 1)) + 1;
}

/*
 * The first lies at its link-time address, the only one that Go's pprof can disassemble. The rest
 * follow with gaps, since readers join mappings that touch.
 */
static void place_mappings(struct encoder *encoder)
{
	uint64_t next = 0;

	TABLE_EACH(struct mapping, mapping, &encoder->mappings) {
		mapping->first &= ~(MAPPING_ALIGNMENT - 1);
		if (mapping == encoder->mappings.entries) {
			const uint64_t last =
				profile_address(encoder->profile, mapping->key, mapping->last);

			next = last - MIN(last, mapping->last - mapping->first);
		}
		mapping->start = next;
		next += mapping_size(mapping) + MAPPING_ALIGNMENT;
	}
}

static void add_address(struct encoder *encoder, const struct location *location,
			struct buffer *record)
{
	const uint32_t image = (uint32_t)location->image;
	const uint32_t index = table_index(&encoder->mappings, &image);
	struct mapping *mapping = table_at(&encoder->mappings, index);
	AUTO_VECTOR frame_list frames = { 0 };

	protobuf_add_number(record, LOCATION_MAPPING, index + 1);
	protobuf_add_number(record, LOCATION_ADDRESS,
			    mapping->start + (location->offset - mapping->first));
	profile_add_frames(encoder->profile, image, location->offset, &frames);
	VECTOR_EACH(frame, &frames) {
		ADD_RECORD(record, LOCATION_LINE, frame_function_id(encoder, frame),
			   frame->source.line);
		mapping->has_lines |= frame->source.line > 0;
	}
}

static void add_locations(struct encoder *encoder)
{
	AUTO(buffer_free) struct buffer record = { 0 };

	for (uint32_t i = 0; i < encoder->locations.count; i++) {
		const struct location *location = table_at(&encoder->locations, i);

		protobuf_add_number(&record, LOCATION_ID, i + 1);
		if (location->label) {
			const struct function label = { .name = string_id(encoder,
									  location->label) };

			ADD_RECORD(&record, LOCATION_LINE, function_id(encoder, label));
		} else {
			add_address(encoder, location, &record);
		}
		protobuf_add_part(&encoder->out, PROFILE_LOCATION, &record);
	}
}

static void add_mappings(struct encoder *encoder)
{
	for (uint32_t i = 0; i < encoder->mappings.count; i++) {
		const struct mapping *mapping = table_at(&encoder->mappings, i);
		const struct tally_image_key *image =
			&tally_image(&encoder->profile->tally, mapping->key)->key;
		const uint64_t file = string_id(encoder, image->path);
		const uint64_t build_id = string_id(
			encoder, identity_is_build_id(image->identity) ? image->identity : "");
		const bool has_functions = true, has_lines = mapping->has_lines;

		ADD_RECORD(&encoder->out, PROFILE_MAPPING, i + 1, mapping->start,
			   mapping->start + mapping_size(mapping), mapping->first, file, build_id,
			   has_functions, has_lines, has_lines, has_lines);
	}
}

/* Readers choose by name, so a second measure with the same one gets its number. */
static void add_measures(struct encoder *encoder)
{
	const struct stack_measure *measures = encoder->set->measures.items;

	for (size_t i = 0; i < encoder->set->measures.count; i++) {
		size_t first = 0;

		while (strcmp(measures[first].name, measures[i].name) != 0)
			first++;
		AUTO_FREE char *name = first == i ? xstrdup(measures[i].name)
						  : xasprintf("%s_%zu", measures[i].name, i + 1);
		const uint64_t type = string_id(encoder, name);

		ADD_RECORD(&encoder->out, PROFILE_SAMPLE_TYPE, type,
			   string_id(encoder, measures[i].unit));
		if (i == 0)
			protobuf_add_number(&encoder->out, PROFILE_DEFAULT_TYPE, type);
	}
	if (encoder->go_values) {
		const uint64_t type = string_id(encoder, GO_SAMPLE_TYPE);

		ADD_RECORD(&encoder->out, PROFILE_SAMPLE_TYPE, type, string_id(encoder, "count"));
	}
}

static void add_description(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	AUTO(buffer_free) struct buffer preamble = { 0 };
	AUTO(text_list_free) text_list comments = { 0 };

	protobuf_add_number(&encoder->out, PROFILE_TIME, (uint64_t)profile->tally.start);
	protobuf_add_number(&encoder->out, PROFILE_DURATION,
			    (uint64_t)profile->tally.end - (uint64_t)profile->tally.start);
	if (encoder->comparison)
		answer_list(encoder->comparison, &comments);
	profile_add_preamble(profile, "", &preamble);
	text_split(&comments, buffer_text(&preamble), '\n');
	VECTOR_EACH(warning, &profile->warnings)
		VECTOR_PUSH(&comments, xasprintf("Warning: %s", *warning));
	VECTOR_EACH(comment, &comments)
		protobuf_add_number(&encoder->out, PROFILE_COMMENT, string_id(encoder, *comment));
}

/* `sets` has one profile's stacks, or those of both sides of a comparison. */
static bool encode(const struct stack_set *sets, const struct comparison *comparison, bool for_go,
		   FILE *out, struct error *err)
{
	const struct stack_set *set = comparison ? &sets[NEW_SIDE] : sets;
	AUTO(buffer_free) struct buffer compressed = { 0 };
	AUTO(encoder_free)
	struct encoder encoder = {
		.set = set,
		.profile = set->profile,
		.comparison = comparison,
		.strings = TABLE_SET_OF(const char *),
		.mappings = TABLE_OF(struct mapping),
		.locations = TABLE_SET_OF(struct location),
		.functions = TABLE_SET_OF(struct function),
		.frame_locations = xcalloc(set->profile->tally.frames.count + 1, sizeof(uint32_t)),
		.go_values = for_go ? go_training_values(set) : NULL,
	};

	string_id(&encoder, "");
	add_measures(&encoder);
	if (comparison) {
		encoder.set = &sets[OLD_SIDE];
		add_samples(&encoder);
		encoder.set = set;
	} else {
		map_main_program(&encoder);
	}
	add_samples(&encoder);
	place_mappings(&encoder);
	add_locations(&encoder);
	add_mappings(&encoder);
	add_description(&encoder);
	if (!gzip_compress(&encoder.out, &compressed, err))
		return false;
	flush_buffer(&compressed, out);
	return true;
}

static bool write_pprof(const struct view *view, const struct report *report, FILE *out,
			struct error *err)
{
	AUTO(stack_set_free) struct stack_set set;
	AUTO(both_sides_free) struct both_sides sides = { 0 };

	stack_set_init(&set, report->profile);
	if (report->before)
		return both_sides_build(&sides, view, report, err) &&
		       encode(sides.sets, report->comparison, false, out, err);
	return view->add_stacks(report, &set, err) &&
	       encode(&set, NULL, view->add_stacks == sample_stacks_add, out, err);
}

static bool accepts(const struct view *view, bool comparing)
{
	(void)comparing;
	return view->add_stacks;
}

const struct format pprof_format = {
	.name = "pprof",
	.write = write_pprof,
	.accepts = accepts,
	.reads = { .stacks = true, .lines = true, .builds_apart = true },
	.takes_by = true,
	.has_heading = true,
	.binary = true,
};
