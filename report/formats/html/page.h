/*
 * The page's data on its way to JSON; scripts/data.js describes the result.
 *
 * All stacks are merged into one call tree. Each node of it has a site, which is a line of a
 * function, and each count says how many samples one task had at one node. Images and functions are
 * keyed by name, so the two sides of a comparison share the tree and have only their own tasks and
 * counts. Numbers refer to the page's tables unless a comment says that they are the profile's.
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
	const char *key;   /* its path */
	uint32_t image;    /* the profile's number for one that was built from it */
	uint64_t heat;     /* the samples in its lines */
	number_list lines; /* those that the page refers to */
};

struct page_function {
	struct page_function_key {
		const char *symbol;
		uint32_t image; /* TALLY_NONE for a label, such as a program's name */
		uint32_t twin;  /* keeps apart static functions of one name */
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
	/* Images. Both are TALLY_NONE for a kernel thread's locks and paths. */
	uint32_t application, program;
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
	uint64_t stacks,
		truncated; /* the samples that have a stack, and those whose stack was cut */
};

struct page_side {
	struct page *page;
	struct profile *profile;
	/*
	 * For each of the profile's samples, the count that it went to; TALLY_NONE if the sample is
	 * not compared.
	 */
	uint32_t *sample_counts, *idle_counts;
	VECTOR(struct page_event) events;
	struct table tasks, counts;
};

struct page {
	const struct report *report;
	const struct view *view; /* the one that it opens on, if it has a tab for it */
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
/* The terms, such as "thread:parser", under which a comparison is judged again. */
void page_list_terms(const struct page *page, text_list *terms);

/* A Unix time as the milliseconds since the side's session began, rounded down or up. */
uint64_t page_milliseconds(const struct page_side *side, int64_t time);
uint64_t page_milliseconds_up(const struct page_side *side, int64_t time);

/* Each appends one JSON value. */
bool page_add_json(struct page *page, struct json *out, struct error *err);
void page_add_side_json(struct page_side *side, const char *key, struct json *out);
void page_add_comparison_json(const struct page *page, const char *key, struct json *out);
void page_add_files_json(struct page *page, const char *key, struct json *out);
void page_add_times_json(const struct page_side *side, const char *key, struct json *out);
void page_add_slices_json(const struct page_side *side, const char *key, struct json *out);
/* Appends the members for locks and paths, if there are any. */
bool page_add_measured_json(struct page *page, struct json *out, struct error *err);

/* Appends these to the array that is open. */
void page_add_numbers(struct json *out, const uint64_t *values, size_t count);
/* One that is not finite becomes null. */
void page_add_real(struct json *out, const char *key, double value);
void page_add_texts(struct json *out, const char *key, const text_list *texts);
/* An array of one uint32_t member of each entry, with -1 for TALLY_NONE. */
void page_add_column(struct json *out, const char *key, const struct table *table, size_t offset);
