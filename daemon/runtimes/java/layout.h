/*
 * Where one JVM keeps what. HotSpot exports tables for debuggers that give the offset of each
 * member of its structures, the size of each type and the address of each global (vmStructs.cpp),
 * so no offset is built in. The tables are filled as the library loads, and are read from its
 * memory.
 */
#pragma once

#include "daemon/runtimes/java/memory.h"

enum {
	JVM_OLDEST_RELEASE = 17
};

enum jvm_member {
	VM_RELEASE,
	VM_CODE_HEAPS,
	VM_CODE_LOW,
	VM_CODE_HIGH,
	VM_INTERPRETER,
	VM_CALL_STUB_RETURN,
	VM_JAVA_HEAP,
	VM_NEWEST_LOADER,
	VM_FLAGS,
	VM_FLAG_COUNT,
	VM_FLAG_SIZEOF,
	VM_FLAG_NAME,
	VM_FLAG_VALUE,
	VM_COLLECTIONS,
	VM_IS_COLLECTING,
	VM_LOADER_CLASSES,
	VM_LOADER_NEXT,
	VM_LOADER_IS_HIDDEN,
	VM_ARRAY_LENGTH,
	VM_ARRAY_DATA,
	VM_QUEUE_BUFFER,
	VM_QUEUE_LIMIT,
	VM_HEAP_SIZEOF,
	VM_HEAP_MEMORY,
	VM_HEAP_SEGMENT_MAP,
	VM_HEAP_SEGMENT_BITS,
	VM_SPACE_LOW,
	VM_SPACE_HIGH,
	VM_BLOCK_SIZEOF,
	VM_BLOCK_USED,
	VM_BLOB_NAME,
	VM_BLOB_FRAME_SIZE,
	VM_BLOB_DATA_OFFSET,
	VM_NMETHOD_METHOD,
	VM_NMETHOD_ID,
	VM_NMETHOD_OSR_ENTRY,
	VM_NMETHOD_POINTS_OFFSET,
	VM_POINT_SIZEOF,
	VM_POINT_PC,
	VM_POINT_SCOPE,
	VM_METHOD_BODY,
	VM_BODY_SIZEOF,
	VM_BODY_POOL,
	VM_BODY_WORDS,
	VM_BODY_CODE_SIZE,
	VM_BODY_NAME,
	VM_BODY_FLAGS,
	VM_BODY_NUMBER,
	VM_POOL_SIZEOF,
	VM_POOL_CLASS,
	VM_POOL_LENGTH,
	VM_POOL_FILE,
	VM_CLASS_NAME,
	VM_CLASS_LOADER,
	VM_CLASS_SUPER,
	VM_CLASS_POOL,
	VM_CLASS_METHODS,
	VM_SYMBOL_HASH,
	VM_SYMBOL_LENGTH,
	VM_SYMBOL_BODY,
	/* Up to release 22 */
	VM_BLOB_CODE_BEGIN,
	VM_NMETHOD_ENTRY,
	VM_NMETHOD_SCOPES_BEGIN,
	VM_NMETHOD_POINTS_END,
	/* Up to release 24 */
	VM_NMETHOD_METADATA_OFFSET,
	/* From release 23 */
	VM_BLOB_CODE_OFFSET,
	VM_NMETHOD_ENTRY_OFFSET,
	VM_NMETHOD_IMMUTABLE,
	VM_NMETHOD_IMMUTABLE_SIZE,
	VM_NMETHOD_SCOPES_OFFSET,
	/* From release 25 */
	VM_BLOB_MUTABLE,
	VM_BLOB_RELOCATION_SIZE,
	/* Unless it was built without agents, or without an archive of classes */
	VM_REDEFINITIONS, /* their count if that is known, or else whether there can be any */
	VM_ARCHIVE_START,
	VM_ARCHIVE_END,
	/* The counters that jstat shows */
	VM_COUNTERS,
	VM_COUNTERS_FIRST,
	VM_COUNTERS_COUNT,
	VM_COUNTER_LENGTH,
	VM_COUNTER_NAME,
	VM_COUNTER_VALUE,
	VM_MEMBER_COUNT,
	VM_FIRST_OPTIONAL = VM_BLOB_CODE_BEGIN,
};

struct jvm_layout {
	struct jvm_field {
		uint64_t place; /* an offset, a global's address or a type's size */
		uint64_t width; /* 0 if this release has no such member */
	} fields[VM_MEMBER_COUNT];
	uint64_t release;
	uint64_t unloaded_classes;     /* the address of their count, or 0 if it keeps none */
	uint64_t has_exact_scopes;     /* it runs with DebugNonSafepoints */
	uint64_t keeps_frame_pointers; /* with PreserveFramePointer */
	uint64_t hides_collections;    /* with Shenandoah, which counts only full ones */
};

/* The variables that describe the tables. */
enum jvm_export {
	VM_STRUCTS,
	VM_STRUCT_STRIDE,
	VM_STRUCT_TYPE,
	VM_STRUCT_NAME,
	VM_STRUCT_DECLARED,
	VM_STRUCT_IS_STATIC,
	VM_STRUCT_OFFSET,
	VM_STRUCT_ADDRESS,
	VM_TYPES,
	VM_TYPE_STRIDE,
	VM_TYPE_NAME,
	VM_TYPE_SIZE,
	VM_REDEFINITION_COUNT, /* a private symbol; its address is 0 if the library is stripped */
	VM_EXPORT_COUNT
};

extern const char *const jvm_export_names[VM_EXPORT_COUNT];

/* What the sandbox reads with. */
struct jvm_reader {
	struct jvm_layout layout;
	struct jvm_memory memory;
	uint64_t serial;               /* of the JVM; what is remembered belongs to one of them */
	uint64_t permanent_loaders[3]; /* those that have been met */
	bool has_agent;
};

/* Fills in the layout, from the addresses of the exports. False if a needed member is missing. */
bool jvm_read_layout(struct jvm_reader *reader, const uint64_t exports[VM_EXPORT_COUNT]);

static inline bool jvm_has(const struct jvm_reader *reader, enum jvm_member member)
{
	return reader->layout.fields[member].width;
}

static inline uint64_t jvm_place(const struct jvm_reader *reader, enum jvm_member member)
{
	return reader->layout.fields[member].place;
}

/* A member of the structure at `base`, which is 0 for a global. */
static inline uint64_t jvm_get(struct jvm_reader *reader, uint64_t base, enum jvm_member member)
{
	return jvm_read_integer(&reader->memory, base + jvm_place(reader, member),
				(uint32_t)reader->layout.fields[member].width);
}
