/* Folded stacks, as flame graph tools read them: "app;outermost;...;leaf COUNT", in name order. */
#include <ctype.h>
#include <inttypes.h>

#include "report/compare/matching.h"
#include "report/formats/both_sides.h"
#include "report/formats/format.h"
#include "report/profile/escape.h"
#include "report/profile/owners.h"
#include "report/stacks/call_tree.h"
#include "report/stacks/stack_set.h"

/* Both are escaped. `image` is a path, or NULL where it tells nothing apart, as in a comparison. */
struct site {
	const char *name, *image;
};

struct function_site {
	uint32_t key; /* a function of the profile being folded */
	uint32_t site;
};

/* A node above the one that is being written, and where its part of the line ends. */
struct ancestor {
	uint32_t node;
	size_t path_size;
};

struct folding {
	struct call_tree tree;
	struct pool strings;
	struct table names; /* of struct site */
	struct table functions;
	struct profile *profile;
	const struct comparison *comparison; /* or NULL */
	bool long_filenames;
	size_t column_count;     /* two are the old and the new side of a comparison */
	VECTOR(uint64_t) values; /* for each node and column */
};

static void folding_free(struct folding *folding)
{
	call_tree_free(&folding->tree);
	pool_free(&folding->strings);
	table_free(&folding->names);
	table_free(&folding->functions);
	VECTOR_FREE(&folding->values);
}

static const struct site *site_at(const struct folding *folding, uint32_t site)
{
	return table_at(&folding->names, site);
}

/* Readers would take "name 12" at the end of a line for a name and a count. */
static bool is_number_at_end(const char *text)
{
	return isdigit((uint8_t)*text) && !text[strspn(text, "0123456789. ")];
}

static const char *escaped(struct folding *folding, const char *name)
{
	AUTO(buffer_free) struct buffer printable = { 0 };
	AUTO(buffer_free) struct buffer field = { 0 };

	text_add_printable(&printable, name);
	for (const char *at = buffer_text(&printable); *at;) {
		const char *start = at;

		while (*(at += strcspn(at, "; ")) == ' ' && !is_number_at_end(at + 1))
			at++;
		buffer_add(&field, start, (size_t)(at - start));
		if (*at)
			buffer_printf(&field, "\\x%02x", *at++);
	}
	return pool_intern(&folding->strings, buffer_text(&field));
}

static uint32_t site_named(struct folding *folding, const char *name)
{
	return table_intern(&folding->names, &(struct site){ escaped(folding, name), NULL }, NULL);
}

static uint32_t site_of_function(struct folding *folding, uint32_t function)
{
	struct profile *profile = folding->profile;

	if (folding->comparison)
		return site_named(folding,
				  matching_frame_name(folding->comparison, profile, function));
	const char *path =
		profile_image_path(profile, profile_function(profile, function)->key.image);
	const struct site site = { escaped(folding, stack_function_name(profile, function)),
				   escaped(folding, path) };

	return table_intern(&folding->names, &site, NULL);
}

static uint32_t site_of_frame(void *context, const struct profile_frame *frame)
{
	struct folding *folding = context;
	bool added;
	struct function_site *known = table_upsert(&folding->functions, &frame->function, &added);

	if (added)
		known->site = site_of_function(folding, frame->function);
	return known->site;
}

static uint32_t site_of_program(void *context, uint32_t image)
{
	struct folding *folding = context;
	const char *path = folding->comparison
				   ? matching_image(folding->comparison, folding->profile, image)
				   : profile_image_path(folding->profile, image);

	return site_named(folding, folding->long_filenames ? path : text_base_name(path));
}

/* With --by, a frame for the owner stands between the application and the stack. */
static uint32_t find_root(struct folding *folding, struct call_walk *walk,
			  const struct weighted_stack_key *key)
{
	const uint32_t by = folding->profile->request.settings->by;
	const uint32_t root = call_walk_root(walk, key->application);

	if (!by)
		return root;
	const struct owner owner = profile_task_owner(folding->profile, key->task);
	AUTO_FREE char *label = owner_label(&owner, by);

	return call_tree_child(&folding->tree, root, site_named(folding, label));
}

static uint64_t *node_values(struct folding *folding, uint32_t node)
{
	const size_t held = folding->values.count;
	const size_t missing = call_tree_size(&folding->tree) * folding->column_count - held;

	if (missing) {
		VECTOR_SPLICE(&folding->values, held, 0, missing);
		memset(folding->values.items + held, 0, missing * sizeof *folding->values.items);
	}
	return folding->values.items + node * folding->column_count;
}

/* An old build's DWARF is usually gone, so the sides are made alike from their symbols alone. */
static uint32_t add_compared_stack(struct folding *folding, uint32_t node, struct tally_frame leaf,
				   number_list *functions)
{
	if (!both_sides_stack(folding->comparison, folding->profile, leaf, functions))
		node = call_tree_child(&folding->tree, node, site_named(folding, TRUNCATED_FRAME));
	for (size_t i = functions->count; i--;) {
		const struct profile_frame frame = { .function = functions->items[i] };

		node = call_tree_child(&folding->tree, node, site_of_frame(folding, &frame));
	}
	return node;
}

static void fold_column(struct folding *folding, const struct stack_set *set, size_t column)
{
	AUTO_VECTOR number_list functions = { 0 };
	AUTO(call_walk_end)
	struct call_walk walk = {
		.tree = &folding->tree,
		.profile = set->profile,
		.site_of = site_of_frame,
		.site_of_program = site_of_program,
		.context = folding,
		.truncated_site = site_named(folding, TRUNCATED_FRAME),
	};

	folding->profile = set->profile;
	table_clear(&folding->functions);
	call_walk_begin(&walk);
	for (uint32_t stack = 0; stack < set->stacks.count; stack++) {
		const struct weighted_stack_key *key = stack_set_key(set, stack);
		const uint64_t value = stack_set_values(set, stack)[0];

		if (!value)
			continue;
		const uint32_t root = find_root(folding, &walk, key);
		uint32_t node = folding->comparison
					? add_compared_stack(folding, root, key->leaf, &functions)
					: call_walk_add(&walk, root, key->leaf);

		if (key->label)
			node = call_tree_child(&folding->tree, node,
					       site_named(folding, key->label));
		node_values(folding, node)[column] += value;
	}
}

static int compare_sites(const void *left, const void *right, void *folding)
{
	const struct site *a = site_at(folding, *(const uint32_t *)left);
	const struct site *b = site_at(folding, *(const uint32_t *)right);
	const char *first = a->image ?: "", *second = b->image ?: "";

	return strcmp(a->name, b->name) ?: strcmp(text_base_name(first), text_base_name(second)) ?: strcmp(first, second);
}

static uint32_t *nodes_by_name(struct folding *folding)
{
	const uint32_t count = folding->names.count;
	AUTO_FREE uint32_t *sites = xcalloc(count, sizeof *sites);
	AUTO_FREE uint32_t *ranks = xcalloc(count, sizeof *ranks);

	for (uint32_t site = 0; site < count; site++)
		sites[site] = site;
	qsort_r(sites, count, sizeof *sites, compare_sites, folding);
	for (uint32_t rank = 0; rank < count; rank++)
		ranks[sites[rank]] = rank;
	return call_tree_preorder(&folding->tree, ranks);
}

static void write_line(const struct buffer *path, const uint64_t *values, size_t count, FILE *out)
{
	bool any = false;

	for (size_t i = 0; i < count; i++)
		any |= values[i] > 0;
	if (!any)
		return;
	fwrite(path->bytes, 1, path->size, out);
	for (size_t i = 0; i < count; i++)
		fprintf(out, " %" PRIu64, values[i]);
	fputc('\n', out);
}

/*
 * A reader would add up siblings of one name, so each gets its image's name, or its path if that is
 * shared too. The loader's entry point and the program's are both _start, and are meant to be read
 * as one root. Returns what follows each node's name, or NULL.
 */
static const char **tell_siblings_apart(const struct folding *folding, const uint32_t *order)
{
	const struct call_tree *tree = &folding->tree;
	AUTO_FREE uint32_t *last_children = xcalloc(call_tree_size(tree), sizeof *last_children);
	const char **suffixes = xcalloc(call_tree_size(tree), sizeof *suffixes);

	for (uint32_t i = 1; i < call_tree_size(tree); i++) {
		const struct call_node *node = call_tree_node(tree, order[i]);
		const uint32_t last = last_children[node->parent];
		const struct site *site = site_at(folding, node->site);
		const struct site *before =
			last ? site_at(folding, call_tree_node(tree, last)->site) : NULL;

		last_children[node->parent] = order[i];
		if (!before || before->name != site->name || !strcmp(site->name, "_start"))
			continue;
		const char *earlier = before->image ? text_base_name(before->image) : NULL;
		const char *own = site->image ? text_base_name(site->image) : NULL;
		const bool alike = earlier && own && !strcmp(earlier, own);

		suffixes[last] = alike ? before->image : suffixes[last] ?: earlier;
		suffixes[order[i]] = alike ? site->image : own;
	}
	return suffixes;
}

static void write_lines(struct folding *folding, FILE *out)
{
	AUTO_FREE uint32_t *order = nodes_by_name(folding);
	AUTO_FREE const char **suffixes = tell_siblings_apart(folding, order);
	AUTO_FREE size_t *lengths = xcalloc(folding->names.count, sizeof *lengths);
	AUTO_VECTOR VECTOR(struct ancestor) ancestors = { 0 };
	AUTO(buffer_free) struct buffer path = { 0 };
	const uint64_t *values = node_values(folding, CALL_ROOT);

	for (uint32_t site = 0; site < folding->names.count; site++)
		lengths[site] = strlen(site_at(folding, site)->name);
	VECTOR_PUSH(&ancestors, { CALL_ROOT, 0 });
	for (uint32_t i = 1; i < call_tree_size(&folding->tree); i++) {
		const struct call_node *node = call_tree_node(&folding->tree, order[i]);
		const struct site *site = site_at(folding, node->site);

		while (ancestors.items[ancestors.count - 1].node != node->parent)
			ancestors.count--;
		path.size = ancestors.items[ancestors.count - 1].path_size;
		if (node->parent != CALL_ROOT)
			buffer_add_byte(&path, ';');
		buffer_add(&path, site->name, lengths[node->site]);
		if (suffixes[order[i]])
			buffer_printf(&path, " (%s)", suffixes[order[i]]);
		VECTOR_PUSH(&ancestors, { order[i], path.size });
		write_line(&path, values + order[i] * folding->column_count, folding->column_count,
			   out);
	}
}

static void write_columns(const struct stack_set *columns, size_t column_count,
			  const struct report *report, FILE *out)
{
	AUTO(folding_free)
	struct folding folding = { .names = TABLE_SET_OF(struct site),
				   .functions = TABLE_OF(struct function_site),
				   .comparison = report->comparison,
				   .long_filenames = report->options->long_filenames,
				   .column_count = column_count };

	call_tree_init(&folding.tree);
	for (size_t column = 0; column < column_count; column++)
		fold_column(&folding, &columns[column], column);
	write_lines(&folding, out);
}

static bool write_folded(const struct view *view, const struct report *report, FILE *out,
			 struct error *err)
{
	AUTO(stack_set_free) struct stack_set set;
	AUTO(both_sides_free) struct both_sides sides = { 0 };

	stack_set_init(&set, report->profile);
	if (report->before ? !both_sides_build(&sides, view, report, err)
			   : !view->add_stacks(report, &set, err))
		return false;
	write_columns(report->before ? sides.sets : &set, report->before ? SIDE_COUNT : 1, report,
		      out);
	return true;
}

static bool accepts(const struct view *view, bool comparing)
{
	(void)comparing;
	return view->add_stacks;
}

const struct format folded_format = {
	.name = "folded",
	.write = write_folded,
	.accepts = accepts,
	.reads = { .stacks = true },
	.takes_by = true,
};
