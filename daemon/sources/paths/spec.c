#include "daemon/sources/paths/spec.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static bool consists_of(const char *text, const char *characters)
{
	return text && *text && !text[strspn(text, characters)];
}

/* Cuts off what follows the last colon, and returns it; NULL if there is none. */
static const char *cut_last(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon)
		return NULL;
	*colon = '\0';
	return colon + 1;
}

static bool parse_marker(char *text, struct path_point *point, struct error *err)
{
	const bool usdt = text_starts_with(text, "usdt:");

	point->kind = usdt ? POINT_USDT : POINT_TRACEPOINT;
	point->name = cut_last(text);
	point->group = cut_last(text);
	point->file = usdt && text_starts_with(text, "usdt:") ? text + strlen("usdt:") : NULL;
	if ((usdt ? point->file && *point->file : !strcmp(text, "tp")) &&
	    consists_of(point->group, WORD_CHARACTERS "-") &&
	    consists_of(point->name, WORD_CHARACTERS "-"))
		return true;
	return fail(err, "a marker is tp:SYSTEM:EVENT, such as tp:syscalls:sys_enter_read, or "
			 "usdt:FILE:PROVIDER:NAME");
}

static bool parse_bytes(const char *text, uint32_t *bytes, struct error *err)
{
	if (!strcmp(text, "ret"))
		*bytes = BYTES_RETURNED;
	else if (text_starts_with(text, "arg") && consists_of(text + 3, "123456") && !text[4])
		*bytes = (uint32_t)(text[3] - '0');
	return *bytes || fail(err, "bytes= takes arg1 to arg6, or ret");
}

static bool parse_setting(struct path_spec *spec, char *text, struct error *err)
{
	const char *key = strsep(&text, "=");

	if (text && !strcmp(key, "begin") && !spec->begin.name)
		return parse_marker(text, &spec->begin, err);
	if (text && !strcmp(key, "end") && !spec->end.name)
		return parse_marker(text, &spec->end, err);
	if (text && !strcmp(key, "bytes") && !spec->bytes)
		return parse_bytes(text, &spec->bytes, err);
	return fail(err,
		    "'%s' is not expected: after a comma comes begin=, end= or bytes=, each once",
		    key);
}

static bool parse_function(struct path_spec *spec, char *text, struct error *err)
{
	if (text_starts_with(text, "tp:") || text_starts_with(text, "usdt:"))
		return fail(err, "markers come in pairs: write NAME,begin=MARKER,end=MARKER");
	if (strstr(text, "::"))
		return fail(err, "give the function's mangled name, as nm shows it");
	const char *function = cut_last(text);

	if (function ? !*function || !*text : !consists_of(text, WORD_CHARACTERS "."))
		return fail(err,
			    "write KERNEL_FUNCTION, FILE:FUNCTION or NAME,begin=MARKER,end=MARKER");
	spec->name = function ?: text;
	spec->begin = spec->end =
		(struct path_point){ .kind = function ? POINT_USER_FUNCTION : POINT_KERNEL_FUNCTION,
				     .file = function ? text : NULL,
				     .name = spec->name };
	return true;
}

static bool is_same_marker(const struct path_point *a, const struct path_point *b)
{
	return a->kind == b->kind && !strcmp(a->name, b->name) && !strcmp(a->group, b->group) &&
	       (!a->file || !strcmp(a->file, b->file));
}

static bool parse(struct path_spec *spec, struct error *err)
{
	char *rest = spec->storage;
	char *first = strsep(&rest, ",");

	while (rest)
		if (!parse_setting(spec, strsep(&rest, ","), err))
			return false;
	if (!spec->begin.name && !spec->end.name && !strchr(first, '='))
		return parse_function(spec, first, err);
	spec->name = first;
	if (!spec->begin.name || !spec->end.name || !*first)
		return fail(err, "a path between markers is NAME,begin=MARKER,end=MARKER");
	return !is_same_marker(&spec->begin, &spec->end) ||
	       fail(err, "begin= and end= must be different markers");
}

bool path_spec_parse(struct path_spec *spec, const char *text, struct error *err)
{
	*spec = (struct path_spec){ .storage = xstrdup(text) };
	return parse(spec, err) || fail_context(err, "cannot measure %s", text);
}

void path_spec_free(struct path_spec *spec)
{
	free(TAKE(spec->storage));
}
