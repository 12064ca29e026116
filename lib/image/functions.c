#include "lib/image/functions.h"

#include <inttypes.h>
#include <sys/param.h>

#include "lib/image/code/instruction.h"
#include "lib/image/elf/image_state.h"
#include "lib/image/unwind/unwind_tables.h"

enum {
	/* How far the instructions of an export with no size are followed. */
	LONGEST_UNSIZED_EXPORT = 16 * 1024
};

/* Offsets in an image. */
struct span {
	uint64_t start, end;
};

static void narrow(struct span *span, uint64_t start, uint64_t end)
{
	span->start = MAX(span->start, start);
	span->end = MIN(span->end, end);
}

/*
 * Narrows `span` to the table's entry for the offset, and returns true; or else to the gap between
 * two entries.
 */
static bool narrow_by_table(const struct cfi_table *table, uint64_t address, uint64_t offset,
			    struct span *span)
{
	size_t entry = cfi_table_search(table, address);
	struct cfi_function function;

	if (!table->index.count)
		return false;
	if (cfi_table_function(table, entry, &function) && function.start <= address) {
		const bool inside = address < function.end;
		const uint64_t before = address - (inside ? function.start : function.end);

		narrow(span, offset - MIN(before, offset), UINT64_MAX);
		if (inside) {
			narrow(span, 0, offset + MIN(function.end - address, SYMBOL_SIZE_LIMIT));
			return true;
		}
		entry++;
	}
	if (entry < table->index.count && table->index.items[entry].start > address)
		narrow(span, 0,
		       offset + MIN(table->index.items[entry].start - address, SYMBOL_SIZE_LIMIT));
	return false;
}

static bool narrow_by_unwind_tables(struct elf_image *image, uint64_t offset, struct span *span)
{
	const uint64_t address = segment_list_address(&image->segments, offset);

	if (!image->unwind)
		unwind_tables_load(image);
	const struct unwind_tables *tables = image->unwind;

	return tables->machine && (narrow_by_table(&tables->eh_frame, address, offset, span) ||
				   narrow_by_table(&tables->debug_frame, address, offset, span));
}

/*
 * The length of the code that begins a span: it ends at the first return or jump that no earlier
 * branch leads past. A jump does not extend it, because it may be a tail call.
 */
static uint64_t follow_instructions(const struct elf_image *image, struct span span)
{
	const enum instruction_set set = instruction_set_of(image->file->header.e_machine);
	AUTO(buffer_free) struct buffer code = { 0 };
	struct instruction instruction;
	uint64_t at = 0, furthest = 0;

	elf_file_read(image->file, span.start, MIN(span.end - span.start, LONGEST_UNSIZED_EXPORT),
		      &code);
	while (set != INSTRUCTIONS_UNKNOWN && at < code.size &&
	       instruction_decode(set, code.bytes + at, code.size - at, at, &instruction)) {
		at += instruction.length;
		if (instruction.flow == FLOW_BRANCH && instruction.target < code.size)
			furthest = MAX(furthest, instruction.target);
		if (at > furthest &&
		    (instruction.flow == FLOW_RETURN || instruction.flow == FLOW_JUMP ||
		     instruction.flow == FLOW_STOP))
			break;
	}
	return at;
}

static bool take_span(struct image_symbol *function, struct span span, const char *name)
{
	*function = (struct image_symbol){ span.start, span.end - span.start, name };
	return true;
}

/*
 * Any amount of unnamed code may follow an export, so one that has no size reaches only as far as
 * its unwind entry or, without one, its instructions.
 */
static bool find_unlisted(struct elf_image *image, uint64_t offset, struct span span,
			  struct image_symbol *function)
{
	const bool has_entry = narrow_by_unwind_tables(image, offset, &span);
	struct image_symbol export;

	if (symbol_table_find(&image->unsized_exports, offset, &export) &&
	    export.offset >= span.start) {
		narrow(&span, export.offset, export.offset + export.size);
		if (!has_entry)
			span.end = span.start + follow_instructions(image, span);
		return offset < span.end && take_span(function, span, export.name);
	}
	symbol_table_narrow_to_gap(&image->unsized_exports, offset, NULL, &span.end);
	return has_entry && take_span(function, span, "");
}

/*
 * A symbol with no size is taken to reach the next one. That would be wrong where the local symbols
 * have been stripped, so it also stops where the unwind tables begin another function.
 */
static uint64_t end_of_unsized(struct elf_image *image, const struct image_symbol *symbol)
{
	struct span span = { symbol->offset, symbol->offset + symbol->size }, rest = span;

	if (narrow_by_unwind_tables(image, span.start, &span) && span.end < rest.end) {
		rest.start = span.end;
		if (!narrow_by_unwind_tables(image, rest.start, &rest))
			return rest.end;
	}
	return span.end;
}

bool elf_image_function_at(struct elf_image *image, uint64_t offset, struct image_symbol *function)
{
	const bool named = elf_image_find_symbol(image, offset, function);
	struct span span = { 0 };

	if (image->names == NAMES_UNREAD ||
	    (image->options.kind != IMAGE_FILE && image->options.kind != IMAGE_VDSO))
		return named;
	if (named) {
		if (!symbol_table_is_unsized(&image->functions, offset))
			return true;
		span = (struct span){ end_of_unsized(image, function),
				      function->offset + function->size };
		function->size = span.start - function->offset;
		return offset < span.start || find_unlisted(image, offset, span, function);
	}
	VECTOR_EACH(segment, &image->segments)
		if (offset - segment->offset < segment->size)
			span = (struct span){ segment->offset, segment->offset + segment->size };
	symbol_table_narrow_to_gap(&image->functions, offset, &span.start, &span.end);
	symbol_table_narrow_to_gap(&image->stubs, offset, &span.start, &span.end);
	return offset < span.end && find_unlisted(image, offset, span, function);
}

char *address_name(const char *image_path, uint64_t address)
{
	return xasprintf("%s+0x%" PRIx64, text_base_name(image_path), address);
}

bool is_address_name(const char *name, uint64_t address)
{
	static const char marker[] = "+0x";
	size_t length = strlen(name);

	do {
		if (!length || name[--length] != "0123456789abcdef"[address % 16])
			return false;
	} while (address /= 16);
	return length >= strlen(marker) &&
	       !memcmp(name + length - strlen(marker), marker, strlen(marker));
}
