/* A function's source and assembly: pcannotate's text, opened at its hottest line. */
#include <sys/param.h>

#include "lib/base/clock.h"
#include "report/annotate/annotation.h"
#include "report/style/short_names.h"
#include "report/terminal/pane.h"

enum {
	/* Lines that are shown above the hottest one. */
	CONTEXT_LINES = 8
};

static const struct option_spec search_options[] = {
	{ 'd', "search-dirs", "DIRS", NULL },
	{ 'b', "base-dirs", "DIRS", NULL },
};

static bool take_directories(void *context, int id, const char *value, struct error *err)
{
	struct source_search *search = context;

	(void)err;
	text_split(id == 'd' ? &search->directories : &search->bases, value, ',');
	return true;
}

static void free_search(struct source_search *search)
{
	text_list_free(&search->directories);
	text_list_free(&search->bases);
	text_list_free(&search->roots);
}

static bool parse(const text_list *arguments, struct settings *settings,
		  struct source_search *search, struct spec_pair *specs, struct error *err)
{
	const struct option_group groups[] = { { search_options, COUNT_OF(search_options),
						 take_directories, search },
					       settings_filter_options(settings),
					       settings_location_options(settings) };
	const struct command_spec command = { .name = "pcannotate",
					      .groups = groups,
					      .group_count = COUNT_OF(groups) };
	AUTO_VECTOR text_list words = { 0 };

	VECTOR_EACH(word, arguments)
		if (strcmp(*word, "-sa") != 0)
			VECTOR_PUSH(&words, *word);
	const int first = options_parse(&command, (int)words.count, words.items, err);

	return first >= 0 && spec_pair_parse(specs, words.items + first,
					     words.count - (size_t)first, clock_wall(), err);
}

/* A line with samples begins with their number and share, in a margin that ends with a colon. */
static void find_hot_lines(struct pane *pane, size_t margin)
{
	double hottest = 0;

	VECTOR_EACH(line, &pane->lines) {
		char *rest;

		if (strlen(line->figures) <= margin || line->figures[margin] != ':' ||
		    !strtoull(line->figures, &rest, 10))
			continue;
		line->share = strtod(rest, NULL);
		line->tone = tone_of_share(line->share);
		if (line->share > hottest) {
			hottest = line->share;
			pane->cursor = (size_t)(line - pane->lines.items);
		}
	}
	pane->top = pane->cursor - MIN(pane->cursor, CONTEXT_LINES);
}

static bool add_annotation(struct pane *pane, struct profile *profile,
			   const struct source_search *search, struct error *err)
{
	const struct annotate_options options = { .source = true,
						  .search = *search,
						  .assembly = pane->subject.kind == PANE_ASSEMBLY,
						  .draws_jumps = true,
						  .no_heading = true };
	AUTO(annotation_free) struct annotation annotation;
	AUTO_FREE char *text = NULL;
	size_t size;

	annotation_init(&annotation, profile, &options);
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return fail_errno(err, "cannot hold the text");
	const bool done =
		(options.assembly ? annotate_assembly : annotate_source)(&annotation, out, err);

	fclose(out);
	pane_add_text(pane, text);
	find_hot_lines(pane, annotation_margin_width(&annotation));
	return done;
}

bool pane_fill_with_code(struct pane *pane, const text_list *arguments, struct error *err)
{
	AUTO(settings_free) struct settings settings = { 0 };
	AUTO(spec_pair_free) struct spec_pair specs = { 0 };
	AUTO(free_search) struct source_search search = { 0 };
	AUTO(buffer_free) struct buffer heading = { 0 };
	const struct profile_request request = { .settings = &settings,
						 .spec = &specs.after,
						 .reads = ANNOTATION_READS };

	if (!parse(arguments, &settings, &search, &specs, err))
		return false;
	AUTO_PTR(profile) struct profile *profile = profile_load(&request, err);

	if (!profile)
		return fail(err, "It has no samples of its own; c shows what it calls");
	profile_request_roots(&request, &search.roots);
	if (!add_annotation(pane, profile, &search, err))
		return false;
	buffer_add_text(&heading, "samples     %   ");
	name_add_fitted(&heading,
			profile_function_name(profile, profile->samples.items[0].function),
			MAX(pane->width, heading.size) - heading.size);
	pane->heading = pane_keep(pane, buffer_text(&heading));
	pane_describe(pane, &(struct report){ .profile = profile });
	return true;
}
