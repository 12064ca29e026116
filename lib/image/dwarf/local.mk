libcommon_a_SOURCES += \
	lib/image/dwarf/answer_cache.c \
	lib/image/dwarf/function_names.c \
	lib/image/dwarf/lines.c \
	lib/image/dwarf/linked_files.c \
	lib/image/dwarf/range_index.c \
	lib/image/dwarf/scopes.c \
	lib/image/dwarf/source_path.c \
	lib/image/dwarf/split_ranges.c \
	lib/image/dwarf/split_units.c
