/*
 * Finds a split unit and hands it to libdw.
 *
 * Left to itself, libdw looks only where the compiler wrote the file, cannot read a package before
 * elfutils 0.191, and holds a descriptor for each file. So the unit's sections are found here, and
 * shown to libdw as a small file of their own that borrows their bytes. A unit is used only if it
 * has the ID that its skeleton states.
 */
#include <dwarf.h>

#include "lib/base/file.h"
#include "lib/image/dwarf/split_unit.h"

enum {
	MOST_PACKAGE_COLUMNS = 16,
	/*
	 * Type units can each have an info section, after which the compiler writes the real one.
	 */
	MOST_INFO_SECTIONS_TRIED = 4,
};

static const struct {
	const char *name;
	uint32_t column_in_2, column_in_5; /* its number in each version of a package's index */
} split_sections[SPLIT_SECTIONS] = {
	[SPLIT_INFO] = { ".debug_info.dwo", 1, 1 },
	[SPLIT_ABBREVIATIONS] = { ".debug_abbrev.dwo", 3, 3 },
	[SPLIT_STRINGS] = { ".debug_str.dwo", 0, 0 },
	[SPLIT_STRING_OFFSETS] = { ".debug_str_offsets.dwo", 6, 6 },
	[SPLIT_RANGE_LISTS] = { ".debug_rnglists.dwo", 0, 8 },
};

static uint32_t u32_at(struct cursor table, uint64_t index)
{
	cursor_array(&table, index, sizeof(uint32_t));
	return cursor_u32(&table);
}

/* The unit's row in a package's hash table, counting from 1; or 0. */
static uint32_t find_row(struct cursor *index, uint32_t slots, uint64_t id)
{
	const struct cursor ids = cursor_part(index, slots * UINT64_C(8));
	const struct cursor rows = cursor_part(index, slots * UINT64_C(4));

	for (uint64_t tries = 0, slot = id; tries < slots && !index->overrun;
	     tries++, slot += id >> 32 | 1) {
		struct cursor entry = ids;

		slot &= slots - 1;
		cursor_array(&entry, slot, sizeof id);
		if (cursor_u64(&entry) == id || !u32_at(rows, slot))
			return u32_at(rows, slot);
	}
	return 0;
}

/* Narrows each of a package's sections to the part that belongs to one unit. */
static bool narrow_to_unit(struct cursor index, uint64_t id, struct cursor *sections)
{
	const uint32_t version = cursor_u32(&index), columns = cursor_u32(&index);
	const uint32_t units = cursor_u32(&index), slots = cursor_u32(&index);
	const uint64_t row = find_row(&index, slots, id);

	if ((version != 2 && version != 5) || !row || row > units || columns > MOST_PACKAGE_COLUMNS)
		return false;
	for (size_t i = 0; i < SPLIT_SECTIONS; i++) {
		const uint32_t wanted = version == 2 ? split_sections[i].column_in_2
						     : split_sections[i].column_in_5;

		/* A row of section numbers comes first, then rows of offsets, then of sizes. */
		for (uint32_t column = 0; wanted && column < columns; column++) {
			if (u32_at(index, column) != wanted)
				continue;
			cursor_bytes(&sections[i], u32_at(index, row * columns + column));
			sections[i] = cursor_part(&sections[i],
						  u32_at(index, (row + units) * columns + column));
		}
	}
	return true;
}

static bool open_view(struct split_unit *split, uint64_t id, Dwarf_Die *contents)
{
	const char *names[SPLIT_SECTIONS];
	Dwarf_CU *unit = NULL;
	uint64_t its_id;
	uint8_t type;

	for (size_t i = 0; i < SPLIT_SECTIONS; i++)
		names[i] = split_sections[i].name;
	split->view = elf_file_of_dwarf_sections(names, split->sections, SPLIT_SECTIONS);
	while (split->view &&
	       !dwarf_get_units(split->view->dwarf, unit, &unit, NULL, &type, contents, NULL))
		if (type != DW_UT_split_type &&
		    !dwarf_cu_info(unit, &split->version, NULL, NULL, NULL, &its_id,
				   &split->address_size, &split->offset_size) &&
		    its_id == id)
			return true;
	elf_file_close(TAKE(split->view));
	return false;
}

static struct cursor section_named(struct elf_file *file, const char *name)
{
	AUTO_FREE char *old_style = xasprintf(".z%s", name + 1);

	return elf_file_dwarf_section(file, elf_file_section(file, name)
						    ?: elf_file_section(file, old_style));
}

static bool find_in_file(struct elf_file *file, uint64_t id, struct split_unit *split,
			 Dwarf_Die *contents)
{
	const struct cursor index = section_named(file, ".debug_cu_index");
	uint32_t tried = 0;

	for (size_t i = 0; i < SPLIT_SECTIONS; i++)
		split->sections[i] = section_named(file, split_sections[i].name);
	if (index.left)
		return narrow_to_unit(index, id, split->sections) && open_view(split, id, contents);
	for (size_t i = file->sections.count; i-- && tried < MOST_INFO_SECTIONS_TRIED;) {
		const struct elf_section *section = &file->sections.items[i];

		if (!text_ends_with(section->name, split_sections[SPLIT_INFO].name + 1))
			continue;
		tried++;
		split->sections[SPLIT_INFO] = elf_file_dwarf_section(file, section);
		if (open_view(split, id, contents))
			return true;
	}
	return false;
}

/* The file is mapped, and gives its descriptor back: a program may have thousands of units. */
static struct elf_file *open_mapped(struct line_index *index, const char *path)
{
	struct elf_file *file = elf_image_open_companion(index->image, path);

	if (file && !elf_cntl(file->elf, ELF_C_FDREAD)) {
		file_close(&file->fd);
		file->status.st_size = 0; /* so that elf_file_read refuses */
	}
	return file;
}

/* Adds `name` in each directory that the user named, or that holds the program or its DWARF. */
static void list_nearby(const struct line_index *index, const char *name, text_list *paths)
{
	const text_list *named = index->image->options.directories;
	AUTO_FREE char *home = parts_home_of(index->file);
	AUTO_FREE char *program_home = parts_home_of(index->image->file);

	VECTOR_PUSH(paths, xasprintf("%s%s", home, name));
	if (strcmp(home, program_home) != 0)
		VECTOR_PUSH(paths, xasprintf("%s%s", program_home, name));
	if (named)
		VECTOR_EACH(directory, named)
			VECTOR_PUSH(paths, xasprintf("%s/%s", *directory, name));
}

static char *package_name(const struct elf_file *file)
{
	return xasprintf("%s.dwp", text_base_name(file->path));
}

static void open_packages(struct line_index *index)
{
	AUTO(text_list_free) text_list paths = { 0 }, directories = { 0 };
	AUTO_FREE char *name = package_name(index->image->file);
	AUTO_FREE char *debug_name = package_name(index->file);
	AUTO_FREE char *home = parts_home_of(index->image->file);

	index->packages_sought = true;
	list_nearby(index, name, &paths);
	if (index->file != index->image->file)
		list_nearby(index, debug_name, &paths);
	debug_directories(index->image->options.roots, &directories);
	VECTOR_EACH(directory, &directories) {
		VECTOR_PUSH(&paths, xasprintf("%s%s%s", *directory, home, name));
		VECTOR_PUSH(&paths, xasprintf("%s/%s", *directory, name));
	}
	VECTOR_EACH(path, &paths) {
		struct elf_file *package = open_mapped(index, *path);

		if (package)
			VECTOR_PUSH(&index->packages, package);
	}
}

static bool find_in_packages(struct line_index *index, struct scope *unit, uint64_t id,
			     struct split_unit *split)
{
	AUTO_FREE char *name = package_name(index->image->file);

	if (!index->packages_sought)
		open_packages(index);
	VECTOR_EACH(package, &index->packages) {
		if (!find_in_file(*package, id, split, &unit->contents))
			continue;
		parts_add(index, (*package)->path, name);
		return true;
	}
	return false;
}

static bool find_own_file(struct line_index *index, struct scope *unit, uint64_t id,
			  const char *name, struct split_unit *split)
{
	const char *directory = die_text(&unit->die, DW_AT_comp_dir) ?: ".";
	const char *relative = name + strspn(name, "/");
	AUTO_FREE char *written =
		*name == '/' ? xstrdup(name) : xasprintf("%s/%s", directory, name);
	const text_list *roots = index->image->options.roots;
	AUTO(text_list_free) text_list paths = { 0 };

	list_nearby(index, relative, &paths);
	if (*written == '/')
		VECTOR_PUSH(&paths, xstrdup(written));
	else
		list_nearby(index, written, &paths);
	if (roots)
		VECTOR_EACH(root, roots)
			VECTOR_PUSH(&paths, xasprintf("%s/%s", *root, written));
	list_nearby(index, text_base_name(name), &paths);
	VECTOR_EACH(path, &paths) {
		AUTO_PTR(elf_file) struct elf_file *file = open_mapped(index, *path);

		if (!file || !find_in_file(file, id, split, &unit->contents))
			continue;
		parts_add(index, *path, relative);
		VECTOR_PUSH(&index->unit_files, TAKE(file));
		return true;
	}
	elf_image_note_problem(
		index->image,
		"some inlined functions of %s are not shown: %s is missing, "
		"unreadable or from another build, and no package has its unit; name "
		"the directory of the .dwo or .dwp files with --image-path",
		index->file->path, written);
	return false;
}

/* A section of the program, from where one of two attributes of the skeleton says. */
static struct cursor skeleton_part(struct line_index *index, struct scope *unit, const char *name,
				   unsigned int standard, unsigned int gnu)
{
	struct cursor part = section_named(index->file, name);
	Dwarf_Attribute attribute;
	Dwarf_Word start;

	if (!dwarf_formudata(dwarf_attr(&unit->die, standard, &attribute)
				     ?: dwarf_attr(&unit->die, gnu, &attribute),
			     &start))
		cursor_bytes(&part, start);
	return part;
}

void split_units_open(struct line_index *index, struct scope *unit)
{
	const char *name =
		die_text(&unit->die, DW_AT_dwo_name) ?: die_text(&unit->die, DW_AT_GNU_dwo_name);
	struct split_unit split = { 0 };
	Dwarf_Attribute attribute;
	uint64_t id;

	if (!name || dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) ||
	    (!find_in_packages(index, unit, id, &split) &&
	     !find_own_file(index, unit, id, name, &split))) {
		unit->contents = unit->die;
		return;
	}
	split.addresses =
		skeleton_part(index, unit, ".debug_addr", DW_AT_addr_base, DW_AT_GNU_addr_base);
	split.ranges =
		skeleton_part(index, unit, split.version < 5 ? ".debug_ranges" : ".debug_rnglists",
			      DW_AT_rnglists_base, DW_AT_GNU_ranges_base);
	dwarf_formaddr(dwarf_attr(&unit->die, DW_AT_low_pc, &attribute), &split.base);
	unit->split = xmemdup(&split, sizeof split);
	VECTOR_PUSH(&index->split_units, unit->split);
}

void split_units_free(struct line_index *index)
{
	VECTOR_EACH(split, &index->split_units) {
		elf_file_close((*split)->view);
		free(*split);
	}
	VECTOR_EACH(file, &index->packages)
		elf_file_close(*file);
	VECTOR_EACH(file, &index->unit_files)
		elf_file_close(*file);
	VECTOR_FREE(&index->split_units);
	VECTOR_FREE(&index->packages);
	VECTOR_FREE(&index->unit_files);
}
