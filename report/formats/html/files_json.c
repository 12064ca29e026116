/*
 * Source text for the page: the lines that it refers to and their neighbours, hottest file first.
 */
#include <errno.h>
#include <sys/param.h>

#include "report/annotate/source_file.h"
#include "report/formats/html/page.h"

enum {
	CONTEXT_LINES = 8,
	LONGEST_LINE = 400,
	TAB_WIDTH = 8,
	/* Bytes of source in one page. They compress to about a quarter. */
	SOURCE_BUDGET = 6 << 20,
};

struct excerpts {
	struct page *page;
	struct source_search search;
	struct source_messages messages;
	size_t spent; /* of SOURCE_BUDGET */
};

static void add_line(struct json *out, const char *line)
{
	AUTO(buffer_free) struct buffer expanded = { 0 };
	size_t column = 0;

	for (; *line; line++) {
		const bool begins_character = (*line & 0xc0) != 0x80;

		if (begins_character && column >= LONGEST_LINE) {
			buffer_add_text(&expanded, "…");
			break;
		}
		do {
			buffer_add_byte(&expanded, *line == '\t' ? ' ' : (uint8_t)*line);
			column += begins_character;
		} while (*line == '\t' && column % TAB_WIDTH);
	}
	json_name(out, NULL, buffer_text(&expanded));
}

static int compare_lines(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void add_excerpts(struct page_file *file, const struct source_file *source, struct json *out)
{
	const uint32_t *lines = file->lines.items;

	VECTOR_SORT(&file->lines, compare_lines);
	for (size_t i = 0; i < file->lines.count && lines[i] <= source->lines.count;) {
		const size_t first = lines[i] > CONTEXT_LINES ? lines[i] - CONTEXT_LINES : 1;
		size_t last = first;

		for (; i < file->lines.count && lines[i] <= last + CONTEXT_LINES + 1; i++)
			last = MIN((size_t)lines[i] + CONTEXT_LINES, source->lines.count);
		json_open(out, NULL, '{');
		json_count(out, "first", first);
		json_open(out, "lines", '[');
		for (size_t line = first; line <= last; line++)
			add_line(out, source->lines.items[line - 1]);
		json_close(out, ']');
		json_close(out, '}');
	}
}

/* Returns why the text is missing or doubtful, for the caller to free; or NULL. */
static char *add_text(struct excerpts *excerpts, struct page_file *file, struct json *out)
{
	struct profile *profile = excerpts->page->report->profile;
	struct error why;

	if (excerpts->spent > SOURCE_BUDGET)
		return xstrdup("The text of this file was left out to keep the page small.");
	AUTO_PTR(source_file)
	struct source_file *source = source_file_open(profile, file->image, file->key,
						      &excerpts->search, &excerpts->messages, &why);

	if (!source && why.code == EPERM)
		return xasprintf("%s. To show it, name its directory with pcreport --search-dirs.",
				 why.message);
	if (!source)
		return xasprintf("The source was not found when this page was written: %s. "
				 "Say where it is with pcreport --search-dirs.",
				 why.message);
	add_excerpts(file, source, out);
	return TAKE(source->staleness);
}

static void add_file(struct excerpts *excerpts, struct page_file *file, struct json *out)
{
	json_open(out, NULL, '{');
	json_name(out, "path", file->key);
	json_open(out, "excerpts", '[');
	AUTO_FREE char *note = add_text(excerpts, file, out);

	json_close(out, ']');
	json_name(out, "note", note);
	json_close(out, '}');
	excerpts->spent += out->text.size;
}

static void measure_heat(struct page *page)
{
	TABLE_EACH(struct page_count, count, &page->after.counts) {
		const struct page_site *site =
			table_at(&page->sites, call_tree_node(&page->tree, count->key.node)->site);

		if (site->file != TALLY_NONE)
			((struct page_file *)table_at(&page->files, site->file))->heat +=
				count->samples;
	}
}

static int compare_heat(const void *left, const void *right, void *files)
{
	const struct page_file *a = table_at(files, *(const uint32_t *)left);
	const struct page_file *b = table_at(files, *(const uint32_t *)right);

	return a->heat != b->heat ? COMPARE(b->heat, a->heat) : strcmp(a->key, b->key);
}

void page_add_files_json(struct page *page, const char *key, struct json *out)
{
	const uint32_t count = page->files.count;
	AUTO_FREE uint32_t *order = xcalloc(count + 1, sizeof *order);
	AUTO_FREE struct json *texts = xcalloc(count + 1, sizeof *texts);
	const struct report_options *options = page->report->options;
	struct excerpts excerpts = { .page = page,
				     .messages.missing_is_usual = true,
				     .search = { .directories = options->search_directories,
						 .bases = options->base_directories } };

	profile_request_roots(&page->report->profile->request, &excerpts.search.roots);
	measure_heat(page);
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof *order, compare_heat, &page->files);
	for (uint32_t i = 0; i < count; i++)
		add_file(&excerpts, table_at(&page->files, order[i]), &texts[order[i]]);
	json_open(out, key, '[');
	for (uint32_t i = 0; i < count; i++) {
		buffer_add(json_next(out, NULL), texts[i].text.bytes, texts[i].text.size);
		buffer_free(&texts[i].text);
	}
	json_close(out, ']');
	text_list_free(&excerpts.search.roots);
}
