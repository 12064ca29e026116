/*
 * Finds the supplement into which dwz moves the DWARF that several programs share. Its path, like
 * those of split units, is remembered so that pcarchive can copy the file.
 */
#include "lib/image/dwarf/line_index.h"

char *parts_home_of(const struct elf_file *file)
{
	AUTO_FREE char *real = realpath(file->path, NULL);
	const char *path = real ?: file->path;

	return xstrndup(path, (size_t)(text_base_name(path) - path));
}

void parts_add(struct line_index *index, const char *found_at, const char *name)
{
	VECTOR_EACH(part, &index->parts)
		if (!strcmp(part->found_at, found_at))
			return;
	VECTOR_PUSH(&index->parts, { xstrdup(found_at), xstrdup(name) });
}

static void list_supplements(const struct line_index *index, const char *name, const char *build_id,
			     text_list *paths)
{
	AUTO(text_list_free) text_list directories = { 0 };
	AUTO_FREE char *home = parts_home_of(index->file);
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
		parts_add(index, index->supplement->path, name);
		return;
	}
	index->lines_only = true;
	elf_image_note_problem(index->image,
			       "inlined functions of %s are not shown: its dwz file %s is missing, "
			       "damaged or from another build",
			       file->path, name);
}
