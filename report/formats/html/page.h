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

/* Whether a site stands for what -t or --top hides, and if so whether that code has lines. */
enum hiding {
	NOT_HIDDEN,
	HIDDEN_WITH_LINES,
	HIDDEN_WITHOUT_LINES,
};

struct page_site {
	uint32_t function, file, line, inlined, hiding;
};

/* A process may count towards several applications: its own program and the kernel, say. */
struct page_task {
	uint32_t application,
		program;          /* images; TALLY_NONE for a kernel thread's locks and paths */
	uint32_t thread, command; /* in the page's names, or TALLY_NONE */
	uint32_t run, tgid, tid, process_birth, thread_birth, state;
};

struct page_count {
	struct page_count_key {
		uint32_t node, task;
		uint16_t event;
		uint8_t mode;
		bool is_idle; /* it is set aside unless the reader asks for it */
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
	uint32_t *sample_counts, *idle_counts; /* the count that each sample went to */
	VECTOR(struct page_event) events;
	struct table tasks, counts;
};

struct page {
	const struct report *report;
	const struct view *view; /* the one that it opens on, if it has a tab for it */
	int64_t origin;          /* Unix nanoseconds: what since:+0s means */
	struct table images, files, functions, sites, names;
	struct call_tree tree;
	uint32_t *order, *positions; /* the tree's nodes in preorder, and the inverse */
	struct page_side after, before;
};

void page_build(struct page *page, const struct view *view, const struct report *report);
void page_free(struct page *page);
/* Finds or adds the page's image for one of a side's. */
uint32_t page_image(struct page_side *side, uint32_t image);
/* Likewise for a task. With an `application` of TALLY_NONE, that is the task's program. */
uint32_t page_task(struct page_side *side, uint32_t task, uint32_t application);
/* Likewise for the line that the symbol at an address is running. */
uint32_t page_site_at(struct page_side *side, struct tally_frame frame);
/* From the origin, rounded down or up. */
uint64_t page_milliseconds(const struct page *page, int64_t time);
uint64_t page_milliseconds_up(const struct page *page, int64_t time);

/* Each appends one JSON value. */
bool page_add_json(struct page *page, struct json *out, struct error *err);
void page_add_side_json(struct page_side *side, const char *key, struct json *out);
void page_add_comparison_json(const struct page *page, const char *key, struct json *out);
void page_add_files_json(struct page *page, const char *key, struct json *out);
void page_add_times_json(const struct page *page, const char *key, struct json *out);
/* Appends the members for locks and paths, if there are any. */
bool page_add_measured_json(struct page *page, struct json *out, struct error *err);
/* Appends these to the array that is open. */
void page_add_numbers(struct json *out, const uint64_t *values, size_t count);
/* An array of one uint32_t member of each entry, with -1 for TALLY_NONE. */
void page_add_column(struct json *out, const char *key, const struct table *table, size_t offset);
