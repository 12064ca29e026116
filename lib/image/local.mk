libcommon_a_SOURCES += \
	lib/image/debug_file.c \
	lib/image/demangle.c lib/image/demangle.h \
	lib/image/elf_dwarf.c \
	lib/image/elf_file.c lib/image/elf_file.h \
	lib/image/elf_image.c lib/image/elf_image.h \
	lib/image/elf_symbols.c lib/image/elf_symbols.h \
	lib/image/go_functions.c \
	lib/image/plt.c \
	lib/image/private.h \
	lib/image/probe_points.c lib/image/probe_points.h \
	lib/image/shorten.c lib/image/shorten.h \
	lib/image/symbol_table.c lib/image/symbol_table.h \
	lib/image/symbols.c \
	lib/image/types.c lib/image/types.h \
	lib/image/vdso.c
