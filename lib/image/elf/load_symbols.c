/*
 * Loads an image's functions and variables from the best symbol table that it has.
 *
 * A full table, in the binary or in its debug file, is best. A stripped file leaves only its
 * exports, to which MiniDebugInfo or Go's own function table may add the rest. Code that has no
 * symbol of its own, such as PLT stubs, is named separately.
 */
#include "lib/image/elf/elf_symbols.h"
#include "lib/image/elf/go_table.h"
#include "lib/image/elf/image_state.h"
#include "lib/image/elf/inflate.h"

/* Fills in the entry's start, and says whether the table wants the symbol. */
typedef bool symbol_filter(const struct elf_image *image, const struct elf_symbols *symbols,
			   const struct elf_symbol *symbol, struct symbol_entry *entry);

static bool is_function(const struct elf_image *image, const struct elf_symbols *symbols,
			const struct elf_symbol *symbol, struct symbol_entry *entry)
{
	if (!elf_section_is_code(symbol->section))
		return false;
	if (symbol->type == STT_NOTYPE) {
		const char first = *elf_symbol_name(symbols, symbol);

		/* Arm's mapping symbols, and the assembler's own labels. */
		if (first == '$' || first == '.')
			return false;
	} else if (symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC) {
		return false;
	}
	return !symbol->section->is_plt &&
	       elf_image_offset_of(image, symbol->address, &entry->start);
}

static bool is_variable(const struct elf_image *image, const struct elf_symbols *symbols,
			const struct elf_symbol *symbol, struct symbol_entry *entry)
{
	(void)image;
	(void)symbols;
	entry->start = symbol->address;
	return symbol->type == STT_OBJECT && symbol->size;
}

static enum symbol_rank rank_of(const struct elf_symbol *symbol)
{
	if (symbol->type == STT_NOTYPE)
		return symbol->binding == STB_LOCAL ? RANK_LOCAL_LABEL : RANK_LABEL;
	if (symbol->binding == STB_LOCAL)
		return RANK_LOCAL;
	return symbol->binding == STB_WEAK ? RANK_WEAK : RANK_GLOBAL;
}

/*
 * The table takes the file's string section over whole, which is quicker than copying the names
 * that are wanted.
 */
static void adopt_strings(struct symbol_table *table, struct elf_symbols *symbols)
{
	if (table->strings.bytes) {
		buffer_add(&table->strings, symbols->strings.bytes, symbols->strings.size);
	} else {
		table->strings = symbols->strings;
		symbols->strings = (struct buffer){ 0 };
	}
}

static bool add_symbols(struct elf_image *image, struct symbol_table *table,
			const struct elf_file *file, uint32_t type, symbol_filter *wanted)
{
	AUTO(elf_symbols_free) struct elf_symbols symbols = { 0 };

	if (!file || !elf_file_section_of_type(file, type))
		return false;
	if (!elf_symbols_read(&symbols, file, type)) {
		elf_image_note_problem(image, "the symbols of %s are damaged", file->path);
		return false;
	}
	VECTOR_RESERVE(&table->entries, table->entries.count + symbols.count);
	for (size_t i = 0; i < symbols.count; i++) {
		const struct elf_symbol symbol = elf_symbols_at(&symbols, i);
		struct symbol_entry entry;

		if (!symbol.section || !symbol.name || !wanted(image, &symbols, &symbol, &entry))
			continue;
		const GElf_Shdr *section = &symbol.section->header;
		const uint64_t inset = symbol.address - section->sh_addr;
		const uint64_t room = section->sh_size - inset;
		const uint64_t size = symbol.size && symbol.size < room ? symbol.size : room;

		if (inset >= section->sh_size)
			continue;
		entry.name = (uint32_t)table->strings.size + symbol.name;
		entry.size = size < SYMBOL_SIZE_LIMIT ? (uint32_t)size : SYMBOL_SIZE_LIMIT;
		entry.rank = rank_of(&symbol);
		entry.unsized = !symbol.size;
		if (type == SHT_DYNSYM && entry.unsized)
			symbol_table_add(&image->unsized_exports, entry,
					 elf_symbol_name(&symbols, &symbol), "");
		else
			VECTOR_PUSH(&table->entries, entry);
	}
	adopt_strings(table, &symbols);
	return true;
}

/* MiniDebugInfo: a compressed ELF file with the symbols that .dynsym lacks. */
static struct elf_file *open_mini_debug_info(struct elf_image *image)
{
	const struct elf_section *section = elf_file_section(image->file, ".gnu_debugdata");
	AUTO(buffer_free) struct buffer packed = { 0 }, contents = { 0 };
	struct elf_file *file = NULL;

	if (elf_file_read_section(image->file, section, &packed) && inflate_xz(&packed, &contents))
		file = elf_file_open_memory(&contents, image->file->path, NULL);
	if (section && !file)
		elf_image_note_problem(image, "the MiniDebugInfo of %s is damaged",
				       image->file->path);
	return file;
}

static uint64_t table_size(const struct elf_file *file, uint32_t type)
{
	const struct elf_section *table = file ? elf_file_section_of_type(file, type) : NULL;

	return table ? table->header.sh_size : 0;
}

/*
 * Stripping can leave a .symtab with a few chosen symbols. That shows in its being shorter than
 * .dynsym, which a full table never is.
 */
static const struct elf_file *file_with_all_symbols(struct elf_image *image)
{
	const struct elf_file *own = image->file, *debug = elf_image_debug_file(image);

	if (table_size(debug, SHT_SYMTAB) > table_size(own, SHT_SYMTAB))
		return debug;
	return table_size(own, SHT_SYMTAB) > table_size(own, SHT_DYNSYM) ? own : NULL;
}

/* Returns whether more than the exports could be added. */
static bool add_best_symbols(struct elf_image *image, struct symbol_table *table,
			     symbol_filter *wanted)
{
	const struct elf_file *best = file_with_all_symbols(image);

	if (add_symbols(image, table, best, SHT_SYMTAB, wanted))
		return true;
	AUTO_PTR(elf_file) struct elf_file *mini = open_mini_debug_info(image);

	add_symbols(image, table, image->file, SHT_DYNSYM, wanted);
	if (best != image->file)
		add_symbols(image, table, image->file, SHT_SYMTAB, wanted);
	return add_symbols(image, table, mini, SHT_SYMTAB, wanted);
}

static bool is_readable(const struct elf_image *image)
{
	const struct elf_file *file = image->file;

	return elf_file_unchanged(file) && (file->sections.count || !file->header.e_shoff);
}

/* Only C code gives a Go program an .eh_frame, and Go's table does not name that code. */
static bool is_pure_go(const struct elf_file *file)
{
	return elf_file_is_go(file) && !elf_file_section(file, ".eh_frame");
}

static bool add_go_functions(struct elf_image *image)
{
	AUTO_PTR(go_table) struct go_table *table = go_table_open(image->file);
	struct go_function function;

	for (uint64_t i = 0; table && i < go_table_count(table); i++) {
		struct symbol_entry entry = { .rank = RANK_GLOBAL };

		if (!go_table_function(table, i, &function) ||
		    function.end - function.start > SYMBOL_SIZE_LIMIT ||
		    !elf_image_offset_of(image, function.start, &entry.start))
			continue;
		entry.size = (function.end - function.start) & SYMBOL_SIZE_LIMIT;
		symbol_table_add(&image->functions, entry, function.name, "");
	}
	return table;
}

/*
 * gold, lld and mold can fold identical functions into one, and each leaves its name in the file.
 * GNU ld cannot fold.
 */
static bool linker_can_fold(const struct elf_file *file)
{
	AUTO(buffer_free) struct buffer comment = { 0 };

	return elf_file_section(file, ".note.gnu.gold-version") ||
	       (elf_file_read_section(file, elf_file_section(file, ".comment"), &comment) &&
		(memmem(comment.bytes, comment.size, "LLD ", strlen("LLD ")) ||
		 memmem(comment.bytes, comment.size, "mold ", strlen("mold "))));
}

static enum image_names load_functions(struct elf_image *image)
{
	const bool complete = add_best_symbols(image, &image->functions, is_function) ||
			      (add_go_functions(image) && is_pure_go(image->file));

	image->functions.may_be_folded =
		image->options.kind == IMAGE_FILE &&
		(linker_can_fold(image->file) || (image->debug && linker_can_fold(image->debug)));
	symbol_table_finish(&image->functions);
	symbol_table_finish(&image->unsized_exports);
	if (image->options.kind == IMAGE_VDSO)
		elf_image_name_vdso_bodies(image);
	else if (image->options.kind == IMAGE_FILE)
		elf_image_name_plt_stubs(image);
	symbol_table_finish(&image->stubs);
	if (!is_readable(image)) {
		symbol_table_free(&image->functions);
		symbol_table_free(&image->stubs);
		return NAMES_UNREAD;
	}
	if (complete && image->functions.entries.count)
		return NAMES_FULL;
	return image->functions.entries.count || image->stubs.entries.count ||
			       image->unsized_exports.entries.count
		       ? NAMES_EXPORTS
		       : NAMES_NONE;
}

enum image_names elf_image_names(struct elf_image *image)
{
	if (!image->functions_loaded)
		image->names = load_functions(image);
	image->functions_loaded = true;
	return image->names;
}

enum image_names elf_image_expected_names(struct elf_image *image)
{
	const struct elf_file *file = image->file;

	if (file_with_all_symbols(image) || elf_file_section(file, ".gnu_debugdata") ||
	    is_pure_go(file))
		return NAMES_FULL;
	return elf_file_section_of_type(file, SHT_DYNSYM) || elf_file_is_go(file) ? NAMES_EXPORTS
										  : NAMES_NONE;
}

bool elf_image_find_symbol(struct elf_image *image, uint64_t offset, struct image_symbol *symbol)
{
	elf_image_names(image);
	return symbol_table_find(&image->functions, offset, symbol) ||
	       symbol_table_find(&image->stubs, offset, symbol);
}

bool elf_image_find_variable(struct elf_image *image, uint64_t address,
			     struct image_symbol *variable)
{
	if (!image->variables_loaded) {
		add_best_symbols(image, &image->variables, is_variable);
		symbol_table_finish(&image->variables);
		image->variables_loaded = true;
	}
	return symbol_table_find(&image->variables, address, variable);
}
