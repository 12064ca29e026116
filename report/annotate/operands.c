/*
 * objdump guesses at manglings, cannot read Go's table, and in stripped code counts from whichever
 * export came last. So its name for an address is replaced wherever we know the function there.
 */
#include "report/annotate/operands.h"

#include <ctype.h>
#include <inttypes.h>

#include "lib/image/demangle.h"
#include "lib/image/functions.h"

/* The address that is written just before `end`. */
static bool read_target(const char *line, const char *end, uint64_t *address)
{
	const char *digits = end;

	while (digits > line && isxdigit((uint8_t)digits[-1]))
		digits--;
	*address = strtoull(digits, NULL, 16);
	return digits < end;
}

/* A module's calls are not yet relocated, so their targets mean nothing. */
static bool add_function_at(struct profile *profile, uint32_t image, struct elf_image *file,
			    uint64_t address, struct buffer *out)
{
	const struct tally_image *stored = tally_image(&profile->tally, image);
	struct image_symbol function;
	uint64_t offset;

	if (stored->kind == IMAGE_MODULE ||
	    !segment_list_offset(elf_image_segments(file), address, &offset) ||
	    !elf_image_function_at(file, offset, &function))
		return false;
	const uint64_t inset = offset - function.offset;
	AUTO_FREE char *name =
		*function.name ? demangle(function.name, profile->request.settings->demangle)
			       : address_name(stored->key.path, address - inset);

	buffer_add_text(out, name);
	if (inset)
		buffer_printf(out, "+0x%" PRIx64, inset);
	return true;
}

char *operands_rename(struct profile *profile, uint32_t image, struct elf_image *file,
		      const char *line)
{
	const char *open = strstr(line, " <"), *close = strrchr(line, '>');
	struct buffer out = { 0 };
	uint64_t address;

	if (!open || !close || close < open)
		return xstrdup(line);
	const char *name = open + strlen(" <");

	buffer_add(&out, line, (size_t)(name - line));
	if (!read_target(line, open, &address) ||
	    !add_function_at(profile, image, file, address, &out)) {
		AUTO_FREE char *symbol = xstrndup(name, strcspn(name, "+->"));
		AUTO_FREE char *shown = demangle(symbol, profile->request.settings->demangle);

		/*
		 * objdump names data that has no symbol by its distance from the last PLT stub.
		 * That name is dropped.
		 */
		if (text_ends_with(symbol, "@plt") && name[strlen(symbol)] != '>') {
			out.size = (size_t)(open - line);
			return buffer_take_text(&out);
		}
		buffer_add_text(&out, shown);
		close = name + strlen(symbol);
	}
	buffer_add_text(&out, close);
	return buffer_take_text(&out);
}
