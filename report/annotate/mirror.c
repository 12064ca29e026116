#include "report/annotate/mirror.h"

#include <libgen.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

char *mirror_path(const char *directory, const char *path)
{
	AUTO(text_list_free) text_list parts = { 0 };
	struct buffer out = { 0 };

	buffer_add_text(&out, directory);
	text_split(&parts, path, '/');
	VECTOR_EACH(part, &parts) {
		if (!strcmp(*part, "..")) {
			while (out.size > strlen(directory) && out.bytes[--out.size] != '/')
				continue;
		} else if (strcmp(*part, ".") != 0) {
			buffer_printf(&out, "/%s", *part);
		}
	}
	return buffer_take_text(&out);
}

bool mirror_make_parent(const char *path, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(path);

	return file_make_directories(dirname(copy), 0777, err);
}

bool mirror_write(const char *path, file_filler *fill, const void *context, struct error *err)
{
	return mirror_make_parent(path, err) && file_replace(path, fill, context, err);
}
