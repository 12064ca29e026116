/*
 * Shortens the standard library's types in a demangled C++ name.
 *
 * The name is copied once, from left to right. Standard namespaces are left out as they are met.
 * Default template arguments are removed when their list closes; by then, the lists nested inside
 * it have been shortened already.
 */
#include "lib/image/shorten.h"

#include <ctype.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"

/* An open bracket in the output. */
struct bracket {
	size_t name, first_argument; /* where the word before it, and its contents, start */
	size_t first_comma;          /* in the list of commas */
	bool standard;               /* it belongs to a template of the standard library */
};

struct shortener {
	struct buffer out;
	VECTOR(struct bracket) brackets;
	VECTOR(size_t) commas;
	size_t word; /* where the latest word starts */
	bool word_is_standard;
};

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

static size_t prefix_length(const char *text, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_starts_with(text, prefixes[i]))
			return strlen(prefixes[i]);
	return 0;
}

static size_t namespace_length(const char *text)
{
	static const char *const spaces[] = { "std::__cxx11::", "std::__1::", "std::",
					      "__gnu_cxx::" };

	return prefix_length(text, spaces, COUNT_OF(spaces));
}

/* less<K> and its kind are defaults only where K is the first argument. */
static bool is_default(const char *argument, const char *first, size_t first_length)
{
	static const char *const of_first[] = { "less<", "hash<", "equal_to<", "char_traits<",
						"default_delete<" };
	const size_t length = prefix_length(argument, of_first, COUNT_OF(of_first));

	return text_starts_with(argument, "allocator<") ||
	       (length && !strncmp(argument + length, first, first_length) &&
		!strcmp(argument + length + first_length, ">"));
}

static void drop_defaults(struct shortener *state, const struct bracket *bracket)
{
	while (state->commas.count > bracket->first_comma) {
		const size_t comma = state->commas.items[state->commas.count - 1];
		const char *text = buffer_text(&state->out);

		if (!is_default(text + comma + 2, text + bracket->first_argument,
				state->commas.items[bracket->first_comma] -
					bracket->first_argument))
			return;
		state->out.size = comma;
		state->commas.count--;
	}
}

/* basic_string<char> becomes string, basic_ostream<wchar_t> wostream, and so on. */
static void use_typedef(struct shortener *state, const struct bracket *bracket)
{
	const char *text = buffer_text(&state->out);
	const bool wide = !strcmp(text + bracket->first_argument, "wchar_t>");

	if (!text_starts_with(text + bracket->name, "basic_") ||
	    (!wide && strcmp(text + bracket->first_argument, "char>") != 0))
		return;
	const size_t stem = bracket->name + strlen("basic_");
	AUTO_FREE char *name = xstrndup(text + stem, bracket->first_argument - 1 - stem);

	state->out.size = bracket->name;
	buffer_printf(&state->out, "%s%s", wide ? "w" : "", name);
}

static void close_bracket(struct shortener *state, char closer)
{
	const struct bracket bracket = state->brackets.items[--state->brackets.count];

	if (closer == '>' && state->out.bytes[state->out.size - 1] == ' ' &&
	    state->out.bytes[state->out.size - 2] != ',')
		state->out.size--;
	if (bracket.standard)
		drop_defaults(state, &bracket);
	state->commas.count = bracket.first_comma;
	buffer_add_byte(&state->out, (uint8_t)closer);
	if (bracket.standard)
		use_typedef(state, &bracket);
}

static const char *copy_word(struct shortener *state, const char *at)
{
	const bool nested = state->out.size && state->out.bytes[state->out.size - 1] == ':';
	const size_t skipped = nested ? 0 : namespace_length(at);
	const char *word = at + skipped, *end = word;

	while (is_word_byte(*end))
		end++;
	/* The brackets in the name of an operator open and close nothing. */
	if (end - word == strlen("operator") && text_starts_with(word, "operator"))
		end += strspn(end, "<>=-");
	state->word = state->out.size;
	state->word_is_standard = skipped;
	buffer_add(&state->out, word, (size_t)(end - word));
	return end;
}

static void copy_punctuation(struct shortener *state, const char *at)
{
	const bool inside = state->brackets.count;

	if (inside && (*at == '>' || *at == ')')) {
		close_bracket(state, *at);
	} else {
		if (inside && text_starts_with(at, ", "))
			VECTOR_PUSH(&state->commas, state->out.size);
		buffer_add_byte(&state->out, (uint8_t)*at);
		if (*at == '<' || *at == '(')
			VECTOR_PUSH(&state->brackets,
				    { state->word, state->out.size, state->commas.count,
				      *at == '<' && state->word_is_standard });
	}
	state->word_is_standard = false;
}

void shorten_standard_types(struct buffer *name)
{
	struct shortener state = { 0 };

	for (const char *at = buffer_text(name); *at;) {
		if (is_word_byte(*at))
			at = copy_word(&state, at);
		else
			copy_punctuation(&state, at++);
	}
	VECTOR_FREE(&state.brackets);
	VECTOR_FREE(&state.commas);
	buffer_free(name);
	*name = state.out;
}
