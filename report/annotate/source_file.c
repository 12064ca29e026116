#include "report/annotate/source_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/image/dwarf/lines.h"
#include "report/annotate/source_access.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	SOURCE_LIMIT = 256 << 20,
	MOST_FILES_NAMED = 5,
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
	/* A class names its file from the root of the packages. These are the usual roots. */
	if (*path != '/' && text_ends_with(path, ".java")) {
		VECTOR_PUSH(paths, xasprintf("src/main/java/%s", path));
		VECTOR_PUSH(paths, xasprintf("src/%s", path));
	}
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

static const char *reason_to_withhold(struct source_namer namer)
{
	if (namer.is_trusted)
		return "does not look like source code";
	return namer.user == SOURCE_NO_USER ? "the program that names it may be another user's"
					    : "the program that names it is another user's";
}

static struct source_file *find_source(const char *path, struct source_namer namer,
				       const struct source_search *search, struct error *err)
{
	AUTO(text_list_free) text_list candidates = { 0 };

	list_candidates(path, search, &candidates);
	fail(err, "cannot find the source file %s", path);
	VECTOR_EACH(candidate, &candidates) {
		struct error cause = { 0 };
		AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, *candidate, &cause);

		if (fd >= 0 && source_may_show(fd, *candidate, namer, &search->directories))
			return read_source(fd, *candidate, err);
		if (fd >= 0) {
			fail(err, "%s is left out: it is private, and %s", *candidate,
			     reason_to_withhold(namer));
			err->code = EPERM;
		} else if (cause.code != ENOENT && cause.code != ENOTDIR) {
			fail(err, "%s", cause.message);
		}
	}
	return NULL;
}

/* Counts one more message of a kind, and says whether it is among the few that name their file. */
static bool is_named(const struct profile *profile, size_t *count)
{
	return ++*count <= MOST_FILES_NAMED || profile->request.settings->verbose;
}

static void warn_of_absence(struct profile *profile, const struct error *cause,
			    struct source_messages *messages)
{
	const bool is_private = cause->code == EPERM;
	size_t *count = is_private ? &messages->withheld : &messages->missing;
	const char *remedy = is_private ? ". To show it, name its directory with --search-dirs"
					: "; say where it is with --search-dirs";

	if (!is_private && messages->missing_is_usual)
		return;
	if (is_named(profile, count))
		profile_warn(profile, "%s%s", cause->message, *count == 1 ? remedy : "");
	else
		profile_warn(profile, "more source files are %s; --verbose names them",
			     is_private ? "left out as private" : "missing");
}

/* An interpreted program has no binary, so its file is held against the end of the recording. */
static void check_age(struct profile *profile, uint32_t image, struct source_file *file,
		      struct source_messages *messages)
{
	const struct elf_image *binary = profile_image_file(profile, image);

	if (file->modified <= (binary ? elf_image_modified(binary) : profile->tally.end))
		return;
	file->staleness = xasprintf(
		"%s is newer than %s, so its lines may no longer match the samples", file->path,
		binary ? profile_image_path(profile, image) : "the recording");
	if (is_named(profile, &messages->stale))
		profile_warn(profile, "%s", file->staleness);
	else
		profile_warn(profile, "more source files have changed; --verbose names them");
}

struct source_file *source_file_open(struct profile *profile, uint32_t image, const char *path,
				     const struct source_search *search,
				     struct source_messages *messages, struct error *err)
{
	struct source_file *file = find_source(path, source_namer_of(profile, image), search, err);

	if (!file) {
		warn_of_absence(profile, err, messages);
		return NULL;
	}
	check_age(profile, image, file, messages);
	/* A file found by the tail of its path may be a namesake, so the user gets to see which. */
	if (search->bases.count || text_ends_with(file->path, path))
		return file;
	if (is_named(profile, &messages->moved))
		profile_note(profile, "Read %s from %s.", path, file->path);
	else
		profile_note(profile, "More files were found in that way; --verbose names them.");
	return file;
}

void source_file_close(struct source_file *file)
{
	if (!file)
		return;
	VECTOR_FREE(&file->lines);
	buffer_free(&file->text);
	free(file->path);
	free(file->staleness);
	free(file);
}
