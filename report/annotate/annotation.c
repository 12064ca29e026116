#include "report/annotate/annotation.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "report/profile/escape.h"

enum {
	FIGURE_WIDTH = 14
};

struct known_source {
	const char *key; /* from the profile's pool */
	struct source_file *file;
};

static struct figure *figures_at(const struct annotation *annotation, figure_row row)
{
	return annotation->figures.items + (size_t)row * annotation->profile->columns.count;
}

static figure_row new_row(struct annotation *annotation)
{
	for (size_t i = 0; i < annotation->profile->columns.count; i++)
		VECTOR_PUSH(&annotation->figures, { 0 });
	return annotation->row_count++;
}

static void add_figure(struct figure *sum, struct figure more)
{
	sum->samples += more.samples;
	sum->weight += more.weight;
}

void annotation_add(struct annotation *annotation, figure_row *sum, figure_row more)
{
	if (*sum == NO_FIGURES)
		*sum = new_row(annotation);
	for (size_t i = 0; i < annotation->profile->columns.count; i++)
		add_figure(&figures_at(annotation, *sum)[i], figures_at(annotation, more)[i]);
}

static int compare_spots(const void *left, const void *right)
{
	const struct spot_key *a = left, *b = right;

	return COMPARE(a->image, b->image) ?: COMPARE(a->offset, b->offset);
}

void annotation_init(struct annotation *annotation, struct profile *profile,
		     const struct annotate_options *options)
{
	AUTO(table_free) struct table spots = TABLE_OF(struct spot);

	*annotation = (struct annotation){
		.profile = profile,
		.options = options,
		.function_totals = xcalloc(profile->functions.count + 1, sizeof(figure_row)),
		.sources = TABLE_OF(struct known_source),
	};
	new_row(annotation); /* NO_FIGURES */
	annotation->zeroes = new_row(annotation);
	VECTOR_EACH(sample, &profile->samples) {
		const struct spot_key key = { sample->leaf.offset, sample->leaf.image,
					      sample->function };
		struct spot *spot = table_upsert(&spots, &key, NULL);

		spot->figures = spot->figures ?: new_row(annotation);
		add_figure(&figures_at(annotation, spot->figures)[sample->column],
			   (struct figure){ sample->samples, sample->weight });
	}
	TABLE_EACH(struct spot, spot, &spots) {
		annotation_add(annotation, &annotation->function_totals[spot->key.function],
			       spot->figures);
		VECTOR_PUSH(&annotation->spots, *spot);
	}
	VECTOR_SORT(&annotation->spots, compare_spots);
}

void annotation_free(struct annotation *annotation)
{
	TABLE_EACH(struct known_source, source, &annotation->sources)
		source_file_close(source->file);
	table_free(&annotation->sources);
	VECTOR_FREE(&annotation->spots);
	VECTOR_FREE(&annotation->figures);
	free(annotation->function_totals);
}

uint64_t annotation_weight(const struct annotation *annotation, figure_row row)
{
	uint64_t weight = 0;

	for (size_t i = 0; i < annotation->profile->columns.count; i++)
		if (annotation->profile->columns.items[i].event == 0)
			weight += figures_at(annotation, row)[i].weight;
	return weight;
}

static double share(const struct annotation *annotation, figure_row row, size_t column)
{
	return percent_of(figures_at(annotation, row)[column].weight,
			  annotation->profile->columns.items[column].weight);
}

bool annotation_reaches_threshold(const struct annotation *annotation, figure_row row)
{
	for (size_t i = 0; i < annotation->profile->columns.count; i++)
		if (share(annotation, row, i) >= annotation->profile->request.settings->threshold)
			return true;
	return false;
}

static bool matches_any(const text_list *patterns, const char *path)
{
	VECTOR_EACH(pattern, patterns)
		if (path &&
		    (!fnmatch(*pattern, path, 0) || !fnmatch(*pattern, text_base_name(path), 0)))
			return true;
	return false;
}

bool annotation_wants_file(const struct annotation *annotation, const char *path)
{
	const struct annotate_options *options = annotation->options;

	return (!options->included_files.count || matches_any(&options->included_files, path)) &&
	       !matches_any(&options->excluded_files, path);
}

const struct source_file *annotation_source(struct annotation *annotation, const char *path,
					    uint32_t image)
{
	bool added;
	struct known_source *known = table_upsert(&annotation->sources, &path, &added);
	struct error err;

	if (added)
		known->file = source_file_open(annotation->profile, image, path,
					       &annotation->options->search,
					       &annotation->source_messages, &err);
	return known->file;
}

void annotation_add_heading(const struct annotation *annotation, struct buffer *out)
{
	const struct annotate_options *options = annotation->options;

	if (options->no_heading)
		return;
	buffer_add_text(out, "/* \n * Command line: ");
	text_add_printable(out, options->command_line);
	buffer_printf(out,
		      "\n * \n * Interpretation of command line:\n * Output annotated %s with "
		      "samples\n * \n",
		      !options->assembly ? "source file"
		      : options->source  ? "assembly and source listing"
					 : "assembly listing");
	profile_add_preamble(annotation->profile, " * ", out);
	buffer_add_text(out, " */\n");
}

void annotation_add_figures(const struct annotation *annotation, figure_row row, struct buffer *out)
{
	for (size_t i = 0; i < annotation->profile->columns.count; i++) {
		if (row == NO_FIGURES)
			buffer_printf(out, "%*s", FIGURE_WIDTH, "");
		else
			buffer_printf(out, "%6" PRIu64 " %s",
				      figures_at(annotation, row)[i].samples,
				      percent_text(share(annotation, row, i)).text);
	}
}

size_t annotation_margin_width(const struct annotation *annotation)
{
	return annotation->profile->columns.count * (FIGURE_WIDTH + 2) - 1;
}

void annotation_add_line(const struct annotation *annotation, figure_row row, const char *text,
			 struct buffer *out)
{
	const size_t start = out->size;

	annotation_add_figures(annotation, row, out);
	if (row != NO_FIGURES)
		terminal_style_paint(&annotation->options->style,
				     tone_of_share(share(annotation, row, 0)), out, start);
	buffer_printf(out, "%*s:", (int)(2 * annotation->profile->columns.count - 1), "");
	while (*text) {
		const size_t length = strcspn(text, "\t\f"),
			     spacing = strspn(text + length, "\t\f");
		AUTO_FREE char *run = xstrndup(text, length);

		text_add_printable(out, run);
		buffer_add(out, text + length, spacing);
		text += length + spacing;
	}
}

void annotation_add_function_total(struct annotation *annotation, uint32_t function,
				   struct buffer *out)
{
	buffer_add_text(out, " /* ");
	text_add_printable(out, profile_function_name(annotation->profile, function));
	buffer_add_text(out, " total: ");
	annotation_add_figures(annotation, annotation->function_totals[function], out);
	buffer_add_text(out, " */");
}
