#include "report/annotate/source_access.h"

#include <strings.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/image/dwarf/lines.h"
#include "lib/image/source_code.h"

static const struct source_namer unknown_namer = { .user = SOURCE_NO_USER };

/* Where several other users may have named a file, none of them can vouch for it. */
static void add_user(struct source_namer *namer, uid_t user)
{
	if (!user || user == geteuid())
		return;
	*namer = namer->is_trusted || namer->user == user ? (struct source_namer){ .user = user }
							  : unknown_namer;
}

/* False if the run's users are unknown, or are those of another machine. */
static bool add_users_of_run(struct source_namer *namer, const struct run *run)
{
	const char *list = run_property(run, SOURCE_USERS);
	AUTO(text_list_free) text_list words = { 0 };
	struct utsname system;

	if (run_property(run, RUN_PROPERTY_SOURCE) || uname(&system) ||
	    strcmp(run->host, system.nodename) != 0)
		return false;
	if (list)
		text_split(&words, list, ',');
	VECTOR_EACH(word, &words) {
		uint64_t user;

		if (!parse_number(*word, 0, SOURCE_NO_USER, &user, NULL))
			return false;
		add_user(namer, (uid_t)user);
	}
	return true;
}

/* Whoever owns a session could have written anything into it, and so counts as a user too. */
static struct source_namer interpreted_namer(const struct profile *profile)
{
	struct source_namer namer = { .is_trusted = true, .user = SOURCE_NO_USER };
	bool has_users = false;

	VECTOR_EACH(number, &profile->runs) {
		const struct run *run = &profile->tally.runs.items[*number];

		if (!add_users_of_run(&namer, run))
			return unknown_namer;
		has_users |= run_property(run, SOURCE_USERS) != NULL;
	}
	VECTOR_EACH(path, &profile->session_paths) {
		struct stat status;

		if (stat(*path, &status))
			return unknown_namer;
		add_user(&namer, status.st_uid);
	}
	return has_users ? namer : unknown_namer;
}

struct source_namer source_namer_of(struct profile *profile, uint32_t image)
{
	struct elf_image *binary = profile_image_file(profile, image);
	struct source_namer namer = unknown_namer;

	if (tally_image(&profile->tally, image)->kind == IMAGE_SOURCE)
		return interpreted_namer(profile);
	namer.is_trusted = binary && !elf_image_is_foreign(binary, &namer.user);
	return namer;
}

static bool is_under_any(const text_list *directories, const char *real_path)
{
	VECTOR_EACH(directory, directories) {
		AUTO_FREE char *real = realpath(*directory, NULL);

		if (real && text_starts_with(real_path, real) && real_path[strlen(real)] == '/')
			return true;
	}
	return false;
}

/*
 * Whether `user` can read the file through the permissions of others. Groups and ACLs are not
 * consulted. `real_path` is overwritten as its directories are checked.
 */
static bool is_public(const struct stat *file, char *real_path, uid_t user)
{
	struct stat status;

	for (char *slash; (slash = strrchr(real_path, '/')) && slash != real_path;) {
		*slash = '\0';
		if (stat(real_path, &status) ||
		    (status.st_uid != user && !(status.st_mode & S_IXOTH)))
			return false;
	}
	return file->st_mode & S_IROTH;
}

/* C++'s standard headers have no suffix, and a toolchain may lie in a private home directory. */
static bool looks_like_source(int fd, const char *real_path)
{
	static const char *const suffixes[] = {
		"adb",  "ads",  "asm",  "c",   "c++",   "cbl",   "cc",  "clj",    "cob", "cp",
		"cpp",  "cppm", "cr",   "cu",  "cuh",   "cxx",   "d",   "def",    "di",  "f",
		"f03",  "f08",  "f77",  "f90", "f95",   "for",   "go",  "groovy", "h",   "h++",
		"hh",   "hpp",  "hs",   "hxx", "i",     "ii",    "inc", "inl",    "ipp", "ixx",
		"java", "jl",   "kt",   "l",   "ll",    "m",     "ml",  "mli",    "mll", "mly",
		"mm",   "nim",  "odin", "pas", "pp",    "pxd",   "pxi", "py",     "pyw", "pyx",
		"re",   "rl",   "rs",   "s",   "scala", "swift", "sx",  "tcc",    "tpp", "txx",
		"vala", "wsgi", "y",    "yy",  "zig",
	};
	const char *dot = strrchr(text_base_name(real_path), '.');
	char start[2];

	for (size_t i = 0; dot && i < COUNT_OF(suffixes); i++)
		if (!strcasecmp(dot + 1, suffixes[i]))
			return true;
	return strstr(real_path, "/include/") ||
	       (pread(fd, start, sizeof start, 0) == sizeof start && !memcmp(start, "#!", 2));
}

bool source_may_show(int fd, const char *path, struct source_namer namer,
		     const text_list *directories)
{
	struct stat opened, named;
	AUTO_FREE char *real_path = realpath(path, NULL);

	/* A link may have been redirected since the file was opened. */
	if (!real_path || fstat(fd, &opened) || lstat(real_path, &named) ||
	    !file_status_is_same(&opened, &named))
		return false;
	return (namer.is_trusted && looks_like_source(fd, real_path)) ||
	       opened.st_uid == namer.user || is_under_any(directories, real_path) ||
	       is_public(&opened, real_path, namer.user);
}
