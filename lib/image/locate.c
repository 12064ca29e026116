/*
 * Finds the files of a recorded image at report time.
 *
 * Two things are wanted: the binary, which has the machine code, and debug data, which may be in
 * the binary or in a file of its own. Candidates are tried from the cheapest to the dearest until
 * both are found: the recorded path, the build-ID directories, the directories of --image-path, and
 * last the debuginfod servers. A candidate counts only if it has the identity that the session
 * recorded.
 */
#include "lib/image/locate.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/image/candidate_paths.h"
#include "lib/image/debuginfod.h"
#include "lib/image/dwarf/lines.h"
#include "lib/image/elf/image_state.h"

struct lookup {
	struct image_search *search;
	const struct image_wanted *wanted;
	bool names_suffice;
	struct elf_image *found;
	struct error obstacle; /* the first reason why a likely file would not do */
};

static bool has_binary(const struct lookup *lookup)
{
	return lookup->found && elf_image_code_path(lookup->found);
}

static bool has_debug_data(const struct lookup *lookup)
{
	return lookup->found &&
	       (lookup->names_suffice ? elf_image_expected_names(lookup->found) == NAMES_FULL
				      : elf_image_has_dwarf(lookup->found));
}

static struct elf_image *open_if_wanted(const struct lookup *lookup, const char *path,
					struct error *err)
{
	const struct image_wanted *wanted = lookup->wanted;
	const struct elf_image_options options = { .kind = wanted->kind,
						   .dwarf_use = lookup->search->without_lines
									? DWARF_FOR_FUNCTIONS
									: DWARF_FOR_LINES,
						   .roots = &lookup->search->roots,
						   .directories = &lookup->search->image_paths,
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

/*
 * Tries one path. A debug file that is found before the binary is used in its place, and becomes
 * the binary's debug file if that is found later. `likely` means that the user should be told why a
 * file at this path was refused.
 */
static void consider(struct lookup *lookup, const char *path, bool likely)
{
	struct error err = { 0 };

	if (has_binary(lookup)) {
		if (!has_debug_data(lookup))
			elf_image_offer_debug_file(lookup->found, path);
		return;
	}
	AUTO_PTR(elf_image) struct elf_image *image = open_if_wanted(lookup, path, &err);

	if (!image) {
		if (likely && !*lookup->obstacle.message && err.code != ENOENT &&
		    err.code != ENOTDIR)
			lookup->obstacle = err;
		return;
	}
	if (lookup->found)
		elf_image_offer_debug_file(image, lookup->found->file->path);
	elf_image_close(lookup->found);
	lookup->found = TAKE(image);
}

static void consider_all(struct lookup *lookup, text_list *paths, bool likely)
{
	VECTOR_EACH(path, paths)
		consider(lookup, *path, likely);
	text_list_free(paths);
}

static void download(struct lookup *lookup, enum download_kind kind)
{
	AUTO_FREE char *path = image_download(lookup->search, lookup->wanted, kind);

	if (path)
		consider(lookup, path, true);
}

/*
 * Tries this process's own vdso, under a path that objdump can also open when it runs as our child.
 */
static void consider_own_vdso(struct lookup *lookup)
{
	const int fd = vdso_open_own();
	AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", getpid(), fd);

	VECTOR_PUSH(&lookup->search->held, fd);
	consider(lookup, path, false);
}

static bool is_done(const struct lookup *lookup)
{
	return has_binary(lookup) && has_debug_data(lookup);
}

static void try_candidates(struct lookup *lookup)
{
	text_list paths = { 0 };

	candidates_usual(lookup->search, lookup->wanted, &paths);
	consider_all(lookup, &paths, true);
	if (!has_binary(lookup) || (lookup->search->image_paths.count && !is_done(lookup)))
		candidates_by_build_id(lookup->search, lookup->wanted, &paths);
	consider_all(lookup, &paths, true);
	if (!is_done(lookup))
		candidates_in_image_paths(lookup->search, lookup->wanted, &paths);
	consider_all(lookup, &paths, false);
	if (!identity_is_build_id(lookup->wanted->identity))
		return;
	if (lookup->wanted->kind == IMAGE_VDSO && !has_binary(lookup) && !lookup->names_suffice)
		consider_own_vdso(lookup);
	if (!has_debug_data(lookup))
		download(lookup, DOWNLOAD_DEBUG_FILE);
	if (!has_binary(lookup) && !(lookup->names_suffice && lookup->found))
		download(lookup, DOWNLOAD_EXECUTABLE);
}

static struct elf_image *locate(struct lookup *lookup, struct error *why)
{
	const struct image_wanted *wanted = lookup->wanted;

	if (wanted->kind >= IMAGE_JIT) {
		fail(why, "%s has no file", wanted->path);
		return NULL;
	}
	try_candidates(lookup);
	if (lookup->found && !*wanted->identity)
		elf_image_note_problem(lookup->found,
				       "%s is taken on trust: the session has no build ID for %s",
				       lookup->found->file->path, wanted->path);
	if (lookup->found)
		return lookup->found;
	if (*lookup->obstacle.message)
		fail(why, "%s; name a directory that has the right file with --image-path",
		     lookup->obstacle.message);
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
	return locate(&(struct lookup){ .search = search, .wanted = wanted }, why);
}

struct elf_image *image_locate_better_names(struct image_search *search,
					    const struct image_wanted *wanted,
					    enum image_names known, struct error *why)
{
	/*
	 * A symbol table can look complete and yet lack the local symbols. In that case the search
	 * goes on past the binary, to a debug file or another copy.
	 */
	const bool looked_whole = known == NAMES_FULL;
	AUTO_PTR(elf_image)
	struct elf_image *image = locate(&(struct lookup){ .search = search,
							   .wanted = wanted,
							   .names_suffice = !looked_whole },
					 why);

	if (image && looked_whole)
		return elf_image_debug_path(image) ||
				       strcmp(elf_image_path(image), wanted->path) != 0
			       ? TAKE(image)
			       : NULL;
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
