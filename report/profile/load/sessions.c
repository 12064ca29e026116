#include "report/profile/load/sessions.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/config/daemonrc.h"
#include "lib/store/directory.h"
#include "report/profile/perf_files.h"

struct directory {
	char *path;
	text_list sessions; /* their names, sorted */
	int64_t written;    /* the last write to a session that can be read; 0 if there is none */
};

static void directory_free(struct directory *directory)
{
	free(directory->path);
	text_list_free(&directory->sessions);
}

char *sessions_name_of(const char *path)
{
	return session_stem(text_base_name(path));
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Takes `path` over. */
static struct directory directory_scan(char *path)
{
	AUTO_FREE char *samples = xasprintf("%s/samples", path);
	struct directory directory = { .path = path };
	DIR *entries = opendir(samples);

	if (!entries)
		return directory;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		const char *name = entry->d_name;
		struct stat status;

		if (text_ends_with(name, SESSION_SUFFIX))
			VECTOR_PUSH(&directory.sessions, sessions_name_of(name));
		else if (!text_ends_with(name, SESSION_SUFFIX "-wal"))
			continue;
		/* A reader may leave an empty log behind. */
		if (!fstatat(dirfd(entries), name, &status, 0) && status.st_size &&
		    !faccessat(dirfd(entries), name, R_OK, 0))
			directory.written =
				MAX(directory.written, clock_from_timespec(status.st_mtim));
	}
	closedir(entries);
	VECTOR_SORT(&directory.sessions, compare_names);
	return directory;
}

/*
 * When the user last turned to this directory. A collector that is still running writes every
 * second whatever the user does, so for its session the time that counts is when it was started.
 */
static int64_t last_used(const struct directory *directory)
{
	AUTO_FREE char *path = session_path(directory->path, SESSION_CURRENT);
	/* No slice ends this late, so only the runs are read. */
	const struct session_query query = { .since = { .kind = TIME_ABSOLUTE,
							.nanoseconds = INT64_MAX } };
	AUTO(tally_free) struct tally tally;
	struct error ignored;

	tally_init(&tally);
	if (session_read(&(const char *){ path }, 1, &query, &tally, &ignored))
		VECTOR_EACH(run, &tally.runs)
			if (run->live)
				return run->started;
	return directory->written;
}

/* `other` is the default directory that was passed over, if it holds sessions too. */
static void choose_directory(const struct profile_request *request, struct directory *chosen,
			     struct directory *other)
{
	const char *given = request->settings->session_directory, *archive = request->spec->archive;

	if (archive || given) {
		*chosen = directory_scan(archive ? xasprintf("%s/" ARCHIVE_HOME, archive)
						 : xstrdup(given));
		return;
	}
	const struct directory local = directory_scan(xstrdup("./" SESSION_LOCAL_DIRECTORY));
	const struct directory setup = directory_scan(daemonrc_session_directory());
	const bool use_local = local.sessions.count &&
			       (!setup.sessions.count || last_used(&local) >= last_used(&setup));

	*chosen = use_local ? local : setup;
	*other = use_local ? setup : local;
	if (file_is_same(local.path, setup.path))
		text_list_free(&other->sessions);
}

static bool is_path(const char *item)
{
	return *item == '.' || strchr(item, '/') || text_ends_with(item, SESSION_SUFFIX);
}

static bool is_excluded(const struct spec *spec, const char *path)
{
	const char *file = text_base_name(path);
	AUTO_FREE char *name = sessions_name_of(path);

	VECTOR_EACH(pattern, &spec->excluded_sessions)
		if (!fnmatch(*pattern, name, 0) || !fnmatch(*pattern, file, 0) ||
		    (is_path(*pattern) && file_is_same(*pattern, path)))
			return true;
	return false;
}

static void add_file(struct profile *profile, const char *path)
{
	if (!is_excluded(profile->request.spec, path))
		VECTOR_PUSH(&profile->session_paths, xstrdup(path));
}

static bool add_by_path(struct profile *profile, const char *item, struct error *err)
{
	AUTO_FREE char *inside = session_path(item, SESSION_CURRENT);
	AUTO_FREE char *suffixed = xasprintf("%s" SESSION_SUFFIX, item);
	const char *const candidates[] = { inside, suffixed, item };
	glob_t matches;

	if (perf_file_is(item)) {
		const char *imported = perf_file_session(profile, item, err);

		if (imported)
			add_file(profile, imported);
		return imported;
	}
	for (size_t i = 0; i < COUNT_OF(candidates); i++) {
		if (!access(candidates[i], F_OK)) {
			add_file(profile, candidates[i]);
			return true;
		}
	}
	fail_errno(err, "cannot read the session %s", item);
	if (glob(item, 0, NULL, &matches))
		return false;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		add_file(profile, matches.gl_pathv[i]);
	globfree(&matches);
	return true;
}

static void describe_directory(const struct directory *directory, struct buffer *out)
{
	enum {
		MOST_NAMES = 12
	};

	if (!directory->sessions.count)
		return;
	buffer_printf(out, "\n%s holds", directory->path);
	for (size_t i = 0; i < MIN(directory->sessions.count, MOST_NAMES); i++)
		buffer_printf(out, " session:%s", directory->sessions.items[i]);
	buffer_add_text(out, directory->sessions.count > MOST_NAMES ? " ..." : "");
}

static bool add_by_name(struct profile *profile, const char *item, const struct directory *chosen,
			const struct directory *other, struct error *err)
{
	AUTO_FREE char *exact = session_path(chosen->path, item);
	AUTO(buffer_free) struct buffer advice = { 0 };
	bool found = false;

	if (!access(exact, F_OK)) {
		add_file(profile, exact);
		return true;
	}
	if (errno == EACCES)
		return fail(err,
			    "cannot read %s: Permission denied. A session can be read by root, by "
			    "the user who ran sudo pcontrol, and by the group of pcontrol --group",
			    exact);
	VECTOR_EACH(name, &chosen->sessions) {
		AUTO_FREE char *path = session_path(chosen->path, *name);

		if (!fnmatch(item, *name, 0)) {
			add_file(profile, path);
			found = true;
		}
	}
	describe_directory(chosen, &advice);
	describe_directory(other, &advice);
	if (profile->request.spec->archive)
		buffer_add_text(&advice, "\nGive archive: a directory that pcarchive -o wrote.");
	else if (text_list_has(&other->sessions, item))
		buffer_add_text(&advice, "\nChoose the directory that has it with --session-dir.");
	else if (text_ends_with(chosen->path, SESSION_SUFFIX))
		buffer_printf(&advice, "\nTo name a file, write session:%s", chosen->path);
	else if (!strcmp(text_base_name(chosen->path), "samples") && !chosen->sessions.count)
		buffer_add_text(&advice, "\nGive --session-dir the directory that holds samples/.");
	else if (!chosen->sessions.count || other->sessions.count)
		buffer_add_text(&advice, "\nRecord with 'pcrecord COMMAND' or 'pcontrol --start', "
					 "or choose a directory with --session-dir.");
	return found || fail(err, "No sample found: there is no %s%s", exact, buffer_text(&advice));
}

bool sessions_find(struct profile *profile, struct error *err)
{
	const text_list *items = &profile->request.spec->sessions;
	AUTO(directory_free) struct directory chosen = { 0 };
	AUTO(directory_free) struct directory other = { 0 };

	choose_directory(&profile->request, &chosen, &other);
	for (size_t i = 0; i < MAX(items->count, 1); i++) {
		const char *item = items->count ? items->items[i] : SESSION_CURRENT;

		if (is_path(item) ? !add_by_path(profile, item, err)
				  : !add_by_name(profile, item, &chosen, &other, err))
			return false;
		profile->session_was_chosen |= !is_path(item) && other.sessions.count;
	}
	if (profile->request.settings->verbose)
		VECTOR_EACH(path, &profile->session_paths)
			profile_note(profile, "Read the session %s.", *path);
	return profile->session_paths.count || fail(err, "session-exclude: leaves no session");
}

bool sessions_include(const struct profile *profile, const char *path)
{
	VECTOR_EACH(session, &profile->session_paths)
		if (file_is_same(*session, path))
			return true;
	/* A perf.data is read through a session that was made of it. */
	VECTOR_EACH(item, &profile->request.spec->sessions)
		if (is_path(*item) && file_is_same(*item, path))
			return true;
	return false;
}

void sessions_list_all(const struct settings *settings, text_list *paths)
{
	static const struct spec everything;
	const struct profile_request request = { .settings = settings, .spec = &everything };
	struct directory directories[2] = { 0 };

	choose_directory(&request, &directories[0], &directories[1]);
	for (size_t i = 0; i < COUNT_OF(directories); i++) {
		VECTOR_EACH(name, &directories[i].sessions)
			VECTOR_PUSH(paths, session_path(directories[i].path, *name));
		directory_free(&directories[i]);
	}
}
