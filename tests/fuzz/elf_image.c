/* ELF files: symbols, stubs, notes and DWARF. */
#include <elf.h>
#include <stdio.h>

#include "lib/base/file.h"
#include "lib/image/code/probe_points.h"
#include "lib/image/dwarf/lines.h"
#include "lib/image/functions.h"
#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	static const char *const flags[] = { "-shared", "-shared -s", "-c" };

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		AUTO_FREE char *command = xasprintf(
			"f=$(mktemp) && echo 'int g(int), v; static int f(int x) { return g(x) + "
			"v; } "
			"int main(void) { return f(1) * f(2); }' | cc -xc - -O2 -g -fPIC -nostdlib "
			"-Wl,-z,noseparate-code,-z,norelro %s -o \"$f\" && cat \"$f\" && rm \"$f\"",
			flags[i]);
		AUTO(buffer_free) struct buffer seed = { 0 };
		FILE *compiler = popen(command, "r"); // NOLINT(cert-env33-c): a fixed command

		if (!compiler || !file_read_all(fileno(compiler), SIZE_MAX, &seed, NULL) ||
		    pclose(compiler))
			abort();
		add_seed(seed.bytes, seed.size);
		/* The same with no section headers. */
		memset(seed.bytes + offsetof(Elf64_Ehdr, e_shoff), 0, sizeof(Elf64_Off));
		memset(seed.bytes + offsetof(Elf64_Ehdr, e_shnum), 0, sizeof(Elf64_Half));
		add_seed(seed.bytes, seed.size);
	}
}

static void look_up(struct elf_image *image, uint64_t offset)
{
	struct source_frame declaration;
	struct image_symbol symbol;

	if (elf_image_function_at(image, offset, &symbol) &&
	    (offset - symbol.offset >= symbol.size || strlen(symbol.name) == SIZE_MAX))
		abort();
	elf_image_find_source(image, offset);
	elf_image_find_declaration(image, offset, &declaration);
	elf_image_find_variable(image, offset, &symbol);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct elf_image_options options = { .kind = (enum image_kind)(
							   size > 15 ? data[15] % 4 : 0),
						   .dwarf_use = DWARF_FOR_LINES };
	AUTO_PTR(elf_image)
	struct elf_image *image = elf_image_open_path(input_as_file(data, size), &options, NULL);
	AUTO_VECTOR usdt_site_list sites = { 0 };
	uint64_t offset;

	if (!image)
		return 0;
	elf_image_identity(image);
	elf_image_find_function(image, "main", &offset, NULL);
	elf_image_usdt_sites(image, &sites);
	for (offset = 0; offset < 2048; offset += 13)
		look_up(image, offset);
	return 0;
}
