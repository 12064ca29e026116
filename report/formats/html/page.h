/*
 * The page's data on its way to JSON; scripts/data.js describes the result.
 *
 * Images and functions are keyed by name, so both sides of a comparison share one call tree.
 */
#pragma once

#include "report/stacks/call_tree.h"
#include "report/views/sample_stacks.h"
#include "report/views/view.h"

struct page_image {
	const char *key; /* its path */
	enum image_kind kind;
	bool is_program;
};

struct page_file {
	const char *key; /* its path */
	uint32_t image;  /* of the profile: one that was built from it */
	uint64_t heat;
	number_list lines; /* those that the page refers to */
};

struct page_function {
	struct page_function_key {
		const char *symbol;
		uint32_t image, twin; /* a label has no image */
	} key;
	const char *name;
	uint32_t file, line;
};

struct page_site {
	uint32_t function, file, line, inlined;
};

/* A process may count towards several applications: its own program and the kernel, say. */
struct page_task {
	uint32_t application, program, tgid;
};

struct page_count {
	struct page_count_key {
		uint32_t node, task;
		uint16_t event, mode;
	} key;
	uint64_t samples, weight;
};

struct page_event {
	uint32_t own; /* in its side's profile; TALLY_NONE if the old side lacks it */
	uint64_t stacks, truncated;
};

struct page_side {
	struct page *page;
	struct profile *profile;
	uint32_t *sample_nodes; /* in a comparison, where each of the profile's samples ends */
	VECTOR(struct page_event) events;
	struct table tasks, counts;
};

struct page {
	const struct report *report;
	const struct view *view; /* the one that it opens on, if it has a tab for it */
	struct table images, files, functions, sites;
	struct call_tree tree;
	uint32_t *order, *positions; /* the tree's nodes in preorder, and the inverse */
	struct page_side after, before;
};

void page_build(struct page *page, const struct view *view, const struct report *report);
void page_free(struct page *page);
/* Finds or adds the page's image for one of a side's. */
uint32_t page_image(struct page_side *side, uint32_t image);

/* Each appends one JSON value. */
bool page_add_json(struct page *page, struct json *out, struct error *err);
void page_add_side_json(struct page_side *side, const char *key, struct json *out);
void page_add_comparison_json(const struct page *page, const char *key, struct json *out);
void page_add_files_json(struct page *page, const char *key, struct json *out);
/* An array of one uint32_t member of each entry, with -1 for TALLY_NONE. */
void page_add_column(struct json *out, const char *key, const struct table *table, size_t offset);
