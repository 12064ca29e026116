/* The tables that both sides of a comparison share, and the object that holds everything. */
#include "config.h"

#include <math.h>

#include "report/formats/html/page.h"
#include "report/views/locks/locks.h"
#include "report/views/paths/paths.h"

static const char *image_kind_name(const struct page_image *image)
{
	switch (image->kind) {
	case IMAGE_FILE:
		return image->is_program ? "program" : "library";
	case IMAGE_VDSO:
		return "library";
	case IMAGE_KERNEL:
	case IMAGE_MODULE:
		return "kernel";
	case IMAGE_SOURCE:
		return "source";
	case IMAGE_JIT:
		return "jit";
	default:
		return "unknown";
	}
}

static void add_images(const struct page *page, struct json *out)
{
	json_open(out, "images", '[');
	TABLE_EACH(struct page_image, image, &page->images) {
		json_open(out, NULL, '{');
		json_name(out, "path", image->key);
		json_name(out, "kind", image_kind_name(image));
		json_close(out, '}');
	}
	json_close(out, ']');
}

void page_add_column(struct json *out, const char *key, const struct table *table, size_t offset)
{
	json_open(out, key, '[');
	for (uint32_t i = 0; i < table->count; i++) {
		const uint32_t value =
			*(const uint32_t *)((const char *)table_at(table, i) + offset);

		if (value == TALLY_NONE)
			buffer_add_text(json_next(out, NULL), "-1");
		else
			json_count(out, NULL, value);
	}
	json_close(out, ']');
}

void page_add_numbers(struct json *out, const uint64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		json_count(out, NULL, values[i]);
}

void page_add_real(struct json *out, const char *key, double value)
{
	if (isfinite(value))
		buffer_printf(json_next(out, key), "%.6g", value);
	else
		buffer_add_text(json_next(out, key), "null");
}

void page_add_texts(struct json *out, const char *key, const text_list *texts)
{
	json_open(out, key, '[');
	VECTOR_EACH(text, texts)
		json_name(out, NULL, *text);
	json_close(out, ']');
}

static void add_names(const struct page *page, struct json *out)
{
	json_open(out, "names", '[');
	TABLE_EACH(const char *, name, &page->names)
		json_name(out, NULL, *name);
	json_close(out, ']');
}

static void add_functions(const struct page *page, struct json *out)
{
	json_open(out, "functions", '{');
	json_open(out, "name", '[');
	TABLE_EACH(struct page_function, function, &page->functions)
		json_name(out, NULL, function->name);
	json_close(out, ']');
	page_add_column(out, "image", &page->functions, offsetof(struct page_function, key.image));
	page_add_column(out, "file", &page->functions, offsetof(struct page_function, file));
	page_add_column(out, "line", &page->functions, offsetof(struct page_function, line));
	json_close(out, '}');
}

static void add_sites(const struct page *page, struct json *out)
{
	json_open(out, "sites", '{');
	page_add_column(out, "function", &page->sites, offsetof(struct page_site, function));
	page_add_column(out, "file", &page->sites, offsetof(struct page_site, file));
	page_add_column(out, "line", &page->sites, offsetof(struct page_site, line));
	page_add_column(out, "inlined", &page->sites, offsetof(struct page_site, inlined));
	page_add_column(out, "hiding", &page->sites, offsetof(struct page_site, hiding));
	json_close(out, '}');
}

static void add_nodes(const struct page *page, struct json *out)
{
	const struct call_tree *tree = &page->tree;

	json_open(out, "nodes", '{');
	json_open(out, "up", '[');
	json_count(out, NULL, 0);
	for (uint32_t i = 1; i < call_tree_size(tree); i++)
		json_count(out, NULL,
			   i - page->positions[call_tree_node(tree, page->order[i])->parent]);
	json_close(out, ']');
	json_open(out, "site", '[');
	for (uint32_t i = 0; i < call_tree_size(tree); i++)
		json_count(out, NULL, call_tree_node(tree, page->order[i])->site);
	json_close(out, ']');
	json_close(out, '}');
}

bool page_add_json(struct page *page, struct json *out, struct error *err)
{
	const struct profile *before = page->report->before;
	const struct view *view = page->view;

	json_open(out, NULL, '{');
	json_name(out, "version", PACKAGE_VERSION);
	if (view == &locks_view || view == &paths_view)
		json_name(out, "opening", view->option.name);
	/* This comes first, because the callers of locks add to the tables. */
	if (!page_add_measured_json(page, out, err))
		return false;
	add_names(page, out);
	add_functions(page, out);
	add_sites(page, out);
	add_nodes(page, out);
	/* Looking for sources may add warnings, so the profile comes after the files. */
	page_add_files_json(page, "files", out);
	page_add_side_json(&page->after, "profile", out);
	if (before) {
		page_add_side_json(&page->before, "before", out);
		page_add_comparison_json(page, "comparison", out);
	}
	add_images(page, out);
	json_close(out, '}');
	return true;
}
