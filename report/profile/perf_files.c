#include "report/profile/perf_files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/scratch.h"
#include "lib/store/directory.h"

#define PERF_MAGIC "PERFILE2"
#define ERROR_PREFIX "pcimport: error: "
#define WARNING_PREFIX "pcimport: warning: "

enum {
	LONGEST_LOG = 1 << 20
};

struct import {
	char *path, *session;
	text_list said;
};

static VECTOR(struct import) imports;

static bool has_magic(const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, NULL);
	char magic[sizeof PERF_MAGIC] = "";

	return fd >= 0 && read(fd, magic, strlen(PERF_MAGIC)) > 0 && !strcmp(magic, PERF_MAGIC);
}

bool perf_file_is(const char *path)
{
	AUTO_FREE char *inside = xasprintf("%s/data", path);

	return has_magic(path) || (*path && has_magic(inside));
}

static bool run_import(const struct settings *settings, const char *path, const char *directory,
		       struct buffer *said, struct error *err)
{
	AUTO(text_list_free) text_list arguments = { 0 };
	AUTO_FREE char *log = xasprintf("%s.log", directory);
	posix_spawn_file_actions_t actions;
	int status = 0;
	pid_t child;

	VECTOR_PUSH(&arguments, scratch_sibling_program("pcimport"));
	VECTOR_PUSH(&arguments, xasprintf("--session-dir=%s", directory));
	VECTOR_EACH(place, &settings->image_paths)
		VECTOR_PUSH(&arguments, xasprintf("--image-path=%s", *place));
	VECTOR_PUSH(&arguments, xstrdup(path));
	VECTOR_PUSH(&arguments, NULL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT, 0600);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	const int code =
		posix_spawnp(&child, *arguments.items, &actions, NULL, arguments.items, environ);

	posix_spawn_file_actions_destroy(&actions);
	errno = code;
	if (code)
		return fail_errno(err, "cannot run pcimport to read %s", path);
	waitpid(child, &status, 0);
	file_read(log, LONGEST_LOG, said, NULL);
	if (!status)
		return true;
	const char *cause = strstr(buffer_text(said), ERROR_PREFIX);

	cause = cause ? cause + strlen(ERROR_PREFIX) : "pcimport was interrupted";
	fail(err, "%.*s", (int)strcspn(cause, "\n"), cause);
	if (!text_starts_with(cause, "cannot import "))
		fail_context(err, "cannot import %s", path);
	return false;
}

static const struct import *find_or_import(const struct settings *settings, const char *path,
					   struct error *err)
{
	VECTOR_EACH(known, &imports)
		if (file_is_same(known->path, path))
			return known;
	const char *scratch = scratch_directory(err);

	if (!scratch)
		return NULL;
	AUTO_FREE char *directory = xasprintf("%s/%zu", scratch, imports.count);
	AUTO(buffer_free) struct buffer said = { 0 };

	if (!run_import(settings, path, directory, &said, err))
		return NULL;
	struct import made = { .path = xstrdup(path),
			       .session = session_path(directory, SESSION_CURRENT) };

	text_split(&made.said, buffer_text(&said), '\n');
	VECTOR_PUSH(&imports, made);
	return &imports.items[imports.count - 1];
}

const char *perf_file_session(struct profile *profile, const char *path, struct error *err)
{
	const struct import *import = find_or_import(profile->request.settings, path, err);

	if (!import)
		return NULL;
	VECTOR_EACH(line, &import->said)
		if (text_starts_with(*line, WARNING_PREFIX))
			profile_warn(profile, "%s", *line + strlen(WARNING_PREFIX));
	return import->session;
}
