/* What pcannotate's two views share: the samples by address, the margin, and the source files. */
#pragma once

#include <stdio.h>

#include "lib/image/elf/elf_image.h"
#include "report/annotate/source_file.h"
#include "report/profile/profile.h"
#include "report/style/terminal_style.h"

/* What must be read of a profile that is to be annotated. */
#define ANNOTATION_READS                                                                           \
	{                                                                                          \
		.samples = true, .symbols = true, .addresses = true, .lines = true,                \
		.builds_apart = true                                                               \
	}

struct annotate_options {
	bool source, assembly;
	bool draws_jumps, no_heading;
	struct terminal_style style;
	const char *output_directory; /* or NULL */
	struct source_search search;
	text_list included_files, excluded_files;
	text_list objdump_arguments;
	char *command_line;
};

struct figure {
	uint64_t samples, weight;
};

/* The number of a row of figures, one for each column of the profile. */
typedef uint32_t figure_row;

#define NO_FIGURES 0

/* A sampled address. */
struct spot {
	struct spot_key {
		uint64_t offset;
		uint32_t image, function;
	} key;
	figure_row figures;
};

struct annotation {
	struct profile *profile;
	const struct annotate_options *options;
	VECTOR(struct spot) spots;   /* by image, then offset */
	figure_row *function_totals; /* by function */
	VECTOR(struct figure) figures;
	figure_row row_count;
	figure_row zeroes; /* unlike NO_FIGURES, it is printed */
	struct table sources;
	struct source_messages source_messages;
};

void annotation_init(struct annotation *annotation, struct profile *profile,
		     const struct annotate_options *options);
void annotation_free(struct annotation *annotation);

/* Adds `more` to `*sum`, which is given a row if it is NO_FIGURES. */
void annotation_add(struct annotation *annotation, figure_row *sum, figure_row more);
/* The first event's weight over all CPUs and threads, by which things are ordered. */
uint64_t annotation_weight(const struct annotation *annotation, figure_row row);
bool annotation_reaches_threshold(const struct annotation *annotation, figure_row row);
/* Whether --include-file and --exclude-file let it through. `path` may be NULL. */
bool annotation_wants_file(const struct annotation *annotation, const char *path);

/* The source file of a profile's line, or NULL. Warns, once, if it is missing or too new. */
const struct source_file *annotation_source(struct annotation *annotation, const char *path,
					    uint32_t image);

/* The columns before the colon that ends the margin. */
size_t annotation_margin_width(const struct annotation *annotation);

/* Each appends to `out`. */
void annotation_add_heading(const struct annotation *annotation, struct buffer *out);
void annotation_add_figures(const struct annotation *annotation, figure_row row,
			    struct buffer *out);
/* The margin and then the text, which is made safe for a terminal. No newline. */
void annotation_add_line(const struct annotation *annotation, figure_row row, const char *text,
			 struct buffer *out);
void annotation_add_function_total(struct annotation *annotation, uint32_t function,
				   struct buffer *out);

/* source_view.c and assembly_view.c */
bool annotate_source(struct annotation *annotation, FILE *out, struct error *err);
bool annotate_assembly(struct annotation *annotation, FILE *out, struct error *err);
