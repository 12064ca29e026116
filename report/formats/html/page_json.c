/* The tables that both sides of a comparison share, and the object that holds everything. */
#include "config.h"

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

/* Adds what another view prints under --format=json, of both sides or of the new one alone. */
static bool add_view(const struct page *page, const struct view *view, bool is_compared,
		     struct json *out, struct error *err)
{
	const char *key = view->option.name;
	struct report_options options = *page->report->options;
	struct report report = *page->report;
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		return fail_errno(err, "cannot gather the %s", key);
	if (!is_compared) {
		report.before = NULL;
		report.comparison = NULL;
	}
	report.options = &options;
	report.grouping = view->grouping;
	options.significant_only = false;
	const bool rendered = records_write_json(&report, view->write_records, stream, err);

	if (fclose(stream) != 0)
		return fail_errno(err, "cannot gather the %s", key);
	buffer_add(json_next(out, key), text, size);
	return rendered;
}

bool page_add_json(struct page *page, struct json *out, struct error *err)
{
	const struct profile *profile = page->report->profile;
	const struct profile *before = page->report->before;
	const struct view *view = page->view;

	json_open(out, NULL, '{');
	json_name(out, "version", PACKAGE_VERSION);
	if (view == &locks_view || view == &paths_view)
		json_name(out, "opening", view->option.name);
	add_functions(page, out);
	add_sites(page, out);
	add_nodes(page, out);
	if ((profile->locks.count || view == &locks_view) &&
	    !add_view(page, &locks_view, before && (before->locks.count || view == &locks_view),
		      out, err))
		return false;
	if ((profile->paths.count || (before && before->paths.count) || view == &paths_view) &&
	    !add_view(page, &paths_view, before, out, err))
		return false;
	/* In this order: all the above may add warnings, and a timeline may add images. */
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
