/* pcannotate --source: each sampled file, hottest first, with counts beside its lines. */
#include <inttypes.h>

#include "lib/base/file.h"
#include "report/annotate/annotation.h"
#include "report/annotate/mirror.h"
#include "report/profile/escape.h"

/* A line's samples, or the start of a function. */
struct mark {
	uint32_t line;
	uint32_t function; /* or TALLY_NONE */
	figure_row figures;
};

struct marked_file {
	const char *key; /* its path, from the profile's pool */
	uint32_t image;
	figure_row total;
	uint64_t weight;
	VECTOR(struct mark) marks;
};

static void free_files(struct table *files)
{
	TABLE_EACH(struct marked_file, file, files)
		VECTOR_FREE(&file->marks);
	table_free(files);
}

static struct marked_file *file_for(struct table *files, const char *path, uint32_t image)
{
	bool added;
	struct marked_file *file = table_upsert(files, &path, &added);

	if (added)
		file->image = image;
	return file;
}

static void mark_files(struct annotation *annotation, struct table *files)
{
	struct profile *profile = annotation->profile;
	AUTO(table_free) struct table functions = TABLE_SET_OF(uint32_t);

	VECTOR_EACH(spot, &annotation->spots) {
		const struct spot_key *at = &spot->key;
		struct source_line source = profile_source_at(profile, at->image, at->offset);
		bool first_of_function;

		if (!source.file)
			continue;
		struct marked_file *file = file_for(files, source.file, at->image);

		annotation_add(annotation, &file->total, spot->figures);
		VECTOR_PUSH(&file->marks, { source.line, TALLY_NONE, spot->figures });
		table_intern(&functions, &at->function, &first_of_function);
		if (!first_of_function ||
		    !(source = profile_function_source(profile, at->function)).file)
			continue;
		file = file_for(files, source.file, at->image);
		VECTOR_PUSH(&file->marks, { source.line, at->function, NO_FIGURES });
	}
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: COMPARE(a->function, b->function);
}

static int compare_files(const void *left, const void *right)
{
	const struct marked_file *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->weight, a->weight) ?: strcmp(a->key, b->key);
}

/* Consumes the marks of one line. */
static void add_marked_line(struct annotation *annotation, const struct marked_file *file,
			    size_t *next, uint32_t line, const char *text, struct buffer *out)
{
	const struct mark *marks = file->marks.items;
	const size_t first = *next;
	figure_row figures = NO_FIGURES;

	for (; *next < file->marks.count && marks[*next].line == line; ++*next)
		if (marks[*next].figures)
			annotation_add(annotation, &figures, marks[*next].figures);
	annotation_add_line(annotation, figures, text, out);
	for (size_t i = first; i < *next; i++)
		if (marks[i].function != TALLY_NONE)
			annotation_add_function_total(annotation, marks[i].function, out);
	buffer_add_byte(out, '\n');
}

/* No sample goes unshown: those with no line of text get a stand-in, after the text. */
static void add_body(struct annotation *annotation, struct marked_file *file,
		     const struct source_file *source, struct buffer *out)
{
	size_t next = 0, lineless = 0;

	VECTOR_SORT(&file->marks, compare_marks);
	while (next < file->marks.count && !file->marks.items[next].line)
		next++;
	for (uint32_t i = 0; source && i < source->lines.count; i++)
		add_marked_line(annotation, file, &next, i + 1, source->lines.items[i], out);
	while (next < file->marks.count) {
		const uint32_t line = file->marks.items[next].line;
		AUTO_FREE char *text =
			xasprintf("/* line %" PRIu32 " is %s */", line,
				  source ? "past the end of the file" : "not available");

		add_marked_line(annotation, file, &next, line, text, out);
	}
	if (!file->marks.items[0].line)
		add_marked_line(annotation, file, &lineless, 0, "/* credited to no line */", out);
}

static void add_file_total(const struct annotation *annotation, const struct marked_file *file,
			   struct buffer *out)
{
	buffer_add_text(out, "/* \n * Total samples for file : \"");
	text_add_printable(out, file->key);
	buffer_add_text(out, "\"\n * \n * ");
	annotation_add_figures(annotation, file->total ?: annotation->zeroes, out);
	buffer_add_text(out, "\n */\n\n\n");
}

static bool fill_from_buffer(int fd, const void *context, struct error *err)
{
	const struct buffer *text = context;

	return file_write_all(fd, text->bytes, text->size, err);
}

/* The comments go last, so that line numbers stay as they are in the source. */
static bool write_file(struct annotation *annotation, struct marked_file *file,
		       const struct source_file *source, struct error *err)
{
	AUTO_FREE char *path = mirror_path(annotation->options->output_directory, file->key);
	AUTO(buffer_free) struct buffer text = { 0 };

	if (file_is_same(path, file->key) || (source && file_is_same(path, source->path)))
		return fail(err, "%s would overwrite its own source; choose another --output-dir",
			    path);
	add_body(annotation, file, source, &text);
	add_file_total(annotation, file, &text);
	annotation_add_heading(annotation, &text);
	return mirror_write(path, fill_from_buffer, &text, err);
}

/* A function whose samples all lie in code inlined from elsewhere still has its file shown. */
static bool is_shown(struct annotation *annotation, const struct marked_file *file)
{
	bool reaches = annotation_reaches_threshold(annotation, file->total);

	VECTOR_EACH(mark, &file->marks)
		if (mark->function != TALLY_NONE)
			reaches |= annotation_reaches_threshold(
				annotation, annotation->function_totals[mark->function]);
	return reaches && annotation_wants_file(annotation, file->key);
}

bool annotate_source(struct annotation *annotation, FILE *out, struct error *err)
{
	AUTO(free_files) struct table files = TABLE_OF(struct marked_file);
	AUTO_VECTOR VECTOR(struct marked_file *) shown = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };

	mark_files(annotation, &files);
	TABLE_EACH(struct marked_file, file, &files) {
		file->weight = annotation_weight(annotation, file->total);
		if (is_shown(annotation, file))
			VECTOR_PUSH(&shown, file);
	}
	if (!files.count)
		return fail(err, "no sampled code has source lines; build it with -g, or use "
				 "--assembly. If it has been rebuilt since, record again or give "
				 "the old build with --image-path");
	if (!shown.count)
		return fail(err,
			    "no source file passes --threshold, --include-file and --exclude-file");
	VECTOR_SORT(&shown, compare_files);
	annotation_add_heading(annotation, &text);
	VECTOR_EACH(file, &shown) {
		const struct source_file *source =
			annotation_source(annotation, (*file)->key, (*file)->image);

		if (annotation->options->output_directory) {
			if (!write_file(annotation, *file, source, err))
				return false;
			continue;
		}
		add_file_total(annotation, *file, &text);
		add_body(annotation, *file, source, &text);
		flush_buffer(&text, out);
	}
	return true;
}
