#include "daemon/process/command.h"

#include <sys/param.h>
#include <unistd.h>

#include "daemon/process/interpreters.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/store/limits.h"

enum {
	/* The kernel runs a #! script as INTERPRETER [OPTION] SCRIPT. */
	SHEBANG_WORDS = 3,
	READ_SIZE = 4096,
};

struct command *command_new(const char *name, const char *line)
{
	struct command *command = xcalloc(1, sizeof *command);

	*command = (struct command){ 1, xasprintf("%.*s", NAME_MAX, name),
				     line ? xstrdup(line) : NULL };
	return command;
}

struct command *command_hold(struct command *command)
{
	if (command)
		command->references++;
	return command;
}

void command_release(struct command *command)
{
	if (!command || --command->references)
		return;
	free(command->name);
	free(command->line);
	free(command);
}

bool comm_matches(const char *comm, const char *name)
{
	return !strncmp(comm, name, COMM_SIZE - 1);
}

bool command_needs_arguments(const char *comm)
{
	return strlen(comm) >= COMM_SIZE - 1 || interpreter_is_known(comm);
}

void command_read_arguments(int fd, struct buffer *arguments)
{
	for (ssize_t size = READ_SIZE; size == READ_SIZE && arguments->size < LONGEST_ARGUMENTS;) {
		const size_t before = arguments->size;

		size = pread(fd, buffer_extend(arguments, READ_SIZE), READ_SIZE, (off_t)before);
		arguments->size = before + (size_t)MAX(size, 0);
	}
}

/* Which of the first words names the file that was executed; SHEBANG_WORDS if none does. */
static uint32_t find_executed(const char *comm, struct cursor arguments, const char **name)
{
	uint32_t word = 0;

	for (; word < SHEBANG_WORDS; word++) {
		*name = text_base_name(cursor_string(&arguments));
		if (**name && comm_matches(comm, *name))
			break;
	}
	return word;
}

static const char *find_name(const char *comm, struct cursor arguments)
{
	const char *script = interpreter_script(comm, arguments);

	if (script)
		return script;
	const uint32_t word = find_executed(comm, arguments, &script);

	/*
	 * The first word is never used as the name, because a process may have written a title over
	 * it.
	 */
	return word && word < SHEBANG_WORDS ? script : comm;
}

static char *join(struct cursor arguments)
{
	size_t size = MIN(arguments.left, SESSION_LONGEST_TEXT);
	char *line = xcalloc(size + 1, 1);

	cursor_copy(&arguments, line, size);
	while (size && !line[size - 1])
		size--;
	for (size_t i = 0; i < size; i++)
		line[i] = line[i] ?: ' ';
	return line;
}

struct command *command_from_exec(const char *comm, struct cursor arguments, bool with_line)
{
	AUTO_FREE char *line = with_line && arguments.left ? join(arguments) : NULL;

	return command_new(find_name(comm, arguments), line);
}

struct command *command_from_running(const char *thread_name, const char *executable,
				     struct cursor arguments, bool with_line)
{
	const char *program = text_base_name(executable), *found;
	const bool renamed = *program && arguments.left && !comm_matches(thread_name, program) &&
			     find_executed(thread_name, arguments, &found) == SHEBANG_WORDS;

	return command_from_exec(renamed ? program : thread_name, arguments, with_line);
}
