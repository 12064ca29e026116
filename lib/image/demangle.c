#include "lib/image/demangle.h"

#include "config.h"

/* Keeps out libiberty.h, whose allocators have the same names as ours. */
#define LIBIBERTY_H
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include <setjmp.h>

#include "lib/base/text.h"
#include "lib/image/elf/image_layout.h"
#include "lib/image/manglings.h"
#include "lib/image/shorten.h"

enum {
	/*
	 * libiberty refuses C++ names over 1,024 bytes unless its stack guard is off. It takes
	 * about 100 bytes of stack for each byte of a name, so this length is still safe.
	 */
	MANGLED_LIMIT = 16 * 1024,
	/* Back references let a short name stand for gigabytes. */
	DEMANGLED_LIMIT = 256 * 1024,
	OPTIONS = DMGL_PARAMS | DMGL_ANSI,
};

struct sink {
	struct buffer *out;
	jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref emit, void *sink);

/* The D demangler calls these. libiberty's own would bring a second xcalloc into the link. */
void *xmalloc(size_t size);
void *xrealloc(void *old, size_t size);

void *xmalloc(size_t size)
{
	return xreallocarray(NULL, size, 1);
}

void *xrealloc(void *old, size_t size)
{
	return xreallocarray(old, size, 1);
}

bool demangle_parse_style(const char *text, enum demangle_style *style, struct error *err)
{
	static const char *const names[] = { "normal", "none", "smart" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (!strcmp(text, names[i])) {
			*style = (enum demangle_style)i;
			return true;
		}
	}
	return fail(err, "\"%s\" is not none, normal or smart", text);
}

static void emit(const char *text, size_t length, void *context)
{
	struct sink *sink = context;

	if (sink->out->size + length > DEMANGLED_LIMIT)
		longjmp(sink->too_long, 1);
	buffer_add(sink->out, text, length);
}

/*
 * libiberty's callback interfaces allocate nothing that could leak, so the callback may abandon an
 * overlong name with longjmp.
 */
static bool run(demangler *function, const char *name, int options, struct buffer *out)
{
	struct sink sink = { .out = out };

	out->size = 0;
	if (setjmp(sink.too_long))
		return false;
	return function(name, options, emit, &sink);
}

static bool demangle_d(const char *name, struct buffer *out)
{
	const size_t length = strcspn(name, ".");
	AUTO_FREE char *stem = xstrndup(name, length);
	AUTO_FREE char *text = dlang_demangle(stem, OPTIONS | DMGL_DLANG);

	if (text)
		buffer_printf(out, name[length] ? "%s [clone %s]" : "%s%s", text, name + length);
	return text;
}

/* Rust's older scheme is valid C++ too, so Rust is asked first. */
static bool demangle_bare(const char *name, enum demangle_style style, struct buffer *out)
{
	if (name[0] != '_' || !name[1] || !strchr("ZRDG", name[1]))
		return demangle_other_languages(name, out);
	if (name[1] == 'D')
		return demangle_d(name, out);
	if (run(rust_demangle_callback, name, OPTIONS, out)) {
		/* libiberty drops suffixes, but a cold part is worth telling from its parent. */
		if (strstr(name, ".cold"))
			buffer_add_text(out, " [clone .cold]");
		return true;
	}
	if (!run(cplus_demangle_v3_callback, name, OPTIONS | DMGL_NO_RECURSE_LIMIT, out))
		return false;
	if (style == DEMANGLE_SMART)
		shorten_standard_types(out);
	return true;
}

static char *demangle_one(const char *name, enum demangle_style style)
{
	const size_t length = strcspn(name, "@");
	AUTO_FREE char *bare = xstrndup(name, length);
	AUTO(buffer_free) struct buffer out = { 0 };

	if (length > MANGLED_LIMIT || !demangle_bare(bare, style, &out) || !out.size)
		return xstrdup(name);
	buffer_add_text(&out, name + length);
	return buffer_take_text(&out);
}

char *demangle(const char *name, enum demangle_style style)
{
	struct buffer out = { 0 };

	if (style == DEMANGLE_NONE)
		return xstrdup(name);
	for (const char *next; (next = strstr(name, FOLDED_SEPARATOR));
	     name = next + strlen(FOLDED_SEPARATOR)) {
		AUTO_FREE char *one = xstrndup(name, (size_t)(next - name));
		AUTO_FREE char *shown = demangle_one(one, style);

		buffer_printf(&out, "%s" FOLDED_SEPARATOR, shown);
	}
	AUTO_FREE char *last = demangle_one(name, style);

	buffer_add_text(&out, last);
	return buffer_take_text(&out);
}

/*
 * The length of a suffix such as ".cold" or ".part.0", or 0. Go's names contain dots too, so only
 * the words that compilers use count, and all but ".cold" must be followed by a number.
 */
static size_t clone_suffix_length(const char *text)
{
	static const char *const words[] = { ".cold",     ".part", ".isra",       ".constprop",
					     ".lto_priv", ".llvm", ".specialized" };

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		const size_t length = strlen(words[i]);

		if (!text_starts_with(text, words[i]))
			continue;
		const size_t digits =
			text[length] == '.' ? strspn(text + length + 1, "0123456789") : 0;

		return digits ? length + 1 + digits : i ? 0 : length;
	}
	return 0;
}

size_t clone_parent_length(const char *name)
{
	if (strstr(name, FOLDED_SEPARATOR))
		return strlen(name);
	for (const char *dot = name; *dot && (dot = strchr(dot + 1, '.'));) {
		const char *end = dot;

		for (size_t length; (length = clone_suffix_length(end));)
			end += length;
		if (!*end)
			return (size_t)(dot - name);
	}
	return strlen(name);
}
