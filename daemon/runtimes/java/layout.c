#include "daemon/runtimes/java/layout.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/memory.h"

enum {
	MOST_ENTRIES = 8192,
	NAME_ROOM = 64,
};

const char *const jvm_export_names[VM_EXPORT_COUNT] = {
	[VM_STRUCTS] = "gHotSpotVMStructs",
	[VM_STRUCT_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[VM_STRUCT_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
	[VM_STRUCT_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[VM_STRUCT_DECLARED] = "gHotSpotVMStructEntryTypeStringOffset",
	[VM_STRUCT_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[VM_STRUCT_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[VM_STRUCT_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[VM_TYPES] = "gHotSpotVMTypes",
	[VM_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[VM_TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[VM_TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
	[VM_REDEFINITION_COUNT] = "_ZN11JvmtiExport19_redefinition_countE",
};

/* An empty member stands for the size of the type. */
static const struct {
	const char *type, *member;
} names[VM_MEMBER_COUNT] = {
	[VM_RELEASE] = { "Abstract_VM_Version", "_vm_major_version" },
	[VM_CODE_HEAPS] = { "CodeCache", "_heaps" },
	[VM_CODE_LOW] = { "CodeCache", "_low_bound" },
	[VM_CODE_HIGH] = { "CodeCache", "_high_bound" },
	[VM_INTERPRETER] = { "AbstractInterpreter", "_code" },
	[VM_CALL_STUB_RETURN] = { "StubRoutines", "_call_stub_return_address" },
	[VM_JAVA_HEAP] = { "Universe", "_collectedHeap" },
	[VM_NEWEST_LOADER] = { "ClassLoaderDataGraph", "_head" },
	[VM_FLAGS] = { "JVMFlag", "flags" },
	[VM_FLAG_COUNT] = { "JVMFlag", "numFlags" },
	[VM_FLAG_SIZEOF] = { "JVMFlag", "" },
	[VM_FLAG_NAME] = { "JVMFlag", "_name" },
	[VM_FLAG_VALUE] = { "JVMFlag", "_addr" },
	[VM_COLLECTIONS] = { "CollectedHeap", "_total_collections" },
	[VM_IS_COLLECTING] = { "CollectedHeap", "_is_gc_active" },
	[VM_LOADER_CLASSES] = { "ClassLoaderData", "_klasses" },
	[VM_LOADER_NEXT] = { "ClassLoaderData", "_next" },
	[VM_LOADER_IS_HIDDEN] = { "ClassLoaderData", "_has_class_mirror_holder" },
	[VM_ARRAY_LENGTH] = { "GrowableArrayBase", "_len" },
	[VM_ARRAY_DATA] = { "GrowableArray<int>", "_data" },
	[VM_QUEUE_BUFFER] = { "StubQueue", "_stub_buffer" },
	[VM_QUEUE_LIMIT] = { "StubQueue", "_buffer_limit" },
	[VM_HEAP_SIZEOF] = { "CodeHeap", "" },
	[VM_HEAP_MEMORY] = { "CodeHeap", "_memory" },
	[VM_HEAP_SEGMENT_MAP] = { "CodeHeap", "_segmap" },
	[VM_HEAP_SEGMENT_BITS] = { "CodeHeap", "_log2_segment_size" },
	[VM_SPACE_LOW] = { "VirtualSpace", "_low" },
	[VM_SPACE_HIGH] = { "VirtualSpace", "_high" },
	[VM_BLOCK_SIZEOF] = { "HeapBlock", "" },
	[VM_BLOCK_USED] = { "HeapBlock::Header", "_used" },
	[VM_BLOB_NAME] = { "CodeBlob", "_name" },
	[VM_BLOB_FRAME_SIZE] = { "CodeBlob", "_frame_size" },
	[VM_BLOB_DATA_OFFSET] = { "CodeBlob", "_data_offset" },
	[VM_NMETHOD_METHOD] = { "nmethod", "_method" },
	[VM_NMETHOD_ID] = { "nmethod", "_compile_id" },
	[VM_NMETHOD_OSR_ENTRY] = { "nmethod", "_osr_entry_point" },
	[VM_NMETHOD_POINTS_OFFSET] = { "nmethod", "_scopes_pcs_offset" },
	[VM_POINT_SIZEOF] = { "PcDesc", "" },
	[VM_POINT_PC] = { "PcDesc", "_pc_offset" },
	[VM_POINT_SCOPE] = { "PcDesc", "_scope_decode_offset" },
	[VM_METHOD_BODY] = { "Method", "_constMethod" },
	[VM_BODY_SIZEOF] = { "ConstMethod", "" },
	[VM_BODY_POOL] = { "ConstMethod", "_constants" },
	[VM_BODY_WORDS] = { "ConstMethod", "_constMethod_size" },
	[VM_BODY_CODE_SIZE] = { "ConstMethod", "_code_size" },
	[VM_BODY_NAME] = { "ConstMethod", "_name_index" },
	[VM_BODY_FLAGS] = { "ConstMethod", "_flags" },
	[VM_BODY_NUMBER] = { "ConstMethod", "_method_idnum" },
	[VM_POOL_SIZEOF] = { "ConstantPool", "" },
	[VM_POOL_CLASS] = { "ConstantPool", "_pool_holder" },
	[VM_POOL_LENGTH] = { "ConstantPool", "_length" },
	[VM_POOL_FILE] = { "ConstantPool", "_source_file_name_index" },
	[VM_CLASS_NAME] = { "Klass", "_name" },
	[VM_CLASS_LOADER] = { "Klass", "_class_loader_data" },
	[VM_CLASS_SUPER] = { "Klass", "_super" },
	[VM_CLASS_POOL] = { "InstanceKlass", "_constants" },
	[VM_CLASS_METHODS] = { "InstanceKlass", "_methods" },
	[VM_SYMBOL_HASH] = { "Symbol", "_hash_and_refcount" },
	[VM_SYMBOL_LENGTH] = { "Symbol", "_length" },
	[VM_SYMBOL_BODY] = { "Symbol", "_body" },
	[VM_BLOB_CODE_BEGIN] = { "CodeBlob", "_code_begin" },
	[VM_NMETHOD_ENTRY] = { "nmethod", "_verified_entry_point" },
	[VM_NMETHOD_SCOPES_BEGIN] = { "nmethod", "_scopes_data_begin" },
	[VM_NMETHOD_POINTS_END] = { "nmethod", "_dependencies_offset" },
	[VM_NMETHOD_METADATA_OFFSET] = { "nmethod", "_metadata_offset" },
	[VM_BLOB_CODE_OFFSET] = { "CodeBlob", "_code_offset" },
	[VM_NMETHOD_ENTRY_OFFSET] = { "nmethod", "_verified_entry_offset" },
	[VM_NMETHOD_IMMUTABLE] = { "nmethod", "_immutable_data" },
	[VM_NMETHOD_IMMUTABLE_SIZE] = { "nmethod", "_immutable_data_size" },
	[VM_NMETHOD_SCOPES_OFFSET] = { "nmethod", "_scopes_data_offset" },
	[VM_BLOB_MUTABLE] = { "CodeBlob", "_mutable_data" },
	[VM_BLOB_RELOCATION_SIZE] = { "CodeBlob", "_relocation_size" },
	[VM_REDEFINITIONS] = { "JvmtiExport", "_can_hotswap_or_post_breakpoint" },
	[VM_ARCHIVE_START] = { "MetaspaceObj", "_shared_metaspace_base" },
	[VM_ARCHIVE_END] = { "MetaspaceObj", "_shared_metaspace_top" },
	[VM_COUNTERS] = { "PerfMemory", "_prologue" },
	[VM_COUNTERS_FIRST] = { "PerfDataPrologue", "entry_offset" },
	[VM_COUNTERS_COUNT] = { "PerfDataPrologue", "num_entries" },
	[VM_COUNTER_LENGTH] = { "PerfDataEntry", "entry_length" },
	[VM_COUNTER_NAME] = { "PerfDataEntry", "name_offset" },
	[VM_COUNTER_VALUE] = { "PerfDataEntry", "data_offset" },
};

/* Releases change the types of members too. Any that is not listed is as wide as a pointer. */
static uint64_t width_of(const char *declared)
{
	static const struct {
		uint64_t width;
		const char *types;
	} widths[] = {
		{ 1, ",bool,u1," },
		{ 2, ",u2,uint16_t,int16_t," },
		{ 4, ",int,jint,uint,u4,unsigned int,uint32_t,int32_t," },
	};
	char wanted[NAME_ROOM + 2];

	snprintf(wanted, sizeof wanted, ",%s,", declared);
	for (size_t i = 0; i < COUNT_OF(widths); i++)
		if (strstr(widths[i].types, wanted))
			return widths[i].width;
	return sizeof(uint64_t);
}

static struct jvm_field *field_named(struct jvm_reader *reader, const char *type,
				     const char *member)
{
	/* These moved between releases 17 and 23. */
	if (!strcmp(type, "CompiledMethod") && *member)
		type = "nmethod";
	if (!strcmp(member, "_flags._flags"))
		member = "_flags";
	if (!strcmp(member, "_is_stw_gc_active"))
		member = "_is_gc_active";
	for (size_t i = 0; i < VM_MEMBER_COUNT; i++)
		if (!strcmp(names[i].type, type) && !strcmp(names[i].member, member))
			return &reader->layout.fields[i];
	return NULL;
}

/* `at` holds the string's address. False for none, or an empty one. */
static bool read_name(struct jvm_memory *memory, uint64_t at, char name[NAME_ROOM])
{
	jvm_read_string(memory, jvm_read_pointer(memory, at), name, NAME_ROOM);
	return *name;
}

static void read_members(struct jvm_reader *reader, const uint64_t *table)
{
	struct jvm_memory *memory = &reader->memory;
	char type[NAME_ROOM], member[NAME_ROOM], declared[NAME_ROOM];

	for (uint64_t i = 0; i < MOST_ENTRIES; i++) {
		const uint64_t entry = table[VM_STRUCTS] + i * table[VM_STRUCT_STRIDE];

		if (!read_name(memory, entry + table[VM_STRUCT_TYPE], type) ||
		    !read_name(memory, entry + table[VM_STRUCT_NAME], member))
			return;
		struct jvm_field *field = field_named(reader, type, member);

		if (!field)
			continue;
		const bool is_static = jvm_read_integer(memory, entry + table[VM_STRUCT_IS_STATIC],
							sizeof(int32_t));

		read_name(memory, entry + table[VM_STRUCT_DECLARED], declared);
		field->width = width_of(declared);
		field->place = jvm_read_pointer(
			memory, entry + table[is_static ? VM_STRUCT_ADDRESS : VM_STRUCT_OFFSET]);
	}
}

static void read_sizes(struct jvm_reader *reader, const uint64_t *table)
{
	char type[NAME_ROOM];

	for (uint64_t i = 0; i < MOST_ENTRIES; i++) {
		const uint64_t entry = table[VM_TYPES] + i * table[VM_TYPE_STRIDE];

		if (!read_name(&reader->memory, entry + table[VM_TYPE_NAME], type))
			return;
		struct jvm_field *field = field_named(reader, type, "");

		if (field)
			*field = (struct jvm_field){
				jvm_read_pointer(&reader->memory, entry + table[VM_TYPE_SIZE]), 1
			};
	}
}

static bool is_flag_set(struct jvm_reader *reader, const char *wanted)
{
	const uint64_t flags = jvm_get(reader, 0, VM_FLAGS);
	const uint64_t count = jvm_get(reader, 0, VM_FLAG_COUNT);
	char name[NAME_ROOM];

	for (uint64_t i = 0; i < count && i < MOST_ENTRIES; i++) {
		const uint64_t flag = flags + i * jvm_place(reader, VM_FLAG_SIZEOF);

		read_name(&reader->memory, flag + jvm_place(reader, VM_FLAG_NAME), name);
		if (!strcmp(name, wanted))
			return jvm_read_integer(&reader->memory,
						jvm_get(reader, flag, VM_FLAG_VALUE), 1);
	}
	return false;
}

/* The address of a counter's value, or 0. A JVM with -XX:-UsePerfData has none. */
static uint64_t find_counter(struct jvm_reader *reader, const char *wanted)
{
	const uint64_t counters = jvm_get(reader, 0, VM_COUNTERS);
	const uint64_t count = jvm_get(reader, counters, VM_COUNTERS_COUNT);
	uint64_t entry = counters + jvm_get(reader, counters, VM_COUNTERS_FIRST);
	char name[NAME_ROOM];

	for (uint64_t i = 0; i < count && i < MOST_ENTRIES; i++) {
		jvm_read_string(&reader->memory, entry + jvm_get(reader, entry, VM_COUNTER_NAME),
				name, sizeof name);
		if (!strcmp(name, wanted))
			return entry + jvm_get(reader, entry, VM_COUNTER_VALUE);
		entry += jvm_get(reader, entry, VM_COUNTER_LENGTH);
	}
	return 0;
}

static bool has_all(const struct jvm_reader *reader, enum jvm_member first, enum jvm_member last)
{
	for (enum jvm_member member = first; member <= last; member++)
		if (!jvm_has(reader, member))
			return false;
	return true;
}

bool jvm_read_layout(struct jvm_reader *reader, const uint64_t exports[VM_EXPORT_COUNT])
{
	uint64_t table[VM_EXPORT_COUNT];

	reader->layout = (struct jvm_layout){ 0 };
	for (size_t i = 0; i < VM_EXPORT_COUNT; i++)
		table[i] = jvm_read_pointer(&reader->memory, exports[i]);
	read_members(reader, table);
	read_sizes(reader, table);
	/* The tables have only a flag, and release 25 sets that even with no agent. */
	if (exports[VM_REDEFINITION_COUNT])
		reader->layout.fields[VM_REDEFINITIONS] =
			(struct jvm_field){ exports[VM_REDEFINITION_COUNT], sizeof(uint64_t) };
	reader->layout.release = jvm_get(reader, 0, VM_RELEASE);
	reader->layout.has_exact_scopes = is_flag_set(reader, "DebugNonSafepoints");
	reader->layout.keeps_frame_pointers = is_flag_set(reader, "PreserveFramePointer");
	reader->layout.hides_collections = is_flag_set(reader, "UseShenandoahGC");
	if (has_all(reader, VM_COUNTERS, VM_COUNTER_VALUE))
		reader->layout.unloaded_classes = find_counter(reader, "java.cls.unloadedClasses");
	if (reader->layout.release < JVM_OLDEST_RELEASE ||
	    !has_all(reader, 0, VM_FIRST_OPTIONAL - 1))
		return false;
	return has_all(reader, VM_BLOB_CODE_BEGIN, VM_NMETHOD_METADATA_OFFSET) ||
	       (has_all(reader, VM_BLOB_CODE_OFFSET, VM_NMETHOD_SCOPES_OFFSET) &&
		(jvm_has(reader, VM_NMETHOD_METADATA_OFFSET) ||
		 has_all(reader, VM_BLOB_MUTABLE, VM_BLOB_RELOCATION_SIZE)));
}
