/*
 * A session is in write-ahead mode while it is written, and a single file afterwards. Its readers
 * may lack the right to create files, so it is never left in a state that needs repair: a new file
 * appears whole, side files get their access before SQLite uses them, and the mode changes by one
 * write, with no rollback journal.
 *
 * The writer holds locks on bytes far past the end of the file. One keeps other writers out, and
 * the position of another tells readers the id of the run being written. A third is held for the
 * moment in which a new file has taken the name while the old one's side files are still there, and
 * readers wait for it. The kernel releases all of them when the writer ends, however it ends.
 */
#include "lib/store/file/session_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/store/directory.h"
#include "lib/store/file/schema.h"
#include "lib/store/file/side_files.h"

#define WRITER_BYTE (INT64_C(1) << 48)
#define REPLACING_BYTE (WRITER_BYTE + 1)
#define FIRST_RUN_BYTE (WRITER_BYTE + 2)

enum {
	WORK_PER_BYTE = 16,
	WORK_FOR_ANY_FILE = 1 << 24,
	LARGEST_NEW_FILE = 1 << 20,
	ATTEMPTS = 25,
	READ_ATTEMPTS = 200,
	PAUSE_MILLISECONDS = 10,
};

uint64_t session_file_size(const struct database *db)
{
	return side_files_total_size(db->path, db->fd);
}

static struct database *connect_to(const char *path, int fd, const char *real_path,
				   const char *query, int flags)
{
	AUTO(buffer_free) struct buffer uri = { 0 };

	buffer_add_text(&uri, "file:");
	for (const char *at = real_path; *at; at++)
		buffer_printf(&uri, strchr("%?#", *at) ? "%%%02x" : "%c", *at);
	buffer_add_text(&uri, query);
	return database_open(path, fd, buffer_text(&uri), flags | SQLITE_OPEN_NOFOLLOW);
}

static bool set_lock(int fd, short type, int64_t start, int64_t length)
{
	const struct flock lock = { .l_type = type, .l_start = start, .l_len = length };

	return !fcntl(fd, F_OFD_SETLK, &lock);
}

void session_file_mark_live(struct database *db, int64_t run)
{
	set_lock(db->fd, F_UNLCK, FIRST_RUN_BYTE, 0);
	set_lock(db->fd, F_WRLCK, FIRST_RUN_BYTE + run % WRITER_BYTE, 1);
}

static int64_t find_live_run(int fd)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = FIRST_RUN_BYTE };

	return fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK
		       ? 0
		       : lock.l_start - FIRST_RUN_BYTE;
}

static bool wants_log(int fd)
{
	uint8_t header[32];
	const ssize_t got = pread(fd, header, sizeof header, 0);

	return got > 0 && schema_header_wants_log(cursor_over(header, (size_t)got));
}

static void explain_refusal(const char *path, struct error *err)
{
	if (err->code != EACCES)
		return;
	if (getxattr(path, SESSION_ACL_ATTRIBUTE, NULL, 0) < 0 && errno == EOPNOTSUPP)
		fail(err,
		     "cannot open %s: Permission denied; its file system has no ACLs, so the user "
		     "who "
		     "ran sudo could not be given access. Report with sudo, use pcontrol --group, "
		     "or "
		     "choose another file system with --session-dir",
		     path);
	else
		fail(err,
		     "cannot open %s: Permission denied; a session is for its owner, the user who "
		     "ran "
		     "sudo, and the group given to pcontrol --group",
		     path);
	err->code = EACCES;
}

static bool is_being_replaced(const char *path, struct error *err)
{
	fail(err, "the session %s is being replaced; try again", path);
	if (err)
		err->code = EAGAIN;
	return false;
}

/*
 * A new session has no side files until its writer opens it, so SQLite cannot keep that writer from
 * changing it under a reader. The reader takes a copy, which is good if the file has not changed.
 */
static struct database *connect_to_copy(const char *path, const char *real, int fd,
					const struct stat *before, struct error *err)
{
	AUTO_CLOSE int copy = memfd_create("session", MFD_CLOEXEC);
	struct stat after;
	off_t start = 0;

	if (copy < 0 || sendfile(copy, fd, &start, (size_t)before->st_size) < 0 ||
	    !schema_header_set_log(copy, false)) {
		fail_errno(err, "cannot read %s", path);
		return NULL;
	}
	if (side_files_have_log(real) || !wants_log(fd) || fstat(fd, &after) ||
	    after.st_size != before->st_size || after.st_mtim.tv_sec != before->st_mtim.tv_sec ||
	    after.st_mtim.tv_nsec != before->st_mtim.tv_nsec) {
		is_being_replaced(path, err);
		return NULL;
	}
	return database_open_mapped(path, copy, (uint64_t)start);
}

static struct database *connect_by_name(const char *path, const char *real, int fd,
					const struct stat *status, struct error *err)
{
	if (!side_files_check(real, err))
		return NULL;
	if (!wants_log(fd) || side_files_have_log(real))
		return connect_to(path, -1, real, "", SQLITE_OPEN_READONLY);
	if (status->st_size <= LARGEST_NEW_FILE)
		return connect_to_copy(path, real, fd, status, err);
	/* The main file has been copied alone, and SQLite would try to create the side files. */
	return connect_to(path, -1, real, "?immutable=1", SQLITE_OPEN_READONLY);
}

/* A removed file can still be named under /proc by whoever holds it open, but its log cannot. */
static struct database *connect_to_removed(const char *path, int fd, uint64_t size,
					   struct error *err)
{
	if (!wants_log(fd))
		return database_open_mapped(path, fd, size);
	fail(err, "the session was removed while a collector or a reader had it open");
	return NULL;
}

static struct database *begin_reading(const char *path, int fd, struct error *err)
{
	AUTO_FREE char *real = realpath(path, NULL);
	struct stat status;

	if (fstat(fd, &status) || (!real && status.st_nlink)) {
		fail_errno(err, "cannot open %s", path);
		return NULL;
	}
	const uint64_t size = side_files_total_size(real ?: path, fd);
	AUTO_PTR(database)
	struct database *db = real ? connect_by_name(path, real, fd, &status, err)
				   : connect_to_removed(path, fd, size, err);

	if (!db)
		return NULL;
	db->budget = WORK_FOR_ANY_FILE + WORK_PER_BYTE * (int64_t)(size % WRITER_BYTE);
	SQL_RUN(db, "BEGIN");
	schema_check(db);
	database_script(db, "PRAGMA cache_size = 64");
	return !db->failed || database_end(db, err) ? TAKE(db) : NULL;
}

/* SQLite opens the file by name, so it may have met a successor, or a predecessor's side files. */
static bool keeps_its_name(const char *path, int fd, struct error *err)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = REPLACING_BYTE, .l_len = 1 };
	struct stat named, opened;

	if ((fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK) && !stat(path, &named) &&
	    !fstat(fd, &opened) && file_status_is_same(&named, &opened))
		return true;
	return is_being_replaced(path, err);
}

static bool try_to_read(const char *path, struct snapshot *snapshot, struct error *err)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, err);

	if (fd < 0) {
		explain_refusal(path, err);
		return false;
	}
	if (!keeps_its_name(path, fd, err))
		return false;
	snapshot->live_runs[0] = find_live_run(fd);
	AUTO_PTR(database) struct database *db = begin_reading(path, fd, err);

	snapshot->live_runs[1] = find_live_run(fd);
	if (!keeps_its_name(path, fd, err) || !db)
		return false;
	db->fd = file_take(&fd);
	snapshot->db = TAKE(db);
	return true;
}

/* A reader also has to wait while a starting writer sets up the log's index. */
bool session_file_read(const char *path, struct snapshot *snapshot, struct error *err)
{
	struct error failure;

	*snapshot = (struct snapshot){ 0 };
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		if (try_to_read(path, snapshot, &failure))
			return true;
		if (failure.code != EAGAIN)
			break;
		sqlite3_sleep(PAUSE_MILLISECONDS);
	}
	if (err)
		*err = failure;
	return false;
}

bool session_file_check_parent(const char *path, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(path);
	const char *parent = dirname(copy);
	struct stat status;

	if (strcmp(text_base_name(parent), "samples") != 0 || lstat(parent, &status) ||
	    !S_ISLNK(status.st_mode))
		return true;
	return fail(err,
		    "%s is a symbolic link, which pcprof does not follow; remove it, or name "
		    "another session directory",
		    parent);
}

int session_file_lock(const char *path, struct error *err)
{
	AUTO_CLOSE int fd =
		session_file_check_parent(path, err) ? file_open_plain(path, 0, err) : -1;

	if (fd < 0)
		return -1;
	const bool locked = set_lock(fd, F_WRLCK, WRITER_BYTE, 1);

	/*
	 * Another writer may have replaced the file, and let go of this one, since it was opened.
	 */
	if (locked && keeps_its_name(path, fd, NULL))
		return file_take(&fd);
	if (!locked && errno != EAGAIN && errno != EACCES) {
		fail_errno(err, "cannot lock %s", path);
		return -1;
	}
	fail(err,
	     "another collector is writing the session %s; stop it, or name another session "
	     "directory",
	     path);
	if (err)
		err->code = EBUSY;
	return -1;
}

struct database *session_file_connect(const char *path, int fd)
{
	AUTO_FREE char *copy = xstrdup(path);
	AUTO_FREE char *parent = realpath(dirname(copy), NULL);
	AUTO_FREE char *real = parent ? xasprintf("%s/%s", strcmp(parent, "/") != 0 ? parent : "",
						  text_base_name(path))
				      : xstrdup(path);
	struct database *db = connect_to(real, fd, real, "", SQLITE_OPEN_READWRITE);

	if (!db->failed)
		db->failed = !side_files_check(real, &db->error);
	return db;
}

static bool take_name(const char *draft, const char *path, bool replace)
{
	if (!renameat2(AT_FDCWD, draft, AT_FDCWD, path, replace ? 0 : RENAME_NOREPLACE))
		return true;
	/* NFS has no such flag. */
	return errno == EINVAL && !link(draft, path) && !unlink(draft);
}

bool session_file_publish(int fd, const char *draft, const char *path, bool replace,
			  struct error *err)
{
	if (!set_lock(fd, F_WRLCK, WRITER_BYTE, 2) || !take_name(draft, path, replace))
		return fail_errno(err, "cannot put it in place");
	const bool removed = side_files_remove(path, err);

	set_lock(fd, F_UNLCK, REPLACING_BYTE, 1);
	return removed;
}

int session_file_create(const char *path, bool replace, const struct session_options *options,
			struct error *err)
{
	AUTO(buffer_free) struct buffer contents = { 0 };
	AUTO_FREE char *draft = xasprintf("%s-XXXXXX", path);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd >= 0 && schema_empty_file(&contents, err) &&
	    session_grant_access(fd, options, err) &&
	    file_write_all(fd, contents.bytes, contents.size, err) &&
	    session_file_publish(fd, draft, path, replace, err))
		return file_take(&fd);
	if (fd < 0) {
		fail_errno(err, "cannot create %s", path);
	} else {
		unlink(draft);
		fail_context(err, "cannot create %s", path);
	}
	return -1;
}

/* Checks by reading alone, so that a file which is not a session is left exactly as it is. */
static bool is_session(const char *path, struct error *err)
{
	struct snapshot snapshot;
	const bool opened = session_file_read(path, &snapshot, err);

	database_close(snapshot.db);
	return opened;
}

bool session_file_start_log(struct database *db, struct error *err)
{
	bool logged = false;

	SQL_EACH(row, db, "PRAGMA journal_mode")
		logged = !strcmp(row_text(&row), "wal");
	if (logged || db->failed)
		return database_end(db, err);
	sqlite3_busy_timeout(db->handle, ATTEMPTS * PAUSE_MILLISECONDS);
	database_script(db, "PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL");
	sqlite3_busy_timeout(db->handle, DATABASE_BUSY_MILLISECONDS);
	return database_end(db, err);
}

struct database *session_file_write(const char *path, const struct session_options *options,
				    bool *created, struct error *err)
{
	struct stat status;
	const bool exists = !lstat(path, &status);

	if (!session_file_check_parent(path, err))
		return NULL;
	*created = !exists || (S_ISREG(status.st_mode) && !status.st_size);
	AUTO_CLOSE int fd = *created ? session_file_create(path, exists, options, err)
				     : session_file_lock(path, err);

	if (fd < 0 ||
	    !(*created || (is_session(path, err) && plain_file_claim(fd, path, options, err))) ||
	    !side_files_prepare(path, options, err))
		return NULL;
	AUTO_PTR(database) struct database *db = session_file_connect(path, file_take(&fd));

	schema_check(db);
	return database_end(db, err) ? TAKE(db) : NULL;
}

bool session_file_is_in_place(const struct database *db, struct error *err)
{
	struct stat named, opened;

	if (!lstat(db->path, &named) && !fstat(db->fd, &opened) && named.st_dev == opened.st_dev &&
	    named.st_ino == opened.st_ino && side_files_have_log(db->path))
		return true;
	fail(err, "the session %s was removed or replaced while it was being written", db->path);
	if (err)
		err->code = ENOENT;
	return false;
}

bool session_file_empty_log(struct database *db)
{
	sqlite3_busy_timeout(db->handle, 0);
	const int status =
		sqlite3_wal_checkpoint_v2(db->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);

	sqlite3_busy_timeout(db->handle, DATABASE_BUSY_MILLISECONDS);
	return status == SQLITE_OK;
}

/*
 * Readers get only a short wait. That is enough for a report to finish, and an idle sqlite3 shell
 * would never let go.
 */
bool session_file_fold(struct database *db)
{
	sqlite3_busy_timeout(db->handle, 0);
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		struct error err;

		database_script(db, "PRAGMA journal_mode = MEMORY");
		if (database_end(db, &err))
			return side_files_remove(db->path, NULL);
		if (err.code != EBUSY)
			break;
		sqlite3_sleep(PAUSE_MILLISECONDS);
	}
	session_file_empty_log(db);
	return false;
}
