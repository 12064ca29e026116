#include "daemon/process/moved_code.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/process/finder.h"
#include "daemon/process/procfs.h"
#include "lib/base/file.h"

enum {
	PAGE = 4096,
	HUGE_PAGE = 2 << 20,
	COMPARED_PAGES = 8,
	LEAST_EQUAL_PERCENT = 90, /* relocations, probes and patches change some bytes */
};

struct likeness {
	uint64_t filled, equal; /* of the bytes in memory that are not zero */
};

static bool answer_page(int fd, struct cursor question, struct buffer *answer)
{
	return pread(fd, buffer_extend(answer, PAGE), PAGE, (off_t)cursor_varint(&question)) ==
	       PAGE;
}

SANDBOX_QUESTION(page_question, .about_file = answer_page)

/* The sandbox reads the memory, since a process can keep a reader of that waiting for ever. */
static struct likeness compare(struct sandbox *sandbox, uint32_t thread, int fd,
			       const struct mapping *mapping)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/mem", thread);
	AUTO_CLOSE int memory_fd = open(path, O_RDONLY | O_CLOEXEC);
	const uint64_t pages = (mapping->end - mapping->start) / PAGE;
	struct likeness likeness = { 0 };

	for (uint64_t page = 0; page < pages; page += howmany(pages, COMPARED_PAGES)) {
		const uint64_t address = mapping->start + page * PAGE;
		uint8_t memory[PAGE], file[PAGE] = { 0 };
		struct cursor answer;

		buffer_add_varint(sandbox_question(sandbox), address);
		if (memory_fd < 0 ||
		    !sandbox_ask(sandbox, &page_question, memory_fd, path, &answer) ||
		    pread(fd, file, PAGE, (off_t)mapping_offset(mapping, address)) < 0)
			break;
		cursor_copy(&answer, memory, PAGE);
		for (size_t i = 0; i < PAGE; i++) {
			likeness.filled += memory[i] != 0;
			likeness.equal += memory[i] && memory[i] == file[i];
		}
	}
	return likeness;
}

bool moved_code_is_copy(const struct processes *processes, const struct process *process,
			const struct mapping *mapping, bool presumed)
{
	if (!processes->live)
		return presumed;
	const struct binary *binary = finder_binary(processes->finder, process, mapping->source);

	if (!binary->file)
		return presumed && mapping->source->kind == IMAGE_FILE;
	const struct likeness likeness =
		compare(processes->finder->memory_sandbox, procfs_live_thread(process->pid),
			binary->file->fd, mapping);

	/* Memory that is all zeroes has yet to be filled. */
	return likeness.filled ? likeness.equal * 100 >= likeness.filled * LEAST_EQUAL_PERCENT
			       : presumed;
}

/* A deleted file that is no ELF file, as on hugetlbfs, is anonymous memory too. */
static bool is_anonymous(const struct processes *processes, const struct process *process,
			 struct map_source *source)
{
	if (source->kind == IMAGE_JIT)
		return true;
	if (!source->deleted || *source->build_id)
		return false;
	return strstr(source->path, "huge") ||
	       (processes->live && finder_binary(processes->finder, process, source) &&
		source->kind == IMAGE_JIT);
}

/*
 * Guesses from the shape of the new mapping, for when the memory cannot be read. A program's own
 * code is never unmapped, so a loose fit is enough. A library may have been unloaded, so its range
 * must match exactly, which is unlikely by chance.
 */
static bool looks_moved(const struct process *process, const struct map_source *source,
			const struct mapping *piece)
{
	const struct map_source *file = piece->source;

	if (!process->executable || strcmp(file->path, process->executable->path) != 0)
		return strstr(file->path, ".so") && source->start == file->start &&
		       source->end == file->end;
	return (piece->start == file->start && piece->end == file->end) ||
	       (source->start % HUGE_PAGE == 0 && source->end % HUGE_PAGE == 0);
}

void moved_code_find(const struct processes *processes, const struct process *process,
		     struct map_source *source, address_map *copies)
{
	const address_map *maps = &process->maps;

	for (size_t i = COUNT_UP_TO(maps->items, maps->count, end, source->start);
	     i < maps->count && maps->items[i].start < source->end; i++) {
		const struct mapping *old = &maps->items[i];
		const uint64_t start = MAX(old->start, source->start);
		const struct mapping piece = { start, MIN(old->end, source->end),
					       old->offset + (start - old->start), old->source };

		if (old->source->kind == IMAGE_FILE &&
		    strcmp(old->source->path, source->path) != 0 &&
		    is_anonymous(processes, process, source) &&
		    moved_code_is_copy(processes, process, &piece,
				       looks_moved(process, source, &piece)))
			address_map_put(copies, piece);
	}
}

void moved_code_fill_hole(const struct processes *processes, struct process *process,
			  const struct mapping *mapping)
{
	const struct mapping *hole = address_map_find(&process->maps, mapping->start - 1);
	const struct mapping *before = hole && hole->source->kind == IMAGE_JIT
					       ? address_map_find(&process->maps, hole->start - 1)
					       : NULL;

	if (!before || mapping->source->kind != IMAGE_FILE ||
	    strcmp(before->source->path, mapping->source->path) != 0 ||
	    before->start - before->offset != mapping->start - mapping->offset)
		return;
	const struct mapping piece = { hole->start, hole->end,
				       before->offset + (hole->start - before->start),
				       before->source };

	if (moved_code_is_copy(processes, process, &piece, true))
		address_map_put(&process->maps, piece);
}
