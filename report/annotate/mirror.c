#include "report/annotate/mirror.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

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

bool mirror_write(const char *path, mirror_filler *fill, const void *context, struct error *err)
{
	AUTO_FREE char *draft =
		xasprintf("%.*s.pcprof-%d", (int)(text_base_name(path) - path), path, getpid());

	if (!mirror_make_parent(path, err))
		return false;
	AUTO_CLOSE int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return fail_errno(err, "cannot write %s", path);
	if (fill(fd, context, err) && ((!close(file_take(&fd)) && !rename(draft, path)) ||
				       fail_errno(err, "cannot finish it")))
		return true;
	unlink(draft);
	return fail_context(err, "cannot write %s", path);
}
