/* Who may read a session: its owner, one more user through an access control list, and a group. */
#include <endian.h>
#include <errno.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/base/parse.h"
#include "lib/store/directory.h"

struct session_options session_default_options(void)
{
	struct session_options options = { .reader = SESSION_NO_USER, .group = SESSION_NO_GROUP };
	const char *sudo_user = getenv("SUDO_UID");
	uint64_t uid;

	if (!geteuid() && sudo_user && parse_number(sudo_user, 1, SESSION_NO_USER - 1, &uid, NULL))
		options.reader = (uid_t)uid;
	return options;
}

static void add_entry(struct buffer *list, uint16_t tag, uint16_t permissions, uint32_t id)
{
	const struct posix_acl_xattr_entry entry = { htole16(tag), htole16(permissions),
						     htole32(id) };

	buffer_add(list, &entry, sizeof entry);
}

static bool set_list(int fd, const struct session_options *options, uint16_t reading)
{
	const struct posix_acl_xattr_header header = { htole32(POSIX_ACL_XATTR_VERSION) };
	const uint32_t nobody = (uint32_t)ACL_UNDEFINED_ID;
	AUTO(buffer_free) struct buffer list = { 0 };

	buffer_add(&list, &header, sizeof header);
	add_entry(&list, ACL_USER_OBJ, reading | ACL_WRITE, nobody);
	if (options->reader != SESSION_NO_USER)
		add_entry(&list, ACL_USER, reading, options->reader);
	add_entry(&list, ACL_GROUP_OBJ, options->group != SESSION_NO_GROUP ? reading : 0, nobody);
	if (options->reader != SESSION_NO_USER)
		add_entry(&list, ACL_MASK, reading, nobody);
	add_entry(&list, ACL_OTHER, 0, nobody);
	return !fsetxattr(fd, SESSION_ACL_ATTRIBUTE, list.bytes, list.size, 0);
}

bool session_grant_access(int fd, const struct session_options *options, struct error *err)
{
	const bool has_group = options->group != SESSION_NO_GROUP;
	struct stat status;

	if (fstat(fd, &status) || (has_group && fchown(fd, SESSION_NO_USER, options->group)))
		return fail_errno(err, "cannot give the file to group %u", options->group);
	const uint16_t reading = S_ISDIR(status.st_mode) ? ACL_READ | ACL_EXECUTE : ACL_READ;

	if (set_list(fd, options, reading))
		return true;
	/*
	 * This file system has no ACLs, so the extra user gets no access. Making that user the
	 * owner would let them write. A file system with no modes at all, such as FAT, answers
	 * EPERM.
	 */
	const mode_t mode = (mode_t)((reading | ACL_WRITE) << 6 | (has_group ? reading << 3 : 0));

	return !fchmod(fd, mode) || errno == EPERM ||
	       fail_errno(err, "cannot set the file's access");
}

bool session_copy_access(int from, int to, struct error *err)
{
	char list[1024];
	const ssize_t size = fgetxattr(from, SESSION_ACL_ATTRIBUTE, list, sizeof list);
	struct stat status;

	return (!fstat(from, &status) && !fchown(to, status.st_uid, status.st_gid) &&
		!(size > 0 ? fsetxattr(to, SESSION_ACL_ATTRIBUTE, list, (size_t)size, 0)
			   : fchmod(to, status.st_mode & 0777))) ||
	       fail_errno(err, "cannot set the file's access");
}
