#include "lib/image/code/probe_points.h"

#include "lib/image/elf/elf_symbols.h"
#include "lib/image/elf/image_state.h"

enum {
	NOTE_USDT = 3,
	VERSION_HIDDEN = 0x8000
};

struct function_match {
	struct elf_symbol symbol;
	uint32_t preference; /* 0 until one is found */
	bool ambiguous;
};

/* A global function outranks a static one, and its present version an older one. */
static uint32_t preference_of(const struct elf_symbol *symbol, bool is_old_version)
{
	return symbol->binding == STB_LOCAL ? 1 : is_old_version ? 2 : 3;
}

static void match_functions(const struct elf_file *file, uint32_t type, const char *name,
			    struct function_match *match)
{
	AUTO(elf_symbols_free) struct elf_symbols symbols = { 0 };
	AUTO(buffer_free) struct buffer versions = { 0 };
	const size_t length = strlen(name);

	if (!file || !elf_symbols_read(&symbols, file, type))
		return;
	if (type == SHT_DYNSYM)
		elf_file_read_section(file, elf_file_section_of_type(file, SHT_GNU_versym),
				      &versions);
	struct cursor version = cursor_over(versions.bytes, versions.size);

	for (size_t i = 0; i < symbols.count; i++) {
		const struct elf_symbol symbol = elf_symbols_at(&symbols, i);
		const char *text = elf_symbol_name(&symbols, &symbol);
		const bool hidden = cursor_u16(&version) & VERSION_HIDDEN;

		if (!symbol.section || !elf_section_is_code(symbol.section) ||
		    strncmp(text, name, length) != 0 || (text[length] && text[length] != '@'))
			continue;
		const uint32_t preference =
			preference_of(&symbol, hidden || (text[length] && text[length + 1] != '@'));

		if (preference > match->preference)
			*match = (struct function_match){ .symbol = symbol,
							  .preference = preference };
		else if (preference == match->preference && symbol.address != match->symbol.address)
			match->ambiguous = true;
	}
}

/* MiniDebugInfo and Go's table are known only as loaded. */
static bool find_loaded_function(struct elf_image *image, const char *name, uint64_t *offset)
{
	size_t found = 0;

	elf_image_names(image);
	VECTOR_EACH(entry, &image->functions.entries) {
		if (!strcmp((const char *)image->functions.strings.bytes + entry->name, name)) {
			*offset = entry->start;
			found++;
		}
	}
	return found == 1;
}

bool elf_image_find_function(struct elf_image *image, const char *name, uint64_t *offset,
			     struct error *err)
{
	const char *path = image->file->path;
	struct function_match match = { 0 };

	match_functions(image->file, SHT_DYNSYM, name, &match);
	if (!match.preference)
		match_functions(image->file, SHT_SYMTAB, name, &match);
	if (!match.preference)
		match_functions(elf_image_debug_file(image), SHT_SYMTAB, name, &match);
	if (!match.preference)
		return find_loaded_function(image, name, offset) ||
		       fail(err, "%s has no function named %s%s", path, name,
			    image->names == NAMES_FULL
				    ? "; for C++ or Rust, give the mangled name, as 'pcreport -l "
				      "-D none' shows it"
				    : "; it is stripped, so install its debug file");
	if (match.ambiguous)
		return fail(err, "%s has several functions named %s", path, name);
	if (match.symbol.type == STT_GNU_IFUNC)
		return fail(err,
			    "%s in %s is an IFUNC, which only picks an implementation; "
			    "name the implementation instead",
			    name, path);
	return elf_image_offset_of(image, match.symbol.address, offset) ||
	       fail(err, "%s lies outside the code of %s", name, path);
}

static void add_usdt_site(struct elf_image *image, struct cursor note, usdt_site_list *sites)
{
	const struct elf_section *base = elf_file_section(image->file, ".stapsdt.base");
	const uint64_t address = elf_file_word(image->file, &note);
	const uint64_t linked_base = elf_file_word(image->file, &note);
	const uint64_t semaphore = elf_file_word(image->file, &note);
	/* Prelinking moves the code and leaves the notes. */
	const uint64_t moved = base && linked_base ? base->header.sh_addr - linked_base : 0;
	struct usdt_site site = { 0 };

	site.provider = cursor_string(&note);
	site.name = cursor_string(&note);
	site.arguments = cursor_string(&note);
	if (!note.overrun && elf_image_offset_of(image, address + moved, &site.offset) &&
	    (!semaphore ||
	     segment_list_offset(&image->load_segments, semaphore + moved, &site.semaphore_offset)))
		VECTOR_PUSH(sites, site);
}

void elf_image_usdt_sites(struct elf_image *image, usdt_site_list *sites)
{
	const struct elf_section *section = elf_file_section(image->file, ".note.stapsdt");
	Elf_Data *notes = section ? elf_getdata(section->handle, NULL) : NULL;
	size_t at = 0, owner, body;
	GElf_Nhdr note;

	while (notes && (at = gelf_getnote(notes, at, &note, &owner, &body)))
		if (note.n_type == NOTE_USDT)
			add_usdt_site(image,
				      cursor_over((char *)notes->d_buf + body, note.n_descsz),
				      sites);
}
