#include "lib/image/locate.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/image/download.h"
#include "lib/image/dwarf/lines.h"
#include "lib/image/elf/private.h"
#include "lib/image/places.h"

struct hunt {
	struct image_search *search;
	const struct image_wanted *wanted;
	bool names_suffice;
	struct elf_image *found;
	struct error obstacle; /* the first reason why a likely file would not do */
};

static bool has_binary(const struct hunt *hunt)
{
	return hunt->found && elf_image_code_path(hunt->found);
}

static bool has_debug_data(const struct hunt *hunt)
{
	return hunt->found &&
	       (hunt->names_suffice ? elf_image_expected_names(hunt->found) == NAMES_FULL
				    : elf_image_has_lines(hunt->found));
}

static struct elf_image *open_if_wanted(const struct hunt *hunt, const char *path,
					struct error *err)
{
	const struct image_wanted *wanted = hunt->wanted;
	const struct elf_image_options options = { .kind = wanted->kind,
						   .dwarf_use = hunt->search->without_lines
									? DWARF_FOR_FUNCTIONS
									: DWARF_FOR_LINES,
						   .roots = &hunt->search->roots,
						   .segments = wanted->segments };
	AUTO_PTR(elf_image) struct elf_image *image = elf_image_open_path(path, &options, err);

	if (!image)
		return NULL;
	if (!image->file->sections.count && image->file->header.e_shoff)
		fail(err, "%s is truncated or damaged", path);
	else if (*wanted->identity && strcmp(elf_image_identity(image), wanted->identity) != 0)
		fail(err, "%s is not the build that was profiled", path);
	else if (!image->segments.count)
		fail(err,
		     "%s has no code, and the session does not say how its binary was laid out",
		     path);
	else
		return TAKE(image);
	return NULL;
}

/* A debug file stands in until the binary turns up, and then serves it. */
static void consider(struct hunt *hunt, const char *path, bool likely)
{
	struct error err = { 0 };

	if (has_binary(hunt)) {
		if (!has_debug_data(hunt))
			elf_image_offer_debug_file(hunt->found, path);
		return;
	}
	AUTO_PTR(elf_image) struct elf_image *image = open_if_wanted(hunt, path, &err);

	if (!image) {
		if (likely && !*hunt->obstacle.message && err.code != ENOENT && err.code != ENOTDIR)
			hunt->obstacle = err;
		return;
	}
	if (hunt->found)
		elf_image_offer_debug_file(image, hunt->found->file->path);
	elf_image_close(hunt->found);
	hunt->found = TAKE(image);
}

static void consider_all(struct hunt *hunt, text_list *paths, bool likely)
{
	VECTOR_EACH(path, paths)
		consider(hunt, *path, likely);
	text_list_free(paths);
}

static void download(struct hunt *hunt, enum download_kind kind)
{
	AUTO_FREE char *path = image_download(hunt->search, hunt->wanted, kind);

	if (path)
		consider(hunt, path, true);
}

/* The path is one that objdump, as a child, can open too. */
static void consider_own_vdso(struct hunt *hunt)
{
	const int fd = vdso_open_own();
	AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", getpid(), fd);

	VECTOR_PUSH(&hunt->search->held, fd);
	consider(hunt, path, false);
}

static bool is_done(const struct hunt *hunt)
{
	return has_binary(hunt) && has_debug_data(hunt);
}

static void run_hunt(struct hunt *hunt)
{
	text_list paths = { 0 };

	places_usual(hunt->search, hunt->wanted, &paths);
	consider_all(hunt, &paths, true);
	if (!has_binary(hunt) || (hunt->search->image_paths.count && !is_done(hunt)))
		places_by_build_id(hunt->search, hunt->wanted, &paths);
	consider_all(hunt, &paths, true);
	if (!is_done(hunt))
		places_in_image_paths(hunt->search, hunt->wanted, &paths);
	consider_all(hunt, &paths, false);
	if (!identity_is_build_id(hunt->wanted->identity))
		return;
	if (hunt->wanted->kind == IMAGE_VDSO && !has_binary(hunt) && !hunt->names_suffice)
		consider_own_vdso(hunt);
	if (!has_debug_data(hunt))
		download(hunt, DOWNLOAD_DEBUG_FILE);
	if (!has_binary(hunt) && !(hunt->names_suffice && hunt->found))
		download(hunt, DOWNLOAD_EXECUTABLE);
}

static struct elf_image *locate(struct hunt *hunt, struct error *why)
{
	const struct image_wanted *wanted = hunt->wanted;

	if (wanted->kind == IMAGE_JIT || wanted->kind == IMAGE_UNKNOWN) {
		fail(why, "%s has no file", wanted->path);
		return NULL;
	}
	run_hunt(hunt);
	if (hunt->found && !*wanted->identity)
		elf_image_note_problem(hunt->found,
				       "%s is taken on trust: the session has no build ID for %s",
				       hunt->found->file->path, wanted->path);
	if (hunt->found)
		return hunt->found;
	if (*hunt->obstacle.message)
		fail(why, "%s; name a directory that has the right file with --image-path",
		     hunt->obstacle.message);
	else if (wanted->kind == IMAGE_FILE)
		fail(why, "cannot find %s; name a directory that has it with --image-path",
		     wanted->path);
	else
		fail(why,
		     "install the debug package of kernel %s, or name the directory of its build "
		     "with --image-path",
		     wanted->kernel_release ?: "");
	return NULL;
}

struct elf_image *image_locate(struct image_search *search, const struct image_wanted *wanted,
			       struct error *why)
{
	return locate(&(struct hunt){ .search = search, .wanted = wanted }, why);
}

struct elf_image *image_locate_better_names(struct image_search *search,
					    const struct image_wanted *wanted,
					    enum image_names known)
{
	if (known == NAMES_FULL)
		return NULL;
	AUTO_PTR(elf_image)
	struct elf_image *image = locate(
		&(struct hunt){ .search = search, .wanted = wanted, .names_suffice = true }, NULL);

	return image && elf_image_expected_names(image) > known && elf_image_names(image) > known
		       ? TAKE(image)
		       : NULL;
}

void image_search_free(struct image_search *search)
{
	text_list_free(&search->image_paths);
	text_list_free(&search->roots);
	text_list_free(&search->listing);
	text_list_free(&search->shallow_listing);
	VECTOR_EACH(fd, &search->held)
		file_close(fd);
	VECTOR_FREE(&search->held);
	search->listed = false;
}
