#include "lib/base/file_name.h"

#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"

static char *join(const char *directory, const char *name)
{
	return xasprintf("%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/", name);
}

char *file_name_absolute(const char *path)
{
	AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);

	return here ? join(here, path + (text_starts_with(path, "./") ? 2 : 0)) : xstrdup(path);
}

char *file_name_real(const char *path)
{
	AUTO_FREE char *absolute = file_name_absolute(path);
	AUTO(text_list_free) text_list names = { 0 };
	char *result = xstrdup(*absolute == '/' ? "/" : ".");

	text_split(&names, absolute, '/');
	VECTOR_EACH(name, &names) {
		if (!strcmp(*name, "."))
			continue;
		AUTO_FREE char *longer = join(result, *name);

		free(result);
		result = realpath(longer, NULL);
		if (!result)
			result = TAKE(longer);
	}
	return result;
}
