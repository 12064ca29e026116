#include "report/annotate/source_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/image/dwarf/lines.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	SOURCE_LIMIT = 256 << 20
};

static void add_under_each(text_list *paths, const text_list *directories, const char *path)
{
	VECTOR_EACH(directory, directories)
		VECTOR_PUSH(paths, xasprintf("%s/%s", *directory, path + strspn(path, "/")));
}

/* What the user named comes first. With no base given, ever shorter tails of the path are tried. */
static void list_candidates(const char *path, const struct source_search *search, text_list *paths)
{
	VECTOR_EACH(base, &search->bases) {
		const size_t length = strlen(*base);

		if (length && text_starts_with(path, *base) &&
		    (path[length] == '/' || path[length - 1] == '/'))
			add_under_each(paths, &search->directories, path + length);
	}
	add_under_each(paths, &search->roots, path);
	add_under_each(paths, &search->directories, path);
	VECTOR_PUSH(paths, xstrdup(path));
	for (const char *tail = path;
	     !search->bases.count && *tail && (tail = strchr(tail + 1, '/'));)
		add_under_each(paths, &search->directories, tail);
}

/* Bytes that are not UTF-8 are taken as Latin-1. */
static void add_as_utf8(struct buffer *out, const char *at, const char *end)
{
	while (at < end) {
		const uint8_t byte = (uint8_t)*at;
		uint32_t character;
		const size_t length = byte < 0x80 ? 1 : text_decode_utf8(at, &character);

		if (!byte) {
			buffer_add_byte(out, ' ');
		} else if (length) {
			buffer_add(out, at, length);
		} else {
			buffer_add_byte(out, 0xc0 | byte >> 6);
			buffer_add_byte(out, 0x80 | (byte & 0x3f));
		}
		at += length ?: 1;
	}
}

/* As compilers count them, a line ends with LF, CR LF, or a lone CR. */
static void split_lines(struct source_file *file, struct buffer *raw)
{
	const char *at = buffer_text(raw), *end = at + raw->size;

	if (text_starts_with(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	while (at < end) {
		const char *stop = at;

		while (stop < end && *stop != '\n' && *stop != '\r')
			stop++;
		add_as_utf8(&file->text, at, stop);
		buffer_add_byte(&file->text, '\0');
		at = stop + 1 + text_starts_with(stop, "\r\n");
	}
	for (size_t start = 0; start < file->text.size;) {
		const char *line = (const char *)file->text.bytes + start;

		VECTOR_PUSH(&file->lines, line);
		start += strlen(line) + 1;
	}
}

static struct source_file *read_source(int fd, const char *path, struct error *err)
{
	AUTO(buffer_free) struct buffer raw = { 0 };
	struct stat status = { 0 };

	fstat(fd, &status);
	/*
	 * Debug information may name any file, and those of procfs, which claim no size, can block.
	 */
	if (status.st_size && !file_read_all(fd, SOURCE_LIMIT, &raw, err)) {
		fail_context(err, "cannot read %s", path);
		return NULL;
	}
	struct source_file *file = xcalloc(1, sizeof *file);

	file->path = xstrdup(path);
	file->modified = clock_from_timespec(status.st_mtim);
	split_lines(file, &raw);
	return file;
}

static bool is_under_any(const text_list *directories, const char *real_path)
{
	VECTOR_EACH(directory, directories) {
		AUTO_FREE char *real = realpath(*directory, NULL);

		if (real && text_starts_with(real_path, real) && real_path[strlen(real)] == '/')
			return true;
	}
	return false;
}

/*
 * Whether `user` can read the file through the permissions of others. Groups and ACLs are not
 * consulted. `real_path` is overwritten as its directories are checked.
 */
static bool is_public(const struct stat *file, char *real_path, uid_t user)
{
	struct stat status;

	for (char *slash; (slash = strrchr(real_path, '/')) && slash != real_path;) {
		*slash = '\0';
		if (stat(real_path, &status) ||
		    (status.st_uid != user && !(status.st_mode & S_IXOTH)))
			return false;
	}
	return file->st_mode & S_IROTH;
}

/* What lies in a directory that the reporting user named is theirs to show. */
static bool may_show(int fd, const char *path, struct elf_image *binary,
		     const struct source_search *search)
{
	uid_t user = (uid_t)-1;
	struct stat opened, named;

	if (binary && !elf_image_is_foreign(binary, &user))
		return true;
	AUTO_FREE char *real_path = realpath(path, NULL);

	/* A link may have been redirected since the file was opened. */
	if (!real_path || fstat(fd, &opened) || lstat(real_path, &named) ||
	    !file_status_is_same(&opened, &named))
		return false;
	return opened.st_uid == user || is_under_any(&search->directories, real_path) ||
	       is_public(&opened, real_path, user);
}

struct source_file *source_file_open(const char *path, struct elf_image *binary,
				     const struct source_search *search, struct error *err)
{
	AUTO(text_list_free) text_list candidates = { 0 };

	list_candidates(path, search, &candidates);
	fail(err, "cannot find the source file %s", path);
	VECTOR_EACH(candidate, &candidates) {
		struct error cause = { 0 };
		AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, *candidate, &cause);

		if (fd >= 0 && may_show(fd, *candidate, binary, search))
			return read_source(fd, *candidate, err);
		if (fd >= 0) {
			fail(err, "%s is left out: it is private, and %s", *candidate,
			     binary ? "the binary that names it belongs to another user"
				    : "any program can name any file. To show it, give its "
				      "directory "
				      "with --search-dirs");
			err->code = EPERM;
		} else if (cause.code != ENOENT && cause.code != ENOTDIR) {
			fail(err, "%s", cause.message);
		}
	}
	return NULL;
}

void source_file_close(struct source_file *file)
{
	if (!file)
		return;
	VECTOR_FREE(&file->lines);
	buffer_free(&file->text);
	free(file->path);
	free(file);
}

char *source_file_staleness(const struct source_file *file, const char *binary, int64_t built)
{
	if (file->modified <= built)
		return NULL;
	return xasprintf("%s is newer than %s, so its lines may no longer match the samples",
			 file->path, binary);
}
