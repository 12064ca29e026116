libcommon_a_SOURCES += \
	lib/image/cfi.h \
	lib/image/cfi_program.c \
	lib/image/cfi_table.c \
	lib/image/debug_file.c \
	lib/image/demangle.c lib/image/demangle.h \
	lib/image/download.c lib/image/download.h \
	lib/image/dwarf_parts.c \
	lib/image/dwarf_scopes.c \
	lib/image/elf_dwarf.c \
	lib/image/elf_file.c lib/image/elf_file.h \
	lib/image/elf_image.c lib/image/elf_image.h \
	lib/image/elf_symbols.c lib/image/elf_symbols.h \
	lib/image/go_functions.c \
	lib/image/inflate.c lib/image/inflate.h \
	lib/image/line_index.h \
	lib/image/lines.c lib/image/lines.h \
	lib/image/locate.c lib/image/locate.h \
	lib/image/places.c lib/image/places.h \
	lib/image/plt.c \
	lib/image/private.h \
	lib/image/probe_points.c lib/image/probe_points.h \
	lib/image/range_index.c lib/image/range_index.h \
	lib/image/shorten.c lib/image/shorten.h \
	lib/image/source_path.c lib/image/source_path.h \
	lib/image/symbol_table.c lib/image/symbol_table.h \
	lib/image/symbols.c \
	lib/image/types.c lib/image/types.h \
	lib/image/unwind_arm64.c \
	lib/image/unwind_idioms.c lib/image/unwind_idioms.h \
	lib/image/unwind_rows.c lib/image/unwind_rows.h \
	lib/image/unwind_tables.c lib/image/unwind_tables.h \
	lib/image/vdso.c

check_PROGRAMS += tests/tools/symbolize
tests_tools_symbolize_SOURCES = tests/tools/symbolize.c
tests_tools_symbolize_LDADD = $(LINK_COMMON)

check_PROGRAMS += tests/unit/demangle tests/unit/elf_image tests/unit/inflate
tests_unit_demangle_SOURCES = tests/unit/demangle.c
tests_unit_demangle_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)
tests_unit_elf_image_SOURCES = tests/unit/elf_image.c
tests_unit_elf_image_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)
tests_unit_inflate_SOURCES = tests/unit/inflate.c
tests_unit_inflate_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)
