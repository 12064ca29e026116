#include "daemon/process/binary.h"

#include <search.h>

#include "lib/base/file.h"

enum {
	MOST_IDLE_BINARIES = 512,
	UNWIND_CACHE_BYTES = 24 << 20
};

static int compare_names(const void *left, const void *right)
{
	const struct binary *a = left, *b = right;

	return strcmp(a->identity, b->identity) ?: strcmp(a->path, b->path);
}

void binaries_init(struct binaries *registry)
{
	*registry = (struct binaries){ 0 };
	TAILQ_INIT(&registry->used);
	TAILQ_INIT(&registry->idle);
}

static void close_file(struct binary *binary)
{
	shared_file_release(TAKE(binary->file));
}

static void forget_unwind_rows(struct binary *binary)
{
	binary->registry->unwind_bytes -= binary->unwind.bytes;
	unwind_cache_free(&binary->unwind);
}

static void forget_oldest(struct binaries *registry)
{
	struct binary *binary = TAILQ_FIRST(&registry->idle);

	TAILQ_REMOVE(&registry->idle, binary, link);
	registry->idle_count--;
	tdelete(binary, &registry->by_name, compare_names);
	forget_unwind_rows(binary);
	binary_release(binary);
}

void binaries_free(struct binaries *registry)
{
	while (registry->idle_count)
		forget_oldest(registry);
}

struct binary *binaries_use(struct binaries *registry, enum image_kind kind, const char *path,
			    const char *identity)
{
	const struct binary wanted = { .path = (char *)path, .identity = (char *)identity };
	struct binary *const *found = tfind(&wanted, &registry->by_name, compare_names);
	struct binary *binary = found ? *found : xcalloc(1, sizeof *binary);

	if (!found) {
		binary->kind = kind;
		binary->path = xstrdup(path);
		binary->identity = xstrdup(identity);
		binary->references = 1;
		binary->registry = registry;
		binary->unwind = unwind_cache_empty();
		tsearch(binary, &registry->by_name, compare_names);
	} else if (!binary->users) {
		TAILQ_REMOVE(&registry->idle, binary, link);
		registry->idle_count--;
	}
	if (!binary->users++)
		TAILQ_INSERT_TAIL(&registry->used, binary, link);
	return binary;
}

void binary_end_use(struct binary *binary)
{
	if (!binary || --binary->users)
		return;
	struct binaries *registry = binary->registry;

	close_file(binary);
	TAILQ_REMOVE(&registry->used, binary, link);
	TAILQ_INSERT_TAIL(&registry->idle, binary, link);
	if (++registry->idle_count > MOST_IDLE_BINARIES)
		forget_oldest(registry);
}

struct binary *binary_hold(struct binary *binary)
{
	binary->references++;
	return binary;
}

void binary_release(struct binary *binary)
{
	if (--binary->references)
		return;
	VECTOR_FREE(&binary->answered);
	free(binary->path);
	free(binary->identity);
	free(binary->file_path);
	free(binary);
}

void binary_adopt_file(struct binary *binary, int *fd)
{
	if (!binary->file)
		binary->file = shared_file_new(file_take(fd));
}

void binaries_close_files(struct binaries *registry)
{
	for (struct binary *binary = TAILQ_FIRST(&registry->used); binary;
	     binary = TAILQ_NEXT(binary, link)) {
		if (binary->kind != IMAGE_KERNEL && binary->file) {
			close_file(binary);
			binary->closed_early = true;
		}
	}
}

struct asked_file binary_asked_file(const struct binary *binary, const struct shared_file *file)
{
	return (struct asked_file){ .fd = file->fd,
				    .kind = binary->kind,
				    .path = binary->file_path ?: binary->path,
				    .identity = binary->identity };
}

static void shrink_unwind_caches(struct binaries *registry)
{
	const struct binary_queue *const queues[] = { &registry->idle, &registry->used };

	for (size_t i = 0; i < COUNT_OF(queues); i++)
		for (struct binary *binary = TAILQ_FIRST(queues[i]);
		     binary && registry->unwind_bytes > UNWIND_CACHE_BYTES / 2;
		     binary = TAILQ_NEXT(binary, link))
			forget_unwind_rows(binary);
}

const struct unwind_row *binary_unwind_row(struct binary *binary, uint64_t offset,
					   struct sandbox *sandbox)
{
	const struct unwind_row *row = unwind_cache_find(&binary->unwind, offset);

	if (row || !binary->file)
		return row;
	const struct asked_file file = binary_asked_file(binary, binary->file);
	AUTO_VECTOR unwind_row_list rows = { 0 };

	if (!ask_unwind_rows(sandbox, &file, offset, &rows)) {
		close_file(binary);
		return NULL;
	}
	if (binary->registry->unwind_bytes > UNWIND_CACHE_BYTES)
		shrink_unwind_caches(binary->registry);
	binary->registry->unwind_bytes += unwind_cache_add(&binary->unwind, &rows);
	return unwind_cache_find(&binary->unwind, offset);
}

static void make_room_for_answer(struct binary *binary, size_t size)
{
	if (binary->registry->unwind_bytes > UNWIND_CACHE_BYTES)
		shrink_unwind_caches(binary->registry);
	binary->unwind.bytes += size;
	binary->registry->unwind_bytes += size;
}

struct unwind_row binary_way_out(struct binary *binary, uint64_t offset, struct sandbox *sandbox)
{
	struct known_way_out *known = table_find(&binary->unwind.ways_out, &offset);

	if (known || !binary->file)
		return known ? known->row : (struct unwind_row){ .kind = UNWIND_NO_TABLE };
	const struct asked_file file = binary_asked_file(binary, binary->file);

	make_room_for_answer(binary, sizeof *known);
	known = table_upsert(&binary->unwind.ways_out, &offset, NULL);
	return known->row = ask_way_out(sandbox, &file, offset);
}

struct call_site binary_call_site(struct binary *binary, uint64_t offset, struct sandbox *sandbox)
{
	struct known_call_site *known = table_find(&binary->unwind.call_sites, &offset);

	if (known || !binary->file)
		return known ? known->site : (struct call_site){ 0 };
	const struct asked_file file = binary_asked_file(binary, binary->file);

	make_room_for_answer(binary, sizeof *known);
	known = table_upsert(&binary->unwind.call_sites, &offset, NULL);
	return known->site = ask_call_site(sandbox, &file, offset);
}
