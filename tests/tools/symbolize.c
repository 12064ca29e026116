/* Shows what lib/image makes of a file, in forms that tests compare with other tools' answers. */
#include <inttypes.h>
#include <stdio.h>

#include "lib/base/message.h"
#include "lib/image/code/probe_points.h"
#include "lib/image/demangle.h"
#include "lib/image/dwarf/lines.h"
#include "lib/image/functions.h"

static const char *const level_names[] = { "unread", "none", "exports", "full" };

static uint64_t address_of(struct elf_image *image, uint64_t offset)
{
	return segment_list_address(elf_image_segments(image), offset);
}

/* ADDRESS SIZE NAME, for each symbol or function that some offset leads to. */
static void print_symbols(struct elf_image *image,
			  bool (*find)(struct elf_image *, uint64_t, struct image_symbol *))
{
	struct image_symbol symbol;

	VECTOR_EACH(segment, elf_image_segments(image)) {
		for (uint64_t at = segment->offset; at < segment->offset + segment->size; at++) {
			if (!find(image, at, &symbol))
				continue;
			printf("%" PRIx64 " %" PRIx64 " %s\n", address_of(image, symbol.offset),
			       symbol.size, *symbol.name ? symbol.name : "??");
			at = symbol.offset + symbol.size - 1;
		}
	}
}

/* For each address on stdin: "ADDRESS FUNCTION FILE:LINE" for each frame, innermost first. */
static void print_lines(struct elf_image *image)
{
	char text[32];

	while (fgets(text, sizeof text, stdin)) {
		const uint64_t address = strtoull(text, NULL, 16);
		uint64_t offset;

		if (!segment_list_offset(elf_image_segments(image), address, &offset))
			continue;
		const struct source_chain chain = elf_image_find_source(image, offset);

		for (size_t i = 0; i < chain.count; i++)
			printf("%" PRIx64 " %s %s:%" PRIu32 "\n", address,
			       chain.frames[i].function ?: "??", chain.frames[i].file ?: "??",
			       chain.frames[i].line);
	}
}

static void print_probes(struct elf_image *image)
{
	AUTO_VECTOR usdt_site_list sites = { 0 };

	elf_image_usdt_sites(image, &sites);
	VECTOR_EACH(site, &sites)
		printf("%s:%s %" PRIx64 " %" PRIx64 "\n", site->provider, site->name,
		       address_of(image, site->offset), site->semaphore_offset);
}

static bool query(struct elf_image *image, const char *action, const char *operand,
		  struct error *err)
{
	struct image_symbol variable;
	uint64_t offset;

	if (!strcmp(action, "symbols")) {
		print_symbols(image, elf_image_find_symbol);
	} else if (!strcmp(action, "functions")) {
		print_symbols(image, elf_image_function_at);
	} else if (!strcmp(action, "segments")) {
		VECTOR_EACH(segment, elf_image_segments(image))
			printf("%" PRIx64 " %" PRIx64 "\n", segment->offset, segment->address);
	} else if (!strcmp(action, "lines")) {
		print_lines(image);
	} else if (!strcmp(action, "probes")) {
		print_probes(image);
	} else if (!strcmp(action, "about")) {
		printf("%s %s\n", elf_image_identity(image), level_names[elf_image_names(image)]);
	} else if (!strcmp(action, "variable")) {
		if (!elf_image_find_variable(image, strtoull(operand, NULL, 16), &variable))
			return fail(err, "no variable is at %s", operand);
		puts(variable.name);
	} else {
		if (!elf_image_find_function(image, operand, &offset, err))
			return false;
		printf("%" PRIx64 "\n", address_of(image, offset));
	}
	return true;
}

static int demangle_input(void)
{
	AUTO_FREE char *line = NULL;

	for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
		AUTO_FREE char *name = demangle(strtok(line, "\n") ?: "", DEMANGLE_NORMAL);

		puts(name);
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct error err;

	if (argc == 2 && !strcmp(argv[1], "demangle"))
		return demangle_input();
	if (argc < 3)
		return message_error("usage: symbolize demangle | "
				     "symbols|functions|segments|lines|probes|about FILE | "
				     "variable FILE ADDRESS | function FILE NAME");
	const char *name = text_base_name(argv[2]);
	const struct elf_image_options options = {
		.kind = text_starts_with(name, "vmlinux") ? IMAGE_KERNEL
			: text_starts_with(name, "vdso")  ? IMAGE_VDSO
			: text_ends_with(name, ".ko")     ? IMAGE_MODULE
							  : IMAGE_FILE,
		.dwarf_use = strcmp(argv[1], "lines") ? DWARF_FOR_UNWINDING : DWARF_FOR_LINES,
	};
	AUTO_PTR(elf_image) struct elf_image *image = elf_image_open_path(argv[2], &options, &err);

	if (!image || !query(image, argv[1], argv[3] ?: "", &err))
		return message_error("%s", err.message);
	VECTOR_EACH(problem, elf_image_problems(image))
		message_warning("%s", *problem);
	return 0;
}
