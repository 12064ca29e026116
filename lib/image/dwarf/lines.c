/*
 * Turns an offset in an image into its source line and the chain of calls that were inlined there.
 *
 * The scopes around the address (see line_index.h) give the functions, from the outermost in. The
 * line table gives the position in the innermost one, and each inlined call records the position
 * from which its caller called it. Every chain is kept, since reports ask for the same offsets many
 * times.
 */
#include "lib/image/dwarf/lines.h"

#include <dwarf.h>
#include <unistd.h>

#include "lib/base/cache.h"
#include "lib/image/dwarf/answer_cache.h"
#include "lib/image/dwarf/source_path.h"
#include "lib/image/dwarf/split_units.h"
#include "lib/image/elf/go_table.h"

enum {
	CHAIN_LIMIT = 256,
	DISCRIMINATOR_ATTRIBUTE = 0x2136, /* DW_AT_GNU_discriminator, which older headers lack */
};

struct known_answer {
	struct known_answer_key {
		uint64_t offset, question;
	} key;
	struct answer answer;
};

struct known_path {
	const char *key; /* libdw's string */
	const char *path;
};

static void free_index(struct line_index *index)
{
	elf_image_save_answers(index->image);
	answer_cache_close(index->cache);
	TABLE_EACH(struct known_answer, known, &index->answers)
		free(known->answer.frames);
	VECTOR_EACH(scope, &index->scopes) {
		VECTOR_FREE(&(*scope)->inner);
		free(*scope);
	}
	VECTOR_EACH(part, &index->parts) {
		free(part->found_at);
		free(part->name);
	}
	VECTOR_FREE(&index->parts);
	VECTOR_FREE(&index->scopes);
	VECTOR_FREE(&index->units);
	VECTOR_FREE(&index->listed_units);
	VECTOR_FREE(&index->code);
	table_free(&index->answers);
	table_free(&index->paths);
	table_free(&index->names);
	VECTOR_FREE(&index->ranges);
	split_units_free(index);
	go_table_close(index->go);
	pool_free(&index->strings);
	elf_file_close(index->supplement);
	free(index);
}

void line_index_note_damage(struct line_index *index)
{
	elf_image_note_problem(index->image, "some lines are missing: the DWARF of %s is damaged",
			       index->file->path);
}

static struct elf_file *file_with_lines(struct elf_image *image)
{
	if (elf_file_has_lines(image->file))
		return image->file;
	struct elf_file *debug = elf_image_debug_file(image);

	return debug && elf_file_has_lines(debug) ? debug : NULL;
}

bool elf_image_has_dwarf(struct elf_image *image)
{
	return file_with_lines(image);
}

bool elf_image_has_lines(struct elf_image *image)
{
	return file_with_lines(image) ||
	       (elf_file_is_go(image->file) && elf_file_has_code(image->file));
}

/*
 * Without lines, only the names of files are needed, to tell local functions apart. libdw would run
 * a table's whole program to give them, so our private copy of each table is ended after its
 * header.
 */
static void drop_line_programs(struct elf_file *file)
{
	struct cursor tables = elf_file_dwarf_section(file, elf_file_section(file, ".debug_line"));

	while (tables.left) {
		uint8_t *length = (uint8_t *)tables.at;
		struct cursor table = cursor_part(&tables, cursor_u32(&tables));
		const size_t whole = table.left;

		if (cursor_u16(&table) >= 5)
			cursor_u16(&table); /* the sizes of an address and a segment selector */
		cursor_bytes(&table, cursor_u32(&table));
		const uint32_t shortened = (uint32_t)(whole - table.left);

		if (!table.overrun)
			memcpy(length, &shortened, sizeof shortened);
	}
}

static struct line_index *index_of(struct elf_image *image)
{
	if (image->lines)
		return image->lines;
	struct line_index *index = xcalloc(1, sizeof *index);

	*index = (struct line_index){ .image = image,
				      .file = file_with_lines(image),
				      .answers = TABLE_OF(struct known_answer),
				      .paths = TABLE_OF(struct known_path) };
	image->lines = index;
	image->free_lines = free_index;
	if (!index->file && image->options.dwarf_use == DWARF_FOR_LINES)
		index->go = go_table_open(image->file);
	return index;
}

static void open_dwarf(struct line_index *index)
{
	struct error err = { 0 };

	if (index->opened || !index->file)
		return;
	index->opened = true;
	Dwarf *dwarf = elf_file_dwarf(index->file, &err);

	if (dwarf) {
		if (index->file->use == DWARF_FOR_FUNCTIONS)
			drop_line_programs(index->file);
		parts_attach_supplement(index, dwarf);
		scopes_index_units(index, dwarf);
	} else {
		elf_image_note_problem(index->image, "cannot read the lines of %s: %s",
				       index->file->path, err.message);
	}
}

static void add_paths_to_key(struct buffer *key, const text_list *paths)
{
	if (paths)
		VECTOR_EACH(path, paths)
			cache_key_add_text(key, *path);
	cache_key_add_text(key, "");
}

/*
 * The files have been located as usual by now, so the key names the best one that there is today. A
 * file that was inflated or taken from an archive is a new one each time, and is not cached.
 */
void elf_image_use_cache(struct elf_image *image)
{
	struct line_index *index = index_of(image);
	struct buffer key = { 0 };

	if (!index->file || index->file->was_compressed || index->cache || index->opened)
		return;
	elf_file_cache_key(index->file,
			   index->file->use == DWARF_FOR_LINES ? "lines" : "inlined calls", &key);
	cache_key_add_text(&key, elf_image_identity(image));
	add_paths_to_key(&key, image->options.roots);
	add_paths_to_key(&key, image->options.directories);
	index->cache = answer_cache_open(&key);
	/* Megabytes are written only for a file that has been needed before, as libc's will be. */
	index->file->caches_dwarf = answer_cache_is_warm(index->cache);
}

/* After a problem, some answers may be poorer than a later report could get, so none is saved. */
void elf_image_save_answers(struct elf_image *image)
{
	const struct line_index *index = image->lines;

	if (index && index->cache && index->opened && !image->problems.count &&
	    elf_file_unchanged(index->file))
		answer_cache_save(index->cache, &index->parts);
}

static const char *resolve_path(struct line_index *index, Dwarf_Die *unit, const char *name)
{
	/* "???" is what libdw calls file 0 before DWARF 5. */
	if (!name || !strcmp(name, "???"))
		return NULL;
	struct known_path *known = table_upsert(&index->paths, &name, NULL);

	if (!known->path) {
		AUTO_FREE char *spelling =
			source_path_spelling(die_text(unit, DW_AT_comp_dir), name);
		AUTO_FREE char *path = source_path_resolve(spelling);

		known->path = pool_intern(&index->strings, path);
		if (index->cache && source_path_may_follow_links(spelling))
			answer_cache_depend_on_path(index->cache, spelling, path);
	}
	return known->path;
}

static uint32_t number_in(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;

	return dwarf_formudata(attribute, &value) ? 0 : (uint32_t)value;
}

/*
 * The path of the file that an attribute names by number. The number refers to the file table of
 * the unit that holds the attribute or, for a split unit, to that of its skeleton.
 */
static const char *file_in(struct line_index *index, struct scope *unit, Dwarf_Attribute *attribute)
{
	Dwarf_Die owner = unit->die;
	Dwarf_Files *files;
	size_t count;

	if (!attribute ||
	    (attribute->cu != unit->contents.cu &&
	     !dwarf_cu_die(attribute->cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL)) ||
	    dwarf_getsrcfiles(&owner, &files, &count))
		return NULL;
	return resolve_path(index, &owner, dwarf_filesrc(files, number_in(attribute), NULL, NULL));
}

static void describe(struct line_index *index, struct scope *unit, struct scope *scope)
{
	Dwarf_Attribute attribute;

	if (scope->described)
		return;
	Dwarf_Die declarer = function_declarer(&scope->die);

	scope->described = true;
	scope->function = function_name_of(index, unit, &scope->die);
	scope->is_local = !dwarf_hasattr_integrate(&scope->die, DW_AT_external);
	scope->function_line =
		number_in(dwarf_attr_integrate(&declarer, DW_AT_decl_line, &attribute));
	scope->function_file =
		file_in(index, unit, dwarf_attr_integrate(&declarer, DW_AT_decl_file, &attribute));
	if (index->file->use < DWARF_FOR_LINES)
		return;
	scope->call_line = number_in(dwarf_attr(&scope->die, DW_AT_call_line, &attribute));
	scope->call_discriminator =
		number_in(dwarf_attr(&scope->die, DISCRIMINATOR_ATTRIBUTE, &attribute));
	scope->call_file =
		file_in(index, unit, dwarf_attr(&scope->die, DW_AT_call_file, &attribute));
}

static struct source_frame line_at(struct line_index *index, struct scope *unit, uint64_t address)
{
	Dwarf_Line *row = NULL;
	Dwarf_Lines *rows;
	size_t count;
	int line;
	unsigned int discriminator;

	if (index->file->use < DWARF_FOR_LINES)
		return (struct source_frame){ 0 };
	if (dwarf_getsrclines(&unit->die, &rows, &count))
		line_index_note_damage(index);
	else
		row = dwarf_getsrc_die(&unit->die, address);
	if (!row || dwarf_lineno(row, &line) || dwarf_linediscriminator(row, &discriminator))
		return (struct source_frame){ 0 };
	return (struct source_frame){
		.file = resolve_path(index, &unit->die, dwarf_linesrc(row, NULL, NULL)),
		.line = (uint32_t)line,
		.discriminator = discriminator,
	};
}

static bool find_go_line(const struct line_index *index, uint64_t address,
			 struct source_frame *frame)
{
	struct go_function function;
	const char *file;

	*frame = (struct source_frame){ 0 };
	if (!go_table_find_line(index->go, address, &function, &frame->file, &frame->line))
		return false;
	frame->function = function.name;
	go_table_find_line(index->go, function.start, &function, &file, &frame->function_line);
	return true;
}

static void resolve_chain(struct line_index *index, uint64_t address, struct answer *chain)
{
	struct scope *unit = scopes_find_unit(index, address), *nest[CHAIN_LIMIT];
	struct source_frame place;
	size_t depth = 0;

	if (index->go && find_go_line(index, address, &place)) {
		chain->frames = xmemdup(&place, sizeof place);
		chain->count = 1;
	}
	if (!unit)
		return;
	for (struct scope *scope = scopes_find_function(index, unit, address);
	     scope && depth < CHAIN_LIMIT; scope = scopes_find_inlined(index, scope, address))
		nest[depth++] = scope;
	place = line_at(index, unit, address);
	if (!depth && !place.file)
		return;
	chain->count = depth ?: 1;
	chain->frames = xcalloc(chain->count, sizeof *chain->frames);
	chain->frames[0] = place;
	for (size_t i = 0; i < depth; i++) {
		struct scope *scope = nest[depth - 1 - i];

		describe(index, unit, scope);
		chain->frames[i] = (struct source_frame){
			scope->function,     place.file,
			place.line,          scope->function_line,
			place.discriminator, scope->is_local ? scope->function_file : NULL
		};
		place = (struct source_frame){ .file = scope->call_file,
					       .line = scope->call_line,
					       .discriminator = scope->call_discriminator };
	}
}

static void resolve_declaration(struct line_index *index, uint64_t address, struct answer *answer)
{
	struct scope *unit = scopes_find_unit(index, address);
	struct scope *function = unit ? scopes_find_function(index, unit, address) : NULL;

	if (!function)
		return;
	describe(index, unit, function);
	const struct source_frame declaration = {
		.function = function->function,
		.file = function->function_file,
		.local_to = function->is_local ? function->function_file : NULL,
		.line = function->function_line,
		.function_line = function->function_line,
	};

	*answer = (struct answer){ xmemdup(&declaration, sizeof declaration), 1 };
}

static bool link_address(const struct elf_image *image, uint64_t offset, uint64_t *address)
{
	uint64_t same;

	*address = segment_list_address(&image->segments, offset);
	return elf_image_offset_of(image, *address, &same) && same == offset;
}

static struct answer ask(struct elf_image *image, enum question question, uint64_t offset)
{
	struct line_index *index = index_of(image);
	uint64_t address;
	bool added;

	if (!index->file && !index->go)
		return (struct answer){ 0 };
	struct known_answer *known = table_upsert(
		&index->answers, &(struct known_answer_key){ offset, question }, &added);

	if (!added || !link_address(image, offset, &address) ||
	    (index->cache && answer_cache_find(index->cache, question, address, &known->answer)))
		return known->answer;
	open_dwarf(index);
	if (question == QUESTION_CHAIN)
		resolve_chain(index, address, &known->answer);
	else
		resolve_declaration(index, address, &known->answer);
	if (index->cache)
		answer_cache_add(index->cache, question, address, known->answer);
	return known->answer;
}

struct source_chain elf_image_find_source(struct elf_image *image, uint64_t offset)
{
	const struct answer chain = ask(image, QUESTION_CHAIN, offset);

	return (struct source_chain){ chain.frames, chain.count };
}

bool elf_image_find_declaration(struct elf_image *image, uint64_t offset,
				struct source_frame *declaration)
{
	const struct answer found = ask(image, QUESTION_DECLARATION, offset);

	if (!found.count)
		return false;
	*declaration = *found.frames;
	return declaration->file && declaration->line;
}

const dwarf_part_list *elf_image_dwarf_parts(struct elf_image *image)
{
	open_dwarf(index_of(image));
	return &image->lines->parts;
}

static bool is_foreign(const struct elf_file *file, uid_t *user)
{
	if (!file || !file->status.st_uid || file->status.st_uid == geteuid())
		return false;
	*user = file->status.st_uid;
	return true;
}

bool elf_image_is_foreign(struct elf_image *image, uid_t *user)
{
	return is_foreign(image->file, user) || is_foreign(elf_image_debug_file(image), user);
}
