/*
 * These schemes give names that a C programmer could have chosen too, so each is recognised only by
 * a shape that would be very odd in C.
 */
#include "lib/image/manglings.h"

#include <ctype.h>

#include "lib/base/text.h"

/*
 * camlStdlib__List__map_123. OCaml 5.1 puts a dot before the function's name, and 5.3 a dollar.
 * Other characters are $xx in hex, or $$xx where the dollar is the separator.
 */
static bool demangle_ocaml(const char *name, struct buffer *out)
{
	if (!text_starts_with(name, "caml") || !isupper((uint8_t)name[4]))
		return false;
	const char *separator = strpbrk(name, ".$");
	/* An operator follows a separator at once, so a dollar after a letter is no escape. */
	const bool dollars = separator && *separator == '$' && isalnum((uint8_t)separator[-1]) &&
			     (!strstr(name, "__") || !isdigit((uint8_t)separator[1]));

	if (!separator && !strstr(name, "__"))
		return false;
	for (const char *at = name + 4; *at;) {
		const char *digits = at + (dollars ? 2 : 1);

		if (text_starts_with(at, dollars ? "$$" : "$") && isxdigit((uint8_t)digits[0]) &&
		    isxdigit((uint8_t)digits[1]) && digits[0] != '0') {
			const char code[] = { digits[0], digits[1], '\0' };

			buffer_add_byte(out, (uint8_t)strtoul(code, NULL, 16));
			at = digits + 2;
		} else if (text_starts_with(at, "__") || *at == '$') {
			buffer_add_byte(out, '.');
			at += *at == '$' ? 1 : 2;
		} else {
			buffer_add_byte(out, (uint8_t)*at++);
		}
	}
	return true;
}

/*
 * gfortran's __solver_MOD_step and flang's _QMsolverPstep. Both put the user's names in lower case.
 */
static bool demangle_fortran(const char *name, struct buffer *out)
{
	const bool flang = text_starts_with(name, "_QM");

	if (!flang && !text_starts_with(name, "__"))
		return false;
	const char *module = name + (flang ? 3 : 2), *marker = flang ? "P" : "_MOD_";
	const char *end = strstr(module, marker);

	if (!end || !islower((uint8_t)*module) || !end[strlen(marker)] ||
	    strcspn(module, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") < (size_t)(end - module))
		return false;
	buffer_printf(out, "%.*s::%s", (int)(end - module), module, end + strlen(marker));
	return true;
}

/* GHC's Z-encoding, in which z or Z and a letter stand for a character. */
static bool add_z_decoded(const char *text, const char *end, struct buffer *out)
{
	static const char lower[] = "abcdeghilmnpqrstuvz", upper[] = "LRMNCZ";

	for (; text < end; text++) {
		if (*text != 'z' && *text != 'Z') {
			buffer_add_byte(out, (uint8_t)*text);
			continue;
		}
		const char *letters = *text == 'z' ? lower : upper;
		const char *meanings = *text == 'z' ? "&|^$=>#.<-!+'\\/*_%z" : "()[]:Z";
		const char *letter = ++text < end ? strchr(letters, *text) : NULL;

		if (!letter)
			return false;
		buffer_add_byte(out, (uint8_t)meanings[letter - letters]);
	}
	return true;
}

/* [package_]Module_function_info, as in base_GHCziList_reverse_info. */
static bool demangle_haskell(const char *name, struct buffer *out)
{
	if (!text_ends_with(name, "_info"))
		return false;
	const char *end = name + strlen(name) - strlen("_info");
	const char *module = islower((uint8_t)*name) ? strchr(name, '_') + 1 : name;
	const char *function = strchr(module, '_'), *dot = strstr(module, "zi");

	if (!isupper((uint8_t)*module) || !function || function + 1 >= end ||
	    strchr(function + 1, '_') != end)
		return false;
	if (!text_starts_with(name, "Main_") && !text_starts_with(function, "_zd") &&
	    !(dot && dot < function && isupper((uint8_t)dot[2])))
		return false;
	if (!add_z_decoded(module, function, out))
		return false;
	buffer_add_byte(out, '.');
	return add_z_decoded(function + 1, end, out);
}

bool demangle_other_languages(const char *name, struct buffer *out)
{
	return demangle_ocaml(name, out) || demangle_fortran(name, out) ||
	       demangle_haskell(name, out);
}
