/* The table's two arrays are an entry each, so that loading them copies nothing twice. */
#include "daemon/kernel/kallsyms_cache.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "lib/base/cache.h"
#include "lib/base/memory.h"

#define ABSENT UINT64_MAX

/* Where the markers are in struct kallsyms. Their distances follow the entries. */
static const size_t markers[] = {
	offsetof(struct kallsyms, text),     offsetof(struct kallsyms, stext),
	offsetof(struct kallsyms, etext),    offsetof(struct kallsyms, idle_start),
	offsetof(struct kallsyms, idle_end),
};

static bool make_keys(const struct kallsyms *kallsyms, struct buffer *of_entries,
		      struct buffer *of_names)
{
	struct statfs holder;

	if (statfs(kallsyms->path, &holder) || holder.f_type != PROC_SUPER_MAGIC)
		return false;
	cache_key_add_text(of_entries, "kernel functions");
	cache_key_add_text(of_names, "kernel names");
	return cache_key_add_boot(of_entries) && cache_key_add_boot(of_names);
}

bool kallsyms_cache_load(struct kallsyms *kallsyms, uint64_t first)
{
	AUTO(buffer_free) struct buffer entries_key = { 0 }, names_key = { 0 };
	AUTO(buffer_free) struct buffer stored = { 0 }, names = { 0 };
	uint64_t distances[COUNT_OF(markers)];

	if (!make_keys(kallsyms, &entries_key, &names_key) || !cache_load(&entries_key, &stored) ||
	    !cache_load(&names_key, &names) || stored.size < sizeof distances || !names.size ||
	    names.bytes[names.size - 1])
		return false;
	struct kallsyms_entry *entries = (void *)stored.bytes;
	const size_t count = (stored.size - sizeof distances) / sizeof *entries;

	for (size_t i = 0; i < count; i++) {
		if (!entries[i].name || entries[i].name >= names.size || entries[i].owner)
			return false;
		entries[i].address += first;
	}
	memcpy(distances, entries + count, sizeof distances);
	for (size_t i = 0; i < COUNT_OF(markers); i++)
		*(uint64_t *)((char *)kallsyms + markers[i]) =
			distances[i] == ABSENT ? 0 : first + distances[i];
	kallsyms->core.entries.items = entries;
	kallsyms->core.entries.count = kallsyms->core.entries.capacity = count;
	kallsyms->core.text = names;
	stored = names = (struct buffer){ 0 };
	return true;
}

void kallsyms_cache_store(const struct kallsyms *kallsyms, uint64_t first)
{
	AUTO(buffer_free) struct buffer entries_key = { 0 }, names_key = { 0 }, stored = { 0 };
	const struct kallsyms_table *core = &kallsyms->core;

	/* A listing that began outside the kernel's code would give away where that code is. */
	if (!kallsyms->stext || first + (1U << 30) - kallsyms->stext > 1U << 31 ||
	    !make_keys(kallsyms, &entries_key, &names_key))
		return;
	VECTOR_EACH(entry, &core->entries) {
		struct kallsyms_entry moved = *entry;

		moved.address -= first;
		buffer_add(&stored, &moved, sizeof moved);
	}
	for (size_t i = 0; i < COUNT_OF(markers); i++) {
		const uint64_t address = *(const uint64_t *)((const char *)kallsyms + markers[i]);
		const uint64_t distance = address ? address - first : ABSENT;

		buffer_add(&stored, &distance, sizeof distance);
	}
	cache_store(&names_key, &core->text);
	cache_store(&entries_key, &stored);
}
