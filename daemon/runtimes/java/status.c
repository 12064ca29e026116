#include "daemon/runtimes/java/status.h"

#include <sys/param.h>

/*
 * The end of class CodeHeap (memory/heap.hpp), from the last member that the tables give. It is the
 * same in releases 17 to 25.
 */
struct heap_counters {
	int32_t segment_bits;
	uint64_t next_segment, free_list, last_insertion, free_segments;
	uint32_t free_blocks;
	uint64_t peak, name;
	uint32_t type, blobs, compiled_methods, adapters, times_full, merges;
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
	return (hash ^ hash >> 29 ^ value) * UINT64_C(0x9e3779b97f4a7c15);
}

size_t jvm_list_code_heaps(struct jvm_reader *reader, uint64_t heaps[JVM_MOST_CODE_HEAPS])
{
	const uint64_t array = jvm_get(reader, 0, VM_CODE_HEAPS);
	const uint64_t length = jvm_get(reader, array, VM_ARRAY_LENGTH);
	const size_t count = MIN(length, JVM_MOST_CODE_HEAPS);

	jvm_read(&reader->memory, jvm_get(reader, array, VM_ARRAY_DATA), heaps,
		 count * sizeof *heaps);
	return count;
}

static void add_heap(struct jvm_reader *reader, uint64_t heap, struct jvm_status *status)
{
	const uint64_t offset = jvm_place(reader, VM_HEAP_SEGMENT_BITS);
	struct heap_counters counters;
	uint64_t words[sizeof counters / sizeof(uint64_t)];

	/* Where the class is different, any change to it must count as a sign of freeing. */
	if (offset + sizeof counters != jvm_place(reader, VM_HEAP_SIZEOF)) {
		jvm_read(&reader->memory, heap + offset, words, sizeof words);
		for (size_t i = 0; i < sizeof words / sizeof *words; i++)
			status->free_lists = status->merges = mix(status->merges, words[i]);
		return;
	}
	jvm_read(&reader->memory, heap + offset, &counters, sizeof counters);
	status->compiled_methods += counters.compiled_methods;
	if (!counters.compiled_methods && counters.adapters)
		return;
	status->free_segments += counters.free_segments;
	status->merges += counters.merges;
	status->free_lists =
		mix(mix(status->free_lists, counters.free_list), counters.free_segments);
}

/* A new loader often has the address of one that is gone, but each name gets a random hash. */
static uint64_t identify_newest_loader(struct jvm_reader *reader)
{
	const uint64_t loader = jvm_get(reader, 0, VM_NEWEST_LOADER);
	const uint64_t name =
		jvm_get(reader, jvm_get(reader, loader, VM_LOADER_CLASSES), VM_CLASS_NAME);

	return mix(mix(loader, name), jvm_get(reader, name, VM_SYMBOL_HASH) >> 16);
}

struct jvm_status jvm_read_status(struct jvm_reader *reader)
{
	const uint64_t queue = jvm_get(reader, 0, VM_INTERPRETER);
	uint64_t heaps[JVM_MOST_CODE_HEAPS];
	struct jvm_status status = {
		.code_start = jvm_get(reader, 0, VM_CODE_LOW),
		.interpreter_start = jvm_get(reader, queue, VM_QUEUE_BUFFER),
		.call_stub_return = jvm_get(reader, 0, VM_CALL_STUB_RETURN),
		.collections = jvm_get(reader, jvm_get(reader, 0, VM_JAVA_HEAP), VM_COLLECTIONS),
		.newest_loader = identify_newest_loader(reader),
	};

	status.interpreter_end = status.interpreter_start + jvm_get(reader, queue, VM_QUEUE_LIMIT);
	for (size_t i = jvm_list_code_heaps(reader, heaps); i--;)
		add_heap(reader, heaps[i], &status);
	/* Read afresh and last, so that it shows whether the process ended meanwhile. */
	jvm_memory_refresh(&reader->memory);
	status.code_end = jvm_get(reader, 0, VM_CODE_HIGH);
	return status;
}
