#include "daemon/runtimes/java/status.h"

#include <sys/param.h>

#include "lib/base/hash.h"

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

size_t jvm_list_code_heaps(struct jvm_reader *reader, uint64_t heaps[JVM_MOST_CODE_HEAPS])
{
	const uint64_t array = jvm_get(reader, 0, VM_CODE_HEAPS);
	const uint64_t length = jvm_get(reader, array, VM_ARRAY_LENGTH);
	const size_t count = MIN(length, JVM_MOST_CODE_HEAPS);

	jvm_read(&reader->memory, jvm_get(reader, array, VM_ARRAY_DATA), heaps,
		 count * sizeof *heaps);
	return count;
}

static struct jvm_heap read_heap(struct jvm_reader *reader, uint64_t heap)
{
	const uint64_t offset = jvm_place(reader, VM_HEAP_SEGMENT_BITS);
	struct heap_counters counters;

	jvm_read(&reader->memory, heap + offset, &counters, sizeof counters);
	/* Where the class is different, any change to it must count as a sign of freeing. */
	if (offset + sizeof counters != jvm_place(reader, VM_HEAP_SIZEOF))
		return (struct jvm_heap){ .merges = hash_bytes(&counters, sizeof counters) };
	if (!counters.compiled_methods && counters.adapters)
		return (struct jvm_heap){ 0 };
	return (struct jvm_heap){
		.first_free = counters.free_list,
		.last_insertion = counters.last_insertion,
		.free_segments = counters.free_segments,
		.free_blocks = counters.free_blocks,
		.compiled_methods = counters.compiled_methods,
		.merges = counters.merges,
	};
}

/*
 * A loader's data ends with a number for the flight recorder, which the tables omit. The recorder
 * keeps flags in its low bits.
 */
uint64_t jvm_loader_serial(struct jvm_reader *reader, uint64_t loader)
{
	const uint64_t words_after_link = reader->layout.release < 21 ? 4 : 5;

	return jvm_get(reader, loader + words_after_link * sizeof(uint64_t), VM_LOADER_NEXT) >> 16;
}

/* A new loader often has the address of one that is gone, but each name gets a random hash. */
static uint64_t identify_newest_loader(struct jvm_reader *reader)
{
	const uint64_t loader = jvm_get(reader, 0, VM_NEWEST_LOADER);
	const uint64_t name =
		jvm_get(reader, jvm_get(reader, loader, VM_LOADER_CLASSES), VM_CLASS_NAME);
	const uint64_t marks[] = { loader, jvm_loader_serial(reader, loader), name,
				   jvm_get(reader, name, VM_SYMBOL_HASH) >> 16 };

	return hash_bytes(marks, sizeof marks);
}

/*
 * Few collections unload anything, so the count of unloaded classes is the better sign. It does not
 * cover the old methods of a class that an agent has redefined.
 */
static bool must_count_collections(struct jvm_reader *reader)
{
	return !reader->layout.unloaded_classes || jvm_get(reader, 0, VM_REDEFINITIONS);
}

static uint64_t count_collections(struct jvm_reader *reader)
{
	return jvm_get(reader, jvm_get(reader, 0, VM_JAVA_HEAP), VM_COLLECTIONS);
}

uint64_t jvm_count_unloadings(struct jvm_reader *reader)
{
	const uint64_t classes = jvm_read_integer(&reader->memory, reader->layout.unloaded_classes,
						  sizeof(uint64_t));

	return classes + jvm_get(reader, 0, VM_REDEFINITIONS) +
	       (must_count_collections(reader) ? count_collections(reader) : 0);
}

/* A collection is counted as it begins. */
static bool may_be_collecting(struct jvm_reader *reader)
{
	return reader->layout.hides_collections ||
	       jvm_get(reader, jvm_get(reader, 0, VM_JAVA_HEAP), VM_IS_COLLECTING);
}

struct jvm_status jvm_read_status(struct jvm_reader *reader)
{
	const uint64_t queue = jvm_get(reader, 0, VM_INTERPRETER);
	uint64_t heaps[JVM_MOST_CODE_HEAPS];
	struct jvm_status status = {
		.code_start = jvm_get(reader, 0, VM_CODE_LOW),
		.interpreter_start = jvm_get(reader, queue, VM_QUEUE_BUFFER),
		.call_stub_return = jvm_get(reader, 0, VM_CALL_STUB_RETURN),
		.collections = count_collections(reader),
		.unloadings = jvm_count_unloadings(reader),
		.is_unloading = must_count_collections(reader) && may_be_collecting(reader),
		.has_agent = jvm_get(reader, 0, VM_REDEFINITIONS) != 0,
		.newest_loader = identify_newest_loader(reader),
	};

	status.interpreter_end = status.interpreter_start + jvm_get(reader, queue, VM_QUEUE_LIMIT);
	for (size_t i = jvm_list_code_heaps(reader, heaps); i--;)
		status.heaps[i] = read_heap(reader, heaps[i]);
	/* Read afresh and last, so that it shows whether the process ended meanwhile. */
	jvm_memory_refresh(&reader->memory);
	status.code_end = jvm_get(reader, 0, VM_CODE_HIGH);
	return status;
}
