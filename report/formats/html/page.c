#include "report/formats/html/page.h"

#include "report/compare/compare.h"
#include "report/compare/matching.h"
#include "report/stacks/stack_set.h"

#define ROOT_LABEL "all"
#define HIDDEN_SYMBOL "(other functions)"

static const char *pooled(struct page *page, const char *text)
{
	return pool_intern(&page->report->profile->tally.strings, text);
}

uint32_t page_image(struct page_side *side, uint32_t image)
{
	const struct comparison *comparison = side->page->report->comparison;
	const char *path = comparison ? matching_image(comparison, side->profile, image)
				      : profile_image_path(side->profile, image);
	const uint32_t index = table_intern(&side->page->images, &path, NULL);

	((struct page_image *)table_at(&side->page->images, index))->kind =
		tally_image(&side->profile->tally, image)->kind;
	return index;
}

static uint32_t add_line(struct page *page, struct source_line source, uint32_t image)
{
	if (!source.file || !source.line)
		return TALLY_NONE;
	const char *path = pooled(page, source.file);
	const uint32_t index = table_intern(&page->files, &path, NULL);
	struct page_file *file = table_at(&page->files, index);

	file->image = image;
	VECTOR_PUSH(&file->lines, source.line);
	return index;
}

/* A site for a frame that is not a function: the root, a program, or a mark such as [truncated]. */
static uint32_t label_site(struct page *page, const char *text, uint32_t image, enum hiding hiding)
{
	const struct page_function_key key = { pooled(page, text), image, TALLY_NONE };
	const struct page_site site = { .function = table_intern(&page->functions, &key, NULL),
					.file = TALLY_NONE,
					.hiding = hiding };

	*(struct page_function *)table_at(&page->functions, site.function) =
		(struct page_function){ .key = key, .name = key.symbol, .file = TALLY_NONE };
	return table_intern(&page->sites, &site, NULL);
}

static uint32_t add_function(struct page_side *side, uint32_t function)
{
	struct page *page = side->page;
	const struct profile_function_key own = profile_function(side->profile, function)->key;
	const struct comparison *comparison = page->report->comparison;
	const char *shared_name =
		comparison ? matching_frame_name(comparison, side->profile, function) : NULL;
	/*
	 * In a comparison, functions of one name are joined, because nothing says which of them in
	 * one build is which in the other.
	 */
	const struct page_function_key key = { shared_name ?: pooled(page, own.symbol),
					       page_image(side, own.image),
					       page->report->before ? 0 : own.twin };
	bool added;
	const uint32_t index = table_intern(&page->functions, &key, &added);
	struct page_function *entry = table_at(&page->functions, index);
	struct source_line start = { 0 };

	if (!added)
		return index;
	if (side == &page->after)
		start = profile_function_source(side->profile, function);
	entry->name = shared_name ?: stack_function_name(side->profile, function);
	entry->file = add_line(page, start, profile_function(side->profile, function)->build);
	entry->line = start.line;
	return index;
}

static uint32_t site_of_frame(void *context, const struct profile_frame *frame)
{
	struct page_side *side = context;
	const struct comparison *comparison = side->page->report->comparison;
	struct page_site site = { .function = add_function(side, frame->function),
				  .inlined = frame->inlined ||
					     (comparison &&
					      matching_is_inlined(comparison, side->profile,
								  frame->function)) };

	site.file = add_line(side->page, frame->source, frame->image);
	site.line = site.file == TALLY_NONE ? 0 : frame->source.line;
	return table_intern(&side->page->sites, &site, NULL);
}

static uint32_t site_of_program(void *context, uint32_t image)
{
	struct page_side *side = context;
	const uint32_t index = page_image(side, image);
	struct page_image *program = table_at(&side->page->images, index);

	program->is_program = true;
	return label_site(side->page, text_base_name(program->key), TALLY_NONE, NOT_HIDDEN);
}

uint32_t page_site_at(struct page_side *side, struct tally_frame frame)
{
	AUTO_VECTOR frame_list frames = { 0 };

	profile_add_frames(side->profile, frame.image, frame.offset, &frames);
	return site_of_frame(side, &frames.items[frames.count - 1]);
}

static uint32_t add_name(struct page *page, const char *name)
{
	const char *key = name ? pooled(page, name) : NULL;

	return key ? table_intern(&page->names, &key, NULL) : TALLY_NONE;
}

uint32_t page_task(struct page_side *side, uint32_t task, uint32_t application)
{
	const struct tally_task *own = tally_task(&side->profile->tally, task);
	const uint32_t shown =
		application == TALLY_NONE ? TALLY_NONE : page_image(side, application);
	const uint32_t program =
		own->executable == TALLY_NONE ? shown : page_image(side, own->executable);
	const struct page_task entry = {
		.application = shown == TALLY_NONE ? program : shown,
		.program = program,
		.thread = add_name(side->page, own->thread),
		.command = add_name(side->page, own->command),
		.run = own->run,
		.tgid = own->tgid,
		.tid = own->tid,
		.process_birth = own->process_birth,
		.thread_birth = own->thread_birth,
		.state = own->state,
	};

	return table_intern(&side->tasks, &entry, NULL);
}

/* What a threshold hides stays as one lump, so that shares match the text report's. */
static uint32_t hidden_site(struct page_side *side, struct tally_frame leaf)
{
	const bool has_lines = side == &side->page->after &&
			       profile_source_at(side->profile, leaf.image, leaf.offset).line;

	return label_site(side->page, HIDDEN_SYMBOL, page_image(side, leaf.image),
			  has_lines ? HIDDEN_WITH_LINES : HIDDEN_WITHOUT_LINES);
}

/* Returns the count that the sample went to. `cutoff` is NULL for a sample of an idle thread. */
static uint32_t add_sample(struct page_side *side, struct call_walk *walk,
			   const struct cutoff *cutoff, const struct profile_sample *sample,
			   uint16_t event)
{
	const struct tally_task *own = tally_task(&side->profile->tally, sample->task);
	/* Stacks hang beneath their program, even where the kernel is an application of its own. */
	const uint32_t root = call_walk_root(
		walk, own->executable == TALLY_NONE ? sample->application : own->executable);
	const struct page_count_key key = {
		.node = !cutoff || cutoff_keeps(cutoff, side->profile, sample)
				? call_walk_add(walk, root, sample->leaf)
				: call_tree_child(walk->tree, root,
						  hidden_site(side, sample->leaf)),
		.task = page_task(side, sample->task, sample->application),
		.event = event,
		.mode = (uint8_t)sample->mode,
		.is_idle = !cutoff,
	};
	const uint32_t number = table_intern(&side->counts, &key, NULL);
	struct page_count *count = table_at(&side->counts, number);

	count->samples += sample->samples;
	count->weight += sample->weight;
	return number;
}

static void add_samples(struct page_side *side, const struct cutoff *cutoff)
{
	AUTO(call_walk_end)
	struct call_walk walk = {
		.tree = &side->page->tree,
		.profile = side->profile,
		.site_of = site_of_frame,
		.site_of_program = site_of_program,
		.context = side,
		.truncated_site = label_site(side->page, TRUNCATED_FRAME, TALLY_NONE, NOT_HIDDEN),
		.symbols_only = side == &side->page->before,
	};

	call_walk_begin(&walk);
	for (size_t i = 0; i < side->events.count; i++) {
		struct page_event *event = &side->events.items[i];

		VECTOR_EACH(sample, &side->profile->samples) {
			const uint32_t caller = sample->leaf.caller;

			if (sample->event != event->own)
				continue;
			side->sample_counts[sample - side->profile->samples.items] =
				add_sample(side, &walk, cutoff, sample, (uint16_t)i);
			if (caller != TALLY_NONE)
				event->stacks += sample->samples;
			if (profile_is_truncated(side->profile, caller))
				event->truncated += sample->samples;
		}
		VECTOR_EACH(sample, &side->profile->idle.samples)
			if (sample->event == event->own)
				side->idle_counts[sample - side->profile->idle.samples.items] =
					add_sample(side, &walk, NULL, sample, (uint16_t)i);
	}
}

static uint32_t *unset_numbers(size_t count)
{
	return memset(xcalloc(count + 1, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static void build_side(struct page *page, struct page_side *side, struct profile *profile,
		       const struct cutoff *cutoff)
{
	struct profile *after = page->report->profile;

	*side = (struct page_side){ .page = page,
				    .profile = profile,
				    .tasks = TABLE_SET_OF(struct page_task),
				    .counts = TABLE_OF(struct page_count) };
	side->sample_counts = unset_numbers(profile->samples.count);
	side->idle_counts = unset_numbers(profile->idle.samples.count);
	for (uint32_t event = 0; event < after->events.count; event++) {
		const uint32_t own =
			profile == after ? event : compare_event(profile, after, event);

		VECTOR_PUSH(&side->events, (struct page_event){ .own = own });
	}
	add_samples(side, cutoff);
}

void page_build(struct page *page, const struct view *view, const struct report *report)
{
	AUTO(cutoff_free) struct cutoff cutoff;

	*page = (struct page){ .report = report,
			       .view = view,
			       .names = TABLE_SET_OF(const char *),
			       .images = TABLE_OF(struct page_image),
			       .files = TABLE_OF(struct page_file),
			       .functions = TABLE_OF(struct page_function),
			       .sites = TABLE_SET_OF(struct page_site) };
	cutoff_init(&cutoff, report);
	call_tree_init(&page->tree);
	label_site(page, ROOT_LABEL, TALLY_NONE, NOT_HIDDEN);
	build_side(page, &page->after, report->profile, &cutoff);
	if (report->before)
		build_side(page, &page->before, report->before, &cutoff);
	page->order = call_tree_preorder(&page->tree, NULL);
	page->positions = xcalloc(call_tree_size(&page->tree), sizeof *page->positions);
	for (uint32_t i = 0; i < call_tree_size(&page->tree); i++)
		page->positions[page->order[i]] = i;
}

static void side_free(struct page_side *side)
{
	free(side->sample_counts);
	free(side->idle_counts);
	VECTOR_FREE(&side->events);
	table_free(&side->tasks);
	table_free(&side->counts);
}

void page_free(struct page *page)
{
	TABLE_EACH(struct page_file, file, &page->files)
		VECTOR_FREE(&file->lines);
	table_free(&page->images);
	table_free(&page->files);
	table_free(&page->functions);
	table_free(&page->sites);
	table_free(&page->names);
	call_tree_free(&page->tree);
	free(page->order);
	free(page->positions);
	side_free(&page->after);
	side_free(&page->before);
}
