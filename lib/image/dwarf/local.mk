libcommon_a_SOURCES += \
	lib/image/dwarf/lines.c \
	lib/image/dwarf/linked_files.c \
	lib/image/dwarf/range_index.c \
	lib/image/dwarf/scopes.c \
	lib/image/dwarf/source_path.c
