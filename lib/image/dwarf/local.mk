libcommon_a_SOURCES += \
	lib/image/dwarf/dwarf_parts.c \
	lib/image/dwarf/dwarf_scopes.c \
	lib/image/dwarf/lines.c \
	lib/image/dwarf/range_index.c \
	lib/image/dwarf/source_path.c
