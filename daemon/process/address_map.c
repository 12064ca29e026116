#include "daemon/process/address_map.h"

#define DELETED " (deleted)"

static enum image_kind kind_of(const char *path)
{
	static const char *const anonymous[] = { "//anon", "/anon_hugepage", "/dev/zero", "/SYSV",
						 "[heap]", "[stack",         "[anon" };

	for (size_t i = 0; i < COUNT_OF(anonymous); i++)
		if (text_starts_with(path, anonymous[i]))
			return IMAGE_JIT;
	if (!*path)
		return IMAGE_JIT;
	return strcmp(path, "[vdso]") ? IMAGE_FILE : IMAGE_VDSO;
}

struct map_source *map_source_new(const struct record_map *map)
{
	const bool deleted = text_ends_with(map->path, DELETED);
	const size_t length = strlen(map->path) - (deleted ? strlen(DELETED) : 0);
	struct map_source *source = xcalloc(1, sizeof *source + length + 1);

	source->references = 1;
	source->kind = kind_of(map->path);
	source->deleted = deleted;
	source->start = map->start;
	source->end = map->start + map->size < map->start ? UINT64_MAX : map->start + map->size;
	source->offset = map->offset;
	source->device = map->device;
	source->inode = map->inode;
	memcpy(source->path, map->path, length);
	for (size_t i = 0; i < map->build_id_size; i++) {
		source->build_id[2 * i] = "0123456789abcdef"[map->build_id[i] >> 4];
		source->build_id[2 * i + 1] = "0123456789abcdef"[map->build_id[i] & 15];
	}
	return source;
}

struct map_source *map_source_hold(struct map_source *source)
{
	if (source)
		source->references++;
	return source;
}

void map_source_release(struct map_source *source)
{
	if (!source || --source->references)
		return;
	binary_end_use(source->binary);
	free(source);
}

void address_map_put(address_map *map, struct mapping mapping)
{
	if (mapping.end <= mapping.start)
		return;
	const size_t first = COUNT_UP_TO(map->items, map->count, end, mapping.start);
	const size_t past = COUNT_UP_TO(map->items, map->count, start, mapping.end - 1);
	struct mapping pieces[3];
	size_t count = 0;

	if (first < past && map->items[first].start < mapping.start) {
		pieces[count] = map->items[first];
		pieces[count++].end = mapping.start;
	}
	if (mapping.source)
		pieces[count++] = mapping;
	if (first < past && map->items[past - 1].end > mapping.end) {
		pieces[count] = map->items[past - 1];
		pieces[count].offset += mapping.end - pieces[count].start;
		pieces[count++].start = mapping.end;
	}
	for (size_t i = 0; i < count; i++)
		map_source_hold(pieces[i].source);
	for (size_t i = first; i < past; i++)
		map_source_release(map->items[i].source);
	VECTOR_SPLICE(map, first, past - first, count);
	for (size_t i = 0; i < count; i++)
		map->items[first + i] = pieces[i];
}

const struct mapping *address_map_before(const address_map *map, uint64_t address)
{
	const size_t before = COUNT_UP_TO(map->items, map->count, start, address);

	return before ? &map->items[before - 1] : NULL;
}

const struct mapping *address_map_find(const address_map *map, uint64_t address)
{
	const struct mapping *mapping = address_map_before(map, address);

	return mapping && address < mapping->end ? mapping : NULL;
}

void address_map_copy(address_map *to, const address_map *from)
{
	address_map_free(to);
	VECTOR_RESERVE(to, from->count);
	VECTOR_EACH(mapping, from) {
		map_source_hold(mapping->source);
		VECTOR_PUSH(to, *mapping);
	}
}

void address_map_free(address_map *map)
{
	VECTOR_EACH(mapping, map)
		map_source_release(mapping->source);
	VECTOR_FREE(map);
}
