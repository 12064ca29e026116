/*
 * The profile that clang -fprofile-sample-use reads.
 *
 * The compiler wants to know how often each line ran, which block_counts.h estimates. Blocks with
 * no count are written too, as zeroes, since the compiler treats a missing line as unknown and not
 * as cold.
 *
 * Call stacks, where there are any, add which functions are called through each pointer. The
 * compiler then tests for the likely one, and calls or inlines it directly.
 */
#include "report/formats/compiler/block_counts.h"
#include "report/formats/compiler/callees.h"
#include "report/formats/compiler/llvm_tree.h"
#include "report/formats/compiler/training.h"

#define BUILD_FLAGS "clang -O2 -gline-tables-only -fdebug-info-for-profiling"

enum {
	/* Counts are integers, and one sample in a long block must not round to nothing. */
	COUNTS_PER_SAMPLE = 100
};

struct pointer_call {
	uint64_t offset, length, count;
	uint64_t located; /* the instruction whose line stands for the call's */
};

struct converter {
	struct training training;
	struct llvm_tree tree;
	VECTOR(struct pointer_call) pointer_calls;
	uint64_t *entries;       /* how often each of the program's functions was entered */
	uint64_t last_located;   /* the function's latest instruction with a line, or 0 */
	double placed, unplaced; /* the weight of the samples with and without a usable line */
};

static void converter_free(struct converter *converter)
{
	VECTOR_FREE(&converter->pointer_calls);
	free(converter->entries);
	llvm_tree_free(&converter->tree);
	training_free(&converter->training);
}

static bool is_usable(struct source_chain chain)
{
	for (size_t i = 0; i < chain.count; i++)
		if (!chain.frames[i].function || !chain.frames[i].function_line ||
		    !training_can_write(chain.frames[i].function))
			return false;
	return chain.count;
}

static uint64_t *entries_of(const struct converter *converter, const struct linked_function *symbol)
{
	return &converter->entries[symbol - converter->training.program.functions.items];
}

static void add_block(struct converter *converter, const struct linked_function *symbol,
		      const struct block_instruction *block, const struct counted_block *counted,
		      const double *weights)
{
	const uint64_t count = (uint64_t)(counted->count * COUNTS_PER_SAMPLE + 0.999);

	for (size_t i = 0; i < counted->length; i++) {
		const struct source_chain chain = elf_image_find_source(
			converter->training.file, symbol->offset + block[i].offset);

		if (!is_usable(chain))
			continue;
		converter->placed += weights[block[i].offset];
		converter->unplaced -= weights[block[i].offset];
		llvm_tree_add(&converter->tree, chain, count);
		/*
		 * Calls from several lines that were merged into one have line 0. The code that
		 * leads up to it sets the arguments of one of them, and so is on that one's line.
		 */
		if (chain.frames[0].line)
			converter->last_located = symbol->offset + block[i].offset;
		if (block[i].calls_pointer && count && converter->last_located)
			VECTOR_PUSH(&converter->pointer_calls,
				    (struct pointer_call){ symbol->offset + block[i].offset,
							   block[i].length, count,
							   converter->last_located });
		/* A cold part is a symbol of its own, but is not where its function is entered. */
		if (!block[i].offset && !strstr(symbol->name, ".cold")) {
			*entries_of(converter, symbol) = count ?: 1;
			llvm_tree_add_entries(&converter->tree,
					      chain.frames[chain.count - 1].function, count);
		}
	}
}

static void add_function(struct converter *converter, const struct training_function *function)
{
	const struct linked_function *symbol = function->symbol;
	AUTO_VECTOR block_listing listing = { 0 };
	AUTO_VECTOR counted_blocks blocks = { 0 };

	converter->unplaced += function->weight;
	converter->last_located = 0;
	elf_image_blocks(converter->training.file, symbol->offset, symbol->size, &listing);
	if (!listing.count)
		return;
	AUTO_FREE double *weights = xcalloc(symbol->size, sizeof *weights);

	for (size_t i = 0; i < function->hit_count; i++)
		weights[function->hits[i].offset - symbol->offset] = function->hits[i].weight;
	block_counts_estimate(&listing, weights, &blocks);
	VECTOR_EACH(block, &blocks)
		add_block(converter, symbol, listing.items + block->first, block, weights);
}

/* A site made the same part of a function's calls as it caused of the function's own samples. */
static double estimate_calls(const struct converter *converter, const struct callee *callee)
{
	return callee->share * (double)*entries_of(converter, callee->symbol);
}

/* The count of each call's block is divided among its targets. */
static void add_targets(struct converter *converter, const callee_list *callees,
			const struct pointer_call *call)
{
	const size_t first = COUNT_UP_TO(callees->items, callees->count, site, call->offset - 1);
	const size_t end =
		COUNT_UP_TO(callees->items, callees->count, site, call->offset + call->length - 1);
	const struct source_chain chain =
		elf_image_find_source(converter->training.file, call->located);
	double total = 0;

	for (size_t i = first; i < end; i++)
		total += estimate_calls(converter, &callees->items[i]);
	for (size_t i = first; i < end && total > 0; i++) {
		const struct callee *callee = &callees->items[i];
		const uint64_t calls =
			(uint64_t)((double)call->count * estimate_calls(converter, callee) / total +
				   0.5);

		if (calls)
			llvm_tree_add_target(&converter->tree, chain, callee->symbol->name, calls);
	}
}

static void add_pointer_calls(struct converter *converter)
{
	AUTO_VECTOR callee_list callees = { 0 };

	callees_list(&converter->training, &callees);
	VECTOR_EACH(call, &converter->pointer_calls)
		add_targets(converter, &callees, call);
	if (converter->pointer_calls.count && !callees.count)
		profile_note(converter->training.profile,
			     "The hot code calls through pointers. Record with -g, and clang can "
			     "inline those calls too.");
}

static bool check_lines(const struct converter *converter, struct error *err)
{
	const struct training *training = &converter->training;
	const double missing =
		100 * converter->unplaced / (converter->placed + converter->unplaced);

	VECTOR_EACH(problem, elf_image_problems(training->file))
		profile_warn(training->profile, "%s", *problem);
	if (missing > 90)
		return fail(err,
			    "%s does not say on which lines its hot functions begin: build it "
			    "with " BUILD_FLAGS ", and record that build",
			    training->path);
	if (missing > 10)
		profile_warn(training->profile,
			     "left out %.0f%% of the samples, which have no lines: compile every "
			     "file with " BUILD_FLAGS,
			     missing);
	if (training->program.is_from_gcc || !converter->tree.has_discriminators)
		profile_warn(
			training->profile,
			"%s does not have clang's marks for the branches within a line, so the "
			"profile will fit only in part: record a build by " BUILD_FLAGS,
			training->path);
	return true;
}

static bool write_llvm(const struct view *view, const struct report *report, FILE *out,
		       struct error *err)
{
	AUTO(converter_free) struct converter converter = { 0 };
	struct training *training = &converter.training;

	(void)view;
	llvm_tree_init(&converter.tree);
	if (!training_load(training, report->profile, err))
		return false;
	if (!training->program.can_be_decoded)
		return fail(err,
			    "cannot find the basic blocks of %s: pcprof decodes arm64, and x86 "
			    "if it is built with Zydis (libzydis-dev)",
			    training->path);
	if (!elf_image_has_lines(training->file))
		return fail(err,
			    "%s has no line tables: build it with " BUILD_FLAGS ", and record "
			    "that build; or say where its debug file is with --image-path=DIR",
			    training->path);
	converter.tree.ignores_discriminators = training->program.is_from_gcc;
	converter.entries = xcalloc(training->program.functions.count, sizeof *converter.entries);
	VECTOR_EACH(function, &training->functions)
		add_function(&converter, function);
	if (!check_lines(&converter, err))
		return false;
	training_check_coverage(training);
	add_pointer_calls(&converter);
	llvm_tree_write(&converter.tree, out);
	profile_note(report->profile, "Rebuild with the same flags, and -fprofile-sample-use=FILE "
				      "-mllvm -sample-profile-use-profi.");
	return true;
}

const struct format llvm_format = {
	.name = "llvm", .write = write_llvm, TRAINING_FORMAT, .reads.stacks = true
};
