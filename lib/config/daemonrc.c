#include "lib/config/daemonrc.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/store/directory.h"

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define KEY_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum {
	LARGEST_FILE = 1 << 20
};

static char *trim(char *text)
{
	text += strspn(text, BLANKS);
	for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]); length--)
		text[length - 1] = '\0';
	return text;
}

/* The byte of a \xNN at `text`, or 0. */
static uint8_t escaped_byte(const char *text)
{
	if (!text_starts_with(text, "\\x") || !isxdigit((uint8_t)text[2]) ||
	    !isxdigit((uint8_t)text[3]))
		return 0;
	return (uint8_t)strtoul((const char[]){ text[2], text[3], '\0' }, NULL, 16);
}

static void cut_comment(char *value)
{
	char *mark = strchr(value, '#');

	while (mark && mark > value && !strchr(BLANKS, mark[-1]))
		mark = strchr(mark + 1, '#');
	if (mark)
		*mark = '\0';
	trim(value);
}

static bool unquote(char *value, struct error *err)
{
	const char quote = *value;
	const char *from = value + 1;

	if (quote != '"' && quote != '\'') {
		cut_comment(value);
		return true;
	}
	while (*from && *from != quote) {
		const uint8_t byte = quote == '"' ? escaped_byte(from) : 0;

		*value++ = (char)(byte ? byte : (uint8_t)*from);
		from += byte ? 4 : 1;
	}
	if (!*from || !strchr("#", from[1 + strspn(from + 1, BLANKS)]))
		return fail(err, "a value that starts with %c must end with it", quote);
	*value = '\0';
	return true;
}

static bool parse_line(char *line, uint32_t number, struct daemonrc *rc, struct error *err)
{
	char *value = trim(line);

	if (!*value || *value == '#')
		return true;
	const char *key = trim(strsep(&value, "="));

	if (!value || !*key || key[strspn(key, KEY_CHARACTERS)])
		return fail(err, "expected KEY=value");
	value = trim(value);
	if (!unquote(value, err))
		return false;
	VECTOR_PUSH(&rc->entries, (struct daemonrc_entry){ xstrdup(key), xstrdup(value), number });
	return true;
}

bool daemonrc_parse(const void *bytes, size_t size, struct daemonrc *rc, struct error *err)
{
	if (!size)
		return true;
	if (memchr(bytes, '\0', size))
		return fail(err, "it holds NUL bytes: save it as UTF-8 text");
	AUTO_FREE char *text = xstrndup(bytes, size);
	char *line = text + (text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);

	for (uint32_t number = 1; *line; number++) {
		char *end = line + strcspn(line, "\r\n");
		char *next = end + (text_starts_with(end, "\r\n") ? 2 : *end != '\0');

		*end = '\0';
		if (!parse_line(line, number, rc, err))
			return fail_context(err, "line %u", number);
		line = next;
	}
	return true;
}

bool daemonrc_load(struct daemonrc *rc, struct error *err)
{
	AUTO_FREE char *path = daemonrc_path();
	AUTO(buffer_free) struct buffer contents = { 0 };

	if (access(path, F_OK) && errno == ENOENT)
		return true;
	return file_read(path, LARGEST_FILE, &contents, err) &&
	       (daemonrc_parse(contents.bytes, contents.size, rc, err) ||
		fail_context(err, "%s", path));
}

static bool needs_quotes(const char *value)
{
	for (const char *at = value; *at; at++)
		if (iscntrl((uint8_t)*at) || *at == '#')
			return true;
	return strspn(value, " \"'") || text_ends_with(value, " ");
}

static void add_quoted(struct buffer *out, const char *value)
{
	buffer_add_byte(out, '"');
	for (const uint8_t *at = (const uint8_t *)value; *at; at++) {
		if (iscntrl(*at) || *at == '"' || *at == '\\')
			buffer_printf(out, "\\x%02x", *at);
		else
			buffer_add_byte(out, *at);
	}
	buffer_add_byte(out, '"');
}

void daemonrc_format(const struct daemonrc *rc, struct buffer *out)
{
	VECTOR_EACH(entry, &rc->entries) {
		buffer_printf(out, "%s=", entry->key);
		if (needs_quotes(entry->value))
			add_quoted(out, entry->value);
		else
			buffer_add_text(out, entry->value);
		buffer_add_byte(out, '\n');
	}
}

bool daemonrc_save(const struct daemonrc *rc, struct error *err)
{
	AUTO_FREE char *path = daemonrc_path();
	AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
	AUTO(buffer_free) struct buffer contents = { 0 };
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	daemonrc_format(rc, &contents);
	if (fd >= 0 && file_write_all(fd, contents.bytes, contents.size, NULL) &&
	    !fchmod(fd, 0644) && !fsync(fd) && !rename(draft, path))
		return true;
	fail_errno(err, "cannot store the setup in %s", path);
	if (fd >= 0)
		unlink(draft);
	return false;
}

void daemonrc_add(struct daemonrc *rc, const char *key, const char *value)
{
	VECTOR_PUSH(&rc->entries, (struct daemonrc_entry){ xstrdup(key), xstrdup(value), 0 });
}

const char *daemonrc_get(const struct daemonrc *rc, const char *key)
{
	for (size_t i = rc->entries.count; i--;)
		if (!strcmp(rc->entries.items[i].key, key))
			return rc->entries.items[i].value;
	return NULL;
}

void daemonrc_free(struct daemonrc *rc)
{
	VECTOR_EACH(entry, &rc->entries) {
		free(entry->key);
		free(entry->value);
	}
	VECTOR_FREE(&rc->entries);
}

char *daemonrc_path(void)
{
	return xasprintf("%s/daemonrc", session_home());
}

char *daemonrc_session_directory(void)
{
	AUTO(daemonrc_free) struct daemonrc rc = { 0 };
	const char *stored =
		daemonrc_load(&rc, NULL) ? daemonrc_get(&rc, DAEMONRC_SESSION_DIR) : NULL;

	return xstrdup(stored && *stored ? stored : session_home());
}
