#include "report/profile/open_files.h"

#include <sys/param.h>
#include <sys/resource.h>

enum {
	/*
	 * An image may hold its binary, a debug file and a dwz file, on each side of a comparison.
	 */
	DESCRIPTORS_EACH = 8,
	/* Each takes several mappings too, of which a process may have about 65,000. */
	MOST_OPEN = 4096,
};

struct open_files {
	VECTOR(struct open_file *) open;
	size_t limit;
	uint64_t uses;
};

struct open_files *open_files_new(void)
{
	struct open_files *files = xcalloc(1, sizeof *files);
	struct rlimit descriptors = { 0 };

	getrlimit(RLIMIT_NOFILE, &descriptors);
	files->limit = MAX(MIN(descriptors.rlim_cur / DESCRIPTORS_EACH, MOST_OPEN), 2);
	return files;
}

void open_files_free(struct open_files *files)
{
	if (!files)
		return;
	VECTOR_EACH(file, &files->open)
		elf_image_close(TAKE((*file)->image));
	VECTOR_FREE(&files->open);
	free(files);
}

static void close_oldest(struct open_files *files)
{
	struct open_file **oldest = files->open.items;

	VECTOR_EACH(file, &files->open)
		if ((*file)->last_use < (*oldest)->last_use)
			oldest = file;
	elf_image_close(TAKE((*oldest)->image));
	*oldest = files->open.items[--files->open.count];
}

void open_files_add(struct open_files *files, struct open_file *file, struct elf_image *image,
		    enum image_kind kind)
{
	if (files->open.count >= files->limit)
		close_oldest(files);
	/* Finding the vdso takes a descriptor that is never given back, so it stays open. */
	*file = (struct open_file){ image, kind == IMAGE_VDSO ? UINT64_MAX : ++files->uses };
	VECTOR_PUSH(&files->open, file);
}

struct elf_image *open_files_use(struct open_files *files, struct open_file *file)
{
	files->uses++;
	file->last_use = MAX(file->last_use, files->uses);
	return file->image;
}
