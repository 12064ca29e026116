/*
 * A function's name as reports show it, and whether -i and -e select it. Where the linker folded
 * several functions into one, the name lists some of them and each of them selects it.
 */
#include "report/profile/function_names.h"

#include "lib/image/dwarf/lines.h"
#include "report/style/short_names.h"

enum {
	MOST_FOLDED_NAMES_SHOWN = 3
};

/* The names of code that the linker folded; for any other function, nothing. */
static void list_folded_names(const struct profile *profile, uint32_t function, text_list *names)
{
	const struct profile_function *entry = profile_function(profile, function);
	const char *rest = entry->key.symbol;

	if (tally_image(&profile->tally, entry->build)->kind != IMAGE_FILE)
		return;
	for (const char *end; (end = strstr(rest, FOLDED_SEPARATOR));
	     rest = end + strlen(FOLDED_SEPARATOR))
		VECTOR_PUSH(names, xstrndup(rest, (size_t)(end - rest)));
	if (names->count)
		VECTOR_PUSH(names, xstrdup(rest));
}

/* Where lines are shown they are those of one of the functions, whose name must not be left out. */
static char *shorten_folded_names(struct profile *profile, uint32_t function, text_list *names)
{
	const struct profile_function entry = *profile_function(profile, function);
	struct elf_image *file =
		profile->request.reads.lines ? profile_image_file(profile, entry.build) : NULL;
	struct source_frame kept = { 0 };
	struct buffer text = { 0 };

	if (file)
		elf_image_find_declaration(file, entry.offset, &kept);
	for (size_t i = 0; i < MOST_FOLDED_NAMES_SHOWN; i++) {
		const char *name = names->items[i];

		for (size_t later = i + 1; i + 1 == MOST_FOLDED_NAMES_SHOWN && later < names->count;
		     later++)
			if (kept.function && !strcmp(names->items[later], kept.function))
				name = kept.function;
		buffer_printf(&text, "%s" FOLDED_SEPARATOR, name);
	}
	buffer_printf(&text, "%zu more", names->count - MOST_FOLDED_NAMES_SHOWN);
	return buffer_take_text(&text);
}

const char *profile_function_name(struct profile *profile, uint32_t function)
{
	if (profile_function(profile, function)->name)
		return profile_function(profile, function)->name;
	AUTO(text_list_free) text_list folded = { 0 };

	list_folded_names(profile, function, &folded);
	AUTO_FREE char *shortened = folded.count > MOST_FOLDED_NAMES_SHOWN
					    ? shorten_folded_names(profile, function, &folded)
					    : NULL;
	struct profile_function *entry = table_at(&profile->functions, function);
	AUTO_FREE char *name =
		demangle(shortened ?: entry->key.symbol, profile->request.settings->demangle);

	entry->name = pool_intern(&profile->tally.strings, name);
	return entry->name;
}

/*
 * By its mangled name, its name as shown, that without its arguments, a glob, or as a clone of it.
 */
static bool includes_name(const text_list *names, const char *symbol, const char *shown)
{
	VECTOR_EACH(name, names) {
		const size_t length = strlen(*name);

		if ((!strncmp(*name, symbol, length) &&
		     (!symbol[length] || length == clone_parent_length(symbol))) ||
		    (!strncmp(*name, shown, length) &&
		     (!shown[length] || shown[length] == '(' ||
		      text_starts_with(shown + length, " [clone "))) ||
		    name_fits_loosely(*name, shown))
			return true;
	}
	return false;
}

bool profile_function_is_listed(struct profile *profile, const text_list *names, uint32_t function)
{
	if (!names->count)
		return false;
	AUTO(text_list_free) text_list folded = { 0 };
	const char *shown = profile_function_name(profile, function);

	list_folded_names(profile, function, &folded);
	VECTOR_EACH(symbol, &folded) {
		AUTO_FREE char *one = demangle(*symbol, profile->request.settings->demangle);

		if (includes_name(names, *symbol, one))
			return true;
	}
	return includes_name(names, profile_function(profile, function)->key.symbol, shown);
}

bool profile_excludes_function(struct profile *profile, uint32_t function)
{
	return profile_function_is_listed(profile, &profile->request.settings->excluded_symbols,
					  function);
}

bool profile_wants_function(struct profile *profile, uint32_t function)
{
	const struct settings *settings = profile->request.settings;

	return (!settings->included_symbols.count ||
		profile_function_is_listed(profile, &settings->included_symbols, function)) &&
	       !profile_excludes_function(profile, function);
}
