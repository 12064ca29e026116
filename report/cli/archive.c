/*
 * A binary goes to its recorded path or, if it has none or another build is there, under its build
 * ID. A debug file goes to its own path, with a link to it where a report will look.
 */
#include "report/cli/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/image/dwarf/lines.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"
#include "report/annotate/mirror.h"
#include "report/profile/load/sessions.h"
#include "report/profile/naming.h"

typedef VECTOR(uint64_t) offset_list;

static bool is_new(struct archive *archive, const char *path)
{
	const size_t known = archive->added.count;

	pool_intern(&archive->added, path);
	return archive->added.count > known;
}

static void list_file(const char *path)
{
	AUTO(buffer_free) struct buffer line = { 0 };

	text_add_printable(&line, path);
	puts(buffer_text(&line));
}

/* The time is kept, since pcannotate compares sources with it; the set-ID bits are not. */
static bool fill_with_copy(int fd, const void *context, struct error *err)
{
	AUTO_CLOSE int source = file_open_regular(AT_FDCWD, context, err);
	struct stat status;
	ssize_t copied = -1;

	if (source < 0)
		return false;
	if (!fstat(source, &status) && !fchmod(fd, status.st_mode & 0755))
		while ((copied = sendfile(fd, source, NULL, INT32_MAX)) > 0)
			continue;
	return (!copied && !futimens(fd, (struct timespec[]){ status.st_atim, status.st_mtim })) ||
	       fail_errno(err, "cannot copy %s", (const char *)context);
}

static void count_bytes(struct archive *archive, const char *path)
{
	struct stat status;

	archive->bytes += stat(path, &status) ? 0 : (uint64_t)status.st_size;
}

/* `place` is a path inside the archive, as if that were the root. */
static bool add_file(struct archive *archive, const char *source, const char *place,
		     struct error *err)
{
	if (!archive->directory) {
		if (is_new(archive, source))
			list_file(source);
		return true;
	}
	AUTO_FREE char *target = mirror_path(archive->directory, place);

	if (!is_new(archive, target))
		return true;
	count_bytes(archive, source);
	return file_is_same(source, target) || mirror_write(target, fill_with_copy, source, err);
}

/* The link is relative, so that the archive can be moved. */
static bool add_link(struct archive *archive, const char *place, const char *destination,
		     struct error *err)
{
	AUTO_FREE char *from = mirror_path("", place), *to = mirror_path("", destination);
	AUTO(buffer_free) struct buffer route = { 0 };

	if (!archive->directory || !strcmp(from, to))
		return true;
	AUTO_FREE char *link = mirror_path(archive->directory, from);

	for (const char *slash = from; (slash = strchr(slash + 1, '/'));)
		buffer_add_text(&route, "../");
	buffer_add_text(&route, to + 1);
	return mirror_make_parent(link, err) &&
	       (!symlink(buffer_text(&route), link) || errno == EEXIST ||
		fail_errno(err, "cannot create %s", link));
}

/* Whether that place in the archive is empty, or already holds this very build. */
static bool is_free_for(const struct archive *archive, const char *place, const char *identity)
{
	AUTO_FREE char *path = archive->directory ? mirror_path(archive->directory, place) : NULL;
	AUTO_PTR(elf_image)
	struct elf_image *there = path ? elf_image_open_path(path, NULL, NULL) : NULL;

	return *place == '/' && (!there || !strcmp(elf_image_identity(there), identity));
}

/* NULL if the file has no build ID. */
static char *place_by_build_id(const char *identity, const char *suffix)
{
	return identity_is_build_id(identity)
		       ? xasprintf(SYSTEM_DEBUG_DIRECTORY "/.build-id/%.2s/%s%s", identity,
				   identity + 2, suffix)
		       : NULL;
}

/* Sets `*place` to where it went. */
static bool add_binary(struct archive *archive, const struct image_wanted *wanted,
		       struct elf_image *file, char **place, struct error *err)
{
	const char *recorded = wanted->file ?: wanted->path, *identity = elf_image_identity(file);

	*place = is_free_for(archive, recorded, identity) ? xstrdup(recorded)
							  : place_by_build_id(identity, "");
	/* A member of a zip is stored as a file of its own. */
	AUTO_FREE char *source = archive->directory && access(elf_image_code_path(file), F_OK)
					 ? elf_image_plain_path(file)
					 : xstrdup(elf_image_code_path(file));

	if (*place)
		return add_file(archive, source, *place, err);
	profile_warn(archive->profile,
		     "a second build of %s is left out: it has no build ID to be kept under",
		     recorded);
	return true;
}

static bool add_debug_file(struct archive *archive, const char *binary, const char *path,
			   const char *identity, char **place, struct error *err)
{
	const char *name = text_base_name(binary);
	AUTO_FREE char *link = place_by_build_id(identity, ".debug")
				       ?: xasprintf("%.*s.debug/%s", (int)(name - binary), binary,
						    text_base_name(path));
	AUTO_FREE char *real = realpath(path, NULL);
	const bool own_path = real && identity_is_build_id(identity) && strcmp(real, binary) != 0 &&
			      is_free_for(archive, real, identity);

	free(*place);
	*place = xstrdup(own_path ? real : link);
	return add_file(archive, path, *place, err) && add_link(archive, link, *place, err);
}

/* A dwz file is kept under its build ID, and split DWARF beside the file that names it. */
static bool add_part(struct archive *archive, const struct dwarf_part *part, const char *beside,
		     struct error *err)
{
	AUTO_PTR(elf_image)
	struct elf_image *file = elf_image_open_path(part->found_at, NULL, NULL);
	AUTO_FREE char *place = file ? place_by_build_id(elf_image_identity(file), ".debug") : NULL;

	place = place ?: xasprintf("%s/../%s", beside, part->name);
	return add_file(archive, part->found_at, place, err);
}

static bool add_image(struct archive *archive, uint32_t image, const offset_list *offsets,
		      struct error *err)
{
	struct profile *profile = archive->profile;
	const struct image_wanted wanted = naming_wanted(profile, image);
	AUTO_PTR(elf_image)
	struct elf_image *file = image_locate(naming_search(profile), &wanted, err);
	AUTO_FREE char *dwarf_place = NULL;
	size_t problems = 0;

	if (wanted.kind == IMAGE_VDSO && !archive->directory)
		return true; /* it has no path to list */
	if (!file) {
		/* Few machines have the kernel's files, and the session has their names. */
		if (wanted.kind == IMAGE_FILE || wanted.file || profile->request.settings->verbose)
			profile_warn(profile, "%s is left out: %s", wanted.path, err->message);
		return true;
	}
	const char *debug =
		elf_image_code_path(file) ? elf_image_debug_path(file) : elf_image_path(file);

	if ((elf_image_code_path(file) && !add_binary(archive, &wanted, file, &dwarf_place, err)) ||
	    (debug && !add_debug_file(archive, wanted.path, debug, elf_image_identity(file),
				      &dwarf_place, err)))
		return false;
	VECTOR_EACH(offset, offsets)
		elf_image_find_source(file, *offset);
	VECTOR_EACH(part, elf_image_dwarf_parts(file))
		if (dwarf_place && !add_part(archive, part, dwarf_place, err))
			return false;
	naming_warn_of_problems(profile, file, &problems);
	return true;
}

static void add_stack(const struct tally *tally, struct tally_frame frame, bool *visited,
		      offset_list *offsets)
{
	for (;;) {
		if (frame.image != TALLY_NONE)
			VECTOR_PUSH(&offsets[frame.image], frame.offset);
		if (!tally_is_frame(frame.caller) || visited[frame.caller])
			return;
		visited[frame.caller] = true;
		frame = *tally_frame(tally, frame.caller);
	}
}

bool archive_add_images(struct archive *archive, struct error *err)
{
	const struct profile *profile = archive->profile;
	const struct tally *tally = &profile->tally;
	AUTO_FREE offset_list *offsets = xcalloc(tally->images.count + 1, sizeof *offsets);
	AUTO_FREE bool *visited = xcalloc(tally->frames.count + 1, sizeof *visited);
	AUTO_FREE bool *is_application = xcalloc(tally->images.count + 1, sizeof *is_application);
	bool done = true;

	VECTOR_EACH(sample, &profile->samples) {
		add_stack(tally, sample->leaf, visited, offsets);
		is_application[sample->application] = true;
	}
	VECTOR_EACH(lock, &profile->locks)
		add_stack(tally, (*lock)->key.site, visited, offsets);
	for (uint32_t image = 0; image < tally->images.count; image++) {
		if (done && offsets[image].count &&
		    (is_application[profile_canonical_image(profile, image)] ||
		     !profile->request.settings->exclude_dependent))
			done = add_image(archive, image, &offsets[image], err);
		VECTOR_FREE(&offsets[image]);
	}
	return done;
}

/* Sessions of one name from several directories become NAME, NAME-2 and so on. */
static char *name_session(struct archive *archive, const char *home, const char *source)
{
	AUTO_FREE char *stem = sessions_name_of(source);

	for (uint32_t copy = 1;; copy++) {
		AUTO_FREE char *name = copy == 1 ? xstrdup(stem) : xasprintf("%s-%u", stem, copy);
		AUTO_FREE char *path = session_path(home, name);

		const bool is_another_source =
			sessions_include(archive->profile, path) && !file_is_same(source, path);

		if (!is_another_source && is_new(archive, path)) {
			VECTOR_PUSH(&archive->sessions, TAKE(name));
			return TAKE(path);
		}
	}
}

/*
 * Renames a session that the archive already has under this name. Nearly every session is called
 * "current", so it may well be a different profile.
 */
static bool keep_replaced(struct archive *archive, const char *home, const char *target,
			  struct error *err)
{
	if (access(target, F_OK))
		return true;
	AUTO_FREE char *stem = sessions_name_of(target);
	AUTO_FREE char *name = NULL, *path = NULL;

	for (uint32_t number = 1; !path || !access(path, F_OK); number++) {
		free(name);
		free(path);
		name = xasprintf("%s.%" PRIu32, stem, number);
		path = session_path(home, name);
	}
	is_new(archive, path);
	profile_warn(archive->profile, "the archive had a session %s, which is now session:%s",
		     stem, name);
	return session_move(target, path, false, err);
}

bool archive_add_sessions(struct archive *archive, struct error *err)
{
	const struct session_options options = session_default_options();

	VECTOR_EACH(source, &archive->profile->session_paths) {
		if (!archive->directory) {
			list_file(*source);
			continue;
		}
		AUTO_FREE char *home = mirror_path(archive->directory, ARCHIVE_HOME);
		AUTO_FREE char *target = name_session(archive, home, *source);

		if (!mirror_make_parent(target, err) ||
		    (!file_is_same(*source, target) &&
		     (!keep_replaced(archive, home, target, err) ||
		      !session_copy(*source, target, &options, err))))
			return false;
		count_bytes(archive, target);
	}
	return true;
}

void archive_free(struct archive *archive)
{
	pool_free(&archive->added);
	text_list_free(&archive->sessions);
}
