/* Packages of split DWARF, each read for the same program. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/image/dwarf/lines.h"
#include "tests/fuzz/support/fuzz.h"

/* Builds without a trace of the directory, so that every process gets the same unit IDs. */
static void build(uint32_t version, const char *file, struct buffer *contents)
{
	AUTO_FREE char *command =
		xasprintf("d=$(mktemp -d) && cd \"$d\" && echo 'int g(int);"
			  " static int f(int x) { return x ? g(x) + 1 : g(7); }"
			  " int h(int x) { return f(x) * f(x + 2); }' >a.c &&"
			  " clang -O2 -c -g -o a.o -fPIC -gdwarf-%u -gsplit-dwarf"
			  " -fdebug-compilation-dir=. a.c && llvm-dwp a.dwo -o package &&"
			  " cc -shared -nostdlib -Wl,-z,noseparate-code -o program a.o &&"
			  " cat %s && rm -r \"$d\"",
			  version, file);
	FILE *compiler = popen(command, "r"); // NOLINT(cert-env33-c): a fixed command

	if (!compiler || !file_read_all(fileno(compiler), SIZE_MAX, contents, NULL) ||
	    pclose(compiler))
		abort();
}

void write_seeds(void)
{
	for (uint32_t version = 4; version <= 5; version++) {
		AUTO(buffer_free) struct buffer seed = { 0 };

		build(version, "package", &seed);
		add_seed(seed.bytes, seed.size);
	}
}

static int open_package(void *package, const char *path)
{
	return strcmp(path, "program.dwp") ? -1 : file_open_regular(AT_FDCWD, package, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *programs[2];
	const struct elf_image_options options = { .dwarf_use = DWARF_FOR_LINES,
						   .open_file = open_package,
						   .context = (void *)input_as_file(data, size) };

	for (uint32_t i = 0; i < COUNT_OF(programs); i++) {
		if (!programs[i]) {
			AUTO(buffer_free) struct buffer program = { 0 };

			build(4 + i, "program", &program);
			programs[i] = tmpfile();
			fwrite(program.bytes, 1, program.size, programs[i]);
			fflush(programs[i]);
		}
		AUTO_PTR(elf_image)
		struct elf_image *image =
			elf_image_open(dup(fileno(programs[i])), "program", &options, NULL);

		for (uint64_t offset = 0; offset < 1024; offset += 7)
			elf_image_find_source(image, offset);
	}
	return 0;
}
