#include "lib/image/candidate_paths.h"

#include <fts.h>

#include "lib/base/file.h"
#include "lib/image/elf/image_state.h"

enum {
	LISTING_LIMIT = 500000,
	MODULE_LIST_LIMIT = 16 << 20
};

/* The kernel makes no difference between - and _ in a module's name. */
static bool starts_like(const char *name, const char *stem, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (name[i] != stem[i] &&
		    !(name[i] && strchr("-_", name[i]) && strchr("-_", stem[i])))
			return false;
	return true;
}

static const char *file_name_of(const struct image_wanted *wanted)
{
	if (wanted->kind == IMAGE_KERNEL)
		return "vmlinux";
	return wanted->kind == IMAGE_VDSO ? "vdso" : text_base_name(wanted->path);
}

static void add_module_places(const char *root, const struct image_wanted *wanted, text_list *paths)
{
	AUTO_FREE char *modules = xasprintf("/lib/modules/%s", wanted->kernel_release);
	AUTO_FREE char *list_path = xasprintf("%s%s/modules.dep", root, modules);
	AUTO(buffer_free) struct buffer list = { 0 };
	const char *name = file_name_of(wanted);
	const size_t length = strcspn(name, ".");

	if (!file_read(list_path, MODULE_LIST_LIMIT, &list, NULL))
		return;
	for (char *rest = buffer_text(&list), *line; (line = strsep(&rest, "\n"));) {
		char *suffix = strstr(line, ".ko");

		if (!suffix)
			continue;
		AUTO_FREE char *installed = xstrndup(line, strcspn(line, ":"));

		*suffix = '\0';
		if (strlen(text_base_name(line)) != length ||
		    !starts_like(text_base_name(line), name, length))
			continue;
		VECTOR_PUSH(paths, xasprintf("%s%s/%s", root, modules, installed));
		if (!text_ends_with(installed, ".ko"))
			VECTOR_PUSH(paths, xasprintf("%s%s/%s.ko", root, modules, line));
		VECTOR_PUSH(paths, xasprintf("%s/usr/lib/debug%s/%s.ko", root, modules, line));
		VECTOR_PUSH(paths,
			    xasprintf("%s/usr/lib/debug%s/%s.ko.debug", root, modules, line));
	}
}

static void add_places_under(const char *root, const struct image_wanted *wanted, text_list *paths)
{
	static const struct {
		enum image_kind kind;
		const char *before, *after; /* the kernel's release */
	} installed[] = {
		{ IMAGE_KERNEL, "/usr/lib/debug/boot/vmlinux-", "" },
		{ IMAGE_KERNEL, "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ IMAGE_KERNEL, "/lib/modules/", "/build/vmlinux" },
		{ IMAGE_KERNEL, "/lib/modules/", "/vmlinux" },
		{ IMAGE_KERNEL, "/boot/vmlinux-", "" },
		{ IMAGE_VDSO, "/lib/modules/", "/vdso/vdso64.so" },
		{ IMAGE_VDSO, "/lib/modules/", "/vdso/vdso32.so" },
		{ IMAGE_VDSO, "/lib/modules/", "/vdso/vdso.so" },
	};

	if (wanted->file)
		VECTOR_PUSH(paths, xasprintf("%s%s", root, wanted->file));
	if (*wanted->path == '/')
		VECTOR_PUSH(paths, xasprintf("%s%s", root, wanted->path));
	if (!wanted->kernel_release)
		return;
	for (size_t i = 0; i < COUNT_OF(installed); i++)
		if (installed[i].kind == wanted->kind)
			VECTOR_PUSH(paths, xasprintf("%s%s%s%s", root, installed[i].before,
						     wanted->kernel_release, installed[i].after));
	if (wanted->kind == IMAGE_MODULE)
		add_module_places(root, wanted, paths);
}

void candidates_usual(const struct image_search *search, const struct image_wanted *wanted,
		      text_list *paths)
{
	VECTOR_EACH(root, &search->roots)
		add_places_under(*root, wanted, paths);
	/*
	 * Without a recorded identity, a file on this machine could be any build. Then only the
	 * roots that the user named are searched.
	 */
	if (*wanted->identity)
		add_places_under("", wanted, paths);
}

char *candidate_in_perf_cache(const char *build_id)
{
	const char *home = getenv("HOME");

	return home ? xasprintf("%s/.debug/.build-id/%.2s/%s/elf", home, build_id, build_id + 2)
		    : NULL;
}

void candidates_by_build_id(const struct image_search *search, const struct image_wanted *wanted,
			    text_list *paths)
{
	AUTO(text_list_free) text_list directories = { 0 };

	if (!identity_is_build_id(wanted->identity))
		return;
	VECTOR_EACH(directory, &search->image_paths)
		VECTOR_PUSH(&directories, xstrdup(*directory));
	debug_directories(&search->roots, &directories);
	VECTOR_EACH(directory, &directories) {
		char *debug = debug_path_for_build_id(*directory, wanted->identity);

		/* The binary has the same name without the suffix. */
		VECTOR_PUSH(paths, xstrndup(debug, strlen(debug) - strlen(".debug")));
		VECTOR_PUSH(paths, debug);
	}
	char *kept = candidate_in_perf_cache(wanted->identity);

	if (kept)
		VECTOR_PUSH(paths, kept);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void list_tree(struct image_search *search, char *top)
{
	char *const tops[] = { top, NULL };
	FTS *tree = fts_open(tops, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);

	if (!tree)
		return;
	for (const FTSENT *entry;
	     search->listing.count < LISTING_LIMIT && (entry = fts_read(tree));) {
		if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL)
			continue;
		VECTOR_PUSH(&search->listing, xstrdup(entry->fts_path));
		if (entry->fts_level <= 1)
			VECTOR_PUSH(&search->shallow_listing, xstrdup(entry->fts_path));
	}
	fts_close(tree);
}

void candidates_in_image_paths(struct image_search *search, const struct image_wanted *wanted,
			       text_list *paths)
{
	const char *name = file_name_of(wanted);
	const size_t stem = strcspn(name, ".");

	if (!search->listed)
		VECTOR_EACH(top, &search->image_paths)
			list_tree(search, *top);
	search->listed = true;
	VECTOR_EACH(path, &search->listing)
		if (!strcmp(text_base_name(*path), name))
			VECTOR_PUSH(paths, xstrdup(*path));
	if (!*wanted->identity)
		return;
	VECTOR_EACH(path, &search->listing)
		if (starts_like(text_base_name(*path), name, stem) &&
		    strcmp(text_base_name(*path), name) != 0)
			VECTOR_PUSH(paths, xstrdup(*path));
	VECTOR_EACH(path, &search->shallow_listing)
		if (!starts_like(text_base_name(*path), name, stem))
			VECTOR_PUSH(paths, xstrdup(*path));
}
