#include "daemon/kernel/running.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "lib/base/cursor.h"
#include "lib/base/file.h"
#include "lib/image/elf/elf_image.h"

enum {
	LARGEST_FILE = 4 << 20
};

static int compare_modules(const void *left, const void *right)
{
	const struct running_module *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

void running_modules(module_list *modules)
{
	AUTO(buffer_free) struct buffer contents = { 0 };

	file_read("/proc/modules", LARGEST_FILE, &contents, NULL);
	/* NAME SIZE USERS DEPENDANTS STATE ADDRESS */
	for (char *rest = buffer_text(&contents); rest;) {
		char *line = strsep(&rest, "\n");
		const char *address = strstr(line, " 0x");
		struct running_module module = { 0 };

		snprintf(module.name, sizeof module.name, "%s", strsep(&line, " "));
		if (!line || !address)
			continue;
		module.size = strtoull(line, NULL, 10);
		module.start = strtoull(address + 1, NULL, 16);
		if (module.start)
			VECTOR_PUSH(modules, module);
	}
	VECTOR_SORT(modules, compare_modules);
}

char *running_build_id(const char *module)
{
	AUTO_FREE char *path = module ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module)
				      : xstrdup("/sys/kernel/notes");
	AUTO(buffer_free) struct buffer contents = { 0 };
	struct buffer hex = { 0 };

	file_read(path, LARGEST_FILE, &contents, NULL);
	for (struct cursor notes = cursor_over(contents.bytes, contents.size);
	     notes.left && !hex.size;) {
		Elf64_Nhdr note;

		cursor_copy(&notes, &note, sizeof note);
		struct cursor owner = cursor_part(&notes, roundup((uint64_t)note.n_namesz, 4));
		const void *id = cursor_bytes(&notes, roundup((uint64_t)note.n_descsz, 4));

		if (id && note.n_type == NT_GNU_BUILD_ID && !strcmp(cursor_string(&owner), "GNU"))
			buffer_add_hex(&hex, id, note.n_descsz);
	}
	return buffer_take_text(&hex);
}

/* Parsed without a sandbox: it is the one file that the collector's own user chose. */
int running_open_vmlinux(const char *path, struct error *err)
{
	const struct elf_image_options options = { .kind = IMAGE_KERNEL };
	AUTO_FREE char *running = running_build_id(NULL);
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, err);
	struct utsname system = { 0 };

	if (fd < 0)
		return -1;
	AUTO_PTR(elf_image)
	struct elf_image *image =
		elf_image_open(fcntl(fd, F_DUPFD_CLOEXEC, 0), path, &options, err);

	uname(&system);
	if (!image)
		fail_context(err, "give the uncompressed vmlinux of %s, or leave --vmlinux out",
			     system.release);
	else if (strcmp(elf_image_identity(image), running) != 0)
		fail(err,
		     "%s is not the running kernel: its build ID is %s, and that of %s is %s. Give "
		     "the matching vmlinux, or leave --vmlinux out to take names from kallsyms",
		     path, elf_image_identity(image), system.release,
		     *running ? running : "unknown");
	else
		return file_take(&fd);
	return -1;
}

bool running_check_vmlinux(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = running_open_vmlinux(path, err);

	return fd >= 0;
}
