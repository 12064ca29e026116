/* Finding an image's separate debug file, by build ID or .gnu_debuglink. */
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>

#include "lib/base/file.h"
#include "lib/image/elf/image_state.h"

enum {
	CRC_STEP = 256 * 1024,
	/* The collector leaves the checking of a larger file to the report. */
	COLLECTOR_CRC_LIMIT = 64 << 20,
};

void debug_directories(const text_list *roots, text_list *directories)
{
	text_split(directories, getenv("PCPROF_DEBUG_DIRS") ?: "", ':');
	if (roots)
		VECTOR_EACH(root, roots)
			VECTOR_PUSH(directories, xasprintf("%s" SYSTEM_DEBUG_DIRECTORY, *root));
	VECTOR_PUSH(directories, xstrdup(SYSTEM_DEBUG_DIRECTORY));
}

char *debug_path_for_build_id(const char *directory, const char *build_id)
{
	return xasprintf("%s/.build-id/%.2s/%s.debug", directory, build_id, build_id + 2);
}

struct elf_file *elf_image_open_companion(struct elf_image *image, const char *path)
{
	const struct elf_image_options *options = &image->options;
	struct error err = { 0 };
	const int fd = options->open_file ? options->open_file(options->context, path)
					  : file_open_regular(AT_FDCWD, path, &err);
	struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, path, options->dwarf_use, &err);

	if (!file && *err.message && err.code != ENOENT && err.code != ENOTDIR)
		elf_image_note_problem(image, "%s", err.message);
	return file;
}

/* The name in .gnu_debuglink, for the caller to free, or NULL. `crc` may be NULL. */
static char *read_debug_link(const struct elf_image *image, uint32_t *crc)
{
	AUTO(buffer_free) struct buffer contents = { 0 };

	elf_file_read_section(image->file, elf_file_section(image->file, ".gnu_debuglink"),
			      &contents);
	struct cursor cursor = cursor_over(contents.bytes, contents.size);
	const char *name = cursor_string(&cursor);

	cursor_bytes(&cursor, 3 - strlen(name) % 4);
	const uint32_t stored = cursor_u32(&cursor);

	if (crc)
		*crc = stored;
	return cursor.overrun || !*name ? NULL : xstrdup(text_base_name(name));
}

static bool has_crc(const struct elf_file *file, uint32_t wanted)
{
	const uint64_t size = (uint64_t)file->status.st_size;
	AUTO(buffer_free) struct buffer block = { 0 };
	uint32_t crc = 0;

	if (file->use == DWARF_FOR_UNWINDING && size > COLLECTOR_CRC_LIMIT)
		return false;
	for (uint64_t at = 0; at < size; at += CRC_STEP) {
		block.size = 0;
		if (!elf_file_read(file, at, size - at < CRC_STEP ? size - at : CRC_STEP, &block))
			return false;
		crc = libdeflate_crc32(crc, block.bytes, block.size);
	}
	return crc == wanted;
}

/*
 * Build IDs decide where both files have one, because tools such as dwz change a debug file without
 * updating the CRC.
 */
static bool belongs_to(const struct elf_image *image, const struct elf_file *candidate)
{
	uint32_t crc;

	if (image->file->build_id && candidate->build_id)
		return !strcmp(image->file->build_id, candidate->build_id);
	AUTO_FREE char *link = read_debug_link(image, &crc);

	return link && has_crc(candidate, crc);
}

static uint32_t richness(const struct elf_file *file)
{
	if (!file)
		return 0;
	return 2U * elf_file_has_lines(file) + !!elf_file_section_of_type(file, SHT_SYMTAB);
}

/* `expected` says that nothing but this image's debug file should be at the path. */
static void consider(struct elf_image *image, const char *path, bool expected)
{
	if (image->debug && elf_file_has_lines(image->debug))
		return;
	AUTO_PTR(elf_file) struct elf_file *candidate = elf_image_open_companion(image, path);

	if (!candidate || file_status_is_same(&candidate->status, &image->file->status))
		return;
	if (!candidate->sections.count || candidate->sections_made_up) {
		if (expected)
			elf_image_note_problem(image, "the debug file %s is truncated or damaged",
					       path);
	} else if (!belongs_to(image, candidate)) {
		if (expected)
			elf_image_note_problem(image,
					       "%s is not used: it is from another build of %s",
					       path, image->file->path);
	} else if (richness(candidate) > richness(image->debug)) {
		elf_file_close(image->debug);
		image->debug = TAKE(candidate);
	}
}

static const char *without_root(const struct elf_image *image, const char *path)
{
	if (image->options.roots)
		VECTOR_EACH(root, image->options.roots)
			if (text_starts_with(path, *root) && path[strlen(*root)] == '/')
				return path + strlen(*root);
	return path;
}

static void list_linked(const struct elf_image *image, const text_list *directories,
			text_list *paths)
{
	AUTO_FREE char *link = read_debug_link(image, NULL);
	const char *path = image->file->path;
	AUTO_FREE char *home = xstrndup(path, (size_t)(text_base_name(path) - path));

	if (!link)
		return;
	VECTOR_PUSH(paths, xasprintf("%s%s", home, link));
	VECTOR_PUSH(paths, xasprintf("%s.debug/%s", home, link));
	VECTOR_EACH(directory, directories) {
		if (*home == '/')
			VECTOR_PUSH(paths, xasprintf("%s%s%s", *directory,
						     without_root(image, home), link));
		VECTOR_PUSH(paths, xasprintf("%s/%s", *directory, link));
	}
}

struct elf_file *elf_image_debug_file(struct elf_image *image)
{
	AUTO(text_list_free) text_list directories = { 0 }, paths = { 0 };

	if (image->debug_sought)
		return image->debug;
	image->debug_sought = true;
	if (elf_file_has_lines(image->file) && elf_file_section_of_type(image->file, SHT_SYMTAB))
		return NULL;
	debug_directories(image->options.roots, &directories);
	if (image->file->build_id)
		VECTOR_EACH(directory, &directories)
			VECTOR_PUSH(&paths,
				    debug_path_for_build_id(*directory, image->file->build_id));
	list_linked(image, &directories, &paths);
	VECTOR_EACH(path, &paths)
		consider(image, *path, true);
	return image->debug;
}

void elf_image_offer_debug_file(struct elf_image *image, const char *path)
{
	elf_image_debug_file(image);
	consider(image, path, false);
}

const char *elf_image_debug_path(struct elf_image *image)
{
	const struct elf_file *debug = elf_image_debug_file(image);

	return debug ? debug->path : NULL;
}
