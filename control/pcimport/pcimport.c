/* pcimport: a perf.data file becomes a directory's current session. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "control/common/next_report.h"
#include "control/common/rotation.h"
#include "control/pcimport/progress_bar.h"
#include "daemon/sandbox/server.h"
#include "daemon/sources/perf_data/import.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/base/options.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"

struct request {
	const char *directory;
	uint32_t separate;
	struct image_search *search;
};

static void show_progress(void *bar, uint64_t bytes, uint64_t total, uint64_t samples)
{
	progress_bar_draw(bar, bytes, total, samples);
}

static const struct option_spec options[] = {
	{ 'd', "session-dir", "DIR", "put the session in DIR (default: ./pcprof_data)" },
	{ 'p', "image-path", "DIRS", "look here for binaries that have moved since the recording" },
	{ 't', "separate-thread", NULL, "keep each thread's samples apart" },
	{ 'c', "separate-cpu", NULL, "keep each CPU's samples apart" },
};

static volatile sig_atomic_t cancelled, interrupts_to_ignore;

static bool handle_option(void *context, int id, const char *value, struct error *err)
{
	struct request *request = context;

	if (id == 'd') {
		request->directory = value;
		return *value || fail(err, "the directory's name is empty");
	}
	if (id == 'p') {
		text_split(&request->search->image_paths, value, ',');
		VECTOR_EACH(path, &request->search->image_paths)
			if (access(*path, F_OK))
				return fail_errno(err, "cannot use %s", *path);
		return true;
	}
	request->separate |= id == 't' ? SEPARATE_THREAD : SEPARATE_CPU;
	return true;
}

static void note_signal(int number)
{
	if (number == SIGINT && interrupts_to_ignore)
		interrupts_to_ignore = 0;
	else
		cancelled = 1;
}

/* Ctrl-C is how `perf record -o - | pcimport -` is ended, so a pipe is read on to its end. */
static void catch_signals(bool piped)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };

	interrupts_to_ignore = piped;
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		struct sigaction old;

		if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &(struct sigaction){ .sa_handler = note_signal },
				  NULL);
	}
}

static bool make_current(const char *directory, const char *imported, struct error *err)
{
	struct rotation rotation;
	struct error later;

	if (!rotation_begin(&rotation, directory, err))
		return false;
	if (session_move(imported, rotation.current, false, err))
		return rotation_finish(&rotation, err);
	rotation_undo(&rotation, &later);
	return false;
}

static bool import_into(const struct request *request, struct perf_data *data,
			struct import_result *result, struct error *err)
{
	const char *directory = request->directory;
	AUTO_FREE char *name = xasprintf(".import-%s", perf_data_recording(data)->run.uuid);
	AUTO_FREE char *temporary = session_path(directory, name);
	struct progress_bar bar = progress_bar_start();
	struct import_options import = {
		.session = temporary,
		.store = session_default_options(),
		.separate = request->separate,
		.search = request->search,
		.progress = show_progress,
		.context = &bar,
	};
	struct error later;

	import.store.keep_steps = true;
	if (!session_directory_create_personal(directory, &import.store, err))
		return false;
	const bool imported = import_recording(data, &import, result, err);

	progress_bar_erase(&bar);
	if (imported && (!cancelled || fail(err, "interrupted")) &&
	    make_current(directory, temporary, err))
		return true;
	session_remove(temporary, &later);
	return false;
}

static void summarize(const struct request *request, const struct import_result *result)
{
	AUTO(buffer_free) struct buffer lost = { 0 };
	AUTO_FREE char *command = next_report(request->directory, "-l");

	VECTOR_EACH(warning, &result->warnings)
		message_warning("%s", *warning);
	if (result->lost)
		buffer_printf(&lost, " (perf lost %" PRIu64 " more)", result->lost);
	message_plain("Imported %" PRIu64 " sample%s%s. Next: %s", result->samples,
		      result->samples == 1 ? "" : "s", buffer_text(&lost), command);
}

static int import_file(const struct request *request, const char *path)
{
	const bool standard = strcmp(path, "-") == 0;
	struct import_result result = { 0 };
	struct error err = { 0 };

	if (standard && isatty(STDIN_FILENO))
		return message_error(
			"standard input is a terminal; pipe a recording into it, as in "
			"`perf record -o - COMMAND | pcimport -`");
	AUTO_PTR(perf_data) struct perf_data *data = perf_data_open(path, &cancelled, &err);

	if (!data && err.code == EACCES)
		fail(&err,
		     "%s. perf lets only the user who recorded a file read it: run this with sudo",
		     err.message);
	if (data)
		catch_signals(!perf_data_modified(data));
	const bool done = data && import_into(request, data, &result, &err);

	if (done)
		summarize(request, &result);
	text_list_free(&result.warnings);
	return done ? 0
		    : message_error("cannot import %s: %s", standard ? "standard input" : path,
				    err.message);
}

int main(int argc, char **argv)
{
	inspector_serve_if_asked(argc, argv);
	file_reserve_streams();

	AUTO(image_search_free) struct image_search search = { 0 };
	struct request request = { .directory = SESSION_LOCAL_DIRECTORY,
				   .search = &search,
				   .separate = SEPARATE_LIBRARY | SEPARATE_KERNEL };
	const struct option_group group = { options, COUNT_OF(options), handle_option, &request };
	const struct command_spec command = {
		.name = "pcimport",
		.synopsis = "[OPTIONS] FILE|-",
		.summary = "Make a perf.data recording the current session.",
		.examples = "pcimport perf.data && pcreport -l\n"
			    "pcimport -d /tmp/old perf.data.old\n"
			    "perf record --call-graph dwarf -o - ./server | pcimport -\n",
		.groups = &group,
		.group_count = 1,
	};
	struct error err = { 0 };
	const int first = options_parse(&command, argc, argv, &err);

	if (first < 0)
		return message_error("%s", err.message);
	if (argc - first != 1)
		return message_error("name one recording, as in `pcimport perf.data`, or - for "
				     "standard input");
	return import_file(&request, argv[first]);
}
