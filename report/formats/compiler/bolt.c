/*
 * llvm-bolt's profile of plain samples. After the heading, each line is "1 SYMBOL OFFSET COUNT",
 * with the offset in hex. BOLT calls the Nth local symbol of a name NAME/N.
 */
#include <inttypes.h>

#include "report/formats/compiler/training.h"

/* Whatever the event was: only for this name does BOLT divide a block's samples by its length. */
#define HEADING "no_lbr cycles:\n"

static void write_function(const struct training_function *function, FILE *out)
{
	const struct linked_function *symbol = function->symbol;

	for (size_t i = 0; i < function->hit_count; i++) {
		fprintf(out, "1 %s", symbol->name);
		if (symbol->local_number)
			fprintf(out, "/%u", symbol->local_number);
		fprintf(out, " %" PRIx64 " %.0f\n", function->hits[i].offset - symbol->offset,
			function->hits[i].weight);
	}
}

static bool write_bolt(const struct view *view, const struct report *report, FILE *out,
		       struct error *err)
{
	AUTO(training_free) struct training training = { 0 };

	(void)view;
	if (!training_load(&training, report->profile, err))
		return false;
	if (!training.program.has_relocations)
		profile_warn(report->profile,
			     "BOLT cannot move the functions of %s: link it with "
			     "-Wl,--emit-relocs, and record that build",
			     training.path);
	if (training.program.is_stripped)
		profile_warn(report->profile,
			     "%s is stripped: give llvm-bolt the same build before stripping",
			     training.path);
	training_check_coverage(&training);
	fputs(HEADING, out);
	VECTOR_EACH(function, &training.functions)
		write_function(function, out);
	return true;
}

const struct format bolt_format = { .name = "bolt", .write = write_bolt, TRAINING_FORMAT };
