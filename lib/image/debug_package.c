#include "lib/image/debug_package.h"

#include <dirent.h>

#include "lib/base/cache.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

#define DPKG_LISTS "/var/lib/dpkg/info"

enum {
	MOST_LISTS_READ = 32,
	LARGEST_LIST = 1 << 20
};

/* A leading /usr is ignored, because a package may still list its files under /lib or /bin. */
static bool lists_file(const char *list_name, const char *path)
{
	AUTO_FREE char *list_path = xasprintf(DPKG_LISTS "/%s", list_name);
	AUTO_FREE char *line =
		xasprintf("%s\n", path + (text_starts_with(path, "/usr/") ? strlen("/usr") : 0));
	AUTO(buffer_free) struct buffer list = { 0 };

	return file_read(list_path, LARGEST_LIST, &list, NULL) && strstr(buffer_text(&list), line);
}

/* Reading every list would take longer than a report does, so only likely packages are tried. */
static char *find_owner(DIR *lists, const char *path)
{
	const char *name = text_base_name(path);
	AUTO_FREE char *stem = xstrndup(name, strcspn(name, ".-_"));
	uint32_t tried = 0;

	for (const struct dirent *entry; tried < MOST_LISTS_READ && (entry = readdir(lists));) {
		const char *list = entry->d_name;

		if (!text_ends_with(list, ".list"))
			continue;
		AUTO_FREE char *package = xstrndup(list, strlen(list) - strlen(".list"));

		package[strcspn(package, ":")] = '\0';
		/* libc.so.6 is in libc6, and not in one of the many libcap and libcurl packages. */
		if (!text_starts_with(package, stem) ||
		    (package[strlen(stem)] >= 'a' && package[strlen(stem)] <= 'z'))
			continue;
		tried++;
		if (lists_file(list, path))
			return TAKE(package);
	}
	return NULL;
}

/* Even listing the directory takes 2 ms. dpkg renames files into it whenever a package changes. */
static char *recall_or_find_owner(DIR *lists, const char *path)
{
	AUTO(buffer_free) struct buffer key = { 0 }, owner = { 0 };
	struct stat status;

	if (fstat(dirfd(lists), &status))
		return NULL;
	cache_key_add_text(&key, "package");
	cache_key_add_text(&key, path);
	cache_key_add_file(&key, &status);
	if (!cache_load(&key, &owner)) {
		AUTO_FREE char *found = find_owner(lists, path);

		buffer_add_text(&owner, found ?: "");
		cache_store(&key, &owner);
	}
	return owner.size ? buffer_take_text(&owner) : NULL;
}

char *debug_package_for(const char *path)
{
	if (text_starts_with(path, "/usr/local/") ||
	    (!text_starts_with(path, "/usr/") && !text_starts_with(path, "/lib") &&
	     !text_starts_with(path, "/bin/") && !text_starts_with(path, "/sbin/")))
		return NULL;
	DIR *lists = opendir(DPKG_LISTS);

	if (!lists)
		return xstrdup("its debug package (dnf debuginfo-install takes the path)");
	AUTO_FREE char *owner = recall_or_find_owner(lists, path);

	closedir(lists);
	if (!owner)
		return xasprintf("PACKAGE-dbgsym (dpkg -S '*/%s' gives PACKAGE)",
				 text_base_name(path));
	return xasprintf("%s%s", owner, strcmp(owner, "libc6") ? "-dbgsym" : "-dbg");
}
