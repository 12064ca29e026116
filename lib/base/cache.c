/*
 * Each entry is one file, named by a checksum of its key. It holds the contents, the whole key, and
 * a checksum of both.
 *
 * There are no locks and no temporary files. A writer removes the old file and creates a new one,
 * so no file is ever written twice. One that is unfinished, whether its writer is still at work or
 * was killed, fails its checksum as a damaged one does, and is replaced by the next writer.
 *
 * The first digit of a name is its group. Each group is bounded by itself, so that a writer need
 * only look at a sixteenth of the files to make room.
 */
#include "lib/base/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "config.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/vector.h"

#define ENTRY_SUFFIX ".pccache"

enum {
	NAME_DIGITS = 8,
	/* The end of a nearly full disk is left for sessions. */
	SPARED_DISK_BYTES = 64 << 20,
	/* An entry's modification time says when it was last used, to within this. */
	USE_PRECISION_SECONDS = 3600,
};

struct entry {
	struct buffer key; /* the caller's, and the program's file */
	char name[NAME_DIGITS + sizeof ENTRY_SUFFIX];
	int directory;
};

struct neighbour {
	char name[NAME_DIGITS + sizeof ENTRY_SUFFIX];
	int64_t used;
	uint64_t size;
};

void cache_key_add_text(struct buffer *key, const char *text)
{
	buffer_add(key, text, strlen(text) + 1);
}

void cache_key_add_file(struct buffer *key, const struct stat *status)
{
	const uint64_t facts[] = { status->st_dev, status->st_ino, (uint64_t)status->st_size,
				   (uint64_t)clock_from_timespec(status->st_mtim),
				   (uint64_t)clock_from_timespec(status->st_ctim) };

	buffer_add(key, facts, sizeof facts);
}

bool cache_key_add_boot(struct buffer *key)
{
	AUTO_FREE char *boot = file_read_line("/proc/sys/kernel/random/boot_id");

	if (boot)
		cache_key_add_text(key, boot);
	return boot != NULL;
}

static bool is_ours(const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_uid == geteuid();
}

/* sudo may keep the variables of the user who ran it. The account's own home is used then. */
static char *directory_path(void)
{
	const char *chosen = getenv("PCPROF_CACHE"), *base = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");
	struct passwd account, *found;
	char strings[4096];

	if (chosen)
		return *chosen ? xstrdup(chosen) : NULL;
	if (base && *base == '/' && (is_ours(base) || access(base, F_OK)))
		return xasprintf("%s/pcprof", base);
	if (!home || *home != '/' || access(home, F_OK))
		return NULL;
	if (!is_ours(home)) {
		if (getpwuid_r(geteuid(), &account, strings, sizeof strings, &found) || !found)
			return NULL;
		home = account.pw_dir;
	}
	return xasprintf("%s/.cache/pcprof", home);
}

/* Creates what is missing of the path, but only inside our own directories or one such as /tmp. */
static void make_directories(const char *path)
{
	bool may_create = *path != '/' && is_ours(".");

	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		AUTO_FREE char *prefix = xstrndup(path, (size_t)(end - path));
		struct stat status;

		if (may_create)
			mkdir(prefix, 0700);
		if (stat(prefix, &status))
			return;
		may_create = status.st_uid == geteuid() || (status.st_mode & S_ISVTX);
	}
}

static void entry_close(struct entry *entry)
{
	buffer_free(&entry->key);
	file_close(&entry->directory);
}

static bool entry_open(struct entry *entry, const struct buffer *key, bool to_store)
{
	AUTO_FREE char *path = directory_path();
	struct stat status;

	*entry = (struct entry){ .directory = -1 };
	if (!path || stat("/proc/self/exe", &status))
		return false;
	buffer_add(&entry->key, key->bytes, key->size);
	cache_key_add_file(&entry->key, &status);
	cache_key_add_text(&entry->key, PACKAGE_VERSION);
	buffer_add(&entry->key, &key->size, sizeof key->size);
	snprintf(entry->name, sizeof entry->name, "%08" PRIx32 ENTRY_SUFFIX,
		 libdeflate_crc32(0, entry->key.bytes, entry->key.size));
	if (to_store && access(path, F_OK))
		make_directories(path);
	entry->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return entry->directory >= 0 && !fstat(entry->directory, &status) &&
	       status.st_uid == geteuid();
}

static bool is_private_file(int fd, struct stat *status)
{
	return fd >= 0 && !fstat(fd, status) && S_ISREG(status->st_mode) &&
	       status->st_uid == geteuid() && !(status->st_mode & (S_IRWXG | S_IRWXO));
}

/* What follows the contents in the file. */
static void add_ending(struct entry *entry, const void *contents, size_t size)
{
	const uint32_t checksum = libdeflate_crc32(libdeflate_crc32(0, contents, size),
						   entry->key.bytes, entry->key.size);

	buffer_add(&entry->key, &checksum, sizeof checksum);
}

static bool read_entry(struct entry *entry, struct buffer *contents)
{
	AUTO_CLOSE int fd = openat(entry->directory, entry->name,
				   O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	const size_t ending = entry->key.size + sizeof(uint32_t);
	struct stat status;

	if (!is_private_file(fd, &status) || status.st_size > CACHE_GROUP_BYTES)
		return false;
	const size_t size = (size_t)status.st_size;

	if (size < ending || read(fd, buffer_extend(contents, size), size) != status.st_size)
		return false;
	contents->size -= ending;
	add_ending(entry, contents->bytes, contents->size);
	if (memcmp(contents->bytes + contents->size, entry->key.bytes, ending) != 0)
		return false;
	if (clock_wall() / SECOND - status.st_mtime > USE_PRECISION_SECONDS)
		futimens(fd, NULL);
	return true;
}

bool cache_load(const struct buffer *key, struct buffer *contents)
{
	AUTO(entry_close) struct entry entry;

	contents->size = 0;
	if (entry_open(&entry, key, false) && read_entry(&entry, contents))
		return true;
	buffer_free(contents);
	return false;
}

/* The directory may hold other files, which are left alone. */
static bool is_in_group(const char *name, const struct entry *entry)
{
	return *name == *entry->name && strspn(name, "0123456789abcdef") == NAME_DIGITS &&
	       !strcmp(name + NAME_DIGITS, ENTRY_SUFFIX);
}

static int compare_latest_first(const void *a, const void *b)
{
	return COMPARE(((const struct neighbour *)b)->used, ((const struct neighbour *)a)->used);
}

/* This follows the writing, so that the last of several writers sees all of their files. */
static void trim_group(struct entry *entry)
{
	DIR *listing = fdopendir(entry->directory);
	AUTO_VECTOR VECTOR(struct neighbour) group = { 0 };
	uint64_t bytes = 0, count = 0;
	struct stat status;

	if (!listing)
		return;
	const int directory = file_take(&entry->directory);

	for (const struct dirent *file; (file = readdir(listing));) {
		if (!is_in_group(file->d_name, entry) ||
		    fstatat(directory, file->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		struct neighbour found = { .used = strcmp(file->d_name, entry->name)
							   ? clock_from_timespec(status.st_mtim)
							   : INT64_MAX,
					   .size = (uint64_t)status.st_size };

		memcpy(found.name, file->d_name, sizeof found.name);
		VECTOR_PUSH(&group, found);
	}
	VECTOR_SORT(&group, compare_latest_first);
	VECTOR_EACH(file, &group) {
		bytes += file->size;
		if (++count > CACHE_GROUP_ENTRIES || bytes > CACHE_GROUP_BYTES)
			unlinkat(directory, file->name, 0);
	}
	closedir(listing);
}

/* Writing past the process's limit on file size would raise SIGXFSZ. */
static bool has_room(int directory, uint64_t size)
{
	struct statvfs disk;
	struct rlimit limit;

	return size <= CACHE_GROUP_BYTES && !getrlimit(RLIMIT_FSIZE, &limit) &&
	       size <= limit.rlim_cur && !fstatvfs(directory, &disk) &&
	       (!disk.f_blocks || disk.f_bavail * disk.f_frsize >= size + SPARED_DISK_BYTES);
}

void cache_store(const struct buffer *key, const struct buffer *contents)
{
	AUTO(entry_close) struct entry entry;
	struct stat status;

	if (!entry_open(&entry, key, true))
		return;
	add_ending(&entry, contents->bytes, contents->size);
	if (!has_room(entry.directory, contents->size + entry.key.size))
		return;
	unlinkat(entry.directory, entry.name, 0);
	AUTO_CLOSE int fd =
		openat(entry.directory, entry.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return;
	if (is_private_file(fd, &status) &&
	    file_write_all(fd, contents->bytes, contents->size, NULL) &&
	    file_write_all(fd, entry.key.bytes, entry.key.size, NULL))
		trim_group(&entry);
	else
		unlinkat(entry.directory, entry.name, 0);
}
