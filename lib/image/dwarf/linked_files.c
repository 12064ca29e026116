/*
 * Finds the DWARF that a file keeps elsewhere: the supplement into which dwz moves what several
 * programs share, and the .dwo or .dwp files of split DWARF. The paths are remembered so that
 * pcarchive can copy the files.
 */
#include <dwarf.h>
#include <unistd.h>

#include "lib/image/dwarf/line_index.h"

/* With a final slash. Links are followed, as libdw follows them. */
static char *home_of(const struct elf_file *file)
{
	AUTO_FREE char *real = realpath(file->path, NULL);
	const char *path = real ?: file->path;

	return xstrndup(path, (size_t)(text_base_name(path) - path));
}

static void add_part(struct line_index *index, const char *found_at, const char *name)
{
	VECTOR_PUSH(&index->parts, { xstrdup(found_at), xstrdup(name) });
}

static void list_supplements(const struct line_index *index, const char *name, const char *build_id,
			     text_list *paths)
{
	AUTO(text_list_free) text_list directories = { 0 };
	AUTO_FREE char *home = home_of(index->file);
	const char *in_debug_directory = strstr(name, "/.dwz/");

	VECTOR_PUSH(paths, xasprintf("%s%s", *name == '/' ? "" : home, name));
	VECTOR_PUSH(paths, xasprintf("%s%s", home, text_base_name(name)));
	debug_directories(index->image->options.roots, &directories);
	VECTOR_EACH(directory, &directories) {
		VECTOR_PUSH(paths, debug_path_for_build_id(*directory, build_id));
		if (in_debug_directory)
			VECTOR_PUSH(paths, xasprintf("%s%s", *directory, in_debug_directory));
	}
	if (index->image->options.roots)
		VECTOR_EACH(root, index->image->options.roots)
			VECTOR_PUSH(paths, xasprintf("%s/%s", *root, name));
}

static struct elf_file *find_supplement(struct line_index *index, const char *name,
					const char *build_id)
{
	AUTO(text_list_free) text_list paths = { 0 };

	list_supplements(index, name, build_id, &paths);
	VECTOR_EACH(path, &paths) {
		AUTO_PTR(elf_file)
		struct elf_file *file = elf_image_open_companion(index->image, *path);

		if (file && file->build_id && !strcmp(file->build_id, build_id) &&
		    elf_file_dwarf(file, NULL))
			return TAKE(file);
	}
	return NULL;
}

void parts_attach_supplement(struct line_index *index, Dwarf *dwarf)
{
	const struct elf_file *file = index->file;
	AUTO(buffer_free) struct buffer link = { 0 }, build_id = { 0 };

	if (elf_file_section(file, ".debug_sup")) {
		index->lines_only = true;
		elf_image_note_problem(index->image,
				       "inlined functions of %s are not shown: libdw cannot follow "
				       ".debug_sup; run dwz without --dwarf-5",
				       file->path);
	}
	if (!elf_file_read_section(file, elf_file_section(file, ".gnu_debugaltlink"), &link))
		return;
	struct cursor cursor = cursor_over(link.bytes, link.size);
	const char *name = cursor_string(&cursor);

	buffer_add_hex(&build_id, cursor.at, cursor.left);
	if (cursor.left)
		index->supplement = find_supplement(index, name, buffer_text(&build_id));
	if (index->supplement) {
		dwarf_setalt(dwarf, index->supplement->dwarf);
		add_part(index, index->supplement->path, name);
		return;
	}
	index->lines_only = true;
	elf_image_note_problem(index->image,
			       "inlined functions of %s are not shown: its dwz file %s is missing, "
			       "damaged or from another build",
			       file->path, name);
}

/* The places that libdw tries, in its order. */
static void list_split_files(const struct line_index *index, struct scope *unit, const char *name,
			     text_list *paths)
{
	AUTO_FREE char *home = home_of(index->file);
	const char *directory = die_text(&unit->die, DW_AT_comp_dir);

	VECTOR_PUSH(paths, xasprintf("%s%s", *name == '/' ? "" : home, name));
	if (directory && *name != '/')
		VECTOR_PUSH(paths,
			    xasprintf("%s%s/%s", *directory == '/' ? "" : home, directory, name));
}

static void note_missing_unit(struct line_index *index, const char *package, const char *path)
{
	if (!access(package, F_OK))
		elf_image_note_problem(index->image,
				       "inlined functions of %s are not shown: libdw cannot read "
				       "%s; keep the .dwo files, or use elfutils 0.191 or later",
				       index->file->path, package);
	else
		elf_image_note_problem(index->image,
				       "some inlined functions of %s are not shown: %s is missing, "
				       "unreadable or from another build",
				       index->file->path, path);
}

bool parts_open_unit(struct line_index *index, struct scope *unit)
{
	const char *name =
		die_text(&unit->die, DW_AT_dwo_name) ?: die_text(&unit->die, DW_AT_GNU_dwo_name);
	AUTO(text_list_free) text_list paths = { 0 };
	const char *found = NULL;
	bool could_block = false;
	struct stat status;

	unit->contents = unit->die;
	if (!name)
		return true;
	AUTO_FREE char *package = xasprintf("%s.dwp", index->file->path);

	list_split_files(index, unit, name, &paths);
	VECTOR_PUSH(&paths, xstrdup(package));
	VECTOR_EACH(path, &paths) {
		if (stat(*path, &status))
			continue;
		could_block |= !S_ISREG(status.st_mode);
		found = found ?: *path;
	}
	if (!found || could_block ||
	    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &unit->contents, NULL, NULL, NULL) ||
	    !unit->contents.addr) {
		note_missing_unit(index, package, found ?: paths.items[paths.count - 2]);
		return false;
	}
	add_part(index, found, strcmp(found, package) ? name : text_base_name(package));
	return true;
}
