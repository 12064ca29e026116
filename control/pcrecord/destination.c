#include "control/pcrecord/destination.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/common/history.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"
#include "lib/store/reader.h"

static bool exists(const char *path)
{
	struct stat status;

	return !lstat(path, &status);
}

/* A run that profiled a command has the command line as its target. */
static bool check_same_command(const char *session, const char *command_line, struct error *err)
{
	AUTO(tally_free) struct tally tally;

	tally_init(&tally);
	if (!session_read_runs(session, &tally, err))
		return false;
	VECTOR_EACH(run, &tally.runs)
		if (!strcmp(run->target, command_line))
			return true;
	return !tally.runs.count ||
	       fail(err,
		    "-a adds to the current session, which recorded something else: %s\n"
		    "To profile the whole system, as with perf's -a, use -s. To add to the session "
		    "anyway, use --append.",
		    tally.runs.items[tally.runs.count - 1].target);
}

static bool check_appendable(const struct destination *destination, const char *command_line,
			     struct error *err)
{
	const struct request *request = destination->request;

	/* A session that was recorded under sudo is root's, even in a directory of the user's. */
	if (access(destination->current, W_OK))
		return errno != EACCES ||
		       fail(err,
			    "cannot add to %s: it is not yours to write. Use sudo, or leave out "
			    "--append",
			    destination->current);
	return request->append == APPEND_ALWAYS || !request_profiles_command(request) ||
	       check_same_command(destination->current, command_line, err);
}

static bool check_output(const char *output, struct error *err)
{
	struct stat status;

	return lstat(output, &status) || S_ISREG(status.st_mode) ||
	       fail(err, "%s is not a regular file: give -o another name", output);
}

bool destination_open(struct destination *destination, const struct request *request,
		      const struct session_options *store, const char *command_line,
		      struct error *err)
{
	const char *output = request->output;
	char *directory = output ? xasprintf("%s.recording-%d", output, getpid())
				 : xstrdup(request->directory);

	*destination = (struct destination){
		.request = request,
		.store = *store,
		.directory = directory,
		.current = session_path(directory, SESSION_CURRENT),
		.named = request->name ? session_path(directory, request->name) : NULL,
	};
	if (output && !check_output(output, err))
		return false;
	if (!session_directory_create_personal(directory, store, err) ||
	    !lock_take(&destination->lock, directory, err))
		return fail(err, "%s\nChoose another %s.", err->message,
			    output ? "file with -o FILE" : "directory with -d DIR");
	if (destination->named && exists(destination->named))
		return fail(err, "session:%s already exists. Choose another name, or remove %s",
			    request->name, destination->named);
	if (request->append != APPEND_NEVER)
		return check_appendable(destination, command_line, err);
	destination->displaces = exists(output ? output : destination->current);
	return rotation_begin(&destination->rotation, directory, err);
}

void destination_commit(struct destination *destination)
{
	struct error trouble;

	if (!rotation_finish(&destination->rotation, &trouble))
		message_warning("%s", trouble.message);
}

/* A temporary directory that still holds a session stays. */
static void release_directory(struct destination *destination)
{
	AUTO_FREE char *samples = xasprintf("%s/samples", destination->directory);

	lock_release(&destination->lock);
	if (destination->request->output && !rmdir(samples))
		rmdir(destination->directory);
}

bool destination_keep(struct destination *destination, struct error *err)
{
	const char *output = destination->request->output;
	bool kept = true;

	destination_commit(destination);
	if (output)
		kept = history_replace(destination->current, output, err);
	else if (destination->named)
		kept = session_copy(destination->current, destination->named, &destination->store,
				    err);
	release_directory(destination);
	return kept;
}

void destination_discard(struct destination *destination)
{
	struct error trouble;

	if (!rotation_undo(&destination->rotation, &trouble))
		message_warning("%s", trouble.message);
	release_directory(destination);
}

void destination_free(struct destination *destination)
{
	lock_release(&destination->lock);
	free(destination->directory);
	free(destination->current);
	free(destination->named);
}

const char *destination_file(const struct destination *destination)
{
	return destination->request->output ? destination->request->output : destination->current;
}
