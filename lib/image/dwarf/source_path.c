#include "lib/image/dwarf/source_path.h"

#include <unistd.h>

#include "lib/base/text.h"

/* Removes empty and "." components, and ".." with the component before it. */
static char *simplify(const char *path)
{
	AUTO(text_list_free) text_list parts = { 0 };
	AUTO_VECTOR VECTOR(const char *) kept = { 0 };
	struct buffer out = { 0 };

	text_split(&parts, path, '/');
	VECTOR_EACH(part, &parts) {
		if (!strcmp(*part, "..") && kept.count &&
		    strcmp(kept.items[kept.count - 1], "..") != 0)
			kept.count--;
		else if (strcmp(*part, ".") != 0)
			VECTOR_PUSH(&kept, *part);
	}
	VECTOR_EACH(part, &kept)
		buffer_printf(&out, "%s%s", out.size || *path == '/' ? "/" : "", *part);
	return buffer_take_text(&out);
}

/* libdw has already put the directory before the names of files that are directly in it. */
static bool needs_directory(const char *directory, const char *name)
{
	return directory && *directory && *name != '/' &&
	       !(text_starts_with(name, directory) && name[strlen(directory)] == '/');
}

char *source_path_spelling(const char *directory, const char *name)
{
	return needs_directory(directory, name) ? xasprintf("%s/%s", directory, name)
						: xstrdup(name);
}

/* After a symbolic link, ".." leads somewhere else than the spelling suggests. */
bool source_path_may_follow_links(const char *spelling)
{
	return *spelling == '/' && strstr(spelling, "/../");
}

char *source_path_resolve(const char *spelling)
{
	AUTO_FREE char *simple = simplify(spelling);

	if (source_path_may_follow_links(spelling) && access(simple, F_OK))
		return realpath(spelling, NULL) ?: TAKE(simple);
	return TAKE(simple);
}
