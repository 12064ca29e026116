#include "report/style/short_names.h"

#include <ctype.h>
#include <fnmatch.h>

#include "lib/base/memory.h"
#include "lib/image/demangle.h"

#define OPERATOR "operator"
#define OMISSION ".."
/* In this many columns or fewer, the mark would take too much of a word. */
#define SHORTEST_MARKED 8

/* The length of "operator<<" and the like at `at`, whose brackets open nothing; else 0. */
static size_t operator_length(const char *name, const char *at)
{
	if (*at != 'o' || !text_starts_with(at, OPERATOR) ||
	    (at > name && (isalnum((uint8_t)at[-1]) || at[-1] == '_')))
		return 0;
	const char *sign = at + strlen(OPERATOR);

	return strlen(OPERATOR) +
	       (text_starts_with(sign, "()") ? 2 : strspn(sign, "<>=-+*/%&|^!~,"));
}

/* The bracket that closes the one at `at`, or NULL. */
static const char *closing_bracket(const char *at, const char *pair)
{
	for (size_t depth = 0; *at; at++) {
		depth += *at == pair[0];
		if (*at == pair[1] && !(*at == '>' && at[-1] == '-') && !--depth)
			return at;
	}
	return NULL;
}

/*
 * Replaces each bracketed list that follows a word. Other brackets are part of the name, as in
 * "(anonymous namespace)::f", Go's "main.(*T).Run" and Rust's "<T as Trait>::f".
 */
static char *replace_lists(const char *name, const char *pair, const char *replacement)
{
	struct buffer out = { 0 };

	for (const char *at = name; *at;) {
		const size_t sign = operator_length(name, at);
		const bool opens = *at == pair[0] && at > name && !strchr(" .", at[-1]) &&
				   (*at == '<' || at[-1] != ':');
		const char *end = opens ? closing_bracket(at, pair) : NULL;

		if (end && (size_t)(end - at) >= strlen(replacement)) {
			buffer_add_text(&out, replacement);
			at = end + 1;
			continue;
		}
		buffer_add(&out, at, sign ?: 1);
		at += sign ?: 1;
	}
	return buffer_take_text(&out);
}

static void cut_suffix(char *text, const char *suffix)
{
	if (text_ends_with(text, suffix))
		text[strlen(text) - strlen(suffix)] = '\0';
}

/* A return type ends at the last space that is outside brackets and before any "operator". */
static const char *after_return_type(const char *name)
{
	const char *start = name;
	int depth = 0;

	for (const char *at = name; *at && !operator_length(name, at); at++) {
		depth += !!strchr("(<[{", *at) - !!strchr(")>]}", *at);
		if (*at == ' ' && !depth && !text_starts_with(at, " const::"))
			start = at + 1;
	}
	return start;
}

char *name_bare(const char *name)
{
	AUTO_FREE char *without_parameters = replace_lists(name, "()", "");
	AUTO_FREE char *bare = replace_lists(without_parameters, "<>", "");
	char *clone = strstr(bare, " [clone ");

	if (!strcmp(bare, name))
		return TAKE(bare);
	if (clone)
		*clone = '\0';
	cut_suffix(bare, " &&");
	cut_suffix(bare, " &");
	cut_suffix(bare, " const");
	cut_suffix(bare, "::");
	return xstrdup(after_return_type(bare));
}

/* The star of `f(char*)` or `operator*` does not make a glob. */
static bool name_is_glob(const char *typed)
{
	int depth = 0;

	for (const char *at = typed; *at; at++) {
		const size_t sign = operator_length(typed, at);

		if (sign)
			at += sign - 1;
		else if (!depth && (*at == '*' || *at == '?') && at[1] != ' ')
			return true;
		else
			depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
	}
	return false;
}

bool name_fits_loosely(const char *typed, const char *name)
{
	const bool is_glob = name_is_glob(typed);

	if (is_glob && !fnmatch(typed, name, 0))
		return true;
	if (!strpbrk(name, "(<"))
		return false;
	AUTO_FREE char *bare = name_bare(name);

	return is_glob ? !fnmatch(typed, bare, 0) : !strcmp(typed, bare);
}

size_t name_columns(const char *text)
{
	size_t columns = 0;

	for (; *text; text++)
		columns += (*text & 0xc0) != 0x80;
	return columns;
}

static void add_end(struct buffer *out, const char *text, size_t columns)
{
	size_t length = name_columns(text);

	if (length > columns && columns > 2 * strlen(OMISSION)) {
		buffer_add_text(out, OMISSION);
		columns -= strlen(OMISSION);
	}
	for (; length > columns; length--)
		while ((*++text & 0xc0) == 0x80)
			continue;
	buffer_add_text(out, text);
}

/*
 * What follows the last "::" or dot of a bare name, or the last " > " of a chain of calls. A suffix
 * such as ".part.0" is no word of its own.
 */
static const char *own_word(const char *bare)
{
	const char *word = bare + clone_parent_length(bare);

	while (word > bare && !(strchr(":.", word[-1]) && !isdigit((uint8_t)*word)) &&
	       !(word - bare > 1 && text_starts_with(word - 2, "> ")))
		word--;
	return word;
}

static void add_start(struct buffer *out, const char *text, size_t columns)
{
	for (; *text && ((*text & 0xc0) == 0x80 || columns--); text++)
		buffer_add_byte(out, (uint8_t)*text);
}

/* Cuts the start of a name. If that would cut into its own word, the word is all that is shown. */
static void add_cut(struct buffer *out, const char *name, size_t columns)
{
	AUTO_FREE char *bare = name_bare(name);
	const char *word = own_word(bare), *rest = name;

	for (const char *at = name; *word && (at = strstr(at, word)); at++)
		rest = at;
	if (name_columns(name) <= columns || name_columns(rest) + strlen(OMISSION) <= columns) {
		add_end(out, name, columns);
	} else if (name_columns(word) <= columns || columns <= SHORTEST_MARKED) {
		add_start(out, word, columns);
	} else {
		add_start(out, word, columns - strlen(OMISSION));
		buffer_add_text(out, OMISSION);
	}
}

void name_add_fitted(struct buffer *out, const char *name, size_t columns)
{
	AUTO(buffer_free) struct buffer safe = { 0 };

	text_add_printable(&safe, name);
	if (name_columns(buffer_text(&safe)) <= columns) {
		buffer_add_text(out, buffer_text(&safe));
		return;
	}
	AUTO_FREE char *shorter = replace_lists(buffer_text(&safe), "()", "(" OMISSION ")");
	AUTO_FREE char *shortest = replace_lists(shorter, "<>", "<" OMISSION ">");

	add_cut(out, name_columns(shorter) <= columns ? shorter : shortest, columns);
}
