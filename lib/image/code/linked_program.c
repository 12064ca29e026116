#include "lib/image/code/linked_program.h"

#include "lib/base/table.h"
#include "lib/image/code/instruction.h"
#include "lib/image/elf/elf_symbols.h"
#include "lib/image/elf/image_state.h"

struct local_name {
	const char *key;
	uint32_t count;
};

static bool is_from_gcc(const struct elf_file *file)
{
	const struct elf_section *section = elf_file_section(file, ".comment");
	AUTO(buffer_free) struct buffer text = { 0 };

	return section && elf_file_read_section(file, section, &text) && text.size &&
	       !memmem(text.bytes, text.size, "clang", strlen("clang")) &&
	       !memmem(text.bytes, text.size, "rustc", strlen("rustc"));
}

/* Of the names for one address, a global one comes first. */
static int compare_functions(const void *left, const void *right)
{
	const struct linked_function *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return (int)a->local_number - (int)b->local_number ?: strcmp(a->name, b->name);
}

static void number_locals_and_drop_aliases(struct linked_program *program)
{
	AUTO(table_free) struct table locals = TABLE_OF(struct local_name);
	struct linked_function *functions = program->functions.items;
	size_t kept = 0;

	VECTOR_EACH(function, &program->functions) {
		if (function->local_number) {
			struct local_name *local = table_upsert(&locals, &function->name, NULL);

			function->local_number = ++local->count;
		}
		if (!kept || functions[kept - 1].offset != function->offset)
			functions[kept++] = *function;
	}
	program->functions.count = kept;
}

static void read_functions(struct linked_program *program, const struct elf_image *image,
			   const struct elf_file *file)
{
	AUTO(elf_symbols_free) struct elf_symbols symbols = { 0 };

	if (!file || !elf_symbols_read(&symbols, file, SHT_SYMTAB))
		return;
	for (size_t i = 0; i < symbols.count; i++) {
		const struct elf_symbol symbol = elf_symbols_at(&symbols, i);
		struct linked_function function = { .size = symbol.size,
						    .local_number = symbol.binding == STB_LOCAL };

		if (symbol.type != STT_FUNC || !symbol.section || !symbol.size ||
		    !elf_image_offset_of(image, symbol.address, &function.offset))
			continue;
		function.name = pool_intern(&program->names, elf_symbol_name(&symbols, &symbol));
		VECTOR_PUSH(&program->functions, function);
	}
	VECTOR_SORT(&program->functions, compare_functions);
	number_locals_and_drop_aliases(program);
}

void linked_program_read(struct linked_program *program, struct elf_image *image)
{
	const struct elf_file *file = image->file;

	*program = (struct linked_program){
		.is_go = elf_file_section(file, ".go.buildinfo"),
		.is_from_gcc = is_from_gcc(file),
		.is_stripped = !elf_file_section_of_type(file, SHT_SYMTAB),
		.has_relocations =
			elf_file_section(file, ".rela.text") || elf_file_section(file, ".rel.text"),
		.can_be_decoded =
			instruction_set_of(file->header.e_machine) != INSTRUCTIONS_UNKNOWN,
	};
	read_functions(program, image, program->is_stripped ? elf_image_debug_file(image) : file);
}

void linked_program_free(struct linked_program *program)
{
	VECTOR_FREE(&program->functions);
	pool_free(&program->names);
}

const struct linked_function *linked_program_find(const struct linked_program *program,
						  uint64_t offset)
{
	const struct linked_function *functions = program->functions.items;
	const size_t before = COUNT_UP_TO(functions, program->functions.count, offset, offset);

	return before && offset - functions[before - 1].offset < functions[before - 1].size
		       ? &functions[before - 1]
		       : NULL;
}
