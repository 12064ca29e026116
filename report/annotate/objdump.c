#include "report/annotate/objdump.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

static void list_arguments(const struct disassembly_request *request, text_list *arguments)
{
	const char *program = getenv("OBJDUMP");

	VECTOR_PUSH(arguments, xstrdup(program && *program ? program : "objdump"));
	text_split(arguments, "-d --no-show-raw-insn", ' ');
	if (request->bare_machine) {
		text_split(arguments, "-D --target=binary", ' ');
		VECTOR_PUSH(arguments, xasprintf("--architecture=%s", request->bare_machine));
		VECTOR_PUSH(arguments, xasprintf("--adjust-vma=%#" PRIx64, request->bare_shift));
	}
	if (request->section) {
		VECTOR_PUSH(arguments, xasprintf("--section=%s", request->section));
		VECTOR_PUSH(arguments,
			    xasprintf("--adjust-vma=%#" PRIx64, request->section_address));
	}
	VECTOR_PUSH(arguments, xasprintf("--start-address=%#" PRIx64, request->start));
	VECTOR_PUSH(arguments, xasprintf("--stop-address=%#" PRIx64, request->end));
	VECTOR_EACH(argument, request->arguments)
		VECTOR_PUSH(arguments, xstrdup(*argument));
	VECTOR_PUSH(arguments, xasprintf("%s%s", *request->path == '/' ? "" : "./", request->path));
	VECTOR_PUSH(arguments, NULL);
}

/* Its output is parsed, and it must not ask debuginfod on its own. */
static void list_environment(text_list *environment)
{
	for (char **entry = environ; *entry; entry++)
		if (!text_starts_with(*entry, "DEBUGINFOD_URLS=") &&
		    !text_starts_with(*entry, "LC_ALL="))
			VECTOR_PUSH(environment, xstrdup(*entry));
	VECTOR_PUSH(environment, xstrdup("LC_ALL=C"));
	VECTOR_PUSH(environment, NULL);
}

/* Returns its output, or NULL. */
static FILE *start(char *const *arguments, pid_t *child, struct error *err)
{
	AUTO(text_list_free) text_list environment = { 0 };
	posix_spawn_file_actions_t actions;
	int ends[2] = { -1, -1 };
	FILE *output = pipe2(ends, O_CLOEXEC) ? NULL : fdopen(ends[0], "r");
	AUTO_CLOSE int writer = ends[1];

	if (!output) {
		fail_errno(err, "cannot make a pipe");
		file_close(&ends[0]);
		return NULL;
	}
	list_environment(&environment);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, writer, STDOUT_FILENO);
	const int code =
		posix_spawnp(child, *arguments, &actions, NULL, arguments, environment.items);

	posix_spawn_file_actions_destroy(&actions);
	if (!code)
		return output;
	fclose(output);
	errno = code;
	fail_errno(err, "--assembly needs objdump, from binutils; cannot run %s", *arguments);
	return NULL;
}

static bool is_instruction(const char *line, uint64_t *address)
{
	const char *digits = line + strspn(line, " ");
	char *end;

	*address = strtoull(digits, &end, 16);
	return isxdigit((unsigned char)*digits) && end[0] == ':' && isblank((unsigned char)end[1]);
}

static bool is_label_or_heading(const char *line)
{
	return !*line || !strcmp(line, "\t...") ||
	       text_starts_with(line, "Disassembly of section ") || strstr(line, "file format ") ||
	       (isxdigit((unsigned char)*line) && text_ends_with(line, ">:"));
}

static void read_listing(const struct disassembly_request *request, FILE *listing)
{
	AUTO(text_list_free) text_list before = { 0 };
	AUTO_FREE char *line = NULL;
	uint64_t address;

	for (size_t size = 0; getline(&line, &size, listing) > 0;) {
		line[strcspn(line, "\n")] = '\0';
		if (is_instruction(line, &address)) {
			request->take(request->context, address, &before, line);
			text_list_free(&before);
		} else if (!is_label_or_heading(line)) {
			VECTOR_PUSH(&before, xstrdup(line));
		}
	}
}

bool objdump_disassemble(const struct disassembly_request *request, struct error *err)
{
	AUTO(text_list_free) text_list arguments = { 0 };
	int status = 0;
	pid_t child;

	list_arguments(request, &arguments);
	FILE *listing = start(arguments.items, &child, err);

	if (!listing)
		return false;
	read_listing(request, listing);
	fclose(listing);
	waitpid(child, &status, 0);
	return !status || fail(err,
			       "%s failed on %s; for another machine's code, name a suitable "
			       "program in OBJDUMP",
			       arguments.items[0], request->path);
}
