/* A linker's symbol ordering file: the functions that ran, one to a line, the hottest first. */
#include "report/formats/compiler/training.h"

static bool write_order(const struct view *view, const struct report *report, FILE *out,
			struct error *err)
{
	AUTO(training_free) struct training training = { 0 };
	AUTO(table_free) struct table written = TABLE_SET_OF(const char *);

	(void)view;
	if (!training_load(&training, report->profile, err))
		return false;
	VECTOR_EACH(function, &training.functions) {
		bool added;

		/* One line moves every static function of its name, and lld warns of a second. */
		table_intern(&written, &function->symbol->name, &added);
		if (added)
			fprintf(out, "%s\n", function->symbol->name);
	}
	/* A binary does not record this flag, and the linker does not say when it is missing. */
	profile_note(report->profile,
		     "The linker can order only what was compiled with -ffunction-sections.");
	return true;
}

const struct format order_format = { .name = "order", .write = write_order, TRAINING_FORMAT };
